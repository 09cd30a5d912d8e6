package packing

import (
	"context"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// held returns the bytes that a buffer holds at a step, straight from the definition.
func held(b Buffer, offset int64, step int) extent {
	if step < b.Lower || step >= b.Upper {
		return extent{}
	}
	for _, g := range b.Gaps {
		if g.Lower <= step && step < g.Upper {
			return extent{offset + g.Begin, offset + g.End}
		}
	}
	return extent{offset, offset + b.Size}
}

func collide(a Buffer, aOffset int64, b Buffer, bOffset int64) bool {
	for step := max(a.Lower, b.Lower); step < min(a.Upper, b.Upper); step++ {
		if x, y := held(a, aOffset, step), held(b, bOffset, step); max(x.begin, y.begin) < min(x.end, y.end) {
			return true
		}
	}
	return false
}

func allowed(b Buffer, offset int64) bool {
	return offset >= 0 && offset%max(b.Alignment, 1) == 0 && (!b.Pinned || offset == b.Offset)
}

// requireValid checks a placement, and returns its height.
func requireValid(t require.TestingT, buffers []Buffer, offsets []int64) (height int64) {
	require.Len(t, offsets, len(buffers))
	for i, a := range buffers {
		require.True(t, allowed(a, offsets[i]), "%d is at %d", i, offsets[i])
		for j, b := range buffers[:i] {
			if collide(a, offsets[i], b, offsets[j]) {
				require.Fail(t, "overlap", "of %d and %d", i, j)
			}
		}
		height = max(height, offsets[i]+a.Size)
	}
	return height
}

// bruteForce tries every offset of each buffer that has none yet.
func bruteForce(buffers []Buffer, offsets []int64, capacity int64) bool {
	if len(offsets) == len(buffers) {
		return true
	}
	b := buffers[len(offsets)]
	for offset := range max(capacity-b.Size+1, 0) {
		free := allowed(b, offset)
		for i, other := range offsets {
			free = free && !collide(b, offset, buffers[i], other)
		}
		if free && bruteForce(buffers, append(offsets, offset), capacity) {
			return true
		}
	}
	return false
}

// features says what a random instance may have.
type features struct{ alignments, pins, gaps, windows bool }

func randomBuffers(random *rand.Rand, n, steps int, f features) []Buffer {
	buffers, common, uneven := make([]Buffer, n), 1+random.Int64N(3), random.Int64N(2)
	for i := range buffers {
		b := Buffer{Lower: random.IntN(steps), Size: 1 + random.Int64N(4)}
		b.Upper = b.Lower + 1 + random.IntN(4)
		if f.alignments {
			b.Alignment = common * (1 + uneven*random.Int64N(3))
		}
		if f.pins && random.IntN(n) == 0 {
			b.Pinned, b.Offset = true, b.align()*random.Int64N(4)
		}
		if f.gaps && random.IntN(2) == 0 {
			g := Gap{Lower: b.Lower + random.IntN(b.Upper-b.Lower), End: random.Int64N(b.Size + 1)}
			if g.Upper = g.Lower + 1 + random.IntN(b.Upper-g.Lower); f.windows {
				g.Begin = random.Int64N(g.End + 1)
			}
			b.Gaps = []Gap{g}
		}
		buffers[i] = b
	}
	return buffers
}

var instances = flag.Uint64("instances", 300, "how many of each kind to check by brute force")

var kinds = map[string]features{
	"plain": {}, "aligned": {alignments: true}, "pinned": {pins: true}, "gaps": {gaps: true},
	"all but windows": {true, true, true, false}, "all": {true, true, true, true},
}

func TestSolveAgreesWithBruteForce(t *testing.T) {
	for name, f := range kinds {
		t.Run(name, func(t *testing.T) {
			for seed := range *instances {
				random := rand.New(rand.NewPCG(seed, 0))
				buffers := randomBuffers(random, 1+random.IntN(6), 5, f)
				s, err := Solve(t.Context(), buffers)
				if err != nil {
					require.ErrorIs(t, err, ErrCannotFit)
					require.False(t, bruteForce(slices.DeleteFunc(buffers, func(b Buffer) bool { return !b.Pinned }), nil, 100))
					continue
				}
				require.Equal(t, requireValid(t, buffers, s.Offsets), s.Height)
				require.False(t, bruteForce(buffers, nil, s.Bound-1), "%+v has a placement under %d", buffers, s.Bound)
				require.GreaterOrEqual(t, s.Bound, Load(buffers))
				require.True(t, s.Optimal() || f.windows)
			}
		})
	}
}

// Greedy placements settle most small instances, so the search is also tested without them.
func TestSearchAgreesWithBruteForce(t *testing.T) {
	for name, f := range kinds {
		t.Run(name, func(t *testing.T) {
			for seed := range *instances {
				random := rand.New(rand.NewPCG(seed, 1))
				buffers := randomBuffers(random, 2+random.IntN(6), 6, f)
				s := newSolver(buffers)
				search := newSearch(newGraph(s.problem, 1000), random, s.problem)
				for capacity := s.best.Bound; capacity < s.best.Bound+3; capacity++ {
					if search.decide(t.Context(), []int64{capacity}, 1<<30) == fits {
						require.LessOrEqual(t, requireValid(t, buffers, search.layers[0].offsets), capacity)
					} else if s.complete {
						require.False(t, bruteForce(buffers, nil, capacity), "%+v fits in %d", buffers, capacity)
					}
				}
			}
		})
	}
}

// awkward has a load of 4, and no placement under 5.
var awkward = []Buffer{
	{Lower: 0, Upper: 3, Size: 2}, {Lower: 0, Upper: 1, Size: 2}, {Lower: 1, Upper: 4, Size: 1},
	{Lower: 1, Upper: 6, Size: 1}, {Lower: 3, Upper: 6, Size: 1}, {Lower: 3, Upper: 4, Size: 1},
	{Lower: 4, Upper: 5, Size: 2}, {Lower: 5, Upper: 7, Size: 2}, {Lower: 6, Upper: 7, Size: 2},
}

func TestFitTellsCannotFromNotFound(t *testing.T) {
	require.Equal(t, int64(4), Load(awkward))
	require.False(t, bruteForce(awkward, nil, 4))

	s, err := Fit(t.Context(), awkward, 4)
	require.ErrorIs(t, err, ErrCannotFit)
	assert.Equal(t, int64(5), s.Bound)

	s, err = Fit(t.Context(), awkward, 5)
	require.NoError(t, err)
	assert.Equal(t, int64(5), requireValid(t, awkward, s.Offsets))

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	s, err = Fit(ended, awkward, 4)
	require.ErrorIs(t, err, ErrNotFound)
	require.ErrorContains(t, err, "not found in time: a placement in 4 bytes may exist")
	assert.Equal(t, s.Height, requireValid(t, awkward, s.Offsets))
	assert.False(t, s.Optimal())
}

func TestBuffersThatHoldNothing(t *testing.T) {
	for height, buffers := range map[int64][]Buffer{
		0: nil,
		3: {{Lower: 1, Upper: 1, Size: 3}, {Upper: 2}, {Upper: 2, Size: 2}},
		9: {{Upper: 2, Pinned: true, Offset: 9}, {Upper: 2, Size: 4, Gaps: []Gap{{Upper: 2}}}},
	} {
		s, err := Solve(t.Context(), buffers)
		require.NoError(t, err)
		assert.Equal(t, height, requireValid(t, buffers, s.Offsets))
		assert.Equal(t, height, s.Height)
		assert.True(t, s.Optimal())
	}
}

func TestRepairKeepsAPlacementValid(t *testing.T) {
	for name, f := range kinds {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			buffers := randomBuffers(random, 600, 300, f)
			p := newSolver(buffers).problem
			offsets := skyline(p, newSpanIndex(p), p.byEnd)
			for i, b := range buffers {
				if !b.Pinned {
					offsets[i] *= 2
				}
			}
			before := requireValid(t, buffers, offsets)
			r := newRepairer(random, p)
			for r.repair(t.Context(), [][]int64{offsets}, []int64{p.height(offsets) - 1}, 1<<22) {
				requireValid(t, buffers, offsets)
			}
			assert.Less(t, requireValid(t, buffers, offsets), before*3/4)
		})
	}
}

func TestAStackingHoldsAtAnySizes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		buffers := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Buffer {
			lower := rapid.IntRange(0, 12).Draw(t, "lower")
			return Buffer{Lower: lower, Upper: lower + rapid.IntRange(0, 6).Draw(t, "length"), Size: rapid.Int64Range(0, 9).Draw(t, "size")}
		}), 0, 30).Draw(t, "buffers")
		sizes := rapid.SliceOfN(rapid.Int64Range(0, 100), len(buffers), len(buffers))
		stacking := Plan(buffers, sizes.Draw(t, "sample"))
		require.Len(t, stacking.Order, len(buffers))
		others := sizes.Draw(t, "sizes")
		offsets, height := stacking.Offsets(others)
		require.Equal(t, requireValid(t, withSizes(buffers, others), offsets), height)
	})
}

func withSizes(buffers []Buffer, sizes []int64) []Buffer {
	buffers = slices.Clone(buffers)
	for i, size := range sizes {
		buffers[i].Size = size
	}
	return buffers
}

// network returns the buffers of a chain with skips, and their sizes at batches of 1, 3 and 16.
// One in five is scratch, which does not grow.
func network(n int) (buffers []Buffer, samples [][]int64) {
	random := rand.New(rand.NewPCG(uint64(n), 3))
	samples = make([][]int64, 3)
	for i := range n {
		b := Buffer{Lower: i, Upper: i + 2 + random.IntN(2)*random.IntN(8), Size: 64 * (8 + random.Int64N(24))}
		buffers = append(buffers, b)
		growth := min(random.Int64N(5), 1)
		for k, batch := range []int64{1, 3, 16} {
			samples[k] = append(samples[k], b.Size*(1+growth*(batch-1)))
		}
	}
	return buffers, samples
}

func TestPlanIsTightAtEverySample(t *testing.T) {
	for _, n := range []int{20, 50, 100, 300, 1000, 5000} {
		buffers, samples := network(n)
		stacking := Plan(buffers, samples[1:]...)
		assert.Equal(t, stacking, Plan(buffers, samples[1:]...))
		for k, sizes := range samples {
			offsets, height := stacking.Offsets(sizes)
			resized := withSizes(buffers, sizes)
			if n <= 1000 {
				requireValid(t, resized, offsets)
			}
			assert.LessOrEqual(t, float64(height)/float64(Load(resized)), []float64{1, 1.05, 1.05}[k], "%d buffers, sample %d", n, k)
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	for name, n := range map[string]int{"100": 100, "500": 500, "100000": 100_000} {
		buffers, samples := network(n)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Plan(buffers, samples[1:]...)
			}
		})
	}
}
