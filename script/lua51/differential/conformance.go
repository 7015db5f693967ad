package differential

import (
	_ "embed"
	"strings"
	"testing"
)

//go:embed conformance.txt
var conformance string

// WeakTables is the one case that fails here, as the manual page says.
const WeakTables = "table.weak_values"

// caseRunner follows a list of sources named cases and the name of a folder.
const caseRunner = `
local files = 0
local function tmp(text)
  files = files + 1
  local file = assert(io.open(folder .. "/" .. files, "wb"))
  file:write(text)
  file:close()
  return folder .. "/" .. files
end
local function show(ok, ...)
  local shown = {}
  for i = 1, select("#", ...) do shown[i] = tostring((select(i, ...))) end
  return (ok and "" or "error: ") .. table.concat(shown, "|"):gsub("\n", " ")
end
local lines = {}
for i, source in ipairs(cases) do
  local globals = setmetatable({ tmp = tmp }, { __index = _G })
  lines[i] = show(pcall(setfenv(assert(loadstring(source, "=case")), globals)))
end
return table.concat(lines, "\n")`

// Conform checks the cases in conformance.txt, of which exactly the one named
// failing, if any, must fail. run is as for Compare.
func Conform(t *testing.T, failing string, run func(body string) string) {
	t.Helper()
	cases := strings.Split(conformance, "\n## ")[1:]
	body := "local folder, cases = " + quote(t.TempDir()) + ", {\n"
	for _, text := range cases {
		_, source, _ := strings.Cut(text, "\n")
		body += quote(source) + ",\n"
	}
	got := strings.Split(run(body+"}"+caseRunner), "\n")
	if len(got) != len(cases) {
		t.Fatalf("%d cases gave %d lines: %.500s", len(cases), len(got), got[0])
	}
	for i, text := range cases {
		heading, _, _ := strings.Cut(text, "\n")
		if name, want, _ := strings.Cut(heading, " => "); (got[i] == want) == (name == failing) {
			t.Errorf("%sgot %s", text, got[i])
		}
	}
}
