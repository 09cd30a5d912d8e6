package kernel

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// scaledBytes holds int8 weights in panels, with a float32 scale for each column.
const scaledBytes Packing = "scaled.test"

func init() {
	DefinePacking(PackingDef{
		Name: scaledBytes, Rows: 1, Columns: PanelWidth, Sides: []string{"scales"},
		PackedType: plainPanels.packedType, Pack: plainPanels.pack,
		UnpackedType: func(c Checker, packed []types.Tensor, batch int, columns types.Dim) types.Tensor {
			c.Equal(packed[1].Shape.Len(), columns, "each column needs a scale")
			return types.Tensor{Shape: plainPanels.unpackedType(c, packed, batch, columns).Shape, DType: packed[1].DType}
		},
		Unpack: func(weights View, packed []View, batch int) {
			bytes := newDenseView(types.Tensor{Shape: types.Ints(weights.Shape...), DType: tensor.Int8})
			plainPanels.unpack(bytes, packed, batch)
			for at := range weights.Coordinates() {
				scale := packed[1].At(at[len(at)-1:])
				weights.Set(at, tensor.FloatScalar(weights.DType, bytes.At(at).Float()*scale.Float()))
			}
		},
	})
}

func TestAPackingMayHaveSideOperands(t *testing.T) {
	padding := make([]float64, PanelWidth-2)
	x, w := dense(f32, ints{1, 2}, 1, 10), dense(i8, ints{1, 2, PanelWidth}, slices.Concat([]float64{1, 2}, padding, []float64{3, 4}, padding)...)
	k := Kernel{Family: MatMul{Packing: scaledBytes}, Value: f32}
	expect(t, k, dense(f32, ints{1, 2}, 15.5, 84), x, w, vector(f32, 0.5, 2))

	c, _ := place(&k, dense(f32, ints{1, 2}), x, w, vector(f32, 1, 2, 3))
	assert.ErrorContains(t, k.Check(c), "each column needs a scale")
}
