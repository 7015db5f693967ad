package differential

import (
	"math"
	"strconv"
	"strings"
)

// In a template, $ and a letter stand for an argument: see arguments.part.
var libraryCalls = []string{
	"string.find($s, $p)", "string.find($s, $p, $i)", "string.find($s, $s, $i, true)", "string.match($s, $p)",
	"string.match($s, $p, $i)", "($s):match($p)", "string.gsub($s, $p, $r)", "string.gsub($s, $p, $r, $i)",
	"string.gsub($s, $p, log)", "string.gsub($s, $p, { a = 'A', b = false, [1] = 2.5, [' '] = {} })",
	"(function() for a in string.gmatch($s, $p) do log(a) end end)()",
	"(function() for a, b, c in string.gmatch($s, $p) do log(a, b, c) end end)()",
	"(function(step) log(step()); log(step()); return step() end)(string.gmatch($s, $p))",
	"string.format($f, $n)", "string.format($f, $n)", "string.format($f .. ' %%' .. $f, $n, $a)", "string.format('%q', $s)",
	"string.sub($s, $i, $i)", "string.sub($a, $a)", "($s):byte($i, $i)", "string.byte($s, $i)", "string.rep($s, $i)",
	"string.upper($s), string.lower($s), string.reverse($s), string.len($a)", "string.char($i, 200, $i)",
	"tostring($n), $n .. ''", "tonumber($d)", "tonumber($d), tonumber($d, 16), tonumber($d, 36)", "$d + 0", "tonumber($a, $i)",
	"log($n) % $n, math.fmod($n, $n)", "math.floor($n), math.ceil($n), math.modf($n)", "math.max($n, $n), math.min($n, $a)",
	"math.frexp($n)", "math.ldexp($n, $i), math.sqrt($n)", "('%.12g'):format(log($n) ^ $n)", "log(10) ^ ($i * 2)",
	"table.concat($t, $s)", "table.concat($t, ',', $i, $i)", "unpack($t, $i, $i)", "select($i, 1, 2, 3)",
	"(function(t) table.insert(t, $i, 'new'); return t end)($t)", "(function(t) return t, table.remove(t, $i) end)($t)",
	"(function(t) table.sort(t); return t end)({ $i, $i, $i, $i, $i })",
	"(function(t) table.sort(t, function(a, b) return a > b end); return t end)({ $s, $s, $s, $s })",
	"(function(step) log(step()); for a, b in step do log(a, b) end; return step() end)(string.gmatch($s, '.'))",
	"os.date($D, $T)", "os.date('!*t', $T)", "os.time({ year = 2020, month = $i, day = $i, hour = $i })",
}

type arguments struct{ dice }

// LibraryCalls generates calls of the standard library, mostly with patterns and formats, some of them wrong.
func LibraryCalls(seed uint64) string {
	a := arguments{newDice(seed)}
	return a.several(4, 4, "\n", func() string {
		templates := libraryCalls
		if a.percent(50) {
			templates = templates[:16] // patterns and formats
		}
		return "log(pcall(function() log(" + expand(a.pick(templates...), a.part) + ") end))"
	})
}

func (a arguments) part(letter byte) string {
	switch letter {
	case 's':
		return a.text(0, 12, "a", "a", "b", "ab", "B", " ", " ", "1", "23", ",", "(", ")", ".", "-", "%", "]", "^", "\n", "\xe9", "\"")
	case 'p':
		return quote(a.pick("", "", "", "^") + a.several(0, 4, "", a.patternItem) + a.pick("", "", "", "$"))
	case 'r':
		return a.text(0, 3, "x", "%0", "%1", "%1", "%2", "%%", "%.", "")
	case 'f':
		flags := a.several(0, 2, "", func() string { return a.pick("-", "+", " ", "#", "0") })
		size := a.pick("", "", "", "1", "8", "25", "100") + a.pick("", "", "", ".", ".0", ".3", ".14", ".30")
		verb := a.word("d d i u o x X e E f f g g G s s y")
		if strings.Contains(flags, "#") && strings.EqualFold(verb, "g") {
			size = ".14" // with fewer digits glibc drops zeros when it rounds up to a power of ten
		}
		return quote("<%" + flags + size + verb + ">")
	case 'i':
		return strconv.Itoa(a.IntN(14) - 4)
	case 'n':
		return a.number()
	case 'd':
		return a.text(1, 4, "1", "0", "25", "9", ".", "e", "E", "-", "+", " ", "0x", "f", "_", "\r", "p", "00000000000000001")
	case 't':
		return "{ " + a.several(0, 5, ", ", func() string { return a.word(`1 2.5 "a" "b" 1e100 "c" true`) }) + " }"
	case 'D':
		return quote("!" + a.several(1, 4, " ", func() string { return "%" + string("aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%"[a.IntN(40)]) }))
	case 'T':
		return strconv.Itoa(a.IntN(1<<32) - 1<<30)
	}
	return a.word(`nil true 2 2.5 "2" "x" "-1.5e1"`)
}

func (a arguments) text(least, most int, pieces ...string) string {
	return quote(a.several(least, most, "", func() string { return a.pick(pieces...) }))
}

func (a arguments) patternItem() string {
	repeat := a.pick("", "", "", "*", "+", "+", "-", "?")
	switch roll := a.IntN(100); {
	case roll < 50:
		return a.word("a a b 1 , . . %a %a %d %s %S %S %w %p %l %u %x %c %A %W %z %Z %. %% %( %] %-") + repeat
	case roll < 68:
		members := a.several(1, 3, "", func() string { return a.word("a b , a-z 0-9 %a %d %s %S - ] ^ %] . b-a %") })
		return "[" + a.pick("", "^") + members + "]" + repeat
	case roll < 86:
		return "(" + a.several(0, 2, "", a.patternItem) + ")"
	case roll < 97:
		return a.word("%b() %baa %bab %f[%w] %f[^%s] %f[%z] %1 %1 %2")
	}
	return a.word("( ) [ % * - ^ $ %b %f %0 [^")
}

func (a arguments) number() string {
	var f float64
	switch a.IntN(5) {
	case 0:
		return a.word("0 1 (-1) 0.5 2.5 1e14 1e15 (2^53) (2^63) 1e308 5e-324 math.huge (-math.huge) 0.1 999999.5 1e-5")
	case 1:
		f = float64(a.IntN(2000) - 500)
	case 2:
		f = float64(a.IntN(200_000)-50_000) / 1000
	case 3:
		f = math.Round(a.NormFloat64()*1e15) + 0.5
	default:
		f = a.NormFloat64() * math.Pow10(a.IntN(40)-20)
	}
	return "(" + strings.ToLower(strconv.FormatFloat(f, 'g', -1, 64)) + ")"
}

// Mistake generates a program with one piece of it damaged, to compare syntax errors. It is compiled but not run.
func Mistake(seed uint64) string {
	d, source := newDice(^seed), Program(seed)
	at := d.IntN(len(source))
	damage := d.pick("", "", "end", "(", ")", "{", "=", ",", "...", " ", "\n", "\r\n", "[=[", "--[[", "[=", "1e", "'", "\\", "@", ".", " break ")
	source = source[:at] + damage + source[min(len(source), at+d.IntN(4)):]
	return "local _, mistake = loadstring(" + quote(source) + ", '=damaged'); return mistake"
}
