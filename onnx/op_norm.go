package onnx

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var normOperators = operatorTable{title: "Normalisation", converters: map[string]converter{
	"Softmax":                      softmax(kernel.Softmax),
	"LogSoftmax":                   softmax(kernel.LogSoftmax),
	"Hardmax":                      single(hardmax),
	"BatchNormalization":           batchNorm,
	"InstanceNormalization":        single(instanceNorm),
	"GroupNormalization":           single(groupNorm),
	"LayerNormalization":           layerNorm,
	"RMSNormalization":             single(rmsNorm),
	"SimplifiedLayerNormalization": single(rmsNorm), // ONNX Runtime writes it in the default domain.
	"LpNormalization":              single(lpNorm),
	"MeanVarianceNormalization":    single(meanVarianceNorm),
	"LRN":                          single(responseNorm),
}}

// softmaxAxes returns the axes that are normalised together. Before opset 13, the data is a matrix.
func (n *node) softmaxAxes(x *ir.Value, opset int) []int {
	if opset < 13 {
		return interval(n.axis(1, x.Rank()), x.Rank())
	}
	return []int{n.axis(-1, x.Rank())}
}

func softmax(kind kernel.NormKind) converter {
	return single(func(n *node) *ir.Value {
		return ops.Normalised(n.Builder, n.in(0), kernel.Norm{Kind: kind}, n.softmaxAxes(n.in(0), n.opset)...)
	})
}

func hardmax(n *node) *ir.Value {
	x := n.in(0)
	axes := n.softmaxAxes(x, n.opset)
	axis := axes[0]
	rows := n.regroup(x, axis, len(axes), x.Shape().Permute(axes).Len())
	return n.reshape(n.cast(n.equal(n.positions(rows, axis), n.reduce(kernel.ArgMax, rows, axis)), x.DType()), x.Shape()...)
}

func (n *node) epsilon() float64 { return n.float("epsilon", 1e-5) }

// moments returns the mean and the variance along some axes, in at least float32.
func (b builder) moments(x *ir.Value, axes ...int) (mean, variance *ir.Value) {
	x = b.widened(x)
	mean = b.reduce(kernel.Mean, x, axes...)
	return mean, b.reduce(kernel.Mean, b.square(b.sub(x, mean)), axes...)
}

func batchNorm(n *node) []*ir.Value {
	x := n.atLeast(0, 1)
	momentum := n.float("momentum", 0.9)
	if spatial := n.flag("spatial", true); !spatial || x.Rank() == 1 {
		x = n.matrix(x, 1)
	}
	normalised := func(mean, variance *ir.Value) *ir.Value {
		y := ops.BatchNormalised(n.Builder, x, 1, n.epsilon(), n.flat(n.in(1)), n.flat(n.in(2)), n.flat(mean), n.flat(variance))
		return n.reshape(y, n.in(0).Shape()...)
	}
	oldMean, oldVariance := n.in(3), n.in(4)
	// Before opset 14, a node asks for training mode by naming the statistics among its outputs.
	namesStatistics := slices.ContainsFunc(n.Outputs[1:], func(name string) bool { return name != "" })
	if !n.flag("training_mode", n.opset < 14 && namesStatistics) {
		return []*ir.Value{normalised(oldMean, oldVariance)}
	}
	mean, variance := n.moments(x, slices.Delete(interval(0, x.Rank()), 1, 2)...)
	saved := func(old, seen *ir.Value) *ir.Value { return n.reshape(n.cast(seen, old.DType()), old.Shape()...) }
	running := func(old, seen *ir.Value) *ir.Value {
		return n.add(n.scaled(old, momentum), saved(old, n.scaled(seen, 1-momentum)))
	}
	return []*ir.Value{
		normalised(mean, variance),
		running(oldMean, mean), running(oldVariance, variance),
		saved(oldMean, mean), saved(oldVariance, variance),
	}
}

func instanceNorm(n *node) *ir.Value {
	x := n.atLeast(0, 2)
	return ops.GroupNormalised(n.Builder, x, x.Shape()[1], n.epsilon(), n.in(1), n.in(2))
}

func groupNorm(n *node) *ir.Value {
	n.ignore("stash_type") // Sums are always kept in at least float32.
	x := n.atLeast(0, 2)
	groups := types.Int(n.count("num_groups", 0))
	perChannel := func(v *ir.Value) *ir.Value {
		if n.opset >= 21 {
			return v
		}
		return n.flat(n.stretch(n.reshape(v, groups, one), groups, x.Shape()[1].FloorDiv(groups)))
	}
	return ops.GroupNormalised(n.Builder, x, groups, n.epsilon(), perChannel(n.in(1)), perChannel(n.in(2)))
}

func layerNorm(n *node) []*ir.Value {
	x := n.in(0)
	stash := n.dtype("stash_type", tensor.Float32)
	axes := interval(n.axis(-1, x.Rank()), x.Rank())
	y := ops.Normalised(n.Builder, x, kernel.Norm{Kind: kernel.LayerNorm, Epsilon: n.epsilon()}, axes...)
	y = ops.Affine(n.Builder, y, n.in(1), n.optional(2))
	if !n.wants(1) && !n.wants(2) {
		return []*ir.Value{y}
	}
	mean, inverse := n.statistics(x, n.epsilon(), axes...)
	return []*ir.Value{y, n.cast(mean, stash), n.cast(inverse, stash)}
}

// statistics returns the mean and the reciprocal of the standard deviation.
func (b builder) statistics(x *ir.Value, epsilon float64, axes ...int) (mean, inverse *ir.Value) {
	mean, variance := b.moments(x, axes...)
	return mean, b.div(like(mean, 1), b.op(ops.Sqrt, b.shifted(variance, epsilon)))
}

func rmsNorm(n *node) *ir.Value {
	n.ignore("stash_type")
	x, scale := n.in(0), n.in(1)
	y := ops.Normalised(n.Builder, x, kernel.Norm{Kind: kernel.RMSNorm, Epsilon: n.epsilon()}, interval(n.axis(-1, x.Rank()), x.Rank())...)
	return n.mul(n.cast(y, scale.DType()), scale)
}

func lpNorm(n *node) *ir.Value {
	x := n.widened(n.in(0))
	length := n.norm(x, n.order(), n.axis(-1, x.Rank()))
	divisor := n.where(n.equal(length, like(x, 0)), like(x, math.Inf(1)), length) // A vector of no length gives zeros.
	return n.cast(n.div(x, divisor), n.in(0).DType())
}

func meanVarianceNorm(n *node) *ir.Value {
	x := n.widened(n.in(0))
	axes := []int{0, 2, 3}
	if n.has("axes") {
		axes = n.ints("axes")
	}
	mean, variance := n.moments(x, axes...)
	return n.cast(n.div(n.sub(x, mean), n.shifted(n.op(ops.Sqrt, variance), 1e-9)), n.in(0).DType())
}

func responseNorm(n *node) *ir.Value {
	size := n.count("size", 0)
	return ops.ResponseNormalised(n.Builder, n.in(0), ops.ResponseNorm{
		Axis: 1, Before: (size - 1) / 2, After: size / 2,
		Bias: n.float("bias", 1), Alpha: n.float("alpha", 1e-4), Beta: n.float("beta", 0.75),
	})
}
