//go:build !(amd64 || arm64) || race

package simd

// native returns no levels. The race detector cannot see what assembly reads and writes.
func native() []*Level { return nil }
