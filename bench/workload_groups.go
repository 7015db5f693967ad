package main

import "github.com/tfengine/tfengine/bench/inputs"

func init() {
	add(grouping("groups-csv", "events.csv", inputs.EventsCSV, "page"))
	add(grouping("groups-jsonl", "events.jsonl", inputs.EventsJSON, "city"))
}

func grouping(name, file string, events inputs.Generator, key string) workload {
	return workload{
		name: name, size: 2_000_000, unit: "rows",
		inputs: map[string]inputs.Generator{file: events},
		script: "{bench}/workloads/groups.lua --events {" + file + "} --key " + key + " --output {out}",
		peers:  []peer{{name: "duckdb", command: "python {bench}/peers/groups_duckdb.py {" + file + "} " + key + " {out}"}},
		agree:  sameLines,
	}
}
