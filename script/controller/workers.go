package controller

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/script/modules"
)

func (c *controller) noteWorker(notice *supervisor.Notice) {
	kind, info := "WorkerJoined", notice.Joined
	if info != nil {
		c.workers = append(c.workers, info)
		slices.SortStableFunc(c.workers, func(a, b *wire.WorkerInfo) int { return strings.Compare(a.Name, b.Name) })
	} else {
		kind, info = "WorkerLost", notice.Lost
		c.workers = slices.DeleteFunc(c.workers, func(other *wire.WorkerInfo) bool { return other == info })
	}
	for _, watch := range c.watches {
		c.tellWatch(watch, kind, info)
	}
}

func (c *controller) tellWatch(watch *handle, kind string, info *wire.WorkerInfo) {
	fields := append(c.workerFields(info), field("worker", lua.LString(info.Name)))
	c.post(watch.owner, message{value: c.message(kind, watch, fields...)})
}

func (c *controller) sendWatch() *handle {
	h := c.newHandle(watchHandle, "WatchWorkers")
	h.unlink()
	c.watches = append(c.watches, h)
	for _, info := range c.workers {
		c.tellWatch(h, "WorkerJoined", info)
	}
	return h
}

func (c *controller) workerFields(info *wire.WorkerInfo) []modules.Field {
	return []modules.Field{
		field("name", lua.LString(info.Name)), field("cpus", lua.LNumber(info.CPUs)), field("memory", lua.LNumber(info.Memory)),
		field("gpus", lua.LNumber(info.GPUs)), field("tags", c.stringList(info.Tags)),
	}
}

func (c *controller) stringList(list []string) *lua.LTable {
	table := c.L.CreateTable(len(list), 0)
	for _, s := range list {
		table.Append(lua.LString(s))
	}
	return table
}

func (c *controller) listWorkers(L *lua.LState) int {
	c.poll()
	list := L.CreateTable(len(c.workers), 0)
	for _, info := range c.workers {
		list.Append(modules.NewTable(L, c.workerFields(info)))
	}
	L.Push(list)
	return 1
}
