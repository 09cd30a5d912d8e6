package pages

import (
	"fmt"
	"runtime/debug"
)

// A Fault is an access to a page that the system could not supply. Reading a mapped file gives one if
// the file has been truncated, or if its disk fails.
type Fault struct{ addr uintptr }

func (f *Fault) Error() string {
	return fmt.Sprintf("the memory at %#x cannot be read: if it is a mapped file, that has been cut short or its disk has failed", f.addr)
}

// Addr returns the address of the access. The runtime's own panic for a fault has the same method.
func (f *Fault) Addr() uintptr { return f.addr }

// Guard calls f and returns its error. A fault on the calling goroutine, which would otherwise end
// the process, ends f instead, and is returned as a [*Fault]. So is a panic with a Fault, by which one
// goroutine hands on another's. Any other panic passes through. Guard allocates nothing.
//
// A fault in foreign code cannot be caught, so no C library may be given a mapped file.
func Guard(f func() error) (err error) {
	previous := debug.SetPanicOnFault(true)
	defer func() {
		debug.SetPanicOnFault(previous)
		switch r := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = &Fault{r.Addr()}
		default:
			panic(r)
		}
	}()
	return f()
}
