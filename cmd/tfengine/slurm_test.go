package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// startSlurm starts a controller and the nodes n1 and n2, which each claim 4 cpus and 4,000 MiB.
func startSlurm(t *testing.T) *site {
	s := newSite(t, "munged", "mungekey", "slurmctld", "slurmd", "sbatch")
	s.env = append(s.env, "SLURM_CONF="+s.path("slurm.conf"), "SLURM_JOB_ID=")
	s.write("slurm.conf", strings.ReplaceAll(`
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
StateSaveLocation=DIR/slurm
SlurmdSpoolDir=DIR/slurm/%n
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/%n.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MessageTimeout=60
ReturnToService=2
NodeName=n[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[7001-7002] CPUs=4 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
`, "DIR", s.dir))
	s.shell("mkdir -p /run/munge slurm/n1 slurm/n2; mungekey --create --keyfile=/run/munge/key")
	munged := s.command("munged", "--foreground", "--key-file=/run/munge/key", "--seed-file=/run/munge/seed")
	s.until("munge --no-input", munged)
	servers := []*proc{s.command("slurmctld", "-D"), s.command("slurmd", "-D", "-N", "n1"), s.command("slurmd", "-D", "-N", "n2")}
	s.until(`[ "$(sinfo -h -o '%D %t')" = '2 idle' ]`, servers...)
	s.write("list.lua", listScript)
	return s
}

// awaitNothingLeft waits until no job, worker, log or worker's state remains.
func (s *site) awaitNothingLeft() {
	s.t.Helper()
	s.until(`[ -z "$(squeue -h; ls tmp cache/tfengine/slurm 2>/dev/null | grep tfengine-)" ]`)
	s.awaitNoWorkers()
}

func TestSlurmAllocation(t *testing.T) {
	t.Parallel()
	s := startSlurm(t)
	inside := func(options string, args ...string) *proc {
		return s.command(append(strings.Fields("salloc -N2 "+options+" tfengine run --slurm"), args...)...)
	}
	s.countsAlike(func(args ...string) *proc { return inside("", args...) })
	s.same(inside("--ntasks-per-node=3 --cpus-per-task=1 --mem=1000", "list.lua").expect(0), "n1 3 943718400 \nn2 3 943718400 \n")
	s.same(s.shell("salloc -N2 -c2 srun -N1 -n1 tfengine run --slurm list.lua"), "n1 2 943718400 \nn2 2 943718400 \n")
	s.shell("sbatch -N2 --exclusive --output=listed --wrap 'tfengine run -q --slurm list.lua; touch ended'")
	s.until("test -e ended")
	s.same(s.read("listed"), "n1 4 1887436800 \nn2 4 1887436800 \n")
	inside("", "--slurm-args", "--no-such-option", "list.lua").expect(1, `check --slurm-args.*\s+srun: unrecognized option`)

	s.write("held.lua", strings.Replace(heldScript, "receive().stdout) end", "receive().stdout) end io.flush() send(WatchWorkers {}) while receive() do end", 1))
	held := inside("--time=30", "--slurm-drain", "10m", "held.lua", "--dir", s.dir)
	s.awaitStarted(held, 1)
	s.shell("scontrol update JobId=$(squeue -h -t R -o %i) TimeLimit=9")
	held.await(`(?s)its workers drain.*worker n\d has left`)
	s.write("go", "")
	s.same(held.expect(1, `time of Slurm job \d+ is nearly up; resume`, `tfengine resume --slurm `), "ran\n")
	s.awaitNothingLeft()
}

func TestSlurmBatch(t *testing.T) {
	t.Parallel()
	s := startSlurm(t)
	submit := func(options string, args ...string) *proc {
		return s.run(append([]string{"run", "--slurm", "--slurm-args", options}, args...)...)
	}
	s.countsAlike(func(args ...string) *proc { return submit("", append([]string{"--min-workers", "2"}, args...)...) })
	if got := submit("-c 2 --nodelist n2", "list.lua").expect(0); !strings.HasPrefix(got, "n2.") || !strings.HasSuffix(got, " 2 943718400 \n") {
		t.Errorf("the worker is %q, want what was granted on n2", got)
	}
	submit("--partition none", "list.lua").expect(1, `was refused`, `invalid partition`, `check --slurm-args`)
	s.write("foreign/uname", foreignUname)
	submit(fmt.Sprintf("--export=PATH=%s:%s", s.path("foreign"), os.Getenv("PATH")), "list.lua").
		expect(1, `ended before it joined:\s+n\d is linux/riscv64 and this binary is for`)
	s.awaitNothingLeft()

	// The pool grows to its maximum, though only two of the jobs fit; a killed run leaves none.
	held := s.hold(40, "--slurm", "--slurm-args", "--mem 3000", "--max-workers", "3")
	held.await(`waits in the queue`)
	s.awaitStarted(held, 2)
	s.until(`[ "$(squeue -h -o %t | sort | xargs)" = 'PD R R' ]`, held)
	s.shell("kill -9 $(cat run.pid)")
	s.awaitNothingLeft()

	// A worker near its limit finishes its task and leaves, and another takes its place.
	held = s.hold(1, "--slurm", "--slurm-args", "--time 30", "--slurm-drain", "10m")
	id := held.await(`Slurm job (\d+) is running`)[1]
	s.awaitStarted(held, 1)
	s.shell("scontrol update JobId=" + id + " TimeLimit=9")
	held.await(`(?s)its worker drains.*Slurm job \d+ is running`)
	s.write("go", "")
	s.same(held.expect(0, `1 task done\n`), "ran\n")
	s.awaitNothingLeft()
}
