// Package native calls C libraries that are loaded at run time, without cgo.
package native

import (
	"fmt"
	"os"
	"runtime"
	"time"
	"unsafe"
)

// A Library is a shared object, and the symbols that are needed from it.
type Library struct {
	Title    string   // What errors call it.
	Variable string   // The environment variable that names the file to load.
	Files    []string // What is tried without it.
	Symbols  []*Symbol
}

// A Symbol is a variable, or a function whose parameters and result are all integers or pointers.
type Symbol struct {
	Name   string
	Params string // A function's, as C spells them. Tests compare them with the header.
	Addr   uintptr
}

// Declare adds a symbol, which has its address once the library has been loaded.
func (l *Library) Declare(name, params string) *Symbol {
	s := &Symbol{Name: name, Params: params}
	l.Symbols = append(l.Symbols, s)
	return s
}

// Load finds the library and all of its symbols.
func (l *Library) Load() error {
	files := l.Files
	if named := os.Getenv(l.Variable); named != "" {
		files = []string{named}
	}
	var first error
	for _, file := range files {
		handle, err := open(file)
		if err == nil {
			return l.resolve(file, handle)
		}
		if first == nil {
			first = err
		}
	}
	return fmt.Errorf("cannot load %s (%w): install it, or name its file in %s", l.Title, first, l.Variable)
}

func (l *Library) resolve(file string, handle uintptr) (err error) {
	for _, s := range l.Symbols {
		if s.Addr, err = lookUp(handle, s.Name); err != nil {
			return fmt.Errorf("%s is not %s: it has no %s", file, l.Title, s.Name)
		}
	}
	return nil
}

// Call calls a function. An argument that points to Go memory is written uintptr(unsafe.Pointer(x)).
//
//go:uintptrescapes
//go:noinline
func (s *Symbol) Call(args ...uintptr) uintptr { return call(s.Addr, args) }

// String copies the C string at an address that a library has returned.
func String(addr uintptr) string {
	p, n := *(*unsafe.Pointer)(unsafe.Pointer(&addr)), 0
	for p != nil && *(*byte)(unsafe.Add(p, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(p), n))
}

// Poll calls try until it is done or fails, for libraries whose own waits cannot be cancelled. It
// spins at first, and then sleeps for a small share of the time that it has waited.
func Poll(try func(waited time.Duration) (done bool, err error)) error {
	const spin, longestSleep = 2 * time.Millisecond, 10 * time.Millisecond
	for start := time.Now(); ; {
		waited := time.Since(start)
		if done, err := try(waited); done || err != nil {
			return err
		}
		if waited < spin {
			runtime.Gosched()
		} else {
			time.Sleep(min(waited/32, longestSleep))
		}
	}
}
