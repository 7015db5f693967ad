package main

import (
	"encoding/gob"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"github.com/tfengine/tfengine/cluster"
	"github.com/tfengine/tfengine/engine/depot"
	"github.com/tfengine/tfengine/engine/link"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
	"github.com/tfengine/tfengine/store/files"
)

// mockNode is a node on loopback that has the key, and says what the test likes.
func mockNode(t *testing.T, box *sandbox, isWorker bool) *cluster.Node {
	t.Helper()
	key, err := cluster.LoadKey("")
	box.check(err)
	build, err := blob.SumFile(binary)
	box.check(err)
	node, err := cluster.Start(t.Context(), cluster.Config{Listen: "127.0.0.1:0", Key: key, Build: fmt.Sprintf("devel-%.12s", build), Worker: isWorker})
	box.check(err)
	t.Cleanup(func() { node.Close() })
	return node
}

func TestGarbageDoesNotHurtAWorker(t *testing.T) {
	box := newJob(t, `print(send(RunTask { cmd = { "true" } }):wait().worker)`)
	worker, random := box.startWorker("w1"), rand.NewChaCha8([32]byte{})
	noise := func(size int) []byte {
		content := make([]byte, size)
		_, _ = random.Read(content)
		return content
	}
	socket, err := net.Dial("udp", worker.addr)
	box.check(err)
	defer socket.Close()
	for i := range 400 {
		// Random bytes, and the beginnings of gossip and of QUIC's two kinds of packet.
		start := []string{"", "\x00", "\x40", "\xc0\x00\x00\x00\x01\x08"}[i%4]
		_, err := socket.Write(append([]byte(start), noise(i*4)...))
		box.check(err)
	}
	node := mockNode(t, box, false)
	for _, lane := range []cluster.Lane{cluster.Control, cluster.Data} {
		for _, start := range []string{"\x7f\xff\xff\xff", "\x80\x00\x00\x05\xff\xff\xff\xff\x0f", "\x00\x00\x01\x00\x20", "\x80\x00\x01\x00"} {
			conn, err := node.Dial(t.Context(), worker.addr, lane)
			box.check(err)
			_, err = conn.Write(append([]byte(start), noise(256)...))
			box.check(err)
			_, err = io.Copy(io.Discard, conn) // until the worker hangs up
			box.check(err)
			conn.Close()
		}
	}
	box.runOn(worker).prints("w1\n")
}

func TestWorkerRefusesBadOrders(t *testing.T) {
	box := newJob(t, `print(send(RunTask { cmd = { "true" } }):wait().worker)`)
	worker, node := box.startWorker("w1"), mockNode(t, box, false)
	text, marker := wire.InlineSource("text", []byte("x")), &wire.Program{Args: []wire.Argument{{Text: "touch"}, {Text: box.path("escaped")}}}
	outside := strings.Repeat("../", 30) + box.path("escaped")
	for job, a := range map[string]wire.Assignment{
		outside: {CPUs: 1, Task: &wire.Task{Traits: &wire.Traits{}, Program: marker}},
		"gpus":  {CPUs: 1, Task: &wire.Task{Traits: &wire.Traits{Needs: wire.Resources{GPUs: -1}}, Program: marker}},
		"cpus":  {CPUs: 99, Task: &wire.Task{Traits: &wire.Traits{}, Program: marker}},
		"staged": {
			CPUs: 1, Task: &wire.Task{Traits: &wire.Traits{}, Program: marker, Files: &wire.Files{Staged: []wire.Staged{{Name: outside}}}},
			Inputs: []*wire.Shared[wire.Source]{wire.Share(text.ID.Hash, text)},
		},
	} {
		conn, err := node.Dial(t.Context(), worker.addr, cluster.Control)
		box.check(err)
		l := link.Over[wire.Orders, wire.Report](conn, hangAfter)
		l.Send(&wire.Orders{Hello: &wire.MasterHello{Job: job, Addr: node.Addr()}})
		l.Send(&wire.Orders{Assign: []wire.Assignment{a}})
		for report, err := l.Receive(); err == nil && report.Results == nil; report, err = l.Receive() {
			l.Send(&wire.Orders{Heard: report.Started})
		}
		l.Close()
		box.equal(job+" had an effect", box.exists("escaped"), false)
	}
	box.runOn(worker).prints("w1\n")
}

// mockWorker starts job.lua on a mock, and returns the link with the master's greeting.
func mockWorker(t *testing.T, box *sandbox) (*proc, *cluster.Node, *link.ToMaster, *wire.MasterHello) {
	t.Helper()
	node := mockNode(t, box, true)
	job := box.start("run", "--join", node.Addr(), "job.lua")
	conn, err := node.Accept(t.Context(), cluster.Control)
	box.check(err)
	l := link.Over[wire.Report, wire.Orders](conn, hangAfter)
	t.Cleanup(l.Close)
	first, err := l.Receive()
	box.check(err)
	l.Send(&wire.Report{Hello: &wire.WorkerInfo{Name: "mock", Addr: node.Addr(), CPUs: 1}})
	return job, node, l, first.Hello
}

func nextAssignment(box *sandbox, l *link.ToMaster) wire.Assignment {
	for {
		orders, err := l.Receive()
		if box.check(err); len(orders.Assign) > 0 {
			return orders.Assign[0]
		}
	}
}

func TestMasterServesOnlyTheFilesOfItsJob(t *testing.T) {
	box := newJob(t, `send(RunTask { cmd = { "cat", File "named" } }):wait()`)
	box.write("named", "public words")
	box.write("other", "private words")
	_, node, l, hello := mockWorker(t, box)
	fetch := func(job string, leaf wire.Source) string {
		conn, err := node.Dial(t.Context(), hello.Addr, cluster.Data)
		box.check(err)
		frames := link.NewFrames(conn, hangAfter)
		defer frames.Close()
		box.check(gob.NewEncoder(frames).Encode(depot.Request{Job: job, Leaves: []wire.Source{leaf}}))
		answer, err := io.ReadAll(frames)
		box.check(err)
		return string(answer)
	}
	inputs := nextAssignment(box, l).Inputs
	named := inputs[len(inputs)-1].Value // the first is the program
	box.equal("the named file is served", strings.Contains(fetch(hello.Job, named), "public words"), true)
	box.equal("it is served to another job", strings.Contains(fetch("another", named), "public words"), false)

	info, err := files.Stat(box.path("other"))
	box.check(err)
	other := depot.New(depot.Config{}).Name(box.path("other"), box.path("other"), info)
	renamed, member := named, named
	renamed.Name, member.View.Member = other.Name, "../other"
	for _, leaf := range []wire.Source{other, renamed, member, {Kind: wire.Blob, Name: other.Name}} {
		box.equal("another file is served", strings.Contains(fetch(hello.Job, leaf), "private words"), false)
	}
}

func TestMasterRefusesUnsafeOutputs(t *testing.T) {
	box := newJob(t, `
		for _ = 1, 4 do
		  local reply = send(RunTask { cmd = { "true" } }):result()
		  print(reply.error and reply.error:match "refused")
		end`)
	job, _, l, _ := mockWorker(t, box)
	for _, output := range []wire.Source{
		wire.InlineSource("../escaped", nil),
		wire.Group(wire.Directory, "out", []wire.Source{wire.InlineSource("../escaped", nil)}),
		wire.Group(wire.Directory, "out", []wire.Source{wire.InlineSource("", nil)}),
		{Kind: wire.File, Name: "out"},
	} {
		l.Send(&wire.Report{Results: []wire.Result{{Attempt: nextAssignment(box, l).Attempt, Outputs: []wire.Source{output}}}})
	}
	job.prints(strings.Repeat("refused\n", 4))
}

func TestScriptCannotNameAPathOutsideItsTask(t *testing.T) {
	box := newJob(t, `
		for _, name in ipairs { "../x", "a/../../x", "/x" } do
		  assert(not pcall(function() send(RunTask { cmd = { "true" }, outputs = { name } }) end))
		  assert(not pcall(function() send(RunTask { cmd = { "true" }, inputs = { [name] = Text "x" } }) end))
		  print(send(RunTask { fn = function() task.output(name) end }):result().reason)
		end`)
	box.start("run", "job.lua").prints("error\nerror\nerror\n", "3 failed")
}
