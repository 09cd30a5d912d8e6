package gen

import (
	"fmt"
	"iter"
	"math"
)

// A Tiling is a way to share a matrix product among blocks and threads.
type Tiling struct {
	M, N, K          int // A block's tile, and the terms that it takes at a time.
	ThreadM, ThreadN int // A thread's share of the tile, or 0 if the block streams: see gemv.cu.
	Threads          int
	// Stages is 0, except on tensor cores. There it counts the pairs of tiles in shared memory,
	// and ThreadM and ThreadN are the share of a whole warp: see mma_gemm.cu.
	Stages int
	Parts  int // The blocks that share the terms of one tile.
}

func (t Tiling) String() string {
	if t.onTensorCores() {
		return fmt.Sprintf("mma %dx%dx%d/%dx%d/%d/%d", t.M, t.N, t.K, t.ThreadM, t.ThreadN, t.Threads, t.Parts)
	}
	return fmt.Sprintf("%dx%dx%d/%dx%d/%d/%d", t.M, t.N, t.K, t.ThreadM, t.ThreadN, t.Threads, t.Parts)
}

func (t Tiling) onTensorCores() bool { return t.Stages > 0 }

func (t Tiling) streams() bool { return t.ThreadM == 0 }

func (t Tiling) slices() int { return t.Threads / (t.M / t.ThreadM * t.N / t.ThreadN) }

// part returns the length of each part of k terms.
func (t Tiling) part(k int) int { return max(ceilDiv(ceilDiv(k, t.Parts), t.K), 1) * t.K }

// plainTiling serves integers and float64, whose tiles take up to twice the shared memory.
var plainTiling = Tiling{32, 32, 16, 4, 4, 128, 0, 1}

// Tilings lists the candidates for float32.
var Tilings = []Tiling{
	{128, 128, 16, 8, 8, 256, 0, 1},
	{128, 64, 16, 8, 8, 128, 0, 1},
	{128, 64, 16, 8, 8, 256, 0, 1},
	{128, 32, 32, 8, 4, 256, 0, 1},
	{128, 16, 32, 8, 4, 256, 0, 1},
	{64, 64, 32, 8, 8, 256, 0, 1},
	{64, 64, 32, 8, 8, 128, 0, 1},
	{64, 64, 32, 8, 4, 256, 0, 1},
	{64, 64, 16, 4, 4, 256, 0, 1},
	{64, 32, 32, 8, 8, 128, 0, 1},
	{64, 32, 32, 8, 4, 256, 0, 1},
	{64, 32, 32, 4, 4, 256, 0, 1},
	{32, 64, 32, 8, 4, 256, 0, 1},
	{32, 64, 32, 4, 8, 256, 0, 1},
	{64, 16, 32, 4, 4, 128, 0, 1},
	{64, 16, 64, 8, 4, 256, 0, 1},
	{32, 32, 64, 8, 4, 256, 0, 1},
	{32, 32, 64, 4, 4, 256, 0, 1},
	{32, 32, 32, 4, 4, 128, 0, 1},
	{16, 32, 64, 4, 4, 256, 0, 1},
	{32, 16, 64, 4, 4, 256, 0, 1},
	{16, 16, 128, 4, 4, 256, 0, 1},
	{16, 16, 64, 2, 4, 256, 0, 1},
	{1, 16, 64, 0, 0, 256, 0, 1},
	{1, 8, 64, 0, 0, 256, 0, 1},
	{1, 8, 64, 0, 0, 512, 0, 1},
	{1, 16, 64, 0, 0, 128, 0, 1},
	{4, 16, 64, 0, 0, 256, 0, 1},
	{4, 8, 64, 0, 0, 256, 0, 1},
	{8, 16, 64, 0, 0, 256, 0, 1},
	{8, 8, 64, 0, 0, 256, 0, 1},
}

// A productSize counts the matrices of a batch, their rows, columns and terms, and the bytes of one factor.
type productSize struct{ batches, m, n, k, factorSize int }

func (z productSize) blocks(t Tiling) int {
	return z.batches * ceilDiv(z.m, t.M) * ceilDiv(z.n, t.N) * t.Parts
}

// cuts yields each candidate with its expected cost, and again for each number of parts, up to the
// given one, that the device has room for.
func (z productSize) cuts(candidates []Tiling, processors, parts int) iter.Seq2[Tiling, float64] {
	return func(yield func(Tiling, float64) bool) {
		for _, t := range candidates {
			for ; t.Parts == 1 || t.Parts <= parts && z.blocks(t) <= 4*processors; t.Parts++ {
				if !yield(t, z.cost(t, processors)) {
					return
				}
			}
		}
	}
}

// bestTiling returns the candidate that is expected to finish first, in at most so many parts.
func (z productSize) bestTiling(candidates []Tiling, processors, parts int) (best Tiling) {
	least := math.Inf(1)
	for t, cost := range z.cuts(candidates, processors, parts) {
		if cost < least {
			best, least = t, cost
		}
	}
	return best
}

const (
	memoryLatency  = 600  // The cycles of a load from memory.
	launchLatency  = 3000 // The cycles of a second kernel.
	floatsPerCycle = 10   // The floats that a multiprocessor can load in a cycle.
)

// cost estimates the cycles that a tiling takes. The busiest multiprocessor must issue the
// instructions of all its blocks, and those that it cannot hold at once wait for memory in turn.
func (z productSize) cost(t Tiling, processors int) float64 {
	if t.onTensorCores() {
		return z.mmaCost(t, processors)
	}
	blocks := ceilDiv(z.blocks(t), processors)
	warps := float64(t.Threads / 32)
	var steps, step, leaving float64
	resident := 512 / t.Threads
	if t.streams() {
		deep := t.Threads / (t.N / 4) * 4
		steps = float64(ceilDiv(t.part(z.k), deep))
		step = max(float64(min(deep, z.k)*(t.M+t.N))/floatsPerCycle, warps*float64(20+7*t.M))
		leaving = warps * float64(30+8*t.M)
	} else {
		products, sums := float64(t.M*t.N*t.K), float64(t.ThreadM*t.ThreadN)
		steps = float64(t.part(z.k) / t.K)
		step = max(products/128+20*warps, products/sums*float64(t.ThreadM+t.ThreadN)/48, float64((t.M+t.N)*t.K)/floatsPerCycle)
		leaving = 40*warps + float64(t.M*t.N*(t.slices()+2))/16
		if sums == 64 {
			resident /= 2
		}
	}
	busy := float64(blocks) * (steps*step + leaving)
	waiting := float64(ceilDiv(blocks, resident)) * (steps*max(step, memoryLatency) + leaving + 2*memoryLatency)
	return z.combine(t, processors, busy, waiting)
}

// combine returns the cost of a tiling, given the cycles for which the busiest multiprocessor has
// instructions to issue, and the cycles that its blocks would take if they only waited.
func (z productSize) combine(t Tiling, processors int, busy, waiting float64) float64 {
	cost := max(busy, waiting) + min(busy, waiting)/4
	if t.Parts > 1 {
		cost += launchLatency + float64(t.Parts*z.batches*z.m*z.n)/float64(floatsPerCycle*processors)
	}
	return cost
}
