//go:build !race

package simd

// native returns NEON, which every processor that Go supports on arm64 has.
func native() []*Level { return []*Level{neon.level("neon", movesNEON)} }
