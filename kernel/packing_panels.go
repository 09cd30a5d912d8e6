package kernel

import (
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// PanelWidth is the number of columns in each of the [Panels].
const PanelWidth = 16

const (
	// Panels cuts the last axis, of n columns, into panels of [PanelWidth], the last padded with
	// zeros: (batch..., rows..., n) becomes (batch..., ceil(n/16), rows..., 16).
	Panels Packing = "panel16.v1"
	// Pairs suits instructions that multiply two 2-byte terms at once. It is [Panels] in which a
	// column keeps two consecutive rows side by side: (batch..., rows..., k, n) becomes
	// (batch..., ceil(n/16), rows..., k/2, 32), whose last axis counts 16 columns by 2 rows.
	Pairs Packing = "panel16x2.v1"
	// Quads is the same for single bytes, with 16 columns by 4 rows.
	Quads Packing = "panel16x4.v1"
)

func init() {
	for name, p := range map[Packing]panels{Panels: {1}, Pairs: {2}, Quads: {4}} {
		DefinePacking(PackingDef{
			Name: name, Rows: p.rows, Columns: PanelWidth,
			PackedType: p.packedType, UnpackedType: p.unpackedType, Pack: p.pack, Unpack: p.unpack,
		})
	}
}

// panels is the arrangement in which each column of a panel keeps some rows side by side.
type panels struct{ rows int }

func (p panels) packedType(c Checker, w types.Tensor, batch int) types.Tensor {
	last := w.Rank() - 1
	together := types.Int(p.rows)
	blocks := w.Shape[last-1].FloorDiv(together)
	c.Equal(w.Shape[last-1], blocks.Mul(together), "the rows do not fill whole blocks of the packing")
	count := w.Shape[last].CeilDiv(types.Int(PanelWidth))
	w.Shape = slices.Concat(w.Shape[:batch], types.Shape{count}, w.Shape[batch:last-1], types.Shape{blocks, types.Int(p.rows * PanelWidth)})
	return w
}

func (p panels) unpackedType(c Checker, packed []types.Tensor, batch int, columns types.Dim) types.Tensor {
	w := packed[0]
	last := packed[0].Rank() - 1
	c.Equal(w.Shape[last], types.Int(p.rows*PanelWidth), "the panels have the wrong width")
	c.Equal(w.Shape[batch], columns.CeilDiv(types.Int(PanelWidth)), "the panels do not hold the columns")
	rows := w.Shape[last-1].Mul(types.Int(p.rows))
	w.Shape = slices.Concat(w.Shape[:batch], w.Shape[batch+1:last-1], types.Shape{rows, columns})
	return w
}

// locate sets to, the coordinates of a packed element, from those that it has in the weights.
func (p panels) locate(to, at []int, batch int) {
	row, column := fromEnd(at, 2), fromEnd(at, 1)
	copy(to, at[:batch])
	to[batch] = column / PanelWidth
	copy(to[batch+1:], at[batch:])
	to[len(to)-2] = row / p.rows
	to[len(to)-1] = column%PanelWidth*p.rows + row%p.rows
}

func (p panels) pack(packed, weights View, batch int) {
	for at := range packed.Coordinates() {
		packed.Set(at, tensor.BitsScalar(packed.DType, 0))
	}
	to := make([]int, len(packed.Shape))
	for at := range weights.Coordinates() {
		p.locate(to, at, batch)
		packed.Set(to, weights.At(at))
	}
}

func (p panels) unpack(weights View, packed []View, batch int) {
	from := make([]int, len(packed[0].Shape))
	for at := range weights.Coordinates() {
		p.locate(from, at, batch)
		weights.Set(at, packed[0].At(from))
	}
}
