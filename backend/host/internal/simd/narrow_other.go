//go:build !amd64 || race

package simd

func narrowChoices(string) []Narrow { return nil }
