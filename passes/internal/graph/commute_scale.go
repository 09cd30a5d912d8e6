package graph

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/tensor"
)

// maxScaledDepth is the longest sum for which a scale is folded into the weights. After a longer one the
// scale costs next to nothing, and scaling the weights would only slow loading.
const maxScaledDepth = 512

// maxScaleOperators bounds the work of evaluating a scale. A batch norm's takes a few operators.
const maxScaleOperators = 256

// A scaler folds the constant scales and shifts that follow a product, such as a batch norm's, into
// its weights and its bias. Only the rounding changes.
type scaler struct {
	uses     map[*ir.Value]int
	constant match.Constants
	scaled   map[*ir.Value]bool // The weights that it has made.
}

func (s scaler) rule(b *ir.Builder, v *ir.Value) *ir.Value {
	op := match.ScalarOp(v)
	shifts := op == kernel.Add || op == kernel.Sub
	if s.constant.Note(v) || !shifts && op != kernel.Mul && op != kernel.Div {
		return nil
	}
	x, row := v.Args[0], v.Args[1]
	if s.constant.Has(x) && (op == kernel.Add || op == kernel.Mul) {
		x, row = row, x
	}
	y, bias := unbiased(x, s.uses)
	if !s.isRow(row) || bias == nil && shifts || bias != nil && !s.isRow(bias) || !s.canScale(y) || !slices.Equal(x.Shape(), v.Shape()) {
		return nil
	}
	if !shifts {
		if !isModerate(row, op == kernel.Mul) {
			return nil
		}
		w := match.Reapply(b, v, y.Args[1], ops.Reshaped(b, row, row.Shape()[max(row.Rank()-1, 0):]...))
		y = match.Reapply(b, y, y.Args[0], w)
		s.scaled[w] = true
		s.uses[y] = 1
	}
	if bias != nil {
		y = ops.Add.Of(b, y, match.Reapply(b, v, bias, row))
	}
	s.uses[y] = s.uses[v]
	return y
}

func (s scaler) isRow(v *ir.Value) bool { return s.constant.Has(v) && isRow(v) }

// canScale reports whether v is a short product with float32 weights, and has one reader.
func (s scaler) canScale(v *ir.Value) bool {
	conv, isConv := ops.KernelConv.Match(v)
	if s.uses[v] != 1 || !match.IsLinear(v) && (!isConv || conv.Packing != kernel.Unpacked) {
		return false
	}
	w := v.Args[1]
	depth, _ := w.Shape()[:w.Rank()-1].Len().Const()
	return (s.scaled[w] || match.BeneathViews(w).Constant() != nil && s.constant.Has(w)) && depth <= maxScaledDepth &&
		w.DType() == tensor.Float32 && v.DType() == tensor.Float32
}

// isModerate reports whether the constant scale v can move into a sum. An infinite one would make
// NaN of terms that differ in sign, and an extreme one could take a weight out of float32's range.
func isModerate(v *ir.Value, mayBeZero bool) bool {
	const limit = 0x1p40
	scales := simplify.ValueOf(v, maxScaleOperators)
	if scales == nil {
		return false
	}
	for i := range scales.Len() {
		size := math.Abs(scales.At(i).Float())
		inRange := 1/limit <= size && size <= limit
		if !inRange && (size != 0 || !mayBeZero) {
			return false
		}
	}
	return true
}
