package main

func init() {
	add(workload{
		name: "commands", size: 10_000, unit: "programs",
		script: "{bench}/workloads/commands.lua --count {n}",
		peers: []peer{
			{name: "xargs", command: "{bench}/peers/commands_xargs.sh {n}"},
			{name: "parallel", command: "{bench}/peers/commands_parallel.sh {n}", divisor: 4},
		},
	})
}
