package graph

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// The rules in this file choose which axis of a value is contiguous in memory, where sinking
// transposes leaves that open. They move elements and change none.

// An innerAxis is the axis of a value that its readers would prefer to be contiguous in memory.
type innerAxis struct {
	axis int
	firm bool // A kernel asks for it, and not merely the layout of a result.
}

// innerAxes holds the preferred inner axis of each value that has one.
type innerAxes map[*ir.Value]innerAxis

// survey visits readers before what they read.
func (g innerAxes) survey(block *ir.Block) {
	for leaf := range block.Result.Leaves() {
		g.ask(leaf, innerAxis{axis: leaf.Rank() - 1})
	}
	for _, v := range slices.Backward(block.Bindings) {
		if f := v.Family(); f != nil && f.Traits().UnitStride {
			g.ask(v.Args[0], innerAxis{v.Args[0].Rank() - 1, true})
		} else if own, ok := g[v]; ok {
			g.pass(v, own)
		}
		for _, inner := range v.Blocks() {
			g.survey(inner)
		}
	}
}

// ask records a preference for v. The first one stands, unless it is not firm and a later one is.
func (g innerAxes) ask(v *ir.Value, wanted innerAxis) {
	if earlier, ok := g[v]; v.Rank() > 1 && !v.IsAtom() && !v.Shape()[wanted.axis].Is(1) && (!ok || wanted.firm && !earlier.firm) {
		g[v] = wanted
	}
}

// pass asks the operands of v for the inner axis that would give v its own.
func (g innerAxes) pass(v *ir.Value, own innerAxis) {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		g.ask(v.Args[0], innerAxis{a.Axes[own.axis], own.firm})
	} else if ops.ViewReshape.Is(v) {
		for _, axes := range strided.Regroup(v.Args[0].Shape(), v.Shape()) {
			if len(axes.From) > 0 && len(axes.To) > 0 && axes.To[len(axes.To)-1] == own.axis {
				g.ask(v.Args[0], innerAxis{axes.From[len(axes.From)-1], own.firm})
			}
		}
	} else if match.ScalarOp(v) != 0 || ops.ViewSlice.Is(v) || ops.TensorConcat.Is(v) {
		for operand := range v.Operands() {
			if operand.Rank() == v.Rank() {
				g.ask(operand, own)
			}
		}
	}
}

// orient returns a rule for the values that must be copied anyway. It has each stored with the inner axis
// that its readers prefer. So a channel shuffle stays channels-last, and an image that is enlarged into a
// result is transposed while it is still small.
func orient(m *ir.Module) ir.Rule {
	wanted := innerAxes{}
	for _, def := range m.Defs {
		wanted.survey(def.Fn.Body)
	}
	return func(b *ir.Builder, v *ir.Value) *ir.Value {
		g, ok := wanted[v]
		if !ok || g.axis == v.Rank()-1 || match.BeneathViews(v).IsAtom() {
			return nil
		}
		if a, ok := ops.KernelResample.Match(v); ok && a.Axis != g.axis && usualLen(v.Args[0]) < usualLen(v) {
			if a.Axis > g.axis {
				a.Axis--
			}
			x := ops.TensorCopy.Of(b, ops.Moved(b, v.Args[0], g.axis, -1))
			return ops.Moved(b, ops.KernelResample.Call(b, a, x, v.Args[1], v.Args[2]), -1, g.axis)
		}
		if !g.firm || !isMixedConcat(v) && !strided.IsCopyingReshape(v) {
			return nil
		}
		transposed := ops.Moved(b, b.Keep(v.Expr.(*ir.Apply), v.Args...), g.axis, -1)
		return ops.Moved(b, ops.TensorCopy.Of(b, transposed), -1, g.axis)
	}
}

// usualLen returns the number of elements that v has at middling sizes.
func usualLen(v *ir.Value) int64 {
	const usual = 128
	n, _ := v.Shape().Len().Eval(func(string) (int64, bool) { return usual, true })
	return n
}

// isMixedConcat reports whether v joins a transposed part to others, as [sinkPastConcat] leaves them.
func isMixedConcat(v *ir.Value) bool {
	return ops.TensorConcat.Is(v) && slices.ContainsFunc(slices.Collect(v.Operands()), func(part *ir.Value) bool {
		_, _, ok := transposed(part)
		return ok
	})
}

// straighten copies an operand whose last axis is not contiguous, if its reader would pass over it many
// times. That is so of an attention's mask, and of a table that a scalar operator broadcasts.
func straighten(b *ir.Builder, v *ir.Value) *ir.Value {
	isAttention := ops.KernelAttention.Is(v)
	if match.ScalarOp(v) == 0 && !isAttention {
		return nil
	}
	const firstMask = 3
	var args []*ir.Value
	for i, arg := range v.Args {
		if isCrossed(arg) && (isAttention && i >= firstMask || !isAttention && isStretchedTo(arg, v.Shape())) {
			if args == nil {
				args = slices.Clone(v.Args)
			}
			args[i] = ops.TensorCopy.Of(b, arg)
		}
	}
	if args == nil {
		return nil
	}
	return match.Reapply(b, v, args...)
}

// isCrossed reports whether v is a view that takes long steps along its last axis.
func isCrossed(v *ir.Value) bool {
	if !match.IsView(v) || ops.ViewBroadcast.Is(v) {
		return false
	}
	w := strided.Natural(v)
	return !w.UnitStride() && !w.Strides[v.Rank()-1].Is(0)
}

// isStretchedTo reports whether v is repeated along an axis of fixed extent to fill a shape.
func isStretchedTo(v *ir.Value, shape types.Shape) bool {
	for axis, extent := range match.Padded(v.Shape(), len(shape)) {
		if n, fixed := shape[axis].Const(); extent.Is(1) && fixed && n > 1 {
			return true
		}
	}
	return false
}
