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

var signalOperators = operatorTable{title: "Signals", converters: map[string]converter{
	"HannWindow":      cosineWindow(0.5, -0.5),
	"HammingWindow":   cosineWindow(25.0/46, -21.0/46),
	"BlackmanWindow":  cosineWindow(0.42, -0.5, 0.08),
	"DFT":             single(dft),
	"STFT":            single(stft),
	"MelWeightMatrix": single(melWeights),
}}

// cosineWindow converts a window that is a sum of harmonics.
func cosineWindow(coefficients ...float64) converter {
	return single(func(n *node) *ir.Value {
		size := n.extent(n.in(0), "the size")
		period := size
		if !n.flag("periodic", true) {
			period = size.Sub(one)
		}
		angle := n.angles(n.iota(size), period)
		sum := like(angle, coefficients[0])
		for i, c := range coefficients[1:] {
			sum = n.add(sum, n.scaled(n.op(ops.Cos, n.scaled(angle, float64(i+1))), c))
		}
		return n.cast(sum, n.dtype("output_datatype", tensor.Float32))
	})
}

// angles returns whole steps around a circle of so many, in float64 radians.
func (b builder) angles(steps *ir.Value, period types.Dim) *ir.Value {
	x := b.cast(b.op(ops.Mod, steps, b.dimLike(steps, period)), tensor.Float64)
	return b.div(b.scaled(x, 2*math.Pi), b.dimLike(x, period))
}

// A fourier is a discrete Fourier transform.
type fourier struct {
	length            types.Dim
	inverse, onesided bool
}

// transform takes (batch..., samples, 1 or 2 parts) to the same with the new samples. It drops samples
// beyond the length, and takes any that are missing for 0.
func (n *node) transform(f fourier, x *ir.Value) *ir.Value {
	parts := n.fixedDim(n.dim(x, -1), "the number of parts")
	if parts != 1 && parts != 2 {
		n.Failf("the last axis must hold a real part, and perhaps an imaginary one, but the data is %v", x.Type)
	}
	attrs := ops.FourierKernelAttrs{Fourier: kernel.Fourier{Inverse: f.inverse, OneSided: f.onesided}}
	if !n.runs(attrs.Fourier) {
		return n.transformByMatrix(f, x, parts)
	}
	inputs := f.length
	if f.onesided && f.inverse {
		attrs.Length, inputs = f.length, f.length.FloorDiv(two).Add(one)
	}
	signals := n.pad(n.widened(x), -2, zero, inputs.Sub(n.dim(x, -2)), nil)
	return n.cast(ops.KernelFourier.Call(n.Builder, attrs, signals), x.DType())
}

// transformByMatrix is [node.transform] for a device that has no FFT.
func (n *node) transformByMatrix(f fourier, x *ir.Value, parts int) *ir.Value {
	half := f.length.FloorDiv(two).Add(one)
	inputs, outputs := f.length, f.length
	if f.onesided && f.inverse {
		inputs = half
	} else if f.onesided {
		outputs = half
	}
	inputs = types.Min(inputs, n.dim(x, -2)) // Any that are missing are 0.
	from := ops.Positions(n.Builder, 2, 0, inputs)
	angle := n.angles(n.mul(from, n.iota(outputs)), f.length)
	cos, sin := n.op(ops.Cos, angle), n.op(ops.Sin, angle)
	if !f.inverse {
		sin = n.op(ops.Negative, sin)
	}
	// The matrix is (inputs, their parts, outputs, their parts).
	matrix := n.stack(1, []*ir.Value{n.stack(2, cos, sin), n.stack(2, n.op(ops.Negative, sin), cos)}[:parts]...)
	if f.inverse {
		matrix = n.div(matrix, n.dimLike(matrix, f.length))
	}
	if f.inverse && f.onesided { // Each frequency that has a mirror image stands for both.
		alone := n.equal(n.op(ops.Mod, n.scaled(from, 2), n.dimLike(from, f.length)), like(from, 0))
		matrix = n.mul(n.slice(matrix, 3, zero, one), n.along(n.where(alone, like(matrix, 1), like(matrix, 2)), 0, 4))
	}
	rows := n.matrix(n.widened(n.slice(x, -2, zero, inputs)), x.Rank()-2)
	y := n.matmul(rows, n.matrix(n.cast(matrix, rows.DType()), 2))
	return n.cast(n.reshape(y, slices.Concat(x.Shape()[:x.Rank()-2], matrix.Shape()[2:])...), x.DType())
}

func dft(n *node) *ir.Value {
	x := n.atLeast(0, 2)
	axis := -2
	if n.opset < 20 {
		axis = n.int("axis", 1)
	} else if given := n.optional(2); given != nil {
		axis = n.fixedInt(given, "the axis")
	}
	axis = n.Axis(axis, x.Rank())
	if axis == x.Rank()-1 {
		n.Failf("the last axis holds the parts of a number, and cannot be transformed")
	}
	f := fourier{length: x.Shape()[axis], inverse: n.flag("inverse", false), onesided: n.flag("onesided", false)}
	if length := n.optional(1); length != nil {
		f.length = n.extent(length, "the length")
	} else if f.inverse && f.onesided {
		f.length = f.length.Sub(one).Mul(two)
	}
	return n.move(n.transform(f, n.move(x, axis, -2)), -2, axis)
}

func stft(n *node) *ir.Value {
	x := n.ranked(0, 2, 3)
	hop := n.extent(n.in(1), "the step")
	weights := n.optional(2)
	if x.Rank() == 2 { // PyTorch leaves out the axis of parts.
		x = n.unsqueeze(x, 2)
	}
	length := n.dim(x, 1)
	if given := n.optional(3); given != nil {
		length = n.extent(given, "the length of a frame")
	} else if weights != nil {
		length = n.dim(weights, 0)
	}
	n.AtMost(one, hop, "the step must be positive")
	n.AtMost(length, n.dim(x, 1), "a frame is longer than the signal")
	return n.transform(fourier{length: length, onesided: n.flag("onesided", true)}, n.frames(x, hop, length, weights))
}

// frames cuts (batch, samples, parts) into (batch, frames, length, parts), and multiplies each frame by the
// weights unless they are nil. It gathers the longest blocks of samples at which every frame starts and ends.
func (b builder) frames(x *ir.Value, hop, length types.Dim, weights *ir.Value) *ir.Value {
	block := types.Int(commonFactor(hop, length))
	last := b.dim(x, 1).Sub(length).FloorDiv(hop)
	step, width := hop.FloorDiv(block), length.FloorDiv(block) // In blocks.
	used := last.Mul(step).Add(width)
	blocks := b.regroup(b.slice(x, 1, zero, used.Mul(block)), 1, 1, used, block)
	starts := ops.Positions(b.Builder, 2, 0, last.Add(one))
	frames := b.lookUp(blocks, b.add(b.mul(starts, b.dimLike(starts, step)), b.iota(width)), 1)
	if weights != nil {
		frames = b.mul(frames, b.reshape(weights, width, block, one))
	}
	return b.regroup(frames, 2, 2, length)
}

// commonFactor returns the greatest common divisor of two positive constants, or else 1.
func commonFactor(a, b types.Dim) int64 {
	x, _ := a.Const()
	y, _ := b.Const()
	if x <= 0 || y <= 0 {
		return 1
	}
	for y != 0 {
		x, y = y, x%y
	}
	return x
}

// melWeights returns a triangular filter over the frequencies of a spectrum, for each band.
func melWeights(n *node) *ir.Value {
	bands := n.extent(n.in(0), "the number of bands")
	length := n.extent(n.in(1), "the length")
	number := func(i int) *ir.Value { return n.cast(n.scalar(n.in(i)), tensor.Float64) }
	// The bands are evenly spaced in log(1 + hertz / 700), to which the mel scale is proportional.
	low := n.op(ops.Log1p, n.scaled(number(3), 1.0/700))
	high := n.op(ops.Log1p, n.scaled(number(4), 1.0/700))
	edges := n.cast(n.iota(bands.Add(two)), tensor.Float64)
	edges = n.scaled(n.op(ops.Expm1, n.add(low, n.mul(edges, n.div(n.sub(high, low), n.dimLike(low, bands.Add(two)))))), 700)
	edges = n.op(ops.Floor, n.div(n.mul(edges, n.dimLike(low, length.Add(one))), number(2)))

	left := n.slice(edges, 0, zero, bands)
	centre := n.slice(edges, 0, one, bands)
	right := n.slice(edges, 0, two, bands)
	at := n.cast(ops.Positions(n.Builder, 2, 0, length.FloorDiv(two).Add(one)), tensor.Float64)
	side := n.where(n.less(at, centre), left, right)
	weights := n.relu(n.sub(like(at, 1), n.op(ops.Abs, n.div(n.sub(at, centre), n.sub(side, centre)))))
	return n.cast(n.where(n.equal(at, centre), like(at, 1), weights), n.dtype("output_datatype", tensor.Float32))
}
