//go:build !race

package simd

import "golang.org/x/sys/cpu"

func native() []*Level {
	var levels []*Level
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA { // Every processor that has these has F16C.
		return nil
	}
	levels = append(levels, avx2.level("avx2", movesAVX2))
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		levels = append(levels, avx512.level("avx512", movesAVX2))
	}
	return levels
}
