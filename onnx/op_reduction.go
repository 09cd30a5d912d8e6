package onnx

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
)

var reductionOperators = operatorTable{title: "Reductions", converters: map[string]converter{
	"ReduceSum":  plainReduction(kernel.Sum),
	"ReduceMean": plainReduction(kernel.Mean),
	"ReduceProd": plainReduction(kernel.Product),
	"ReduceMin":  plainReduction(kernel.Minimum),
	"ReduceMax":  plainReduction(kernel.Maximum),
	"ReduceL1":   reduction(func(b builder, x *ir.Value, axes []int) *ir.Value { return b.norm(x, 1, axes...) }),
	"ReduceL2":   reduction(func(b builder, x *ir.Value, axes []int) *ir.Value { return b.norm(b.widened(x), 2, axes...) }),
	"ReduceSumSquare": reduction(func(b builder, x *ir.Value, axes []int) *ir.Value {
		return b.reduce(kernel.Sum, b.square(x), axes...)
	}),
	"ReduceLogSum": reduction(func(b builder, x *ir.Value, axes []int) *ir.Value {
		return b.op(ops.Log, b.reduce(kernel.Sum, b.widened(x), axes...))
	}),
	"ReduceLogSumExp": reduction(logSumExp),
	"ArgMin":          position(kernel.ArgMin),
	"ArgMax":          position(kernel.ArgMax),
	"CumSum":          cumulative(kernel.Sum),
	"CumProd":         cumulative(kernel.Product),
}}

func plainReduction(op kernel.Reducer) converter {
	return reduction(func(b builder, x *ir.Value, axes []int) *ir.Value { return b.reduce(op, x, axes...) })
}

// reduction converts an operator by a function that keeps the axes, and may widen the dtype.
func reduction(reduce func(b builder, x *ir.Value, axes []int) *ir.Value) converter {
	return single(func(n *node) *ir.Value {
		x := n.in(0)
		axes, _ := n.axes(1)
		if none := n.flag("noop_with_empty_axes", false); len(axes) == 0 && !none {
			axes = interval(0, x.Rank())
		}
		axes = slices.Clone(axes)
		for i, axis := range axes {
			axes[i] = n.Axis(axis, x.Rank())
		}
		axes = slices.Compact(slices.Sorted(slices.Values(axes)))
		y := n.cast(reduce(n.builder, x, axes), x.DType())
		if n.flag("keepdims", true) {
			return y
		}
		return n.squeeze(y, axes...)
	})
}

// order returns the attribute p of a p-norm. It is a float in opset 1, and later an integer.
func (n *node) order() float64 {
	if a := n.attribute("p"); a == nil || len(a.Floats) == 0 {
		return float64(n.count("p", 2))
	}
	p := n.float("p", 2)
	if !(p > 0) {
		n.Failf("p must be positive, but is %v", p)
	}
	return p
}

// norm returns the p-norm along some axes.
func (b builder) norm(x *ir.Value, p float64, axes ...int) *ir.Value {
	return b.root(b.reduce(kernel.Sum, b.magnitude(x, p), axes...), p)
}

// magnitude returns |x| to the power p.
func (b builder) magnitude(x *ir.Value, p float64) *ir.Value {
	switch p {
	case 1:
		return b.op(ops.Abs, x)
	case 2:
		return b.square(x)
	}
	return b.op(ops.Power, b.op(ops.Abs, x), like(x, p))
}

func (b builder) root(x *ir.Value, p float64) *ir.Value {
	switch p {
	case 1:
		return x
	case 2:
		return b.op(ops.Sqrt, x)
	}
	return b.op(ops.Power, x, like(x, 1/p))
}

func logSumExp(b builder, x *ir.Value, axes []int) *ir.Value {
	x = b.widened(x)
	peak := b.reduce(kernel.Maximum, x, axes...)
	peak = b.where(b.less(b.op(ops.Abs, peak), like(x, math.Inf(1))), peak, like(x, 0))
	return b.add(b.op(ops.Log, b.reduce(kernel.Sum, b.op(ops.Exp, b.sub(x, peak)), axes...)), peak)
}

func position(op kernel.Reducer) converter {
	return single(func(n *node) *ir.Value {
		r := kernel.Reduce{Op: op, Axes: []int{n.int("axis", 0)}, Last: n.flag("select_last_index", false)}
		return ops.Reduced(n.Builder, n.in(0), r, n.flag("keepdims", true))
	})
}

func cumulative(op kernel.Reducer) converter {
	return single(func(n *node) *ir.Value {
		axis := n.fixedInt(n.in(1), "the axis")
		scan := kernel.Scan{Op: op, Exclusive: n.flag("exclusive", false)}
		if n.flag("reverse", false) {
			return ops.Reversed(n.Builder, ops.Scanned(n.Builder, ops.Reversed(n.Builder, n.in(0), axis), axis, scan), axis)
		}
		return ops.Scanned(n.Builder, n.in(0), axis, scan)
	})
}
