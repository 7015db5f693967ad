package lua51_test

import (
	"testing"

	"github.com/tfengine/tfengine/script/lua51/differential"
)

func compare(t *testing.T, generate differential.Generator, count int) {
	differential.Compare(t, generate, count, func(body string) string { return evaluate(t, newState(), body) })
}

func TestProgramsAgreeWithLua(t *testing.T)     { compare(t, differential.Program, 1000) }
func TestLibraryCallsAgreeWithLua(t *testing.T) { compare(t, differential.LibraryCalls, 3000) }
func TestSyntaxErrorsAgreeWithLua(t *testing.T) { compare(t, differential.Mistake, 500) }

func TestConformance(t *testing.T) {
	differential.Conform(t, differential.WeakTables, func(body string) string { return evaluate(t, newState(), body) })
}

func TestConformanceCasesHoldInLua(t *testing.T) {
	differential.Conform(t, "", func(body string) string { return differential.Reference(t, body) })
}
