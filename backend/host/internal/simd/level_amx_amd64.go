//go:build !race

package simd

import "golang.org/x/sys/cpu"

func init() { registerLevel("amx", 30, amxVariants) }

// amxVariants returns the level avx512, with tile registers for the products of bytes and of bfloat16.
func amxVariants() []*Level {
	variants := avx512Variants()
	if len(variants) == 0 || !cpu.X86.HasAMXTile || !cpu.X86.HasAMXInt8 || !cpu.X86.HasAMXBF16 || !systemHasAMX() {
		return nil
	}
	vectors := variants[len(variants)-1]
	tiles := vectors.With(
		quadsAMX.microkernel(vectors.Microkernel(Quads)),
		pairsAMX.microkernel(vectors.Microkernel(Pairs)),
	)
	if cpu.X86.HasAVX512BF16 {
		pairing := pairingAMX
		pairing.product = passingPairsAMX.microkernel(vectors.Microkernel(Pairs))
		tiles.pairing = &pairing
	}
	return []*Level{tiles}
}
