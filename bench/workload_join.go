package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "join", size: 10_000_000, unit: "rows",
		inputs: map[string]inputs.Generator{"sales.csv": inputs.Sales, "customers.csv": inputs.Customers},
		script: "{bench}/workloads/join.lua --sales {sales.csv} --customers {customers.csv} --output {out}",
		peers: []peer{
			{name: "duckdb", command: "python {bench}/peers/join_duckdb.py {sales.csv} {customers.csv} {out}"},
			{name: "dask", command: "python {bench}/peers/join_dask.py {sales.csv} {customers.csv} {out}", warm: true},
			{name: "spark-sql", command: "python {bench}/peers/join_spark_df.py {sales.csv} {customers.csv} {out}", warm: true},
			{name: "spark-python", command: "python {bench}/peers/join_spark_rdd.py {sales.csv} {customers.csv} {out} broadcast", warm: true},
		},
		agree: sameLines,
	})
}
