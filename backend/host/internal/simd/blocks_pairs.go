package simd

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

// AMX cannot apply a scale for every 32 terms as fast as it multiplies them. So for many rows, rounded
// data and block-quantised weights are both multiplied by their scales first, and rounded to bfloat16.
// A microkernel for [Pairs] then takes them.

// pairingLoops are the loops that do so.
type pairingLoops struct {
	data16, data32 func(*MapArgs)          // Their columns count groups.
	weights        [9]func(*blockTileArgs) // By the number of bits.
	product        *Microkernel
}

// BlockPairs returns the microkernel for the results of [Level.PairData] and [Level.PairWeights]. It returns
// nil unless the level has those loops, and they are faster than [Level.MultiplyBlocks] for many rows.
func (l *Level) BlockPairs() *Microkernel {
	if l.pairing == nil || !l.pairing.product.permit() {
		return nil
	}
	return l.pairing.product
}

// PairData converts some groups of each row of rounded data to bfloat16. It overwrites a.
func (l *blockLoops) PairData(a *MapArgs, f kernel.RoundRows, dst, src Rows, rows, groups int) {
	*a = MapArgs{Rows: rows, Cols: groups, Dst: dst, A: src}
	if f.Group == 32 {
		l.pairing.data32(a)
	} else {
		l.pairing.data16(a)
	}
}

// PairWeights converts the terms from first up to end, both multiples of 16, to a panel of [kernel.Pairs].
// Of a it reads the format, the first panel of the weights, and the working memory. It fetches the same
// terms from a.Panel bytes further on.
func (l *blockLoops) PairWeights(a *BlockArgs, dst view.Addr, first, end int) {
	f := &a.Format
	a.prepareTiles()
	t := &a.tile
	t.panel = a.Panel
	for term := first; term < end; {
		within := term % f.BlockSize
		terms := min(f.BlockSize-within, end-term) // Of each block.
		t.blocks = 1
		if terms == f.BlockSize {
			t.blocks = (end - term) / f.BlockSize
		}
		t.weights = a.Weights.Plus(term / f.BlockSize * f.RecordBytes())
		t.skip = within * f.Bits / 8 * kernel.PanelWidth
		t.steps = terms * f.Bits / 32
		t.sums = dst.Plus((term - first) * 2 * kernel.PanelWidth)
		l.pairing.weights[f.Bits](t)
		term += t.blocks * terms
	}
}
