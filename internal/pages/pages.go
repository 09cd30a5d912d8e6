// Package pages deals with the pages of mapped files: it tells the system which are not needed in
// memory, and turns the fault of reading one that has gone into an error.
package pages

import (
	"os"
	"runtime"
	"unsafe"
)

// CanMap reports whether the system can map memory and files at all. WebAssembly cannot.
const CanMap = runtime.GOARCH != "wasm"

// Evict drops the pages that begin in b, which is part of a read-only mapping of a file, from the
// process's resident memory. They can still be read. It is only advice.
func Evict(b []byte) {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % uintptr(os.Getpagesize()))
	if skip < len(b) {
		evict(b[skip:])
	}
}
