package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	convAttrs struct {
		Strides, Padding, Dilation          []int
		Groups                              int
		Channels                            *types.Dim
		KernelSize                          []types.Dim
		DataLayout, KernelLayout, OutLayout string
		OutDType                            tensor.DType
	}
	transposedConvAttrs struct {
		convAttrs
		OutputPadding []int
	}
)

func init() {
	for n := 1; n <= 3; n++ {
		defineConvolutions(n)
	}
}

func defineConvolutions(n int) {
	ones := slices.Repeat([]int{1}, n)
	space := spatialLetters(n)
	defaults := convAttrs{
		Strides: ones, Padding: make([]int, max(n, 2)), Dilation: ones, Groups: 1,
		DataLayout: "NC" + space, KernelLayout: "OI" + space,
	}
	deducing(fmt.Sprintf("nn.conv%dd(data, weight)", n), "Convolution. padding is one number for each axis, "+
		"or all the leading sides and then all the trailing ones. The sum is kept in out_dtype.", defaults,
		func(b *ir.Builder, a convAttrs, args []*ir.Value) types.Type { return a.weight(b, n, "OI", args[0]) },
		func(b *ir.Builder, a convAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, n, "OI", args, func(x, w *ir.Value, o ConvOptions) *ir.Value {
				return Convolved(b, x, a.withoutMultiplier(b, x, w), nil, o)
			})
		})

	defaults.Padding = make([]int, n)
	defaults.KernelLayout = "IO" + space
	deducing(fmt.Sprintf("nn.conv%dd_transpose(data, weight)", n),
		"Transposed convolution, by a weight of (in, out / groups, window...). "+
			"padding crops the result, and output_padding extends its trailing sides.", transposedConvAttrs{defaults, make([]int, n)},
		func(b *ir.Builder, a transposedConvAttrs, args []*ir.Value) types.Type {
			return a.weight(b, n, "IO", args[0])
		},
		func(b *ir.Builder, a transposedConvAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, n, "IO", args, func(x, w *ir.Value, o ConvOptions) *ir.Value {
				for i, extra := range perAxis(b, "output_padding", a.OutputPadding, n, 0) {
					o.Pads[n+i] -= extra
				}
				return Deconvolved(b, x, w, nil, o)
			})
		})
}

type convolver func(x, w *ir.Value, o ConvOptions) *ir.Value

// apply brings the operands into standard layouts, calls convolve, and returns
// its result in the layout that the attributes ask for. The data becomes
// channels-first. The weight's first two axes become those that channels names,
// which is "OI" or "IO".
func (a convAttrs) apply(b *ir.Builder, n int, channels string, args []*ir.Value, convolve convolver) *ir.Value {
	a.checkGroups(b)
	return imageLayouts{a.DataLayout, a.OutLayout}.inChannelsFirst(b, args[0], n, func(x *ir.Value) *ir.Value {
		w := convertLayout(b, args[1], a.KernelLayout, channels+spatialLetters(n))
		if len(a.KernelSize) > 0 {
			size := requireDims(b, "kernel_size", a.KernelSize)
			sameShape(b, size, w.Shape()[2:], "kernel_size and the weight's window")
			w = Reshaped(b, w, slices.Concat(w.Shape()[:2], size)...)
		}
		y := convolve(x, w, ConvOptions{a.Strides, a.Dilation, perSide(b, a.Padding, n), a.Groups, a.OutDType})
		return withStatedExtent(b, y, 1, "channels", a.Channels)
	})
}

func (a convAttrs) checkGroups(b *ir.Builder) {
	if a.Groups < 1 {
		b.Failf("groups must be positive, but is %d", a.Groups)
	}
}

// weight deduces the type of the weight from the data, the channels and the kernel's size. The order
// of its channel axes, before the kernel's layout is applied, is "OI" or "IO". The second of the two
// spans only one group.
func (a convAttrs) weight(b *ir.Builder, n int, order string, data *ir.Value) types.Type {
	if !isStated(a.Channels) || len(a.KernelSize) == 0 {
		return nil
	}
	a.checkGroups(b)
	window := requireDims(b, "kernel_size", a.KernelSize)
	if len(window) != n {
		b.Failf("kernel_size %v must have an entry for each of %d spatial axes", window, n)
	}
	inputs := convertLayout(b, data, a.DataLayout, channelsFirst(n).Layout).Shape()[1]
	whole, grouped := *a.Channels, inputs
	if order == "IO" {
		whole, grouped = inputs, *a.Channels
	}
	shape := slices.Concat(types.Shape{whole, divideExactly(b, grouped, types.Int(a.Groups), "the channels")}, window)
	weight := ir.NewParam("weight", types.Tensor{Shape: shape, DType: data.DType()})
	return convertLayout(b, weight, order+spatialLetters(n), a.KernelLayout).Type
}

// isStated reports whether an attribute gives an extent, and is neither None nor "?".
func isStated(extent *types.Dim) bool { return extent != nil && *extent != types.Any }

// withStatedExtent checks the extent of y along an axis against an attribute, such as
// channels, unless that is unset. It returns y with whichever of the two
// extents is a constant.
func withStatedExtent(b *ir.Builder, y *ir.Value, axis int, attribute string, extent *types.Dim) *ir.Value {
	if !isStated(extent) {
		return y
	}
	reason := "attribute " + attribute + " does not match the weight"
	return Reshaped(b, y, y.Shape().With(axis, mergeExtents(&b.Checker, y.Shape()[axis], *extent, reason))...)
}

// withoutMultiplier accepts the second form that TVM allows for a depthwise
// weight, (c, multiplier, window...), and reshapes it to the usual (c *
// multiplier, 1, window...).
func (a convAttrs) withoutMultiplier(b *ir.Builder, x, w *ir.Value) *ir.Value {
	shape := w.Shape()
	c := types.Int(a.Groups)
	depthwise := x.Shape()[1] == c || a.Channels != nil && *a.Channels == c.Mul(shape[1])
	if a.Groups == 1 || shape[0] != c || !depthwise {
		return w
	}
	return Reshaped(b, w, slices.Concat(types.Shape{c.Mul(shape[1]), types.Int(1)}, shape[2:])...)
}

// ConvOptions describe a convolution. Each field may be left at zero, for the usual default.
type ConvOptions struct {
	Strides, Dilations []int
	Pads               []int // Before each spatial axis, then after each.
	Groups             int
	OutDType           tensor.DType // What the sum is kept in.
}

// kernel returns the attributes of the kernel that convolves x.
func (o ConvOptions) kernel(b *ir.Builder, x *ir.Value) kernel.Conv {
	n := spatialRank(b, x)
	return kernel.Conv{
		Strides: perAxis(b, "strides", o.Strides, n, 1), Dilations: perAxis(b, "dilations", o.Dilations, n, 1),
		Pads: perSide(b, o.Pads, n), Groups: cmp.Or(o.Groups, 1),
	}
}

// Convolved slides weights (o, c / groups, window...) over x, which is (n, c, space...) with 1 to
// 3 spatial axes, and adds a bias of o elements unless that is nil.
func Convolved(b *ir.Builder, x, w, bias *ir.Value, o ConvOptions) *ir.Value {
	conv := o.kernel(b, x)
	rank := b.Ranked(w, "the weights", x.Rank(), x.Rank()).Rank()
	x, w, out := productOperands(b, x, w, o.OutDType)
	x = Moved(b, x, 1, -1)
	w = Permuted(b, w, append(axesBetween(2, rank), 1, 0)...)
	y := KernelConv.Call(b, ConvKernelAttrs{Conv: conv, OutDType: out}, x, w)
	return Moved(b, biased(b, y, bias), -1, 1)
}

// biased adds a vector, unless it is nil, along the last axis of y.
func biased(b *ir.Builder, y, bias *ir.Value) *ir.Value {
	return Affine(b, y, nil, alignVector(b, bias, y, -1, "the bias"))
}
