package planning

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A Sample gives every symbol a value, for the passes whose choices depend on sizes.
type Sample func(name string) (int64, bool)

// samples guesses the sizes that a module will run at. The first is the most typical: one item in a
// batch, and a hundred or so of all else. The others are far from it: large, small, with many threads,
// and with alternate symbols large and small, as a decoder's new and cached positions are.
func samples(m *ir.Module) []Sample {
	batches := map[types.Dim]bool{}
	odd := map[types.Dim]bool{}
	if main := m.Def(ir.Main); main != nil {
		for _, p := range main.Fn.Params {
			for axis, d := range p.Shape() {
				if _, seen := odd[d]; axis == 0 && p.Rank() > 1 {
					batches[d] = true
				} else if !seen && !match.IsConst(d) {
					odd[d] = len(odd)%2 == 1
				}
			}
		}
	}
	at := func(batch, evens, odds, threadCount int64) Sample {
		return func(name string) (int64, bool) {
			switch d := types.Sym(name); {
			case d == env.Threads:
				return threadCount, true
			case batches[d]:
				return batch, true
			case odd[d]:
				return odds, true
			}
			return evens, true
		}
	}
	all := []Sample{at(1, 128, 128, 2), at(4, 512, 512, 2), at(1, 8, 8, 2), at(4, 16, 16, 2), at(1, 128, 128, 16)}
	if len(odd) > 1 {
		all = append(all, at(1, 1, 128, 2), at(1, 128, 1, 2), at(4, 8, 32, 2), at(4, 32, 8, 2))
	}
	return all
}

// SampleAt returns the sample that has the given values, and a typical one for any other symbol.
func SampleAt(symbols map[string]int64) Sample {
	return func(name string) (int64, bool) { return cmp.Or(symbols[name], 128), true }
}

// maxPlannedSize keeps the sum of all sizes, at any sample, far from overflow.
const maxPlannedSize = 1 << 40

// Size evaluates a size in bytes, and clamps it to between 1 and [maxPlannedSize]. Clamping is safe, since
// a sample only guides a choice, and never gives an offset.
func (s Sample) Size(bytes types.Dim) int64 {
	size, err := bytes.Eval(s)
	if err != nil {
		return maxPlannedSize
	}
	return min(max(size, 1), maxPlannedSize)
}
