package layout

import (
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// Identical reports whether a and b are one box. Unlike ==, it reads neither, and tells 0 from -0.
func Identical(a, b lua.LValue) bool {
	return *(*[2]unsafe.Pointer)(unsafe.Pointer(&a)) == *(*[2]unsafe.Pointer)(unsafe.Pointer(&b))
}
