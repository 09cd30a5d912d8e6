package kernel

import (
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// BlockGather looks up rows of a table in [Blocks]. A row of the table is a column of the packing, so
// that tied embeddings are the same bytes as the weights of the [BlockMatMul] that gives the logits.
//
// Its operands are the table, and indices of the shape (..., 1). Its value is float32, of the shape (..., terms).
type BlockGather struct {
	Blocks
	Columns int // Those of the packing, which the indices choose among.
	Mode    IndexMode
}

// Traits implements [Family].
func (f BlockGather) Traits() Traits {
	return Traits{Name: "block_gather", Operands: 2, Epilogue: true, MayFail: f.Mode == Strict}
}

func init() {
	Define(FamilyDef[BlockGather]{
		Rule:      BlockGather.rule,
		Reference: BlockGather.reference,
		Axis: func(_ BlockGather, axis, rank int, in []types.Shape) (Axis, bool) {
			return Aligned(axis, rank, in, 0), axis < rank-1
		},
	})
}

func (f BlockGather) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	requireOneOf(c, "mode", f.Mode, Strict, Clamp, Wrap)
	terms := f.depth(c, in[0], 0, f.Columns)
	indices := in[1]
	requireIndices(c, 0, indices, indices)
	c.Equal(fromEnd(indices.Shape, 1), types.Int(1), "each row must have one index")
	return types.Tensor{Shape: indices.Shape.With(indices.Rank()-1, terms), DType: tensor.Float32}
}

func (f BlockGather) reference(in []View, value View) error {
	last := len(value.Shape) - 1
	var row []float64
	for at := range value.Coordinates() {
		if at[last] == 0 {
			i, err := f.Mode.resolve(in[1].At(at), f.Columns)
			if err != nil {
				return err
			}
			row = f.column(in[0], i).weights(value.Shape[last])
		}
		value.Set(at, tensor.FloatScalar(tensor.Float32, row[at[last]]))
	}
	return nil
}
