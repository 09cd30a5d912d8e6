package kernel

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Packing names an arrangement of weights. The names are stored in files, so the meaning of one
// never changes: a new arrangement takes a new name, or a new version at the end of an old one.
//
// Weights are (batch..., rows..., columns) before they are packed. Every packing cuts the columns
// into panels, and so has one axis more: (batch..., panels, rows..., width).
type Packing string

// Unpacked weights are an ordinary tensor.
const Unpacked Packing = ""

// A PackingDef is the record of a packing.
type PackingDef struct {
	Name Packing
	// Rows and Columns are the shape of the block of weights that lie side by side in memory.
	Rows, Columns int
	// DType, unless it is 0, is the one dtype that the weights and the product may have.
	DType tensor.DType
	// Sides names the operands that a product takes after the packed weights, such as their
	// scales and zero points.
	Sides []string

	// PackedType is the shape rule of [Pack], for weights with the given number of batch axes.
	PackedType func(c Checker, weights types.Tensor, batch int) types.Tensor
	// UnpackedType checks the packed weights and their side operands, and returns the type of the
	// weights that they stand for. Panels are padded, so it is told the number of columns.
	UnpackedType func(c Checker, packed []types.Tensor, batch int, columns types.Dim) types.Tensor
	// Pack and Unpack are the reference implementations. Each fills its first
	// argument. The reference of a product unpacks its weights first, so it
	// shares no algorithm with the back ends that it checks.
	Pack   func(packed, weights View, batch int)
	Unpack func(weights View, packed []View, batch int)

	// The rest is for a packing that transforms the window of a [Conv], which no [MatMul] takes.

	// Slides reports whether it can move a window with these strides, dilations and pads.
	Slides func(window, strides, dilations, pads []int) bool
	// Window returns the extents that a transformed window had.
	Window func(transformed []int) []int
	// Tile is the number of results that it computes together, along each axis that it transforms.
	Tile int
}

// packings holds the record of each packing. Only init functions write it.
var packings = map[Packing]*PackingDef{}

// plain is the record of [Unpacked], and of any name that has none.
var plain = &PackingDef{Rows: 1, Columns: 1}

// DefinePacking registers a packing. Call it from an init function. It panics if the name is taken.
func DefinePacking(def PackingDef) {
	if def.Name == Unpacked || packings[def.Name] != nil {
		panic("kernel: the packing " + string(def.Name) + " is defined twice")
	}
	packings[def.Name] = &def
}

// Def returns the record of p, which must not be changed. For [Unpacked], or an
// unknown packing, the record has blocks of one element and no other field set.
func (p Packing) Def() *PackingDef {
	if def := packings[p]; def != nil {
		return def
	}
	return plain
}

func requirePacking(c Checker, p Packing) *PackingDef {
	if packings[p] == nil {
		requireOneOf(c, "packing", p, slices.Sorted(maps.Keys(packings))...)
	}
	return packings[p]
}

// unpack returns the weights that some operands of a checked call stand for.
func (p Packing) unpack(stored []View, batch, columns int) View {
	if p == Unpacked {
		return stored[0]
	}
	packed := make([]types.Tensor, len(stored))
	for i, v := range stored {
		packed[i] = types.Tensor{Shape: types.Ints(v.Shape...), DType: v.DType}
	}
	weights := newDenseView(p.Def().UnpackedType(callChecker{}, packed, batch, types.Int(columns)))
	p.Def().Unpack(weights, stored, batch)
	return weights
}
