// Package cu calls the CUDA driver, NVRTC, cuBLAS and cuBLASLt, which it loads at run time without cgo.
package cu

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/tenon/tenon/internal/native"
)

// A library is a shared library whose functions each return a code, which is 0 for success.
type library struct {
	native.Library
	describe func(code int32) string
}

type proc struct {
	*native.Symbol
	library *library
}

func (l *library) declare(name, params string) proc { return proc{l.Declare(name, params), l} }

// An Error is a function's report of failure.
type Error struct {
	Func string
	Code int32
	Text string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (%d)", e.Func, e.Text, e.Code) }

// HasCode reports whether err is an [Error] with the given code.
func HasCode(err error, code int32) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == code
}

// call does not allocate. No argument may point to a goroutine's stack, which can move.
func (p proc) call(args ...uintptr) error {
	if code := int32(p.CallWords(args...)); code != 0 {
		return &Error{p.Name, code, p.library.describe(code)}
	}
	return nil
}

// callWithPointers is call for arguments written as uintptr(unsafe.Pointer(x)).
//
//go:uintptrescapes
//go:noinline
func (p proc) callWithPointers(args ...uintptr) error { return p.call(args...) }

// get calls a function that returns a T through its first parameter.
func get[T any](p proc, args ...uintptr) (T, error) {
	var pin runtime.Pinner
	defer pin.Unpin()
	out := new(T)
	pin.Pin(out)
	err := p.call(append([]uintptr{uintptr(unsafe.Pointer(out))}, args...)...)
	return *out, err
}

// cString returns s with a zero after it.
func cString(s string) *byte { return &append([]byte(s), 0)[0] }
