package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	poolAttrs struct {
		PoolSize                   []int `attr:",required"`
		Strides, Dilation, Padding []int
		imageLayouts
		CeilMode bool
	}
	averagePoolAttrs struct {
		poolAttrs
		CountIncludePad bool
	}
	adaptivePoolAttrs struct {
		OutputSize []types.Dim
		imageLayouts
	}
)

func init() {
	for n := 1; n <= 3; n++ {
		defineSlidingPools(n)
	}
	defineWholePools("avg", "mean", kernel.Mean)
	defineWholePools("max", "greatest element", kernel.Maximum)
}

func defineSlidingPools(n int) {
	ones := slices.Repeat([]int{1}, n)
	defaults := poolAttrs{Strides: ones, Dilation: ones, Padding: make([]int, n), imageLayouts: channelsFirst(n)}
	composite(fmt.Sprintf("nn.max_pool%dd(data)", n), "The greatest element of each window. Padding never wins.", defaults,
		func(b *ir.Builder, a poolAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, args[0], n, kernel.Pool{Op: kernel.Maximum})
		})
	composite(fmt.Sprintf("nn.avg_pool%dd(data)", n), "The mean of each window. What ceil_mode adds beyond the padding never counts.",
		averagePoolAttrs{poolAttrs: defaults}, func(b *ir.Builder, a averagePoolAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, args[0], n, kernel.Pool{Op: kernel.Mean, CountPads: a.CountIncludePad})
		})
}

func (a poolAttrs) apply(b *ir.Builder, x *ir.Value, n int, p kernel.Pool) *ir.Value {
	if len(a.PoolSize) == 0 {
		b.Failf("pool_size must not be empty")
	}
	p.Size = a.PoolSize
	p.Strides = a.Strides
	p.Dilations = a.Dilation
	p.Pads = a.Padding
	return a.inChannelsFirst(b, x, n, func(x *ir.Value) *ir.Value {
		attrs := PoolKernelAttrs{Pool: withEveryAxis(b, p, n), Ceil: a.CeilMode}
		return withEmptyWindows(b, x, Pooled(b, x, attrs), attrs)
	})
}

// withEmptyWindows gives y, which pools x, Relay's values for the windows that lie wholly before or
// after the data. Their mean is 0, and their maximum is the lowest finite value of the dtype. It also
// adds those that the kernel has left out, since with Ceil it follows ONNX and stops where the data ends.
func withEmptyWindows(b *ir.Builder, x, y *ir.Value, p PoolKernelAttrs) *ir.Value {
	empty := scalarLike(y, 0)
	if p.Op == kernel.Maximum {
		empty = scalarLike(y, lowestFinite(y.DType()))
	}
	space := x.Shape()[2:]
	for i, extent := range space {
		axis, stride := 2+i, p.Strides[i]
		reach := (p.Size[i]-1)*p.Dilations[i] + 1
		before, after := p.Pads[i], p.Pads[len(space)+i]
		if p.Ceil {
			after += stride - 1 // This much more padding rounds the number of windows up.
		}
		windows := extent.Add(types.Int(before + after - reach)).FloorDiv(types.Int(stride)).Add(types.Int(1))

		// The windows from first up to end are those that overlap the data.
		first := types.Int(0)
		end := y.Shape()[axis]
		if before >= reach {
			first = types.Int((before-reach)/stride + 1)
		}
		trailing := types.Int(0)
		if after >= reach {
			end = types.Min(windows, extent.Add(types.Int(before)).CeilDiv(types.Int(stride)))
			trailing = windows.Sub(end)
		}
		y = padWithValue(b, Sliced(b, y, axis, first, end.Sub(first)), axis, first, trailing, empty)
	}
	return y
}

// lowestFinite returns the lowest finite value of a numeric dtype.
func lowestFinite(d tensor.DType) float64 {
	switch d {
	case tensor.Float16:
		return -0x1.ffcp15
	case tensor.BFloat16:
		return -0x1.fep127
	case tensor.Float32:
		return -math.MaxFloat32
	case tensor.Float64:
		return -math.MaxFloat64
	}
	least, _ := limits(d)
	return least
}

// withEveryAxis returns p with its window, strides, dilations and pads written out for n spatial axes.
func withEveryAxis(b *ir.Builder, p kernel.Pool, n int) kernel.Pool {
	p.Size = perAxis(b, "the window", p.Size, n, 1)
	p.Pads = perSide(b, p.Pads, n)
	p.Strides = perAxis(b, "strides", p.Strides, n, 1)
	p.Dilations = perAxis(b, "dilations", p.Dilations, n, 1)
	return p
}

// defineWholePools defines the operators whose windows follow from the size of the image.
func defineWholePools(name, what string, op kernel.Reducer) {
	composite("nn.global_"+name+"_pool2d(data)", "The "+what+" of each channel. The spatial axes stay, with extent 1.",
		channelsFirst(2), func(b *ir.Builder, a imageLayouts, args []*ir.Value) *ir.Value {
			return a.inChannelsFirst(b, args[0], 2, func(x *ir.Value) *ir.Value { return PooledGlobally(b, x, op) })
		})
	for n := 1; n <= 3; n++ {
		composite(fmt.Sprintf("nn.adaptive_%s_pool%dd(data)", name, n),
			"The "+what+" of each of output_size cells, where cell i of m covers floor(i * n / m) up to ceil((i + 1) * n / m).",
			adaptivePoolAttrs{OutputSize: []types.Dim{}, imageLayouts: channelsFirst(n)},
			func(b *ir.Builder, a adaptivePoolAttrs, args []*ir.Value) *ir.Value {
				return a.inChannelsFirst(b, args[0], n, func(x *ir.Value) *ir.Value {
					return Pooled(b, x, PoolKernelAttrs{Pool: kernel.Pool{Op: op}, Cells: a.cells(b, x.Shape()[2:])})
				})
			})
	}
}

func (a adaptivePoolAttrs) cells(b *ir.Builder, space types.Shape) types.Shape {
	switch len(a.OutputSize) {
	case 0:
		return space
	case 1:
		return requireDims(b, "output_size", slices.Repeat(a.OutputSize, len(space)))
	}
	return requireDims(b, "output_size", a.OutputSize)
}

// Pooled combines windows of x, which is (n, c, space...). Strides and dilations default to 1,
// and pads to 0.
func Pooled(b *ir.Builder, x *ir.Value, a PoolKernelAttrs) *ir.Value {
	n := spatialRank(b, x)
	if len(a.Size) > 0 {
		a.Pool = withEveryAxis(b, a.Pool, n)
	}
	return Moved(b, KernelPool.Call(b, a, Moved(b, x, 1, -1)), -1, 1)
}

// PooledGlobally combines each channel of x, which is (n, c, space...), into one element.
func PooledGlobally(b *ir.Builder, x *ir.Value, op kernel.Reducer) *ir.Value {
	rank := b.Ranked(x, "the data", 2, ir.MaxRank).Rank()
	return Moved(b, Reduced(b, Moved(b, x, 1, -1), kernel.Reduce{Op: op, Axes: axesBetween(1, rank-1)}, true), -1, 1)
}
