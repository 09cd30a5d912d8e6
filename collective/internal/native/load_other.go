//go:build !((linux || darwin) && (amd64 || arm64) && !android && !ios)

package native

import "errors"

func open(string) (uintptr, error) { return 0, errors.ErrUnsupported }

// With nothing loaded, these are never called.
var (
	lookUp func(library uintptr, name string) (uintptr, error)
	call   func(function uintptr, args []uintptr) uintptr
)
