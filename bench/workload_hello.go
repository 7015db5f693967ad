package main

func init() {
	// Start-up is what this measures, so no peer is warm.
	add(workload{
		name: "hello", size: 1, unit: "task", fixed: true,
		script: "{bench}/workloads/tasks.lua --count 1",
		peers: []peer{
			{name: "parallel", command: "{bench}/peers/commands_parallel.sh 1"},
			{name: "duckdb", command: "python {bench}/peers/hello_duckdb.py"},
			{name: "dask", command: "python {bench}/peers/tasks_dask.py 1"},
			{name: "ray", command: "python {bench}/peers/tasks_ray.py 1"},
			{name: "spark-jvm", command: "python {bench}/peers/tasks_spark_df.py 1"},
		},
	})
}
