package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
)

// A rescaler leaves one multiply-add between the sums of a product of bytes and their rounding to the
// next layer's bytes. It rewrites (sums*scale + bias) / step as sums*(scale/step) + bias/step, where
// all but the sums are constant. Only the rounding changes.
type rescaler struct {
	uses     map[*ir.Value]int
	constant match.Constants
}

func (r rescaler) rule(b *ir.Builder, v *ir.Value) *ir.Value {
	if r.constant.Note(v) || match.ScalarOp(v) != kernel.Div || v.DType() != tensor.Float32 || !r.isRow(v.Args[1]) {
		return nil
	}
	step := v.Args[1]
	scaled, bias := r.split(v.Args[0], kernel.Add)
	shifted, scale := r.split(scaled, kernel.Mul)
	sums, shift := r.split(shifted, kernel.Add)
	if scale == nil || !isByteSums(sums) || !slices.Equal(sums.Shape(), v.Shape()) || !isModerate(step, false) {
		return nil
	}
	if bias != nil {
		bias = ops.Divide.Of(b, bias, step)
	}
	scale = ops.Divide.Of(b, scale, step)
	if shift != nil {
		bias = ops.Affine(b, shift, scale, bias)
	}
	return ops.Affine(b, sums, scale, bias)
}

func (r rescaler) isRow(v *ir.Value) bool { return r.constant.Has(v) && isRow(v) }

// split matches op(x, row), where the row is constant and v has one reader. Otherwise it returns v and nil.
func (r rescaler) split(v *ir.Value, op kernel.Op) (x, row *ir.Value) {
	if match.ScalarOp(v) == op && r.uses[v] == 1 {
		for i, row := range v.Args {
			if r.isRow(row) {
				return v.Args[1-i], row
			}
		}
	}
	return v, nil
}

// isByteSums reports whether v is the sums of a product of bytes, in float32, perhaps corrected for its zero points.
func isByteSums(v *ir.Value) bool {
	if match.ScalarOp(v) == kernel.Cast && v.Args[0].DType() == tensor.Int32 {
		const corrections = 2
		v = v.Args[0]
		for i := 0; i < corrections && (match.ScalarOp(v) == kernel.Add || match.ScalarOp(v) == kernel.Sub); i++ {
			v = v.Args[0]
		}
	}
	return match.IsUnpackedProduct(v) && v.Args[0].DType() == tensor.Uint8
}
