package layout

import (
	"reflect"
	"strings"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

// mirror compares one of our types with the library's, and all that they refer to.
type mirror struct {
	*testing.T
	seen map[[2]reflect.Type]bool
}

func (m mirror) compare(ours, theirs reflect.Type) {
	pair := [2]reflect.Type{ours, theirs}
	if ours == theirs || m.seen[pair] || ours.Kind() == reflect.UnsafePointer && theirs.Kind() == reflect.Pointer {
		return
	}
	m.seen[pair] = true
	if ours.Kind() != theirs.Kind() {
		m.Fatalf("%v does not mirror %v", ours, theirs)
	}
	switch ours.Kind() {
	case reflect.Pointer:
		m.compare(ours.Elem(), theirs.Elem())
	case reflect.Struct:
		m.compareFields(ours, theirs)
	case reflect.Interface:
		m.sameCount(ours, ours.NumMethod(), theirs.NumMethod())
		for i := range ours.NumMethod() {
			m.sameName(ours.Method(i).Name, theirs.Method(i).Name)
			m.compare(ours.Method(i).Type, theirs.Method(i).Type)
		}
	case reflect.Func:
		m.sameCount(ours, ours.NumIn(), theirs.NumIn())
		m.sameCount(ours, ours.NumOut(), theirs.NumOut())
		for i := range ours.NumIn() {
			m.compare(ours.In(i), theirs.In(i))
		}
		for i := range ours.NumOut() {
			m.compare(ours.Out(i), theirs.Out(i))
		}
	default:
		m.Fatalf("%v does not mirror %v", ours, theirs)
	}
}

func (m mirror) compareFields(ours, theirs reflect.Type) {
	if ours != reflect.TypeFor[Global]() { // which mirrors only the start
		m.sameCount(ours, ours.NumField(), theirs.NumField())
	}
	for i := range ours.NumField() {
		m.sameName(ours.Field(i).Name, theirs.Field(i).Name)
		m.compare(ours.Field(i).Type, theirs.Field(i).Type)
	}
}

func (m mirror) sameCount(of reflect.Type, ours, theirs int) {
	if ours != theirs {
		m.Fatalf("%v has %d parts, the library's %d", of, ours, theirs)
	}
}

func (m mirror) sameName(ours, theirs string) {
	if !strings.EqualFold(ours, theirs) {
		m.Fatalf("%s stands where the library has %s", ours, theirs)
	}
}

func TestMirrorsMatchTheLibrary(t *testing.T) {
	m := mirror{t, map[[2]reflect.Type]bool{}}
	m.compare(reflect.TypeFor[State](), reflect.TypeFor[lua.LState]())
	m.compare(reflect.TypeFor[Table](), reflect.TypeFor[lua.LTable]())
	m.compare(reflect.TypeFor[Global](), reflect.TypeFor[lua.Global]())
}

func TestInstructionsAreTheLibrarys(t *testing.T) {
	for op, instruction := range Instructions {
		if instruction == nil {
			t.Errorf("opcode %d has no implementation", op)
		}
	}
}

func TestBoxedValuesAreOrdinary(t *testing.T) {
	if v := BoxNumber(new(2.5)); v != lua.LNumber(2.5) {
		t.Errorf("number: %#v", v)
	}
	if v := BoxString(new("text")); v != lua.LString("text") {
		t.Errorf("string: %#v", v)
	}
}
