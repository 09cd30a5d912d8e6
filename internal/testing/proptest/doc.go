// Package proptest holds only tests: properties of the whole compiler, checked on random programs.
//
// "go test" tries a few programs from a fixed seed. "make test-long" tries many from a new one.
// A failure prints the smallest program that rapid could find, and the flag that repeats it.
package proptest
