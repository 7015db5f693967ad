package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "pagerank", size: 2_000_000, unit: "edges",
		inputs: map[string]inputs.Generator{"edges": inputs.Edges},
		script: "pagerank --edges {edges} --steps 10 --output {out}",
		peers: []peer{
			{name: "duckdb", command: "python {bench}/peers/pagerank_duckdb.py {edges} {out}"},
			{name: "spark-sql", command: "python {bench}/peers/pagerank_spark_df.py {edges} {out}", warm: true},
			{name: "spark-python", command: "python {bench}/peers/pagerank_spark_rdd.py {edges} {out}", warm: true},
		},
		agree: sameShares,
	})
}
