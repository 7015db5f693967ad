package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "sort", size: 1_000_000_000, unit: "bytes",
		inputs: map[string]inputs.Generator{"lines": inputs.SortLines},
		script: "sort.lua --input {lines} --output {out}",
		peers: []peer{
			{name: "duckdb", command: "python {bench}/peers/sort_duckdb.py {lines} {out}"},
			{name: "sort", command: "{bench}/peers/sort_gnu.sh {lines} {out}"},
			{name: "spark-sql", command: "python {bench}/peers/sort_spark_df.py {lines} {out}", warm: true},
		},
		agree: sameBytes,
	})
}
