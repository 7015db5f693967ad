package differential

import (
	"slices"
	"strconv"
	"strings"
)

// In a template, $ and a letter stand for a part: see program.part.
var statements = []string{
	"$t = $e", "$t = $e", "$v = $n", "$v = $n", "$v = $l", "$T = $E", "$T = $E", "$v, $v = $v, $v", "$v, $t, $v = $E",
	"log($E)", "log($v, $v)", "$c", "$d", "$d", "$d", "$d",
	"if $e then $B end", "if $l then $B else $B end", "if $e then $B elseif $e then $B else $B end", "do $B end",
	"while $e do $L if spent() then break end end", "while not spent() do $L end",
	"while true do $L if spent() then break end end", "repeat $L until spent() or $e",
	"repeat local r = $e; keep[#keep + 1] = function() return r end; $L until r or spent()",
	"$f", "$f", "$g", "$g",
	"keep[#keep + 1] = $F", "keep[#keep + 1] = function() $v = $n; return $v, $v end",
	"function t.m($P end", "function t:m($P end", "function f($P end",
	"log(pcall($F, $E))", "log(pcall(function() $U end))", "log(pcall(function() $U end))",
	"log(xpcall(function() $U end, function(e) log(e); return $v end))",
	"if $e then error($e, $1) end", "log(pcall(error, $p))",
	"co = coroutine.create($F); log(coroutine.resume(co, $E))", "log(coroutine.resume(co, $E)); log(coroutine.status(co))",
	"co = coroutine.create(function(...) $U end); for _ = 1, 3 do log(coroutine.resume(co, $v)) end",
	"if coroutine.running() then $T = coroutine.yield($E) end",
	"if coroutine.running() then log(coroutine.yield($v)) end",
	"u = setmetatable($k, { __index = $x, __newindex = $x })", "u = setmetatable({}, { __call = $F, __add = $F })",
	"table.insert(list, $n or 0)", "log(table.remove(list), #list)", "list[#list + 1] = $n or 0", "list[#list] = nil",
}

var expressions = []string{
	"$v", "$v", "$v", "$0", "$0", "$n", "$n", "$l", "$l", "$l", "$c", "($c)", "$k", "$F", "$t", "$.", "($.)",
	"not $p", "$p == $p", "$p ~= $p", "$n < $n", "$n <= $n", "$o > $o", "$o >= $o", "$3 + $3 * $3", "-$3 ^ 2",
	"cut($o .. $o)", "cut($n .. 'x' .. $o .. $3)", "cut(($v .. 1) .. $o)", "select('#', $E)", "select(2, 0, $E)",
	"type($p)", "#list", "#(cut($v .. '') .. '')", "unpack(list)", "rawequal($p, $p)",
}

var numeric = []string{"a", "b", "c", "$v", "t.x", "$N + $3", "$3 - $N", "$N * $N", "$N % $3", "$N / $3", "- $N", "$o + $N"}

var calls = []string{
	"f($E)", "f()", "t.m($E)", "t:m($E)", "log($E)", "log($v)", "log 's'", "log $k", "obj($E)", "$v($E)", "log(log)($E)",
	"unpack({ $E }, 1, 3)",
}

var iterators = []string{
	"ipairs({ $3, $3, $e })", "ipairs({ unpack(list) })", "next, { $e }", "pairs({ k = $e })", "log(ipairs)({ 4, 5 })",
	"function(s, c) log(s, c); if not spent() then return $E end end",
	"function(s, c) if not spent() then return $3, s, c end end, $e",
	"function(s, c) if not spent() then return $3, s, c end end, $e, $e", // lua5.1 miscompiles a fourth value
	"coroutine.wrap(function() coroutine.yield($E); coroutine.yield(1, $E) end)", "('a1b2'):gmatch('(%a)(%d)')",
}

var scalars = strings.Fields(`nil true false 1 2 3 0.5 "s" "10" "0x10" ""`)

type program struct {
	dice
	locals         []string
	budget, depth  int
	vararg, inLoop bool
	nameless       bool // "and" and "or" may appear where an error message would name them
}

// Program generates a small program that logs what it computes.
func Program(seed uint64) string {
	p := &program{dice: newDice(seed), locals: []string{"a", "b", "c"}, budget: 120, vararg: true, nameless: seed%2 == 1}
	source := "local a, b, c, t, u, list, keep = 1, 2, 3, { x = 4, m = log }, {}, { 5, 6 }, {}\n" +
		"local f, co, obj, other = log, coroutine.create(function() end), setmetatable({}, Logged), setmetatable({}, Logged)\n" +
		"G = 9\n" + p.several(2, 4, "\n", func() string { return p.fill("log(pcall(function(...) $V end, $v, 2))") }) +
		"\nfor i = 1, math.min(#keep, 9) do log(pcall(keep[i], i)) end\nreturn a, b, c, G, t, u, list"
	if p.nameless {
		return "--nameless\n" + source
	}
	return source
}

func (p *program) fill(template string) string {
	p.depth++
	defer func() { p.depth-- }()
	return expand(template, p.part)
}

// choose fills one of the templates, or the plain one once the program is big enough.
func (p *program) choose(plain string, templates ...string) string {
	if p.budget--; p.budget < 0 || p.IntN(14) < p.depth-2 {
		return p.fill(plain)
	}
	return p.fill(p.pick(templates...))
}

func (p *program) part(letter byte) string {
	switch letter {
	case '0':
		return p.pick(scalars...)
	case '1':
		return p.word("0 1 2")
	case '3':
		return p.word("1 2 3 7 0.25 1e15 010 0x1F")
	case '.':
		if p.vararg {
			return "..."
		}
		return "nil"
	case 'v': // a variable
		return p.pick(append([]string{"G"}, p.locals...)...)
	case 't': // a target
		return p.choose("$v", "$v", "$v", "t.x", "t.y", "t[$v]", "t[$n]", "u.y", "u[$3]", "obj.k", "log(t).y", "($o).z")
	case 'T':
		return p.several(1, 3, ", ", func() string { return p.part('t') })
	case 'e':
		return p.choose(p.word("$v $0"), expressions...)
	case 'E':
		return p.several(1, 3, ", ", func() string { return p.part('e') })
	case 'p':
		return p.fill("($e)")
	case 'n': // probably a number
		return p.choose("$v", numeric...)
	case 'N':
		return p.fill(p.pick("($n)", "$v"))
	case 'l':
		return p.choose("$v and $0", "$p and $p", "$p or $p", "$v and $p or $p", "$v or $e and $e", "($l) and ($l)", "$0 or ($l)")
	case 'o': // an operand, which may well be of the wrong type
		if p.nameless && p.percent(50) {
			return p.fill("($l)")
		}
		return p.choose("$v", "$v", "$v", "$N", "$N", "obj", "other", "t.y", "'10'", "log($e)")
	case 'c':
		return p.choose("log($v)", calls...)
	case 'k':
		return p.constructor()
	case 'x':
		return p.choose("t", "t", "obj", "$F")
	}
	return p.scopedPart(letter)
}

// scopedPart generates the parts that declare variables or contain statements.
func (p *program) scopedPart(letter byte) string {
	if letter == 'd' {
		return p.declaration()
	}
	locals, vararg, inLoop := p.locals, p.vararg, p.inLoop
	defer func() { p.locals, p.vararg, p.inLoop = locals, vararg, inLoop }()
	switch letter {
	case 'F':
		return p.fill("function($P end")
	case 'P': // parameters and a body
		p.vararg, p.inLoop = p.percent(40), false
		return p.declare(1, 3) + map[bool]string{true: ", ..."}[p.vararg] + ") if spent() then return end " + p.block()
	case 'U', 'V': // the body of a function without and with "..."
		p.vararg, p.inLoop = letter == 'V', false
	case 'L':
		p.inLoop = true
		return p.statements()
	case 'f':
		bounds := p.choose("1, 2", "1, 3", "3, 1, -1", "1, 2, 0.5", "'1', '2'", "2, 1", "1, $N % 3", "$N % 2, 2, log(1)")
		p.inLoop = true
		return "for " + p.declare(1, 1) + " = " + bounds + " do " + p.block() + " end"
	case 'g':
		values := p.choose("ipairs({ 1, 2 })", iterators...)
		p.inLoop = true
		return "for " + p.declare(1, 4) + " in " + values + " do " + p.block() + " end"
	}
	return p.block()
}

func (p *program) declare(least, most int) string {
	return p.several(least, most, ", ", func() string {
		name := p.word("a b i j k v w")
		p.locals = append(slices.Clip(p.locals), name, name)
		return name
	})
}

func (p *program) declaration() string {
	switch p.IntN(8) {
	case 0:
		return "local " + p.declare(1, 2)
	case 1:
		return p.fill(p.pick("local function f($P end", "local f = $F"))
	}
	values := p.fill(p.word("$E $n $n,$n"))
	return "local " + p.declare(1, 2) + " = " + values
}

func (p *program) statements() string {
	return p.several(1, 4, "\n", func() string { return p.choose(p.pick("log($v)", "$v = $v + 1"), statements...) + ";" })
}

func (p *program) block() string {
	switch body := p.statements(); {
	case p.inLoop && p.percent(25):
		return body + " break"
	case p.percent(25):
		return body + p.choose(" return $v", " return $E", " return $c", " return")
	default:
		return body
	}
}

func (p *program) constructor() string {
	field := func() string { return p.choose("$v", "$e", "$e", "x = $e", "y = $c", "[$n] = $e", "[2] = $0") }
	fields := p.several(0, 3, ", ", field)
	if p.percent(10) { // around the size of a batch
		for i := range 47 + p.IntN(4) + 50*p.IntN(2) {
			fields = strconv.Itoa(i+1) + "; " + fields
		}
	}
	return "{ " + fields + " }"
}
