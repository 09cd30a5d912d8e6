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
	data16, data32 func(*MapArgs) // Their columns count groups.
	weights        panelLoops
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

// PairWeights is like [Level.UnpackWeights], but gives a panel of [kernel.Pairs]. Meanwhile it fetches the
// same terms from a.Panel bytes further on.
func (l *blockLoops) PairWeights(a *BlockArgs, dst view.Addr, first, end int) {
	l.pairing.weights.convert(a, dst, 2, first, end)
}
