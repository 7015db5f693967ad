package differential

import (
	"fmt"
	"slices"
	"strings"
)

const functionsInCase = 4

// The case's own copies of the libraries, and the values that its functions get.
const hotPrelude = `--nameless
local real, methods = { math = math, byte = string.byte, sub = string.sub }, string
math = { floor = math.floor, ceil = math.ceil, abs = math.abs, sqrt = math.sqrt, min = math.min, max = math.max, fmod = math.fmod }
string, G, emit = { byte = string.byte, sub = string.sub, len = string.len }, 2, log
local byte, floor, zero = string.byte, math.floor, #""
local nan, minus, up, list, row, seen = zero / zero, -zero, 1, { 3, 1.5, 4, 1 }, { x = 1, y = "2", name = "ab" }, {}
local obj, heir = setmetatable({}, Logged), setmetatable({ 7 }, { __index = { 8, 9, x = 5, get = function(_, v) return v end } })
local long, many = ('abcab'):rep(3) .. 'd', { 5, 1, 0.1, 4, 4, 9, 1e15, 2, 6, 3, 5, minus, 7, '8', 9 }
local function other(v) return 1, v end
local function helper(v, w) if w then return v, w end return v end
local function peek() local name, v = debug.getlocal(2, 1); log(name, v); debug.setlocal(2, 2, 6) end
`

var hotStatements = []string{
	"$v = $n", "$v = $n", "$v = $v + $3", "$v = $v + ($b and 1 or 0)", "$v, $v = $n, $v", "$v = $e", "s = $s", "s, u = u, s",
	"if $b then $v = $v + $3 end", "if $v < $m then $v = $v end", "if $v == $m then $v = $3 else $v = $v - $3 end",
	"$d", "$d", "$d", "if $b then $B end", "if $b then $B else $B end", "if $b then $B elseif $b then $B end",
	"$l", "$l",
	"$f", "$f", "$g", "do local n = 0; while n < 3 and $b do n = n + 1; $B end end",
	"do local n = 0; repeat n = n + 1; local r = $b; $v = $n until r or n > 2 end",
	"emit($e, $e)", "emit($v); if $b then error(($e)) end", "seen[$i] = $e", "seen[$s] = $n", "seen[s] = (seen[s] or 0) + 1", "seen[$n] = $v",
	"t[1] = $n", "row.x = $n", "row[$s] = $n", "obj.k = $v", "up = $n", "G = $n",
	"do local l = {}; for i = 1, 3 do l[i] = $n; table.insert(l, i) end; l[0] = $v; $v = l[$i] or #l end",
	"do local l = { $n, $m }; l[#l + 1] = $v or 0; emit(l) end",
	"do local function bump() $v = $n; return $v end; $v = bump() + $v end",
	"$v, $v = helper($e, $e)", "$v, $v = $c", "$v = select('#', $c)", "if $b then $x end", "if $b then peek() end",
	"if coroutine.running() then $v = coroutine.yield($v) end",
}

// plainSteps make up loops over i that have no effects.
var plainSteps = []string{
	"if $p ~= $p then $v = $v + 1 end", "if $p < $p then $v = $v - $3 else $v = $v + 2 end", "$v = $v + ($p <= $p and 1 or 0)",
	"$v = $v + $p * $p", "$v = $v + math.abs($p - $p)", "$v = $v + many[i]", "local d = i - #long; $v = $v + d ^ 2", "$v = $p", "$v = $v + $p", "$v = $p + $v",
	"if $p > 98 then break end", "if long:sub(i, i) == long:sub(i + 1, i + 1) then $v = $v + 1 end", "if long:sub(i, 3) < 'b' then $v = 1 end",
}

var hotNumbers = []string{
	"$v", "$v", "($n + $m)", "($n - $m)", "($n * $m)", "($n / $m)", "($n % $m)", "($3 - $n)", "($3 / $n)", "(- $n)",
	"(real.math.floor($n % 9) ^ 2)", "(2 ^ #s)", // exact ones, since C's pow may be off in the last bit
	"#s", "#$s", "#list", "$c", "$c", "$c", "($c or $m)", "list[$i]", "(list[$i] or $m)", "t[1]", "(t[$i] or $m)", "(seen[$i] or $m)",
	"row.x", "row.y", "heir.x", "heir[2]", "heir:get($n)", "up", "G", "($b and $m or $m)", "helper($n)",
}

var hotCalls = []string{
	"byte(s, $i)", "s:byte($i)", "string.byte($s, $i)", "$s:byte()", "s:byte(1, 2)", "s:len()", "string.len($s)",
	"floor($n)", "math.floor($n)", "math.ceil($n)", "math.abs($n)", "math.sqrt($n)", "math.fmod($n, $3)",
	"math.min($n, $m)", "math.max($m, $n)", "math.min($m, $m, $n)", "tonumber($s)", "tonumber($v)",
}

var hotConditions = []string{
	"$n < $m", "$m <= $n", "$n > $m", "$n >= $m", "$n == $m", "$n ~= $m", "$e == $e", "$v", "not $v", "not ($b)", "($b and $b)", "($b or $b)",
	"$s == $s", "$s ~= $s", "$s < $s", "$s <= $s", "s:sub($r, $r) == u:sub(2, 2)", "byte(s, $i) ~= byte(u, $i)", "t == obj", "$v == nil",
}

// changes break what a specialiser may have taken for constant.
var changes = []string{
	"math.floor = other", "math.floor = real.math.ceil", "rawset(math, 'min', real.math.max)", "math = real.math == math or { abs = other }",
	"string.byte = other", "methods.byte = other", "methods.byte = real.byte", "methods.sub = helper", "byte = other", "floor = real.math.abs",
	"tonumber = other", "ipairs = pairs == ipairs or function() return next, { 5 } end", "emit = helper", "list = { 2, '3', 5 }", "row = heir",
	"setmetatable(seen, { __index = list })", "setmetatable(row, Logged)", "up = '4'", "G = nil", "helper = other",
}

type hotFunction struct {
	dice
	locals        []string
	budget, depth int
}

// HotFunctions generates four functions like those that users give to the models. Each is
// called with usual arguments, and then with odd ones and after changes around it.
func HotFunctions(seed uint64) string {
	var source strings.Builder
	source.WriteString(hotPrelude)
	for range functionsInCase {
		h := &hotFunction{dice: newDice(seed), locals: []string{"a", "b", "c"}, budget: 24}
		seed = h.Uint64()
		fmt.Fprintf(&source, "do local function f(a, b, s, u, t)\nlocal c = 0\n%s\nreturn %s\nend\n", h.statements(2), h.fill(h.pick("a, b, c, s", "c, $e", "$c")))
		source.WriteString(h.several(4, 6, "\n", h.use) + "\nend\n")
	}
	return source.String() + "methods.byte, methods.sub = real.byte, real.sub\nreturn up, G, seen, row"
}

func (h *hotFunction) use() string {
	arguments := []string{h.word("1 2 3 2.5"), h.word("1 2 4 7"), h.word(`"abca" "12" "a"`), h.word(`"abd" "ba"`), h.word("{1,2,3} {0.5}")}
	if h.percent(35) {
		arguments[h.IntN(len(arguments))] = h.word(`nil nan minus zero -1 1e15 "2" "0x10" "" "x" true false obj heir {} {"1",obj}`)
	}
	list := strings.Join(arguments, ", ")
	switch h.IntN(20) {
	case 0:
		return h.pick(changes...)
	case 1:
		return "do local co = coroutine.create(f); log(coroutine.resume(co, " + list + ")); log(coroutine.resume(co, 3)) end"
	}
	return "log(pcall(f, " + list + "))"
}

func (h *hotFunction) fill(template string) string {
	h.depth++
	defer func() { h.depth-- }()
	return expand(template, h.part)
}

func (h *hotFunction) choose(plain string, templates ...string) string {
	if h.budget--; h.budget < 0 || h.IntN(8) < h.depth-2 {
		return h.fill(plain)
	}
	return h.fill(h.pick(templates...))
}

func (h *hotFunction) statements(least int) string {
	return h.several(least, least+2, "\n", func() string { return h.choose("$v = $v + $3", hotStatements...) + ";" })
}

func (h *hotFunction) part(letter byte) string {
	switch letter {
	case '3':
		return h.word("0 1 1 2 3 0.5")
	case 'v': // a variable that usually holds a number
		return h.pick(h.locals...)
	case 'n': // never a literal, since lua5.1 folds some into a wrong zero
		return h.choose("$v", hotNumbers...)
	case 'm':
		return h.fill(h.pick("$n", "$3"))
	case 'i': // an index that C can convert
		return h.choose("1", "2", "0", "-1", "9", "1.5", "$r", "$r + 1", "$r - 2")
	case 'r': // the remainder of a huge number can be huge
		return h.fill("real.math.max(real.math.min($n % 4, 4), 0)")
	case 'c':
		return h.choose("byte(s, 1)", hotCalls...)
	case 's':
		return h.choose("s", "s", "u", "('a')", "('12')", "row.name", "s:sub(2, 2)", "u:sub(1, 1)", "s:sub($i, $i)", "string.sub($s, $i)", "(u .. 'c')")
	case 'b':
		return h.choose("$v < $v", hotConditions...)
	case 'e':
		return h.fill(h.pick("$n", "$n", "$m", "$s", "($b)", "nil", "t", "($v or $s)", "($v and $n)"))
	case 'l':
		loop := h.pick("for i = $3, $L do $P end", "for i = 1, $L, $3 + 1 do $P $P end", "local i = 1; while i <= $L do $P i = i + 1 end")
		return h.fill("do local long, many = long, many; " + loop + " end")
	case 'L':
		return h.pick("9", "14", "#long", "#many", "9", "14", "#long", "#many", "300")
	case 'P':
		return h.fill(h.pick(plainSteps...)) + ";"
	case 'p':
		return h.fill(h.pick("i", "$v", "byte(long, i)", "long:byte(i + 1)", "many[i]", "#long"))
	case 'x':
		return h.pick(changes...)
	case 'd':
		value := h.fill(h.word("$n $m $v $n,$m"))
		return "local " + h.declare() + " = " + value
	}
	return h.block(letter)
}

func (h *hotFunction) declare() string {
	name := h.word("a j k")
	h.locals = append(slices.Clip(h.locals), name)
	return name
}

func (h *hotFunction) block(letter byte) string {
	defer func(locals []string) { h.locals = locals }(h.locals)
	var head string
	switch letter {
	case 'f':
		bounds := h.fill(h.pick("1, #u", "1, 3", "3, 1, -1", "0, 1, 0.5", "$r, 3", "1, $r", "'1', 2"))
		head = "for " + h.declare() + " = " + bounds
	case 'g':
		values := h.pick("ipairs(list)", "ipairs(t)", "ipairs(heir)", "pairs({ 4 })", "u:gmatch('()(.)')")
		head = "for " + h.pick(h.declare(), h.declare()+", "+h.declare()) + " in " + values
	default:
		return h.statements(1) + h.fill(h.pick("", "", "", "", " return $e"))
	}
	return head + " do " + h.statements(1) + h.fill(h.pick("", "", " if $b then break end")) + " end"
}
