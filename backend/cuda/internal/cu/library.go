// Package cu calls the CUDA driver, NVRTC and cuBLAS, which it loads at run time without cgo.
package cu

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unsafe"
)

// A library is a shared object, and the functions that are needed from it.
type library struct {
	title    string
	variable string   // The environment variable that names the file to load.
	files    []string // What is tried without it.
	toolkit  bool     // Whether the files may also be in a CUDA toolkit's folder.
	describe func(code int32) string
	procs    []*proc

	once sync.Once
	path string
	err  error
}

// A proc is a C function whose parameters are all integers or pointers.
type proc struct {
	library *library
	name    string
	params  string // As C spells them. A test compares them with the headers.
	arity   int
	addr    uintptr
}

func (l *library) declare(name, params string) *proc {
	p := &proc{library: l, name: name, params: params, arity: strings.Count(params, ",") + 1}
	if params == "" {
		p.arity = 0
	}
	l.procs = append(l.procs, p)
	return p
}

// load finds the library and all of its functions, the first time that it is called.
func (l *library) load() error {
	l.once.Do(func() {
		var handle uintptr
		if handle, l.err = l.open(); l.err != nil {
			return
		}
		for _, p := range l.procs {
			if p.addr, l.err = lookUp(handle, p.name); l.err != nil {
				l.err = fmt.Errorf("%s is not %s of CUDA 12 or later: it has no function %s", l.path, l.title, p.name)
				return
			}
		}
	})
	return l.err
}

func (l *library) open() (uintptr, error) {
	var first error
	for _, l.path = range l.candidates() {
		handle, err := open(l.path)
		if err == nil {
			return handle, nil
		}
		if first == nil {
			first = err
		}
	}
	if os.Getenv(l.variable) != "" {
		return 0, fmt.Errorf("cannot load %s, which %s names: %w", l.title, l.variable, first)
	}
	return 0, fmt.Errorf("cannot load %s (%w): install it, or name its file in %s", l.title, first, l.variable)
}

func (l *library) candidates() []string {
	if named := os.Getenv(l.variable); named != "" {
		return []string{named}
	}
	paths := l.files
	for _, root := range []string{os.Getenv("CUDA_PATH"), os.Getenv("CUDA_HOME"), "/usr/local/cuda"} {
		for _, file := range l.files {
			if l.toolkit && root != "" {
				paths = append(paths, filepath.Join(root, "lib64", file))
			}
		}
	}
	return paths
}

// onSystem picks the names of a library's file for this operating system.
func onSystem(unix, windows []string) []string {
	if runtime.GOOS == "windows" {
		return windows
	}
	return unix
}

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

// The slice of arguments to a foreign call must be on the heap, so they are copied to one of these.
var frames = sync.Pool{New: func() any { return new([24]uintptr) }}

func (p *proc) raw(args ...uintptr) uintptr {
	if len(args) != p.arity {
		panic(fmt.Sprintf("cu: %d arguments for %s(%s)", len(args), p.name, p.params))
	}
	frame := frames.Get().(*[24]uintptr) //nolint:errcheck // The pool holds nothing else.
	defer frames.Put(frame)
	return invoke(p.addr, frame[:copy(frame[:], args)])
}

// call does not allocate. No argument may point to a goroutine's stack, which can move.
func (p *proc) call(args ...uintptr) error {
	if code := int32(p.raw(args...)); code != 0 {
		return &Error{p.name, code, p.library.describe(code)}
	}
	return nil
}

// callWithPointers is call for arguments written as uintptr(unsafe.Pointer(x)).
//
//go:uintptrescapes
//go:noinline
func (p *proc) callWithPointers(args ...uintptr) error { return p.call(args...) }

// get calls a function that returns a T through its first parameter.
func get[T any](p *proc, args ...uintptr) (T, error) {
	var pin runtime.Pinner
	defer pin.Unpin()
	out := new(T)
	pin.Pin(out)
	err := p.call(append([]uintptr{uintptr(unsafe.Pointer(out))}, args...)...)
	return *out, err
}

// cString returns s with a zero after it.
func cString(s string) *byte { return &append([]byte(s), 0)[0] }

// goString copies the text at p, up to its zero.
func goString(p *byte) string {
	n := 0
	for p != nil && *(*byte)(unsafe.Add(unsafe.Pointer(p), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(p, n))
}
