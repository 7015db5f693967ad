package main

import (
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"regexp"

	"github.com/tfengine/tfengine/bench/inputs"
)

//go:embed workloads/spellings.lua
var spellings string

func init() {
	w := workload{
		name: "allpairs", size: 1000, unit: "sequences",
		inputs: map[string]inputs.Generator{"sequences": inputs.Sequences},
		script: "{bench}/workloads/allpairs.lua --sequences {sequences} --output {out}",
		peers: []peer{
			{name: "ray", command: "python {bench}/peers/allpairs_ray.py {sequences} {out}", warm: true},
			{name: "dask", command: "python {bench}/peers/allpairs_dask.py {sequences} {out}", warm: true},
			{name: "spark-python", command: "python {bench}/peers/allpairs_spark_rdd.py {sequences} {out}", warm: true},
		},
		agree: sameCells,
	}
	add(w)
	w.name, w.script = "spellings", "{bench}/workloads/spellings.lua --sequences {sequences} --output {out}"
	for _, found := range regexp.MustCompile(`function spellings\.(\w+)`).FindAllStringSubmatch(spellings, -1) {
		w.variants = append(w.variants, "--spelling "+found[1])
	}
	add(w)
}

// sameCells compares lines of i TAB j TAB score, whether i and j count from 0 or from 1.
func sameCells(wantPath, gotPath string) error {
	want, wantErr := readCells(wantPath)
	got, gotErr := readCells(gotPath)
	if err := errors.Join(wantErr, gotErr); err != nil || maps.Equal(want, got) {
		return err
	}
	return fmt.Errorf("its %d cells are not the %d expected", len(got), len(want))
}

func readCells(path string) (map[[2]int]int, error) {
	lines, err := sortedLines(path)
	cells, origin := map[[2]int]int{}, 1
	for n := 0; n < len(lines) && err == nil; n++ {
		var i, j, score int
		if _, err = fmt.Sscan(lines[n], &i, &j, &score); i == 0 { // row 0 sorts first
			origin = 0
		}
		cells[[2]int{i - origin, j - origin}] = score
	}
	if err == nil && len(cells) != len(lines) {
		err = fmt.Errorf("%s repeats a cell", path)
	}
	return cells, err
}
