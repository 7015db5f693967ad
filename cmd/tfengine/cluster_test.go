package main

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func TestWorkerThatJoinsDuringAJobGetsWork(t *testing.T) {
	box := newJob(t, `
		local function meet() note(task.worker) await "w1" await "w2" return task.worker end
		local a, b = send(RunTask { fn = meet }), send(RunTask { fn = meet })
		local tagged = send(RunTask { fn = meet, tags = { "big" } })
		print(a:wait().value, b:wait().value, tagged:wait().value)`)
	first := box.startWorker("w1")
	job := box.runOn(first)
	job.reaches("w1")
	job.await("waits for another worker.*tags = big")
	box.startWorker("w2", "--join", first.addr, "--tag", "big")
	if got := job.expect(0); !regexp.MustCompile(`^w1\tw[12]\tw2\n$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}

func TestWorkersAreListed(t *testing.T) {
	box := newJob(t, "")
	a := box.startWorker("a", "--cpus", "3", "--memory", "1GB", "--gpus", "2", "--tag", "x", "--tag", "y")
	b := box.startWorker("b", "--memory", "2GB", "--join", a.addr)
	rowA := `{"address":"` + a.addr + `","cpus":3,"gpus":2,"memory":1000000000,"name":"a","tags":["x","y"]}`
	rowB := `{"address":"` + b.addr + `","cpus":1,"gpus":0,"memory":2000000000,"name":"b","tags":[]}`
	box.start("workers", "--json", "--join", b.addr).prints("[" + rowA + "," + rowB + "]\n")
	a.signal(syscall.SIGINT)
	a.expect(130)
	box.start("workers", "--json", "--join", b.addr).prints("[" + rowB + "]\n")
}

func TestKeys(t *testing.T) {
	box := newJob(t, `print(send(RunTask { sh = 'echo "key=$TFENGINE_KEY" >"$BOX/ran"' }):wait().worker)`)
	box.write("key", box.ok("keygen"))
	box.equal("two keys are the same", box.ok("keygen") == box.read("key"), false)
	worker := box.startWorker("w1", "--key-file", "key")
	for _, command := range [][]string{{"run", "job.lua"}, {"workers"}, {"worker"}} {
		box.start(slices.Insert(command, 1, "--join", worker.addr)...).expect(1, "different cluster key")
	}
	box.equal("a task ran", box.exists("ran"), false)
	box.start("run", "--key-file", "key", "--join", worker.addr, "job.lua").prints("w1\n")
	box.equal("the task's environment", box.read("ran"), "key=\n")
	box.start("workers", "--key-file", "job.lua", "--join", worker.addr).expect(2, "tfengine keygen")
}

func TestUnreachableJoinAddress(t *testing.T) {
	box := newJob(t, "")
	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	box.check(err)
	defer silent.Close()
	addr := silent.LocalAddr().String()
	for _, p := range []*proc{box.start("run", "--join", addr, "job.lua"), box.start("workers", "--join", addr)} {
		p.expect(1, "cannot reach "+addr)
	}
	box.equal("a job was made", box.exists(".tfengine/jobs"), false)
}

func TestResourcesAreNeverOversubscribed(t *testing.T) {
	box := newJob(t, `
		local handles = {}
		for i = 1, 25 do
		  local cpus, memory, gpus = math.random(3), 100 * math.random(0, 6), math.random(0, 2)
		  handles[i] = send(RunTask { cpus = cpus, gpus = gpus, memory = memory > 0 and memory .. "MB" or nil, args = { memory, gpus },
		    sh = [[use="$TF_CPUS $1 $2 $CUDA_VISIBLE_DEVICES"; echo 1 $use >>"$BOX/log"; sleep 0.03; echo -1 $use >>"$BOX/log"]] })
		end
		for _, h in ipairs(handles) do h:wait() end`)
	box.env = append(box.env, "CUDA_VISIBLE_DEVICES=5,7,9")
	worker := box.startWorker("w1", "--cpus", "4", "--memory", "1GB", "--gpus", "3")
	for _, job := range []*proc{box.runOn(worker), box.runOn(worker)} {
		job.expect(0, "25 tasks done")
	}
	used, limits := map[string]int{}, map[string]int{"cpus": 4, "memory": 1000, "5": 1, "7": 1, "9": 1}
	for line := range strings.Lines(box.read("log")) {
		var sign, cpus, memory, gpus int
		var devices string
		_, _ = fmt.Sscan(line, &sign, &cpus, &memory, &gpus, &devices) // there may be no devices
		used["cpus"], used["memory"] = used["cpus"]+sign*cpus, used["memory"]+sign*memory
		for device := range strings.FieldsFuncSeq(devices, func(r rune) bool { return r == ',' }) {
			used[device], gpus = used[device]+sign, gpus-1
		}
		box.equal("GPUs that were not given", gpus, 0)
		for name, n := range used {
			if n > limits[name] {
				t.Fatalf("%d of %q in use at %q", n, name, line)
			}
		}
	}
}

func TestPriorityAndMisfits(t *testing.T) {
	box := newJob(t, `
		local first = send(RunTask { name = "first", fn = function() note "busy" await "go" end })
		await "busy"
		for _, priority in ipairs { 0, -1, 5, 2 } do
		  send(RunTask { priority = priority, fn = function() return priority end })
		end
		for _, needs in ipairs { { cpus = 2 }, { memory = "2GB" }, { gpus = 1 }, { tags = { "x" } } } do
		  needs.cmd = { "true" }
		  assert(send(RunTask(needs)):result().error:find "no worker can fit")
		end
		note "go"
		first:wait()
		for _ = 1, 4 do io.write(receive().value, " ") end`)
	box.start("run", "--cpus", "1", "--memory", "1GB", "job.lua").prints("5 2 0 -1 ")
}

func TestTwoJobsShareAWorkerEvenly(t *testing.T) {
	box := newJob(t, `
		local name, handles = ..., {}
		for i = 1, 8 do
		  handles[i] = send(RunTask { fn = function()
		    note("started", name .. i)
		    while not marked(name .. i) and not marked "go" do sleep(0.03) end
		  end })
		end
		-- A copy takes no slot, so its reply shows that the worker has the tasks sent before it.
		while not marked "go" do
		  local turn = marked "turn"
		  send(MoveData { data = Text "x", workers = "all" }):wait()
		  note(name .. (turn and "-refilled" or "-queued"))
		  sleep(0.05)
		end`)
	worker := box.startWorker("w1", "--cpus", "2")
	expectStarted := func(job *proc, want string) {
		job.until(want, func() bool { return len(box.notes("started")) >= len(strings.Fields(want)) })
		box.equal("started", strings.Join(box.notes("started"), " "), want)
	}
	a := box.start("run", "--join", worker.addr, "job.lua", "a")
	expectStarted(a, "a1 a2")
	b := box.start("run", "--join", worker.addr, "job.lua", "b")
	b.reaches("b-queued")
	box.mark("a1")
	expectStarted(b, "a1 a2 b1")
	box.mark("turn")
	a.reaches("a-refilled")
	box.mark("b1")
	expectStarted(b, "a1 a2 b1 b2")
	box.mark("a2")
	expectStarted(a, "a1 a2 a3 b1 b2")
	box.mark("go")
	a.expect(0)
	b.expect(0)
}

// bytesRead is how much a process has read from files.
func (p *proc) bytesRead() int {
	counts, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", p.cmd.Process.Pid))
	p.box.check(err)
	n, err := strconv.Atoi(strings.Fields(string(counts))[1])
	p.box.check(err)
	return n
}

func TestBroadcastLeavesTheMasterOnce(t *testing.T) {
	needLinux(t)
	box := newJob(t, `
		local file = File "large"
		note "ready"
		await "go"
		send(MoveData { data = file, workers = "all" }):wait()
		print(table.concat(file:workers(), " "))
		for _, worker in ipairs(workers()) do
		  send(RunTask { worker = worker.name, sh = 'cmp "$1" "$BOX/large"', args = { file } }):wait()
		end
		note "spread"
		await "counted"`)
	content := make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	box.write("large", string(content))
	job := box.runOn(box.startWorkers(5)...)
	job.reaches("ready")
	before := job.bytesRead()
	box.mark("go")
	job.reaches("spread")
	box.equal("copies that the master sent", (job.bytesRead()-before)/len(content), 1)
	box.mark("counted")
	job.prints("w1 w2 w3 w4 w5\n")
}
