package main

func init() {
	add(workload{
		name: "chain", size: 1000, unit: "tasks",
		script: "{bench}/workloads/chain.lua --count {n}",
		peers: []peer{
			{name: "ray", command: "python {bench}/peers/chain_ray.py {n}", warm: true},
			{name: "dask", command: "python {bench}/peers/chain_dask.py {n}", warm: true, divisor: 4},
		},
	})
}
