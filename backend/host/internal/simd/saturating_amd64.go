//go:build !race

package simd

import "github.com/tenon/tenon/kernel"

// A saturating holds the loops that multiply bytes without VNNI, and at twice the rate of float32.
//
// VPMADDUBSW multiplies bytes and adds the products in pairs, but clamps each sum to 16 bits. A datum is
// at most 255, so the sum fits if the two weights differ in sign, or add up to at most 128 in size.
// Nearly all pairs do, since few of a layer's weights are near its greatest.
//
// So each strip of weights is first split. A copy is made without the second weight of any pair that
// does not, which leaves nothing that can saturate, and the vectors that lost a weight are listed. A tile
// multiplies by the copy, and then by what each listed vector lost. At worst that doubles the work.
type saturating struct {
	logLanes uint
	split    func(*GemmArgs)
	tiles    tileTable
}

// microkernel returns the record of the loops, given the one that widens bytes to 16 bits.
func (s *saturating) microkernel(widening *Microkernel) *Microkernel {
	const fewestRows = 4 // Fewer do not repay the split.
	cols := 2 << s.logLanes
	row := 4 * cols
	maxDepth := SpareBytes / 2 / row // The other half holds the lists.
	return &Microkernel{
		Format:   Quads,
		TileRows: generatedRows,
		MaxDepth: maxDepth,
		Strip: func(rows int) int {
			if rows < fewestRows {
				return widening.Strip(rows)
			}
			return cols
		},
		Loop: func(a *GemmArgs) {
			if a.Rows < fewestRows || a.Spare == 0 || a.Segments*a.Depth > maxDepth || a.B.Stride != 4*kernel.PanelWidth {
				widening.Loop(a)
				return
			}
			a.lists = a.Spare.Plus(SpareBytes / 2)
			s.split(a)
			a.whole = a.B.Addr
			a.B = Rows{a.Spare, row}
			a.Panel = 4 * kernel.PanelWidth
			s.tiles.multiply(a, s.logLanes)
		},
	}
}
