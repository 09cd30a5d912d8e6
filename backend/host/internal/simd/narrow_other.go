//go:build !(amd64 || arm64) || race

package simd

func narrowChoices(string) []Narrow { return nil }
