//go:build (linux || darwin) && (amd64 || arm64) && !android && !ios

package native

import "github.com/ebitengine/purego"

// open makes the library's symbols global, since Open MPI's plug-ins look for them.
func open(path string) (uintptr, error) {
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
}

var lookUp = purego.Dlsym

func call(function uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
