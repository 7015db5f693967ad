package specialise

import (
	"io"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51"
	"github.com/tfengine/tfengine/script/lua51/layout"
)

const loopHelpers = `local function at(s, i) return s:sub(i, i) end
local function split(s) local list = {} for c in s:gmatch(".") do table.insert(list, c) end return list end
local function zip(x, y) local i = 0 return function() i = i + 1 if i <= #x then return at(x, i), at(y, i) end end end
local function from(x, y, i, d) if i > #x then return d end return from(x, y, i + 1, at(x, i) == at(y, i) and d or d + 1) end
local kept, a, b = {}, split(("ACGT"):rep(80)), split(("AGGTC"):rep(64))
`

// agreeWithTheVM makes a function of body hot, over strings that are longer than a batch, and returns the log.
func agreeWithTheVM(t *testing.T, body string) string {
	t.Helper()
	source := loopHelpers + "local function f(x, y, d)\n" + body + "\nreturn d end\n" + `
		local results = {}
		for n = 1, 300 do
			results[n] = ("%.17g"):format(select(2, assert(pcall(f, ("ACGT"):rep(80):sub(n), ("AGGTC"):rep(64), ({ 0, 0.1, 2^53 - 7 })[n % 3 + 1]))))
		end
		for _, get in ipairs(kept) do results[#results + 1] = get() end
		return table.concat(results, " ")`
	var log strings.Builder
	L, _ := newState(usualWarmUp, &log)
	if got, want := evaluate(t, L, source), evaluate(t, lua51.NewState(lua51.Options{}), source); got != want {
		t.Errorf("%s\n got %.300s\nwant %.300s", body, got, want)
	}
	return log.String()
}

func TestLoopsRunInBatchesHoweverSpelt(t *testing.T) {
	for _, body := range []string{
		"for i = 1, #x do if x:byte(i) ~= y:byte(i) then d = d + 1 end end",
		"local i = 0 repeat i = i - 1 d = d + (x:sub(i, i) == y:sub(i, i) and 0 or 1) until i == -#x",
		"for i = 1, #x - 1, 2 do local p, q = x:byte(i, i + 1) if p > 65 then d = d + 1 end if q > 67 then d = d + 1 end end",
		"for i = 1, #x do if at(x, i):lower() ~= 'a' and at(x, i) ~= at(y, i) then d = d + 1 end end",
		"for i = 1, #x do if x:match('.', i) ~= y:match('^([ACGT])', i) then d = d + 1 end end",
		"D = d for i = 1, #x do D = D + math.abs(x:byte(i) - y:byte(i)) end d = D",
		"local other = y:gmatch('%u') for c in x:gmatch('.') do if c ~= other() then d = d + 1 end end",
		`for c in x:gmatch("[%z\1-\127\194-\244][\128-\191]*") do d = d + c:byte() end`,
		"for p, q in zip(x, y) do if p ~= q then d = d + 1 end end",
		"x:gsub('()(.)', function(i, c) if c ~= at(y, i) then d = d + 1 end end)",
		"for i, code in pairs({ x:byte(1, -1) }) do d = d + code * i end",
		"for i, c in ipairs(a) do if c ~= b[i] then d = d + 1 end end",
		"local places = {} for i = 1, #x do if at(x, i) == 'A' then places[#places + 1] = i end end d = #places",
		"for i = 1, #x do d = (d * 31 + x:byte(i)) % 1009 end",
		"local row = { [0] = d } for i = 1, #x do row[i] = math.min(y:byte(i), row[i - 1] + 0.5, x:byte(i)) end d = row[#x]",
		"local valid, cost = { A = true, C = 1 }, { A = { A = 0, C = 1, G = 2, T = 3 } } for i = 1, #x do if valid[at(x, i)] then d = d + cost.A[at(y, i)] end end",
		"d = from(x, y, 1, d)",
		"while x ~= '' do if x:sub(1, 1) ~= y:sub(1, 1) then d = d + 1 end x, y = x:sub(2), y:sub(2, #y) end d = d + #y",
	} {
		// The helpers' set-up has a loop of its own, on line 2.
		log := strings.ReplaceAll(agreeWithTheVM(t, body), "line 2 runs a loop in batches", "")
		if !strings.Contains(log, "runs a loop in batches") || strings.Contains(log, "line 6 runs a loop turn by turn") {
			t.Errorf("%s\nhas the log %q", body, log)
		}
	}
}

func TestTheLogNamesALoopWithoutBatches(t *testing.T) {
	if log := agreeWithTheVM(t, "for i = 1, #x do d = d + #tostring(i) end"); !strings.Contains(log, "job.lua:7: function at line 6 runs a loop turn by turn") {
		t.Errorf("the log is %q", log)
	}
}

func TestCalleesSeeWhatTheLoopHasJustDone(t *testing.T) {
	agreeWithTheVM(t, "local k = 1 local function get() return k end for i = 1, #x do local was = k k = i d = d + get() k = was end")
	agreeWithTheVM(t, "local k = 1 local function bump() k = k + 1 end for i = 1, #x do local was = k bump() k = was d = d + i end d = d + k")
	agreeWithTheVM(t, `local k = 1 local function get() return k end
		local function use(i) local was = k k = i local got = get() k = was return got end
		for i = 1, #x do d = d + use(i) end`)
}

func TestListsThatAreKeptAreNotUsedAgain(t *testing.T) {
	agreeWithTheVM(t, "local list kept[#kept + 1] = function() return table.concat(list) end list = split(x)")
	agreeWithTheVM(t, "local list = split(x) for k in pairs(list) do list[k] = nil d = d + #list if k == #x then tostring(k) end end")
	agreeWithTheVM(t, "local list = {} d = (list[0] or 0) + (list[500] or 0) + #list list[0], list[500] = 1, 2")
}

func TestClosuresThatAreKeptAreNotUsedAgain(t *testing.T) {
	agreeWithTheVM(t, "local function get() return #x end d = get() if #x % 7 == 0 then kept[#kept + 1] = get end")
	agreeWithTheVM(t, "local list kept[#kept + 1] = function() return #list end local function other() return list end list = split(x) d = #other()")
}

func TestGsubGoesOnWhereItsBatchEnded(t *testing.T) {
	agreeWithTheVM(t, "local text, n = x:gsub('()(.)', function(i, c) d = d + i if i == 200 then return '--' end end) d = d + #text * n")
	agreeWithTheVM(t, "local text, n = (x .. '-' .. y):gsub('%a', function(c) d = d + c:byte() end) d = d + #text * n")
	agreeWithTheVM(t, "local text = ({ string.gsub, function() return 'other' end })[math.max(1, 2 - math.floor(#x / 50))](x, '.', function() d = d + 1 end) d = d + #text")
}

func TestCharactersOfSeveralBytesStayWhole(t *testing.T) {
	const text = `if #x % 9 == 0 then x = x .. "é" .. y end `
	agreeWithTheVM(t, text+`for c in x:gmatch(".[\128-\191]*") do d = d + #c * c:byte() end`)
	agreeWithTheVM(t, text+`x:gsub(".[\128-\191]*", function(c) d = d + #c * c:byte() end)`)
}

func TestMatchLooksBeyondAByteOfAnotherClass(t *testing.T) {
	for _, class := range []string{"[ACT]", "^[ACGT]", "(%u)", "()(.)", `.[\128-\191]*`} {
		agreeWithTheVM(t, `if #x % 9 == 0 then x = x .. "é-" .. y end
			for i = -20, #x + 1 do local c = tostring(x:match('`+class+`', i) or '?') d = d + c:len() * c:byte() end`)
	}
	agreeWithTheVM(t, "for i = 1, #x do d = d + (x:match('[ACGT]', i) or '?'):byte() + (x:match('[ACT]', i) or '?'):byte() end")
}

func TestChoicesByLetterKeepTheirValues(t *testing.T) {
	for _, choices := range []string{"0, 255", "1, 256", "-1, 1", "0.5, 1", "-tonumber('0'), 1"} {
		agreeWithTheVM(t, `local p, q, flags = `+choices+`, {}
			for i = 1, #x do flags[i] = at(x, i) == at(y, i) and p or q end
			for i, flag in ipairs(flags) do d = d + i * math.atan2(flag, -1) end`)
	}
}

func TestPeelingKeepsToItsOwnString(t *testing.T) {
	agreeWithTheVM(t, "while #x > 0 do d = d + x:byte() x, y = y:sub(2), x:sub(2) end")
	agreeWithTheVM(t, `local function drop(s) local sub = string.sub while #s > 0 do s = sub(s, 2) end return s end
		for _ = 1, 20 do d = d + #select(2, pcall(drop, #x < 50 and a or x)) end`)
}

func TestReusedListsTakeBoundedMemory(t *testing.T) {
	L, s := newState(usualWarmUp, io.Discard)
	evaluate(t, L, `
		local function f(n, keep) local list = {} for i = 1, n do list[i] = i end if keep then small = list end end
		for _ = 1, 200 do pcall(f, 5000) end
		pcall(f, 2, true)
		pcall(f, 1e6)`)
	if room := cap(layout.OfTable(L.GetGlobal("small").(*lua.LTable)).Array); room > 8 {
		t.Errorf("a list of 2 has room for %d", room)
	}
	for _, list := range s.scratch.lists.all {
		if roomIn(list) > maxScratchItems {
			t.Errorf("a spare list has room for %d", roomIn(list))
		}
	}
}
