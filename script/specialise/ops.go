package specialise

import (
	lua "github.com/yuin/gopher-lua"

	"github.com/tfengine/tfengine/script/lua51/interp"
	"github.com/tfengine/tfengine/script/lua51/pattern"
)

type (
	registers = [interp.Window]lua.LValue
	numbers   = [interp.Window]float64
)

// literal is the place among the numbers that holds the running op's k. Those
// just below it, and the registers there, are spare: no function has so many.
const literal = interp.Window - 1

// op is one step of specialised code. Once translated, it may be copied.
type op struct {
	does       action
	a, b, c, d uint8
	k          float64
	next       *op
	other      *op // for a test that holds, or for operands that do not suit
	// The rest is for few actions.
	sums   [2]sum
	value  lua.LValue
	name   string
	pc     int // the VM's, during the instruction
	onward int // the VM's after it, if next is the way on
	unary  func(float64) float64
	binary func(a, b float64) float64
	single *pattern.Single
	state  *state
	callee *code // of the latest call, and where it starts
	entry  *op
	loop   *loop
}

// action is what an op does. Below, r are the frame's registers and n its unboxed numbers.
type action uint8

const (
	untranslated action = iota // has only its state
	leave                      // to the VM

	applyUnary  // n[a] = unary(n[b])
	applyBinary // n[a] = binary(n[b], n[c])
	random
	toNumber   // n[a] = tonumber(r[b])
	slice      // r[a] = r[b]:sub(n[c], n[d])
	ifSame     // r[b] == r[c]
	ifTextLess // r[b] < r[c]
	checkPlain // no __eq has a say between r[b] and r[c]

	newCharacters   // r[a] = r[b]:gmatch(single)
	checkCharacters // r[a] is such an iterator, with d results
	nextChar        // from r[b]: the code n[a], at n[c]
	checkItems      // pairs has nothing but items left of r[b], after the index n[a], or from the start if d
	appendBytes     // r[a] = { r[b]:byte(n[c], n[d]) }, if it is empty

	setUpvalue // upvalue b = r[a]
	setGlobal  // the global value = r[a], if it is set
	getGlobal  // r[a] = name
	getField   // r[a] = r[b].name
	newTable   // r[a], for b items and c names
	newClosure // the instruction's
	get        // r[a] = r[b][r[c]]
	set        // r[a][r[b]] = r[c]
	appendTo   // table.insert(r[a], r[c])

	setTop // open results end before a
	checkTop
	again     // r[a] is the running function, which is making a tail call
	ret       // b values from r[a]; d if closures may keep its registers
	call      // r[a] with b arguments, for c-1 results; single if it is likely to be gsub with that pattern
	tailCall  // the like, with d as for ret
	iterate   // the iterator r[a], for c variables
	interpret // one instruction, on the VM

	// From here on, compute does the usual case.

	load       // r[a] = value
	move       // r[a] = r[b]
	moveNumber // n[a] = n[b]
	box        // r[a] = n[b]
	boxChar    // r[a] = the string of the byte n[b]
	unbox      // n[a] = r[a]
	unboxChar
	checkText // r[a] is a string
	checkTable
	checkSame // r[a] is value

	add // n[a] = n[b] + n[c], and the next four in the order of the VM's opcodes
	subtract
	multiply
	divide
	modulo
	minimum
	maximum
	negate // n[a] = -n[b]
	floor
	absolute
	squareRoot
	length // n[a] = #r[b]
	byteAt // n[a] = r[b]:byte(n[c]), if n[d] is the same

	ifEqual // n[b] == n[c]
	ifLess
	ifAtMost
	ifTrue    // r[b]
	choose    // n[a] = the second sum if n[b] and n[c] have a relation in d, or else the first
	forLoop   // the index n[a], the limit n[b], the step n[c]
	startTurn // of a loop, where its batch may run
	nextItem  // ipairs: the table r[b], the index n[a]

	verify     // the assumptions
	getUpvalue // r[a] = upvalue b
	getItem    // r[a] = r[b][n[c]]
	getNumber  // n[a] = r[b][n[c]]
	setItem    // r[a][n[b]] = r[c]

	// Only terms do these.

	startValue // what a place holds before a batch
	startNumber
	either  // choose, for values
	getChar // the code of the item of x at y
	require // the test has the outcome that is wanted
	ownClosure
	environment // of the closure x
	checkCallee // x, if it is a closure of the function that has this code
	checkCell   // a place holds a number or a string
)
