package gen

import "fmt"

// A Tiling is a way to share a matrix product among blocks and threads.
type Tiling struct {
	M, N, K          int // A block's tile, and the terms that it takes at a time.
	ThreadM, ThreadN int // A thread's share of the tile, or 0 if the block streams: see gemv.cu.
	Threads          int
	Parts            int // The blocks that share the terms of one tile.
}

func (t Tiling) String() string {
	return fmt.Sprintf("%dx%dx%d/%dx%d/%d/%d", t.M, t.N, t.K, t.ThreadM, t.ThreadN, t.Threads, t.Parts)
}

func (t Tiling) streams() bool { return t.ThreadM == 0 }

func (t Tiling) slices() int { return t.Threads / (t.M / t.ThreadM * t.N / t.ThreadN) }

// part returns the length of each part of k terms.
func (t Tiling) part(k int) int { return max(ceilDiv(ceilDiv(k, t.Parts), t.K), 1) * t.K }

// plainTiling serves integers and float64, whose tiles take up to twice the shared memory.
var plainTiling = Tiling{32, 32, 16, 4, 4, 128, 1}

// Tilings lists the candidates for float32.
var Tilings = []Tiling{
	{128, 128, 16, 8, 8, 256, 1},
	{128, 64, 16, 8, 8, 128, 1},
	{128, 64, 16, 8, 8, 256, 1},
	{128, 32, 32, 8, 4, 256, 1},
	{128, 16, 32, 8, 4, 256, 1},
	{64, 64, 32, 8, 8, 256, 1},
	{64, 64, 32, 8, 8, 128, 1},
	{64, 64, 32, 8, 4, 256, 1},
	{64, 64, 16, 4, 4, 256, 1},
	{64, 32, 32, 8, 8, 128, 1},
	{64, 32, 32, 8, 4, 256, 1},
	{64, 32, 32, 4, 4, 256, 1},
	{32, 64, 32, 8, 4, 256, 1},
	{32, 64, 32, 4, 8, 256, 1},
	{64, 16, 32, 4, 4, 128, 1},
	{64, 16, 64, 8, 4, 256, 1},
	{32, 32, 64, 8, 4, 256, 1},
	{32, 32, 64, 4, 4, 256, 1},
	{32, 32, 32, 4, 4, 128, 1},
	{16, 32, 64, 4, 4, 256, 1},
	{32, 16, 64, 4, 4, 256, 1},
	{16, 16, 128, 4, 4, 256, 1},
	{16, 16, 64, 2, 4, 256, 1},
	{1, 16, 64, 0, 0, 256, 1},
	{1, 8, 64, 0, 0, 256, 1},
	{1, 8, 64, 0, 0, 512, 1},
	{1, 16, 64, 0, 0, 128, 1},
	{4, 16, 64, 0, 0, 256, 1},
	{4, 8, 64, 0, 0, 256, 1},
	{8, 16, 64, 0, 0, 256, 1},
	{8, 8, 64, 0, 0, 256, 1},
}

type productSize struct{ batches, m, n, k int }

func (z productSize) blocks(t Tiling) int {
	return z.batches * ceilDiv(z.m, t.M) * ceilDiv(z.n, t.N) * t.Parts
}

// bestTiling returns the candidate that is expected to finish first, in at most so many parts.
func (z productSize) bestTiling(processors, parts int) Tiling {
	best := Tilings[0]
	for _, t := range Tilings {
		for ; t.Parts <= parts; t.Parts++ {
			if z.cost(t, processors) < z.cost(best, processors) {
				best = t
			}
		}
	}
	return best
}

func (z productSize) cost(t Tiling, processors int) float64 {
	waves := float64(ceilDiv(z.blocks(t), processors))
	k := float64(t.part(z.k))
	c := waves * (k*(float64(t.M*t.N)/90+float64(t.M+t.N)/12) + 500)
	if t.streams() {
		c = waves * (k*float64(t.N*(3+t.M))/32 + 300)
	}
	if t.Parts > 1 {
		c += 3000
	}
	return c
}
