//go:build !race

package simd

import "golang.org/x/sys/cpu"

// Every arm64 processor that Go supports has NEON.
func init() { registerLevel("neon", 10, neonVariants) }

// NEON's loops over arrays are those in Go.
var vectorArrays arrayLoops

func neonVariants() []*Level {
	plain := neon.level(movesNEON, narrowNEON, block).With(
		neon.microkernel(Halves, &halvesNEON),
		neon.microkernel(Pairs, &pairsNEON),
		neon.microkernel(Quads, &quadsNEON),
	).withBlocks(blocksNEON, &roundedNEON)
	variants := []*Level{plain}
	if cpu.ARM64.HasASIMDDP {
		plain = plain.withBlocks(blocksNEON, &roundedDotProdNEON)
		variants = append(variants, plain.With(neon.microkernel(Quads, &quadsDotProdNEON)))
	}
	if cpu.ARM64.HasI8MM {
		variants = append(variants, plain.With(neon.microkernel(Quads, &quadsI8MMNEON)))
	}
	return variants
}
