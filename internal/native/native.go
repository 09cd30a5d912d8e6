// Package native calls C libraries that are loaded at run time, without cgo.
//
// A caller describes a [Library], declares each [Symbol] that it needs, and
// calls [Library.Load], which opens the file and looks them all up. Every
// argument and result is one machine word, so a function that takes a float or
// a struct by value cannot be called.
package native

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"unsafe"
)

// A Library is a shared object, and the symbols that are needed from it.
type Library struct {
	Title    string // What errors call it.
	Variable string // The environment variable that names the file to load.
	// Files lists the files to try, in order, if that variable is not set.
	Files func() []string
	// Companions, unless it is nil, lists the libraries that a file will look for by their bare names. They
	// are loaded before it, since they may be in no folder that the system searches.
	Companions func(file string) []string
	// Accept, unless it is nil, is called once a file's symbols have their addresses. If it returns an error,
	// the next file is tried.
	Accept  func() error
	Global  bool // Whether libraries that are loaded later can see its symbols.
	Symbols []*Symbol

	once sync.Once
	err  error
}

// Named returns a value for [Library.Files] that lists just these.
func Named(files ...string) func() []string { return func() []string { return files } }

// A Symbol is a variable, or a function whose parameters and result are all integers or pointers.
type Symbol struct {
	Name   string
	Params string // A function's, as C spells them. Tests compare them with the header.
	Addr   uintptr
	arity  int
}

// Declare adds a symbol, which has its address once the library has been loaded.
func (l *Library) Declare(name, params string) *Symbol {
	s := &Symbol{Name: name, Params: params}
	if params != "void" {
		s.arity = strings.Count(params, ",") + 1
	}
	l.Symbols = append(l.Symbols, s)
	return s
}

// Load finds the library and all of its symbols, the first time that it is called.
func (l *Library) Load() error {
	l.once.Do(func() { l.err = l.find() })
	return l.err
}

func (l *Library) find() error {
	if named := os.Getenv(l.Variable); named != "" {
		handle, err := l.open(named)
		if err != nil {
			return fmt.Errorf("cannot load %s, which %s names: %w", l.Title, l.Variable, err)
		}
		return l.adopt(named, handle)
	}
	var unopened, unsuitable error // The first of each kind.
	for _, file := range l.Files() {
		handle, err := l.open(file)
		if err != nil {
			unopened = cmp.Or(unopened, err)
			continue
		}
		err = l.adopt(file, handle)
		if err == nil {
			return nil
		}
		unsuitable = cmp.Or(unsuitable, err)
	}
	if unsuitable != nil {
		return unsuitable
	}
	return fmt.Errorf("cannot load %s (%w): install it, or name its file in %s", l.Title, unopened, l.Variable)
}

func (l *Library) open(file string) (uintptr, error) {
	if l.Companions != nil {
		for _, companion := range l.Companions(file) {
			_, _ = open(companion, false) // If the file needs it, that will say so.
		}
	}
	return open(file, l.Global)
}

// adopt makes an open file the library, if it suits.
func (l *Library) adopt(file string, handle uintptr) error {
	if err := l.resolve(file, handle); err != nil || l.Accept == nil {
		return err
	}
	if err := l.Accept(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (l *Library) resolve(file string, handle uintptr) (err error) {
	for _, s := range l.Symbols {
		if s.Addr, err = lookUp(handle, s.Name); err != nil {
			return fmt.Errorf("%s is not %s, or is too old: it has no %s", file, l.Title, s.Name)
		}
	}
	return nil
}

// The slice of arguments to a foreign call must be on the heap, so they are copied to one of these.
var frames = sync.Pool{New: func() any { return new([24]uintptr) }}

// CallWords calls a function, and allocates nothing. No argument may point to a goroutine's stack,
// which can move.
func (s *Symbol) CallWords(args ...uintptr) uintptr {
	if len(args) != s.arity {
		panic(fmt.Sprintf("native: %d arguments for %s(%s)", len(args), s.Name, s.Params))
	}
	frame := frames.Get().(*[24]uintptr) //nolint:errcheck // The pool holds nothing else.
	defer frames.Put(frame)
	return invoke(s.Addr, frame[:copy(frame[:], args)])
}

// Call is [Symbol.CallWords] for arguments that may be written uintptr(unsafe.Pointer(x)).
//
//go:uintptrescapes
//go:noinline
func (s *Symbol) Call(args ...uintptr) uintptr { return s.CallWords(args...) }

// String copies the C string at an address that a library has returned.
func String(addr uintptr) string {
	p := *(*unsafe.Pointer)(unsafe.Pointer(&addr))
	n := 0
	for p != nil && *(*byte)(unsafe.Add(p, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(p), n))
}
