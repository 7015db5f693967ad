package main

import (
	"testing"

	"github.com/tfengine/tfengine/script/lua51/differential"
)

// inControllerAndTask gives check a way to run a function body in each place, and to get the string that it returns.
func inControllerAndTask(t *testing.T, check func(t *testing.T, run func(body string) string)) {
	t.Parallel()
	for place, ending := range map[string]string{
		"controller": "io.write(body())",
		"task":       "io.write(send(RunTask { fn = body }):wait().value)",
	} {
		t.Run(place, func(t *testing.T) {
			box := newSandbox(t)
			check(t, func(body string) string {
				box.write("job.lua", "local function body()\n"+body+"\nend\n"+ending)
				return box.ok("run", "job.lua")
			})
		})
	}
}

func TestLuaConformance(t *testing.T) {
	inControllerAndTask(t, func(t *testing.T, run func(string) string) {
		differential.Conform(t, differential.WeakTables, run)
	})
}

func TestProgramsAgreeWithLua(t *testing.T) {
	inControllerAndTask(t, func(t *testing.T, run func(string) string) {
		differential.Compare(t, differential.Program, 200, run)
	})
}

func TestLibraryCallsAgreeWithLua(t *testing.T) {
	inControllerAndTask(t, func(t *testing.T, run func(string) string) {
		differential.Compare(t, differential.LibraryCalls, 1000, run)
	})
}
