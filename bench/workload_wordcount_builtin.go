package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "wordcount-builtin", size: 256_000_000, unit: "bytes",
		inputs: map[string]inputs.Generator{"text": inputs.Text},
		script: "{bench}/workloads/wordcount_builtin.lua --input {text} --output {out}",
		peers: []peer{
			{name: "duckdb", command: "python {bench}/peers/wordcount_duckdb.py {text} {out}"},
			{name: "spark-sql", command: "python {bench}/peers/wordcount_spark_df.py {text} {out}", warm: true},
		},
		agree: sameLines,
	})
}
