package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// A reframer reshapes the batch axes of several stacks of matrices, so that all broadcast to one frame,
// which is a shape of batch axes. It clears ok if any stack cannot be reshaped so.
type reframer struct {
	b     *ir.Builder
	frame types.Shape
	ok    bool
}

// move reshapes v, whose batch axes broadcast to from, so that they broadcast to the frame.
func (f *reframer) move(v *ir.Value, from types.Shape) *ir.Value {
	if len(match.BatchOf(v)) == 0 || slices.Equal(from, f.frame) {
		return v
	}
	batch, ok := strided.Regrouped(match.BatchOf(v), from, f.frame)
	f.ok = f.ok && ok
	if !ok {
		return v
	}
	return ops.Reshaped(f.b, v, slices.Concat(batch, match.MatrixOf(v))...)
}

// groupHeads lets the heads of a group share keys and values that are repeated for each of them,
// which would otherwise be a copy.
func groupHeads(b *ir.Builder, v *ir.Value) *ir.Value {
	if !ops.KernelAttention.Is(v) {
		return nil
	}
	keys, values := v.Args[1], v.Args[2]
	for _, x := range []*ir.Value{keys, values} {
		if !rebatches(x) || !ops.ViewBroadcast.Is(x.Args[0]) || !slices.Equal(match.BatchOf(x), match.BatchOf(v)) {
			return nil
		}
	}
	f := reframer{b, match.BatchOf(keys.Args[0]), slices.Equal(match.BatchOf(keys.Args[0]), match.BatchOf(values.Args[0]))}
	args := []*ir.Value{f.move(v.Args[0], match.BatchOf(v)), keys.Args[0], values.Args[0]}
	for _, mask := range v.Args[3:] {
		args = append(args, f.move(mask, match.BatchOf(v)))
	}
	if !f.ok {
		return nil
	}
	return ops.Reshaped(b, b.Keep(v.Expr.(*ir.Apply), args...), v.Shape()...)
}

// groupProduct is like groupHeads, for a product that has not become part of an attention.
func groupProduct(b *ir.Builder, v *ir.Value) *ir.Value {
	if !match.IsPlainProduct(v) {
		return nil
	}
	y := v.Args[1]
	last := v.Args[1].Rank() - 1
	transpose, isTransposed := ops.ViewTranspose.Match(y)
	if isTransposed {
		y = y.Args[0]
		if transpose.Axes[last] != last-1 || transpose.Axes[last-1] != last || !slices.IsSorted(transpose.Axes[:last]) {
			return nil
		}
	}
	if !rebatches(y) || !ops.ViewBroadcast.Is(y.Args[0]) || !slices.Equal(match.BatchOf(y), match.BatchOf(v)) || !strided.IsCopyingReshape(y) {
		return nil
	}
	y = y.Args[0]
	f := reframer{b, match.BatchOf(y), true}
	x := f.move(v.Args[0], match.BatchOf(v))
	if !f.ok {
		return nil
	}
	if isTransposed {
		y = ops.Moved(b, y, -1, -2)
	}
	return ops.Reshaped(b, match.Reapply(b, v, x, y), v.Shape()...)
}
