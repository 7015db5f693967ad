package supervisor_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/tfengine/tfengine/engine/queue"
	"github.com/tfengine/tfengine/engine/supervisor"
	"github.com/tfengine/tfengine/engine/wire"
	"github.com/tfengine/tfengine/store/blob"
)

// BenchmarkCostPerTask times the supervisor with simulated workers that answer in turn. Each
// result is a batch of its own, which is the dearest case. Half of the tasks read another's output.
func BenchmarkCostPerTask(b *testing.B) {
	for _, takes := range []time.Duration{time.Millisecond, time.Second} {
		for _, workers := range []int{10, 100, 1000} {
			b.Run(fmt.Sprintf("task=%v/workers=%d", takes, workers), func(b *testing.B) {
				const tasks = 200_000
				for b.Loop() {
					if done := runPairs(workers, tasks, takes); done != tasks {
						b.Fatalf("%d of %d tasks were done", done, tasks)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*tasks), "ns/task")
			})
		}
	}
}

func runPairs(workers, tasks int, takes time.Duration) (done int) {
	s := supervisor.New(supervisor.Config{})
	for id := range workers {
		name := strconv.Itoa(id)
		s.Join(supervisor.WorkerID(id+1), &wire.WorkerInfo{Name: name, Addr: name, CPUs: 8}, nil)
	}
	traits := &wire.Traits{Name: "task", Needs: wire.Resources{CPUs: 1}}
	for pair := range tasks / 2 {
		first, output := wire.TaskID(2*pair+1), wire.DataID(pair+1)
		program := &wire.Program{Args: []wire.Argument{{Text: strconv.Itoa(pair)}}}
		s.Submit(first, &wire.Task{Traits: traits, Program: program})
		s.Declare(wire.Declaration{ID: output, Task: first, Output: "out"})
		s.Submit(first+1, &wire.Task{Traits: traits, Program: program, Inputs: []wire.DataID{output}})
	}
	type held struct {
		worker  supervisor.WorkerID
		attempt wire.AttemptID
	}
	var running queue.FIFO[held]
	for ; ; done++ {
		for _, addressed := range s.Flush().Orders {
			for _, assignment := range addressed.Orders.Assign {
				running.Push(held{addressed.Worker, assignment.Attempt})
			}
		}
		if running.Len() == 0 {
			return done
		}
		next := running.Pop()
		output := wire.Source{Kind: wire.Blob, Name: "out", Size: 1 << 20, ID: blob.ID{Owner: uint64(next.attempt)}}
		s.Report(next.worker, &wire.Report{Results: []wire.Result{{Attempt: next.attempt, Seconds: takes.Seconds(), Outputs: []wire.Source{output}}}})
	}
}
