package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// network has nothing but loopback. The master is 127.0.0.1, and worker wN is 127.0.0.1N.
type network struct {
	*namespace
	workers []*proc
}

func newNetwork(t *testing.T, box *sandbox, workers int) *network {
	t.Helper()
	const setup = `ip link set lo mtu 1500 up; nft 'add table ip t; add chain ip t in { type filter hook input priority 0; }'`
	n := &network{namespace: newNamespace(t, box, "--net", setup)}
	for i := 1; i <= workers; i++ {
		flags := []string{"--listen", fmt.Sprintf("127.0.0.1%d:7946", i), "--join", "127.0.0.11"}
		n.workers = append(n.workers, box.startWorkerBehind(n.enter, fmt.Sprint("w", i), flags...))
	}
	return n
}

func (n *network) drop(match string) { n.shell("nft 'add rule ip t in " + match + " counter drop'") }

func (n *network) cut(these, those string) {
	n.drop(fmt.Sprintf("ip saddr { %s } ip daddr { %s }", these, those))
	n.drop(fmt.Sprintf("ip saddr { %s } ip daddr { %s }", those, these))
}

func (n *network) heal() {
	n.box.t.Helper()
	if rules := n.shell("nft list ruleset; nft flush chain ip t in"); !regexp.MustCompile(`packets [1-9]`).MatchString(rules) {
		n.box.t.Fatalf("no packet was dropped:\n%s", rules)
	}
}

// expectWhole waits until each worker knows all the others.
func (n *network) expectWhole() {
	n.box.t.Helper()
	for _, worker := range n.workers {
		n.box.eventually(worker.name+" to know everyone", func() bool {
			return strings.Count(n.start("workers", "--join", worker.addr).expect(0), "\nw") == len(n.workers)
		})
	}
}

func (n *network) run() *proc { return n.start(append(on("run", n.workers), "job.lua")...) }

func TestWorkersThatCannotReachEachOther(t *testing.T) {
	box := newJob(t, `
		local made = send(RunTask { worker = "w1", sh = "seq 300000" }):output()
		note "linked"
		await "cut"
		io.write(send(RunTask { worker = "w2", cmd = { "tail", "-n1", made } }):wait().stdout)
		`+shuffleJob)
	want, net := writeNumbers(box), newNetwork(t, box, 2)
	job := net.run()
	job.reaches("linked")
	net.cut("127.0.0.11", "127.0.0.12")
	box.mark("cut")
	box.mark("go")
	job.prints("300000\n")
	expectParts(box, "out", want)
	// A job that begins after they have given each other up finds both too.
	box.eventually("w1 to lose w2", func() bool {
		return !strings.Contains(net.start("workers", "--join", net.workers[0].addr).expect(0), "\nw2")
	})
	box.remove("out")
	net.run().prints("300000\n")
	expectParts(box, "out", want)
	net.heal()
	net.expectWhole()
}

func TestLongPartitionHeals(t *testing.T) {
	t.Parallel()
	for name, sides := range map[string][2]string{
		"one worker": {"127.0.0.12", "127.0.0.1, 127.0.0.11, 127.0.0.13"},
		"the master": {"127.0.0.1", "127.0.0.11, 127.0.0.12, 127.0.0.13"},
	} {
		t.Run(name, func(t *testing.T) {
			box := newJob(t, shuffleJob+`
				await "healed"
				while #workers() < 3 do sleep(0.1) end
				print(send(RunTask { worker = "w2", fn = function() return task.worker end }):wait().value)`)
			want, net := writeNumbers(box), newNetwork(t, box, 3)
			job := net.run()
			job.reaches("reducing-w2")
			net.cut(sides[0], sides[1])
			box.mark("go")
			time.Sleep(30 * time.Second) // the length of the fault
			job.await("lost worker w2")
			net.heal()
			box.mark("healed")
			job.prints("w2\n")
			expectParts(box, "out", want)
			net.expectWhole()
		})
	}
}

func TestPacketLoss(t *testing.T) {
	box := newJob(t, shuffleJob+`
		send(RunTask { sh = "seq 500000" }):output():save "large"`)
	want, net := writeNumbers(box), newNetwork(t, box, 3)
	net.drop("numgen random mod 100 < 5")
	box.mark("go")
	net.run().expect(0)
	expectParts(box, "out", want)
	box.equal("the large output", box.read("large"), sequence(500000))
	net.heal()
	net.expectWhole()
}
