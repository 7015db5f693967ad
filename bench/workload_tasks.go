package main

func init() {
	add(workload{
		name: "tasks", size: 100_000, unit: "tasks",
		script: "{bench}/workloads/tasks.lua --count {n}",
		peers: []peer{
			{name: "dask", command: "python {bench}/peers/tasks_dask.py {n}", warm: true, divisor: 10},
			{name: "ray", command: "python {bench}/peers/tasks_ray.py {n}", warm: true, divisor: 10},
			{name: "spark-jvm", command: "python {bench}/peers/tasks_spark_df.py {n}", warm: true, divisor: 10},
			{name: "spark-python", command: "python {bench}/peers/tasks_spark_rdd.py {n}", warm: true, divisor: 50},
		},
	})
}
