package gen

import (
	"slices"

	"github.com/tenon/tenon/tensor"
)

// narrowTilings lists the candidates on tensor cores for factors of 16 bits. The stages of each fit the
// 48 KiB of shared memory that every GPU gives to a block.
var narrowTilings = []Tiling{
	{M: 128, N: 128, K: 32, ThreadM: 64, ThreadN: 64, Threads: 128, Stages: 3, Parts: 1},
	{M: 128, N: 128, K: 32, ThreadM: 64, ThreadN: 32, Threads: 256, Stages: 3, Parts: 1},
	{M: 128, N: 64, K: 32, ThreadM: 64, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
	{M: 64, N: 128, K: 32, ThreadM: 32, ThreadN: 64, Threads: 128, Stages: 4, Parts: 1},
	{M: 128, N: 32, K: 32, ThreadM: 32, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
	{M: 64, N: 64, K: 64, ThreadM: 32, ThreadN: 32, Threads: 128, Stages: 3, Parts: 1},
	{M: 64, N: 64, K: 64, ThreadM: 32, ThreadN: 32, Threads: 256, Stages: 3, Parts: 1},
	{M: 64, N: 32, K: 64, ThreadM: 32, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
	{M: 32, N: 64, K: 64, ThreadM: 32, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
	{M: 32, N: 32, K: 128, ThreadM: 32, ThreadN: 32, Threads: 128, Stages: 3, Parts: 1},
	{M: 16, N: 64, K: 64, ThreadM: 16, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
	{M: 16, N: 32, K: 128, ThreadM: 16, ThreadN: 32, Threads: 128, Stages: 4, Parts: 1},
}

// MMATilings lists the candidates on tensor cores for factors of the dtype d. Those for float32
// take half as many terms at a time, and so the same memory.
func MMATilings(d tensor.DType) []Tiling {
	tilings := slices.Clone(narrowTilings)
	for i := range tilings {
		tilings[i].K /= d.Size() / 2
	}
	return tilings
}

// mmaCost is like [productSize.cost], for a tiling on tensor cores. The rates are those that NVIDIA
// states for one multiprocessor of an A100.
func (z productSize) mmaCost(t Tiling, processors int) float64 {
	const (
		productBytes = 2048 // The products in a cycle, times the size of a factor.
		sharedBytes  = 128  // What shared memory moves in a cycle.
		globalBytes  = 32   // What arrives from the common cache in a cycle.
		barrier      = 60   // The cycles for which a block's warps stand idle at each step.
	)
	size := float64(z.factorSize)
	warps := t.Threads / 32
	slices := warps / (t.M / t.ThreadM * t.N / t.ThreadN)
	copied := float64((min(t.M, z.m)+min(t.N, z.n))*t.K) * size
	fragments := float64(warps*(t.ThreadM+t.ThreadN)*t.K/slices) * size
	step := max(float64(t.M*t.N*t.K)*size/productBytes, (copied+fragments)/sharedBytes, copied/globalBytes)
	steps := float64(t.part(z.k) / t.K)
	leaving := float64(40*warps + t.M*t.N*(slices+1)/16)

	// Registers limit a multiprocessor to two of the largest blocks, and shared memory to three of the others.
	resident := 3
	if t.M*t.N >= 128*128 {
		resident = 2
	}
	blocks := ceilDiv(z.blocks(t), processors)
	busy := float64(blocks) * (steps*step + leaving)
	alone := steps*max(step+barrier, float64(memoryLatency/(t.Stages-1))) + leaving + 2*memoryLatency
	return z.combine(t, processors, busy, float64(ceilDiv(blocks, resident))*alone)
}
