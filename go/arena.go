package colonnade

// #include <stdlib.h>
import "C"

import (
	"strings"
	"unsafe"
)

// An arena holds the C memory of one call. Whatever C reaches through a pointer in memory must not be Go's.
type arena struct{ blocks []unsafe.Pointer }

func (a *arena) free() {
	for _, block := range a.blocks {
		C.free(block)
	}
}

// allocate returns count zero values, and has room for one more after them.
func allocate[T any](a *arena, count int) []T {
	var zero T
	block := C.calloc(C.size_t(count+1), C.size_t(unsafe.Sizeof(zero)))
	if block == nil {
		panic("colonnade: out of memory")
	}
	a.blocks = append(a.blocks, block)
	return unsafe.Slice((*T)(block), count+1)[:count]
}

// clone returns the address of a copy of values.
func clone[T any](a *arena, values ...T) *T {
	copied := allocate[T](a, len(values))
	copy(copied, values)
	return first(copied)
}

// first returns where a slice starts, even an empty one that has room.
func first[T any](values []T) *T {
	if cap(values) == 0 {
		return nil
	}
	return &values[:1][0]
}

// text returns a C string. Callers use checkText on what comes from the user.
func (a *arena) text(text string) *C.char {
	return (*C.char)(unsafe.Pointer(clone(a, []byte(text)...)))
}

func (a *arena) texts(texts []string) **C.char {
	pointers := allocate[*C.char](a, len(texts))
	for i, text := range texts {
		pointers[i] = a.text(text)
	}
	return first(pointers)
}

// checkText refuses what C would cut short.
func checkText(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsRune(text, 0) {
			return fail(ErrArgument, "%q holds a NUL", text)
		}
	}
	return nil
}
