package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "wordcount", size: 256_000_000, unit: "bytes",
		inputs: map[string]inputs.Generator{"text": inputs.Text},
		script: "{bench}/workloads/wordcount.lua --input {text} --output {out}",
		peers: []peer{
			{name: "spark-python", command: "python {bench}/peers/wordcount_spark_rdd.py {text} {out}", warm: true},
			{name: "dask", command: "python {bench}/peers/wordcount_dask.py {text} {out}", warm: true},
			{name: "mawk", command: "mawk -v out={out} -f {bench}/peers/wordcount.awk {text}"},
			{name: "lua", command: "lua5.1 {bench}/peers/wordcount.lua {text} {out}"},
		},
		agree: sameLines,
	})
}
