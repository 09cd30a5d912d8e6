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
	p.Size, p.Strides, p.Dilations, p.Pads = a.PoolSize, a.Strides, a.Dilation, a.Padding
	return a.around(b, x, n, func(x *ir.Value) *ir.Value {
		y := Pooled(b, x, PoolKernelAttrs{Pool: p, Ceil: a.CeilMode})
		if a.CeilMode {
			y = withEmptyWindows(b, x, y, p)
		}
		return y
	})
}

// withEmptyWindows completes y, which pools x with the kernel's attribute ceil. The kernel follows
// ONNX, and leaves out a window that starts after the data has ended. Relay keeps such a window. Its
// mean is 0, and its maximum is the lowest finite value of the dtype.
func withEmptyWindows(b *ir.Builder, x, y *ir.Value, p kernel.Pool) *ir.Value {
	n := spatialRank(b, x)
	p = withEveryAxis(b, p, n)
	empty := like(y, 0)
	if p.Op == kernel.Maximum {
		empty = like(y, lowestFinite(y.DType()))
	}
	for i, extent := range x.Shape()[2:] {
		reach := (p.Size[i]-1)*p.Dilations[i] + 1
		before, after := p.Pads[i], p.Pads[n+i]
		if after+p.Strides[i] <= reach {
			continue // Whatever the extent is, the last window starts before the data ends.
		}
		room := extent.Add(types.Int(before + after - reach))
		windows := room.CeilDiv(types.Int(p.Strides[i])).Add(types.Int(1))
		y = bordered(b, y, 2+i, types.Int(0), windows.Sub(y.Shape()[2+i]), empty)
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
			return a.around(b, args[0], 2, func(x *ir.Value) *ir.Value { return PooledGlobally(b, x, op) })
		})
	for n := 1; n <= 3; n++ {
		composite(fmt.Sprintf("nn.adaptive_%s_pool%dd(data)", name, n),
			"The "+what+" of each of output_size cells, where cell i of m covers floor(i * n / m) up to ceil((i + 1) * n / m).",
			adaptivePoolAttrs{OutputSize: []types.Dim{}, imageLayouts: channelsFirst(n)},
			func(b *ir.Builder, a adaptivePoolAttrs, args []*ir.Value) *ir.Value {
				return a.around(b, args[0], n, func(x *ir.Value) *ir.Value {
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
		return written(b, "output_size", slices.Repeat(a.OutputSize, len(space)))
	}
	return written(b, "output_size", a.OutputSize)
}

// Pooled combines windows of x, which is (n, c, space...). Strides and dilations default to 1,
// and pads to 0.
func Pooled(b *ir.Builder, x *ir.Value, a PoolKernelAttrs) *ir.Value {
	if n := spatialRank(b, x); len(a.Size) > 0 {
		a.Pool = withEveryAxis(b, a.Pool, n)
	}
	return Moved(b, KernelPool.Call(b, a, Moved(b, x, 1, -1)), -1, 1)
}

// PooledGlobally combines each channel of x, which is (n, c, space...), into one element.
func PooledGlobally(b *ir.Builder, x *ir.Value, op kernel.Reducer) *ir.Value {
	rank := b.Ranked(x, "the data", 2, ir.MaxRank).Rank()
	return Moved(b, Reduced(b, Moved(b, x, 1, -1), kernel.Reduce{Op: op, Axes: axesBetween(1, rank-1)}, true), -1, 1)
}
