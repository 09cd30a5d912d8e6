//go:build amd64 || arm64

package native

import "syscall"

func open(path string, _ bool) (uintptr, error) {
	library, err := syscall.LoadLibrary(path)
	return uintptr(library), err
}

func lookUp(library uintptr, name string) (uintptr, error) {
	return syscall.GetProcAddress(syscall.Handle(library), name)
}

func invoke(function uintptr, args []uintptr) uintptr {
	result, _, _ := syscall.SyscallN(function, args...)
	return result
}
