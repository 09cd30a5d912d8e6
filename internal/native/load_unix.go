//go:build (linux || darwin) && (amd64 || arm64) && !android && !ios

package native

import "github.com/ebitengine/purego"

func open(path string, global bool) (uintptr, error) {
	if global {
		return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	}
	return purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func lookUp(library uintptr, name string) (uintptr, error) { return purego.Dlsym(library, name) }

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(function, args...)
	return result
}
