package slurm

import (
	"fmt"
	"os"
	"strconv"

	"github.com/tfengine/tfengine/cluster/launch"
)

// Granted completes a worker's orders with what Slurm gave it on its node, and returns its ticket.
func Granted(orders *launch.Orders) (ticket string) {
	number := func(name string) int {
		n, _ := strconv.Atoi(os.Getenv(name)) // what is not set was not limited
		return n
	}
	orders.CPUs, orders.GPUs = number("SLURM_CPUS_ON_NODE"), number("SLURM_GPUS_ON_NODE")
	mebibytes := number("SLURM_MEM_PER_NODE")
	if mebibytes == 0 {
		mebibytes = number("SLURM_MEM_PER_CPU") * orders.CPUs
	}
	if mebibytes > 0 {
		orders.Memory = fmt.Sprint(mebibytes << 20 / 10 * 9) // the rest is for the worker itself
	}
	ticket = os.Getenv("SLURM_JOB_ID")
	if orders.Name = os.Getenv("SLURMD_NODENAME"); orders.Tethered {
		return ticketOf(ticket, os.Getenv("SLURM_PROCID"))
	}
	orders.Name += "." + ticket // batch jobs may share a node
	return ticket
}

// ticketOf names the worker of one task of an allocation's step.
func ticketOf(job, task string) string { return job + "/" + task }
