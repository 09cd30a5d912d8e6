package passes

import (
	"cmp"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A sample gives every symbol a value, for the passes whose choices depend on sizes.
type sample func(name string) (int64, bool)

// samples guesses the sizes that a module will run at. The first is the most typical: one item in a
// batch, and a hundred or so of all else. The others are far from it in each direction.
func samples(m *ir.Module) []sample {
	batches := map[types.Dim]bool{}
	if main := m.Def(ir.Main); main != nil {
		for _, p := range main.Fn.Params {
			if p.Rank() > 1 {
				batches[p.Shape()[0]] = true
			}
		}
	}
	at := func(batch, other, threadCount int64) sample {
		return func(name string) (int64, bool) {
			switch d := types.Sym(name); {
			case d == threads:
				return threadCount, true
			case batches[d]:
				return batch, true
			}
			return other, true
		}
	}
	return []sample{at(1, 128, 2), at(4, 512, 2), at(1, 8, 2), at(1, 128, 16)}
}

// exactly is the sample that has the given values, and a typical one for any other symbol.
func exactly(symbols map[string]int64) sample {
	return func(name string) (int64, bool) { return cmp.Or(symbols[name], 128), true }
}

// maxPlannedSize keeps the sum of all sizes, at any sample, far from overflow.
const maxPlannedSize = 1 << 40

// size returns the value of some bytes, from 1 to [maxPlannedSize]. Only an order depends on it.
func (s sample) size(bytes types.Dim) int64 {
	size, err := bytes.Eval(s)
	if err != nil {
		return maxPlannedSize
	}
	return min(max(size, 1), maxPlannedSize)
}
