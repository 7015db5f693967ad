package differential

import (
	"fmt"
	"slices"
	"strings"
)

// Only "out" and "more" are appended to, and only "grid" and "data" get holes, so that every length is defined.
const loopsPrelude = `--nameless
local byte, zero, real = string.byte, #"", string.sub
local nan, minus, up, tally, kept, score = zero / zero, -zero, 0, { n = 0, m = 1 }, {}, { [true] = 1, [false] = 0.5 }
local many, letters = { 5, 1, 0.1, 4, 4, 9, 97, 2, 98, 3, 5, minus, 7, 1e15, 9 }, { 'a', 'b', 'b', 'c', 'a', 'a', 'c', 'b', 'a', 'b' }
local odd, holey, mixed = { 1, 2, 3, 4, 5, '6', 7, nan, false, 10 }, { 1, 2, 3, 4, nil, 6, 7 }, { 4, 5, 6, 7, 8, x = 9 }
local data, more, last = { 3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8 }, { 2, 7, 1, 8, 2, 8, 1, 8 }, 0
local cells = { a = { a = 1, b = -1, c = 0.5 }, b = { a = 2, b = 0, c = '3' }, c = setmetatable({ a = 4 }, { __index = tally }) }
local valid, partner = { a = true, b = 1, c = false }, { a = 'c', b = 'b', c = 'a' }
G, tally.a, tally.b, tally.c = 0, 1, 2, 3
local function at(s, i) return s:sub(i, i) end
local function via(s, i) return at(s, i) end
local function differ(x, y) return x ~= y end
local function cost(x, y) if x == y then return 0 elseif not y then return 3 end return 1, 2 end
local function bump(x) up = up + x return up end
local function counter(t) return function(x) t.n = t.n + x end end
local count = counter(tally)
local function keep(v) kept[#kept + 1] = v return 1 end
local function zip(s, u) local i = 0 return function() i = i + 1 if i <= #s then return i, u:sub(i, i) end end end
local function upto(n, i) if i < n then return i + 1, i * 2 end end
local function split(s) local l = {} for i = 1, #s do l[i] = s:sub(i, i) end return l end
local function chars(s) local l = {} for c in s:gmatch('.') do table.insert(l, c) end return l end
local function codes(s) return { s:byte(1, -1) } end
local function pieces(s) local l = {} s:gsub('[abc]', function(c) l[#l + 1] = c end) return l end
local function holder(v) return function() return v end, function(to) v = to end end
local function size(l) return #l end
`

// Each binds the number i, and may bind the number n and the character c, as its first word says.
var loopForms = []string{
	"i for i = 1, $L do $B end", "i for i = 1, $L do $B end", "i for i = $L, 1, -1 do $B end", "i for i = $3, $L, $3 + 0.5 do $B end",
	"i for i = -#s, -1 do $B end", "i for j = 1, 2 do for i = j, $L, j do $B end end",
	"i do local i = 1; while i <= $L do $B i = i + 1 end end", "i do local i = 0; repeat i = i + 1; $B until i >= $L end",
	"in for i, n in ipairs($l) do $B end", "in for i, n in pairs($k) do if i ~= 'x' then $B end end", "in for i, n in pairs(codes(s)) do $B end",
	"ic for i, c in ipairs($t) do $B end", "ic for i, c in s:gmatch('()($g)') do $B end", "ic for i, c in zip(s, u) do $B end",
	"ic do local i = 0; for c, none in s:gmatch('$g') do i = i + 1; $B end end", "in for i, n in upto, $L, 0 do $B end",
	"ic do local other = u:gmatch('$g'); local same = other; for i = 1, #s do local c = $o(); $B end end",
	"ic emit(s:gsub('()($g)', function(i, c) $F end));", "ic do local i = 0; s:gsub('$g', function(c) i = i + 1; $F end) end",
	"ic do local same, n = s:gsub('()($g)', function(i, c) $F end); w, b = same, b + n end",
	"i do local function visit(i) $F end; for i = 1, $L do visit(i); $S end end",
	"i do local function go(i, a, b) if i > $L then return a, b end $F return go(i + 1, $v, b) end; a, b = go(1, a, b) end",
	"ic do local i, r = 0, s; while $e do i = i + 1; local c = r:sub(1, 1); $B $p end; w = r end",
	"in do local r, q = s, u; for i = 1, $L do local n = q:byte(2) or #r; $p; q = q:sub($P); $B $p end; emit(r, q) end",
	"ic do local function go(r, i, a) if not ($e) then return a, r end local c = r:sub(1, 1); $F return go(r:sub(2), i + 1, $v) end; a, w = go(s, 1, a) end",
	"in for i = 1, #s, 2 do local n, m = s:byte(i, i + 1); $B d = d + (m or 0) end",
}

var loopSteps = []string{
	"$v = $v + 1", "$v = $v - $3", "d = d + $n", "d = $n + d", "b = b - $n", "$v = $n", "a, b = b, a", "d = d + ($b and 1 or 0)", "d = d + ($b and $n or $3)",
	"if $b then $S end", "if $b then $S end", "if $b then d = d + 1 end", "if $c ~= $c then d = d + 1 end", "if $b then $S else $S end",
	"if $b then $S elseif $b then $S end", "if $n > 98 then $x end", "if i == 7 then $x end", "assert(i < 11, 'far')", "local e = $b; if e then a = a + 2 end", "w = $c", "w = $l[i]",
	"up = up + $n", "G = G + $n", "G = $n", "last = $c", "tally.n = tally.n + $n", "t.n = t.n + tally.m", "tally.m = $n", "tally.a = tally.a + 1", "w = valid[$c]", "count($n)", "d = d + bump(1)",
	"out[#out + 1] = $n", "out[#out + 1] = $c", "table.insert(out, $n)", "grid[i] = $n", "grid[i] = $c", "grid[i + 1] = $n",
	"a = math.min(a, $n)", "if $n > a then a = $n end", "b = (b * 31 + $n) % 1009", "d = d + b; b = $n", "data[i] = data[i] + $n; d = d + data[i]",
	"data[i + 1] = math.min($n, data[i] + 1, $n)", "if i > 1 then data[i] = $b and $n or math.max(data[i - 1], $n) end", "grid[i + 1] = data[i] * 0.5",
}

var loopNumbers = []string{
	"$w", "$w", "$w", "$v", "byte(s, i)", "u:byte(i)", "s:byte(i, i)", "s:byte(i + 1)", "u:byte(-i)", "$l[i]", "data[i]", "more[i]", "many[2]", "#s", "#more", "#out",
	"($n + $n)", "($n - $3)", "($w * $n)", "($n / 4)", "($w % 3)", "(- $w)", "math.abs($n - $w)", "math.min($n, 5)", "math.max($w, $n)", "math.floor($n)", "math.ceil($n)",
	"math.sqrt($w)", "math.fmod($n, 3)", "(2 ^ (i - i % 1))",
	"up", "G", "tally.n", "t.n", "score[$b]", "(cost($c, $c))", "math.abs((cost($n)))", "cells.a[$c]", "cells[s:sub(2, 2)][$c]", "tally[$c]", "(valid[$c] == 1 and 2 or 3)", "$c:byte()", "#$c",
}

var loopCharacters = []string{"s:sub(i, i)", "s:sub(i, i)", "u:sub(i, i)", "at(u, i)", "via(s, i)", "('a')", "('b')", "$t[i]", "s:sub(2, 2)", "$c:upper()", "partner[$c]",
	"(s:match('.', i))", "(u:match('^(%l)', i) or 'z')", "(s:match('[ab]', math.min($n, 400)) or 'z')", "(s:match('$g', i) or 'z')"}

var loopConditions = []string{
	"$n == $n", "$n ~= $n", "$n < $n", "$n >= $n", "$c == $c", "$c ~= $c", "$c < $c", "differ($c, $c)", "differ($n, $n)", "differ(at(s, i), via(u, i))",
	"($b and $b)", "($b or $b)", "not ($b)", "flag", "valid[$c]", "valid[$c] ~= nil", "$n == nil", "$c ~= ''", "s == u",
}

// listUses make a list, an iterator or a closure, and may leave it where a later call would spoil it.
var listUses = []string{
	"d = d + #$m", "d = d + size($m)", "keep($m)", "if flag then keep($m) end", "kept[flag and 1 or 2] = $m", "kept.named = $m", "table.insert(kept, $m)",
	"held = $m", "H = $m", "w = $m", "keep({ $m })", "do local l = {}; l[1] = $m; if flag then keep(l) end end", "kept[0.5] = $m", "if flag then return size($m) end",
	"do local l; keep(function() return l end); l = $m end", "do local l = $m; l[0], l[-1] = 1, 2; d = d + #l end", "if flag then return $m, 1 end",
	"do local l = $m; for k in pairs(l) do l[k] = nil; d = d + #{} + math.abs(k); tostring(k) end end", "if flag then error($m) end",
	"do local next_one = u:gmatch('.'); w = next_one(); if flag then keep(next_one) end end", "d = d + select('#', unpack($m))",
	"d = d + #holder($m)()", "if flag then keep((holder($m))) else d = d + #holder($m)() end", "do local get, set = holder(a); keep(get); set($m) end",
	"keep(function() return w end); w = $m; if not flag then return size(w) end", "do local l = $m; local get = function() return l end; d = d + #get(); if flag then kept[3] = get end end",
	"w = $m; local function get() return #w + #s end; if flag then keep(get) end; if #s > 8 then return get() end",
	"do local function outer() return function() return w end end; w = $m; if flag then keep(outer()) end; w = #outer()() end",
}

type loopFunction struct {
	dice
	numbers, characters []string
	budget              int
	exit                string // from the loop
}

// Loops generates four functions with long, plain loops over strings and lists. Each is called with usual arguments and
// then with odd ones, some of which are the same table.
func Loops(seed uint64) string {
	var source strings.Builder
	source.WriteString(loopsPrelude + "local emit, held = log; H = false\n")
	for range functionsInCase {
		l := &loopFunction{dice: newDice(seed)}
		seed = l.Uint64()
		fmt.Fprintf(&source, "do local function f(s, u, a, flag, out, grid, t)\nlocal b, d, w = 1, 0\n%s\nreturn a, b, d, w\nend\n", l.several(1, 2, "\n", l.statement))
		source.WriteString(l.several(5, 8, "\n", l.use) + "\nend\n")
	}
	return source.String() + `string.sub = real
for k, v in pairs(kept) do if type(v) == 'function' then kept[k] = v() or false end end
return kept, held, H, data, more`
}

func (l *loopFunction) use() string {
	arguments := []string{
		l.word(`"abcabbacbaab" "bbcaacbacbca" "abab1cab"`), l.word(`"abcbbaacbbabc" "cabcabcabcab"`), l.word("0 0 1 0.1"), l.word("false false true"), "out", "grid", "{n=0}",
	}
	for l.percent(35) {
		i := l.IntN(len(arguments))
		arguments[i] = l.word([...]string{
			`"" "a" "ab-ab-abc" ("abc"):rep(100) 123456789`, `"" "abcab" ("ba"):rep(150) nil`, `nan minus 2^53 2^31-3 "2" nil`, "nil 0", "more", "data {[3]=1,[5]=2} {7,7,7} obj", "tally {n='1'} {}",
		}[i])
	}
	change := ""
	if l.percent(5) {
		change = l.pick("up = '3'", "G = nil", "string.sub = string.byte", "string.sub = real", "at = function() return 'b' end", "count = counter({ n = 5 })", "byte = string.len")
	}
	return fmt.Sprintf("do local out, grid, obj = {}, {}, setmetatable({}, Logged); %s\nlog(pcall(f, %s)); log(out, grid, up, G, last, tally) end", change, strings.Join(arguments, ", "))
}

func (l *loopFunction) statement() string {
	l.budget, l.numbers, l.characters = 9, nil, nil
	if l.percent(25) {
		return l.fill(l.pick(listUses...)) + ";"
	}
	bound, form, _ := strings.Cut(l.pick(loopForms...), " ")
	for _, name := range bound {
		if name == 'c' {
			l.characters = []string{"c", "c", "c"}
		} else {
			l.numbers = append(l.numbers, string(name))
		}
	}
	return l.fill(form)
}

func (l *loopFunction) fill(template string) string { return expand(template, l.part) }

func (l *loopFunction) choose(plain string, templates []string) string {
	if l.budget--; l.budget < 0 {
		return l.fill(plain)
	}
	return l.fill(l.pick(templates...))
}

func (l *loopFunction) part(letter byte) string {
	switch letter {
	case '3':
		return l.word("0 1 1 2 3 0.5")
	case 'v':
		return l.word("a b d")
	case 'w':
		return l.pick(l.numbers...)
	case 'n':
		return l.choose("$w", loopNumbers)
	case 'c':
		return l.choose("s:sub(i, i)", slices.Concat(l.characters, loopCharacters))
	case 'b':
		return l.choose("$c ~= u:sub(i, i)", loopConditions)
	case 'L':
		return l.word("#s #s 8 8 12 math.min(#s,#u) #letters")
	case 'l':
		return l.word("many many many odd holey")
	case 'k':
		return l.word("many holey mixed")
	case 't':
		return l.word("letters letters letters split(s) chars(u) pieces(s)")
	case 'm':
		return l.pick("split(s)", "chars(u)", "codes(s)", "pieces(s)", "{ u:byte(2, #u) }", "{}", "{ [0] = 1, s:byte(-3, -1) }")
	case 'g':
		return l.word(". . . . %a [ab] .[1-]* %a%d*")
	case 'e':
		return l.pick("#r > 0", "r ~= ''", "r:len() >= 2", "r:byte()", "r ~= '' and r ~= u") + " and i < 400"
	case 'P':
		return l.word("2 2 2 2 3 1 0 -9 2.5 i 2,#r 2,-1 2,-2")
	case 'p':
		return l.fill(l.pick("r = r:sub($P)", "r = r:sub(2)", "r = r:sub(2):sub($P)", "if $b then r = r:sub($P) end", "w = r; r = r:sub(2); d = d + (r:byte($P) or 0)", "r, w = u:sub(2), r:sub(2)"))
	case 'o':
		return l.word("other (same)")
	case 'x':
		return l.pick("emit(i, d)", "error(d, 0)", "return d", l.exit)
	case 'S':
		return l.choose("d = d + 1", loopSteps) + ";"
	}
	l.exit = map[byte]string{'B': "break", 'F': "return"}[letter] // a body, or a function's
	return l.several(1, 2, " ", func() string { return l.part('S') })
}
