package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(workload{
		name: "allpairs", size: 1000, unit: "sequences",
		inputs: map[string]inputs.Generator{"sequences": inputs.Sequences},
		peers: []peer{
			{name: "ray", command: "python {bench}/peers/allpairs_ray.py {sequences} {out}", warm: true},
			{name: "dask", command: "python {bench}/peers/allpairs_dask.py {sequences} {out}", warm: true},
			{name: "spark-python", command: "python {bench}/peers/allpairs_spark_rdd.py {sequences} {out}", warm: true},
		},
		agree: sameLines,
	})
}
