package simd

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// narrowMoves are the loops that move elements of one or two bytes, or convert them to and from
// float32. They take a number of columns that is a multiple of granule. A granule of 0 means that
// the level has none of them.
type narrowMoves struct {
	fromUint8, fromInt8, toBytes, toBFloat16 func(*MapArgs)
	toQuads, toPairs                         func(*MapArgs) // See [narrowMoves.Interleave].
	keep                                     func(*MapArgs) // See [narrowMoves.Keep].

	// These save a pass over bytes, and any may be nil. They take any number of columns.
	//
	// QuantiseBytes and RequantiseBytes are [Quantise] and [Requantise] with a Dst of uint8. The scale
	// is 1, the shift is the zero point, and the bounds are those that uint8 sets. RescaleBytes is
	// RequantiseBytes for an A of float32. AddBytes gives A + (B + Shift) * Scale, where B is uint8.
	QuantiseBytes, RequantiseBytes, RescaleBytes, AddBytes func(*MapArgs)

	granule int
}

// vectorised returns how many of the columns the loops take, if their stride is that of elements of d.
func (m *narrowMoves) vectorised(stride int, d tensor.DType, cols int) int {
	if m.granule == 0 || stride != d.Size() {
		return 0
	}
	return cols &^ (m.granule - 1)
}

// loadBytes is [Level.Load] for bool, uint8 and int8.
func (m *narrowMoves) loadBytes(a *MapArgs, dst Rows, src view.Plane, d tensor.DType, rows, cols int) {
	loop, rest := m.fromUint8, fromIntegers[uint8]
	if d == tensor.Int8 {
		loop, rest = m.fromInt8, fromIntegers[int8]
	}
	done := m.vectorised(src.Col, d, cols)
	if done > 0 {
		a.setMove(dst, RowsOf(src), rows, done)
		loop(a)
	}
	if done < cols {
		rest(dst.From(0, done), src.From(0, done), rows, cols-done)
	}
}

// storeNarrow is [Level.Store] for uint8, int8 and bfloat16.
func (m *narrowMoves) storeNarrow(a *MapArgs, dst view.Plane, d tensor.DType, src Rows, rows, cols int) {
	loop, rest := m.toBytes, toBytes
	if d == tensor.BFloat16 {
		loop, rest = m.toBFloat16, toBFloat16
	}
	done := m.vectorised(dst.Col, d, cols)
	if done > 0 {
		a.setMove(RowsOf(dst), src, rows, done)
		loop(a)
	}
	if done < cols {
		rest(dst.From(0, done), src.From(0, done), rows, cols-done)
	}
}

// Keep leaves the elements of dst for which the bool in keep is true, and replaces the others by
// those of fill. It overwrites a.
func (m *narrowMoves) Keep(a *MapArgs, dst Rows, keep view.Plane, fill Rows, rows, cols int) {
	done := m.vectorised(keep.Col, tensor.Bool, cols)
	if done > 0 {
		a.setMove(dst, RowsOf(keep), rows, done)
		a.B = fill
		m.keep(a)
	}
	for r := 0; r < rows && done < cols; r++ {
		row, fills := dst.row(r, cols), fill.row(r, cols)
		for c := done; c < cols; c++ {
			if *view.At[uint8](keep.From(r, c).Addr) == 0 {
				row[c] = fills[c]
			}
		}
	}
}

// Interleave makes each of some rows of a panel of words from consecutive rows of src, whose
// elements have 1 or 2 bytes. It overwrites a, and reports false if the level has no such loop.
func (m *narrowMoves) Interleave(a *MapArgs, dst, src Rows, rows, size int) bool {
	loop := m.toQuads
	if size == 2 {
		loop = m.toPairs
	}
	if loop != nil {
		*a = MapArgs{Rows: rows, Dst: dst, A: src}
		loop(a)
	}
	return loop != nil
}
