package ops

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	normAttrs struct {
		Axis          int
		Epsilon       float64
		Center, Scale bool
	}
	groupNormAttrs struct {
		NumGroups int
		normAttrs
	}
	l2Attrs struct {
		Eps  float64 `attr:",required"`
		Axis []int   `attr:",required"`
	}
	lrnAttrs struct {
		Size, Axis        int
		Bias, Alpha, Beta float64
	}
)

func normDefaults(axis int) normAttrs {
	return normAttrs{Axis: axis, Epsilon: 1e-5, Center: true, Scale: true}
}

var (
	_ = softmax("nn.softmax", "exp(x) / sum(exp(x)) along an axis.", kernel.Softmax)
	_ = softmax("nn.log_softmax", "x - log(sum(exp(x))) along an axis.", kernel.LogSoftmax)

	_ = deducing("nn.batch_norm(data, gamma, beta, moving_mean, moving_var)",
		"(the data normalised by the given statistics, moving_mean, moving_var).", normDefaults(1),
		normVector, func(b *ir.Builder, a normAttrs, args []*ir.Value) *ir.Value {
			scale, shift := a.affine(args)
			return ir.NewTuple(BatchNormalised(b, args[0], a.Axis, a.Epsilon, scale, shift, args[3], args[4]), args[3], args[4])
		})
	_ = keepingType(deducing("nn.layer_norm(data, gamma, beta)", "Normalises along one axis.", normDefaults(-1),
		normVector, func(b *ir.Builder, a normAttrs, args []*ir.Value) *ir.Value {
			rows, restore := asRows(b, args[0], []int{a.Axis})
			scale, shift := a.affine(args)
			return restore(channelAffine(b, standardised(b, rows, a.Epsilon), -1, scale, shift))
		}))
	_ = keepingType(deducing("nn.instance_norm(data, gamma, beta)", "Normalises over every axis but the first and the given one.",
		normDefaults(1), normVector, func(b *ir.Builder, a normAttrs, args []*ir.Value) *ir.Value {
			x := b.Tensor(args[0])
			return a.inGroups(b, x.Shape[b.Axis(a.Axis, x.Rank())], args)
		}))
	_ = keepingType(deducing("nn.group_norm(data, gamma, beta)", "nn.instance_norm, in which each group of channels shares its statistics.",
		groupNormAttrs{normAttrs: normDefaults(1)}, groupNormVector, func(b *ir.Builder, a groupNormAttrs, args []*ir.Value) *ir.Value {
			if a.NumGroups < 1 {
				b.Failf("num_groups must be positive, but is %d", a.NumGroups)
			}
			return a.inGroups(b, types.Int(a.NumGroups), args)
		}))
	_ = keepingType(composite("nn.l2_normalize(data)", "x / sqrt(max(sum of squares, eps)).", l2Attrs{},
		func(b *ir.Builder, a l2Attrs, args []*ir.Value) *ir.Value {
			d := floats.require(&b.Checker, args[0])
			x := Converted(b, args[0], workingDType(d))
			squares := reduceAttrs{Axis: a.Axis, KeepDims: true}.apply(b, Multiply.Of(b, x, x), kernel.Reduce{Op: kernel.Sum})
			return Converted(b, Divide.Of(b, x, Sqrt.Of(b, Maximum.Of(b, squares, scalarLike(x, a.Eps)))), d)
		}))
	_ = keepingType(composite("nn.lrn(data)", "x / (bias + alpha * the mean square in a centred window along an axis) ** beta.",
		lrnAttrs{Size: 5, Axis: 1, Bias: 2, Alpha: 1e-4, Beta: 0.75}, func(b *ir.Builder, a lrnAttrs, args []*ir.Value) *ir.Value {
			return ResponseNormalised(b, args[0], ResponseNorm{a.Axis, a.Size / 2, a.Size - 1 - a.Size/2, a.Bias, a.Alpha, a.Beta})
		}))
)

func softmax(name, doc string, kind kernel.NormKind) *ir.Op[AxisAttrs] {
	return keepingType(composite(name+"(data)", doc, AxisAttrs{-1}, func(b *ir.Builder, a AxisAttrs, args []*ir.Value) *ir.Value {
		return Normalised(b, args[0], kernel.Norm{Kind: kind}, a.Axis)
	}))
}

// normVector deduces a scale, a shift or a statistic, each of which has an element for each channel.
func normVector(b *ir.Builder, a normAttrs, args []*ir.Value) types.Type {
	return vectorAlong(b, args[0], a.Axis)
}

func groupNormVector(b *ir.Builder, a groupNormAttrs, args []*ir.Value) types.Type {
	return normVector(b, a.normAttrs, args)
}

// affine returns the operands gamma and beta, or nil for one that is not used.
func (a normAttrs) affine(args []*ir.Value) (scale, shift *ir.Value) {
	if a.Scale {
		scale = args[1]
	}
	if a.Center {
		shift = args[2]
	}
	return scale, shift
}

func (a normAttrs) inGroups(b *ir.Builder, groups types.Dim, args []*ir.Value) *ir.Value {
	if b.Axis(a.Axis, b.Tensor(args[0]).Rank()) == 0 {
		b.Failf("the channels cannot be axis 0, which is the batch")
	}
	scale, shift := a.affine(args)
	return Moved(b, GroupNormalised(b, Moved(b, args[0], a.Axis, 1), groups, a.Epsilon, scale, shift), 1, a.Axis)
}

// Normalised applies a norm to x over the given axes together.
func Normalised(b *ir.Builder, x *ir.Value, norm kernel.Norm, axes ...int) *ir.Value {
	rows, restore := asRows(b, x, axes)
	return restore(KernelNorm.Call(b, norm, rows))
}

// standardised gives each row of x a mean of 0 and a variance of 1.
func standardised(b *ir.Builder, x *ir.Value, epsilon float64) *ir.Value {
	return KernelNorm.Call(b, kernel.Norm{Kind: kernel.LayerNorm, Epsilon: epsilon}, x)
}

// Affine returns x * scale + shift, in the dtype of x. Either may be nil.
func Affine(b *ir.Builder, x, scale, shift *ir.Value) *ir.Value {
	d := b.Tensor(x).DType
	if scale != nil {
		x = Multiply.Of(b, x, Converted(b, scale, d))
	}
	if shift != nil {
		x = Add.Of(b, x, Converted(b, shift, d))
	}
	return x
}

// channelAffine is [Affine] by vectors along an axis.
func channelAffine(b *ir.Builder, x *ir.Value, axis int, scale, shift *ir.Value) *ir.Value {
	return Affine(b, x, alignVector(b, scale, x, axis, "the scale"), alignVector(b, shift, x, axis, "the shift"))
}

// BatchNormalised returns (x - mean) / sqrt(variance + epsilon) * scale + shift, given vectors
// along an axis, as one product and one sum for each element. The scale and the shift may be nil.
func BatchNormalised(b *ir.Builder, x *ir.Value, axis int, epsilon float64, scale, shift, mean, variance *ir.Value) *ir.Value {
	wide := workingDType(floats.require(&b.Checker, x))
	vector := func(v *ir.Value, what string, otherwise float64) *ir.Value {
		if v == nil {
			return Float(wide, otherwise)
		}
		return Converted(b, alignVector(b, v, x, axis, what), wide)
	}
	deviation := Sqrt.Of(b, Add.Of(b, vector(variance, "the variance", 1), Float(wide, epsilon)))
	factor := Divide.Of(b, vector(scale, "the scale", 1), deviation)
	offset := Subtract.Of(b, vector(shift, "the shift", 0), Multiply.Of(b, vector(mean, "the mean", 0), factor))
	return Affine(b, x, factor, offset)
}

// GroupNormalised standardises each group of channels of each image in x, which is
// (n, c, space...), and then applies a scale and a shift for each channel. Either may be nil.
func GroupNormalised(b *ir.Builder, x *ir.Value, groups types.Dim, epsilon float64, scale, shift *ir.Value) *ir.Value {
	shape := b.Ranked(x, "the data", 2, ir.MaxRank).Shape
	n := shape[0]
	c := shape[1]
	space := shape[2:].Len()
	if shift != nil && shift.Shape().Len() == c && isZeros(shift.Constant()) {
		// PyTorch exports a group norm as an instance norm whose shift is all
		// zeros.
		shift = nil
	}
	rows := Reshaped(b, x, n, groups, divideExactly(b, c, groups, "the channels").Mul(space))
	channels := Reshaped(b, standardised(b, rows, epsilon), n, c, space)
	return Reshaped(b, channelAffine(b, channels, 1, scale, shift), shape...)
}

func isZeros(t *tensor.Tensor) bool {
	return t != nil && !slices.ContainsFunc(t.Bytes(), func(b byte) bool { return b != 0 })
}

// A ResponseNorm describes local response normalisation.
type ResponseNorm struct {
	Axis              int
	Before, After     int // The neighbours in the window, on each side.
	Bias, Alpha, Beta float64
}

// ResponseNormalised returns x / (Bias + Alpha * m) ** Beta, where m is the mean square of the
// window around each element, with zeros beyond the edges.
func ResponseNormalised(b *ir.Builder, x *ir.Value, r ResponseNorm) *ir.Value {
	d := floats.require(&b.Checker, x)
	shape := x.Shape()
	axis := b.Axis(r.Axis, len(shape))
	size := r.Before + 1 + r.After
	if r.Before < 0 || r.After < 0 {
		b.Failf("the size must be positive, but is %d", size)
	}
	x = Converted(b, x, workingDType(d))
	squares := Reshaped(b, Multiply.Of(b, x, x), shape[:axis].Len(), shape[axis], shape[axis+1:].Len())
	window := kernel.Pool{Op: kernel.Sum, Size: []int{size}, Strides: []int{1}, Dilations: []int{1}, Pads: []int{r.Before, r.After}}
	sums := Reshaped(b, KernelPool.Call(b, PoolKernelAttrs{Pool: window}, squares), shape...)
	base := Affine(b, sums, scalarLike(x, r.Alpha/float64(size)), scalarLike(x, r.Bias))
	exponent := scalarLike(x, -r.Beta)
	if r.Bias > 0 && r.Alpha >= 0 { // The base is positive, and exp and log are far faster than power.
		return Converted(b, Multiply.Of(b, x, Exp.Of(b, Multiply.Of(b, Log.Of(b, base), exponent))), d)
	}
	return Converted(b, Multiply.Of(b, x, Power.Of(b, base, exponent)), d)
}
