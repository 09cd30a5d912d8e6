package simd

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// WideArgs describe Sums += A * B, on elements of 64 bits. The rows of Sums and of B lie end to end, and
// each has [kernel.PanelWidth] elements.
type WideArgs struct {
	Rows, Depth int // Both are at least 1.
	A           Rows
	B, Sums     view.Addr
}

// WideRowBytes is the size of a row of the sums or of B in [WideArgs].
const WideRowBytes = 8 * kernel.PanelWidth

// wideLoops list the tiles of a level's wide products, by falling height down to 1. They may be nil.
type wideLoops struct {
	doubles []wideTile
	words   []wideTile // These multiply only the low 32 bits.
}

type wideTile struct {
	rows int
	loop func(*WideArgs)
}

// withWide gives l its wide products, and returns it.
func (l *Level) withWide(loops wideLoops) *Level {
	l.wide = loops
	return l
}

// WideProduct returns the loop for a value of dtype d. Its elements are float64 if d is a float. Otherwise
// they are integers, and the sums are right in as many of their low bits as d has.
func (l *Level) WideProduct(d tensor.DType) func(*WideArgs) {
	var tiles []wideTile
	switch {
	case d.IsFloat():
		tiles = append(tiles, l.wide.doubles...)
		tiles = append(tiles, wideTile{1, wideRow[float64]})
	case d.Size() <= 4:
		tiles = append(tiles, l.wide.words...)
		fallthrough
	default:
		tiles = append(tiles, wideTile{1, wideRow[uint64]})
	}
	return func(a *WideArgs) {
		for _, tile := range tiles {
			for ; a.Rows >= tile.rows; a.Rows -= tile.rows {
				tile.loop(a)
				a.A, a.Sums = a.A.From(tile.rows, 0), a.Sums.Plus(tile.rows*WideRowBytes)
			}
		}
	}
}

// wideRow does one row, four columns at a time.
func wideRow[T float64 | uint64](a *WideArgs) {
	terms := view.Slice[T](a.A.Addr, a.Depth)
	for offset := 0; offset < WideRowBytes; offset += 4 * 8 {
		sums, b := view.At[[4]T](a.Sums.Plus(offset)), a.B.Plus(offset)
		s0, s1 := sums[0], sums[1]
		s2, s3 := sums[2], sums[3]
		for _, x := range terms {
			w := view.At[[4]T](b)
			s0, s1 = s0+x*w[0], s1+x*w[1]
			s2, s3 = s2+x*w[2], s3+x*w[3]
			b = b.Plus(WideRowBytes)
		}
		*sums = [4]T{s0, s1, s2, s3}
	}
}
