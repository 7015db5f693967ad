package main

func init() {
	add(workload{
		name: "transfer", size: 2_000_000_000, unit: "bytes",
		script: "{bench}/workloads/transfer.lua --bytes {n}", workers: 2, timesItself: true,
		peers: []peer{{name: "quic-go", command: "{self} " + quicCommand + " {n}", timesItself: true}},
	})
}
