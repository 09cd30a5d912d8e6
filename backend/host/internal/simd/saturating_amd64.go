//go:build !race

package simd

import "github.com/tenon/tenon/kernel"

// A saturating holds the loops that multiply bytes without VNNI, at about twice the rate of float32.
//
// VPMADDUBSW multiplies bytes and adds the products in pairs, but clamps each sum to 16 bits. That seldom
// matters, since few of a layer's weights or data are near its greatest. To know where it could, the loops
// first find the peaks of a block of data: the greatest datum that any of its rows has for each term.
// Those bound every sum with a strip of weights, and the strip then goes one of two ways.
//
// If even sums of four products fit 16 bits, it is multiplied as it lies, and widened half as often.
//
// Otherwise it is split. A copy is made without the second weight of any pair that could saturate, and
// the vectors that lost a weight are listed. A tile multiplies by the copy, and then by what each listed
// vector lost. At worst that doubles the work.
type saturating struct {
	logLanes                     uint
	findPeaks, checkFours, split func(*GemmArgs)
	twos, fours                  tileTable
}

// microkernel returns the record of the loops, given the one that widens bytes to 16 bits.
func (s *saturating) microkernel(widening *Microkernel) *Microkernel {
	const fewestRows = 4 // Fewer do not repay the split.
	cols := 2 << s.logLanes
	row := 4 * cols
	maxDepth := SpareBytes / 2 / row // The other half holds the lists and the peaks.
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
			s.multiply(a)
		},
	}
}

func (s *saturating) multiply(a *GemmArgs) {
	a.lists = a.Spare.Plus(SpareBytes / 2)
	a.peaks = a.Spare.Plus(SpareBytes * 3 / 4)
	switch lanes := 1 << s.logLanes; {
	case lanes < kernel.PanelWidth:
		a.second = 4 * lanes
	case a.Cols > lanes:
		a.second = a.Panel
	default: // There is no second panel, so the first stands in for it.
		a.second = 0
	}
	if !a.SameData {
		s.findPeaks(a)
	}
	if a.Depth%2 == 0 {
		s.checkFours(a)
		if a.fits != 0 {
			s.fours.multiply(a, s.logLanes)
			return
		}
	}
	s.split(a)
	a.whole = a.B.Addr
	a.B = Rows{a.Spare, 8 << s.logLanes}
	s.twos.multiply(a, s.logLanes)
}
