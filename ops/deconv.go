package ops

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Deconvolved is the transpose of [Convolved]. Its weights are (c, o / groups,
// window...). Its pads crop the result or, if negative, extend it.
//
// It inserts no zeros between the elements of x, but uses the polyphase
// decomposition. A phase is the set of positions in the result that are equal
// modulo the strides. All of them see the same few taps of the window, so each
// phase is an ordinary convolution with a stride of 1, and the result
// interleaves the phases. With a stride of 2 and 3 taps, for example, the even
// positions see taps 0 and 2, and the odd ones see tap 1.
//
// Along the last axis, neighbouring phases that read the same elements of x may
// share one convolution, as further channels of its result. An inverse short-time
// Fourier transform is then one product, and not hundreds with one channel each.
func Deconvolved(b *ir.Builder, x, w, bias *ir.Value, o ConvOptions) *ir.Value {
	d := deconvolution{b: b, Conv: o.kernel(b, x), bias: bias}
	shape := b.Ranked(w, "the weights", x.Rank(), x.Rank()).Shape
	b.Equal(x.Shape()[1], shape[0], "the data's channels do not match the weights'")
	x, w, d.out = productOperands(b, x, w, o.OutDType)
	d.x = Moved(b, x, 1, -1)
	d.measure(shape[2:])

	w = d.regroup(w)
	y := Reshaped(b, d.interleave(w, nil), d.shape(w, func(i int) types.Shape {
		return types.Shape{d.cells(i).Mul(types.Int(d.Strides[i]))}
	})...)
	for i, excess := range d.excess {
		extent := d.x.Shape()[1+i].Mul(types.Int(d.Strides[i])).Add(types.Int(excess))
		y = Sliced(b, y, 1+i, types.Int(0), extent)
	}
	return Moved(b, y, -1, 1)
}

// A deconvolution is a transposed convolution that is being built.
type deconvolution struct {
	kernel.Conv
	b       *ir.Builder
	x, bias *ir.Value // The data is channels-last.
	out     tensor.DType
	window  []int
	excess  []int // Along each axis: the result's extent - stride * the data's extent.
}

// measure checks the geometry, and fills in the window and the excess.
func (d *deconvolution) measure(window types.Shape) {
	var fixed bool
	d.window, fixed = window.Const()
	if !fixed || slices.Min(d.window) < 1 || slices.Max(d.window) > math.MaxInt32 {
		d.b.Failf("the window %v must have constant, positive extents that fit in 32 bits", window)
	}
	if min(slices.Min(d.Strides), slices.Min(d.Dilations), d.Groups) < 1 {
		d.b.Failf("strides %v, dilations %v and groups %d must be positive", d.Strides, d.Dilations, d.Groups)
	}
	if !types.Ints(d.Strides...).Len().AtMost(types.Int(maxParts)) {
		d.b.Failf("the product of strides %v must be at most %d", d.Strides, maxParts)
	}
	for i, size := range d.window {
		excess := (size-1)*d.Dilations[i] + 1 - d.Strides[i] - d.Pads[i] - d.Pads[len(window)+i]
		d.b.AtMost(types.Int(-excess), d.x.Shape()[1+i].Mul(types.Int(d.Strides[i])), "the padding crops more than the whole result")
		d.excess = append(d.excess, excess)
	}
}

// regroup turns weights of (c, o / groups, window...) into (window..., c / groups, o).
func (d *deconvolution) regroup(w *ir.Value) *ir.Value {
	shape := w.Shape()
	groups := types.Int(d.Groups)
	inputs := divideExactly(d.b, shape[0], groups, "the data's channels")
	w = Reshaped(d.b, w, slices.Concat(types.Shape{groups, inputs}, shape[1:])...)
	w = Permuted(d.b, w, append(axesBetween(3, w.Rank()), 1, 0, 2)...)
	return Reshaped(d.b, w, slices.Concat(shape[2:], types.Shape{inputs, groups.Mul(shape[1])})...)
}

// extra returns how many more elements than the data each phase has along a spatial axis.
func (d *deconvolution) extra(i int) int {
	return int(math.Ceil(float64(d.excess[i]) / float64(d.Strides[i])))
}

// cells returns the extent of each phase along a spatial axis.
func (d *deconvolution) cells(i int) types.Dim { return d.x.Shape()[1+i].Add(types.Int(d.extra(i))) }

// shape returns (n, ..., o), with the given axes in place of each spatial one.
func (d *deconvolution) shape(w *ir.Value, axes func(i int) types.Shape) types.Shape {
	shape := types.Shape{d.x.Shape()[0]}
	for i := range d.window {
		shape = append(shape, axes(i)...)
	}
	return append(shape, w.Shape()[w.Rank()-1])
}

// A phase is the part of the window that reaches one phase of the result, along one axis.
type phase struct {
	last, taps, step int // The taps are last, last - step and so on.
	dilation         int // How far apart the elements that they read are.
	lead             int // The padding that the data needs before it, which may be negative.
	count            int // The phases that it stands for. The taps of each are one beyond those of the one before.
}

// phase finds the taps k that reach positions j*stride + r of the result along a spatial axis.
// Those positions are p*stride + k*dilation - pad for a position p in the data.
func (d *deconvolution) phase(i, r int) phase {
	stride, dilation := d.Strides[i], d.Dilations[i]
	ratio := big.NewRat(int64(stride), int64(dilation)) // In its lowest terms.
	p := phase{count: 1, step: int(ratio.Num().Int64()), dilation: int(ratio.Denom().Int64())}
	for first := range min(p.step, d.window[i]) {
		if (first*dilation-d.Pads[i]-r)%stride == 0 {
			p.taps = (d.window[i]-1-first)/p.step + 1
			p.last = first + (p.taps-1)*p.step
			p.lead = (p.last*dilation - d.Pads[i] - r) / stride
			break
		}
	}
	return p
}

// interleave joins every phase that starts with the chosen ones, as (n, cells, phases, ..., o).
func (d *deconvolution) interleave(w *ir.Value, chosen []phase) *ir.Value {
	i := len(chosen)
	if i == len(d.window) {
		spaced := d.shape(w, func(i int) types.Shape { return types.Shape{d.cells(i), types.Int(chosen[i].count)} })
		return Reshaped(d.b, d.convolve(w, chosen), spaced...)
	}
	var parts []*ir.Value
	for r := 0; r < d.Strides[i]; {
		p := d.phase(i, r)
		for d.sharesPhases(w, i) && r+p.count < d.Strides[i] && p.isFollowedBy(d.phase(i, r+p.count)) {
			p.count++
		}
		parts = append(parts, d.interleave(w, append(chosen, p)))
		r += p.count
	}
	return Joined(d.b, 2+2*i, parts...)
}

// sharesPhases reports whether phases along a spatial axis should share convolutions. Two phases
// that each have many channels gain nothing by it.
func (d *deconvolution) sharesPhases(w *ir.Value, i int) bool {
	const manyChannels = 32
	channels, fixed := w.Shape()[w.Rank()-1].Const()
	return i == len(d.window)-1 && d.Groups == 1 && d.Dilations[i] == 1 && fixed && (channels < manyChannels || d.Strides[i] > 2)
}

func (p phase) isFollowedBy(next phase) bool {
	return next.taps == p.taps && (p.taps == 0 || next.lead == p.lead && next.last == p.last+p.count)
}

// sharedTaps returns the weights of several phases of the last spatial axis, as (window..., c, phases * o).
func (d *deconvolution) sharedTaps(w *ir.Value, p phase) *ir.Value {
	b := d.b
	axis := len(d.window) - 1
	shape := w.Shape()
	// Cut the window into rows of a stride each. What fills up the last row is never chosen.
	rows := (d.window[axis] + p.step - 1) / p.step
	if spare := rows*p.step - d.window[axis]; spare > 0 {
		w = Joined(b, axis, w, filled(b, Int(w.DType(), 0), shape.With(axis, types.Int(spare))...))
	}
	w = Reshaped(b, w, slices.Concat(shape[:axis], types.Ints(rows, p.step), shape[axis+1:])...)
	w = sliceView(b, w, SliceAttrs{Axis: axis, Begin: types.Int(p.last / p.step), Extent: types.Int(p.taps), Step: -1})
	w = Sliced(b, w, axis+1, types.Int(p.last%p.step), types.Int(p.count))
	channels := shape[axis+2].Mul(types.Int(p.count))
	return Reshaped(b, Moved(b, w, axis+1, axis+2), shape.With(axis, types.Int(p.taps)).With(axis+2, channels)...)
}

// convolve computes one phase, or several that share a convolution.
func (d *deconvolution) convolve(w *ir.Value, phases []phase) *ir.Value {
	b := d.b
	n := len(phases)
	bias := d.bias
	shape := d.shape(w, func(i int) types.Shape { return types.Shape{d.cells(i)} })
	if count := types.Int(phases[n-1].count); !count.Is(1) {
		channels := shape[n+1]
		shape[n+1] = count.Mul(channels)
		if bias != nil {
			b.Equal(b.Ranked(bias, "the bias", 1, 1).Shape[0], channels, "the bias does not match the channels")
			bias = Reshaped(b, Stretched(b, bias, count, channels), shape[n+1])
		}
	}
	if slices.ContainsFunc(phases, func(p phase) bool { return p.taps == 0 }) {
		return biased(b, filled(b, Int(cmp.Or(d.out, d.x.DType()), 0), shape...), bias)
	}
	conv := kernel.Conv{Strides: slices.Repeat([]int{1}, n), Dilations: make([]int, n), Pads: make([]int, 2*n), Groups: d.Groups}
	for i, p := range phases {
		if p.count > 1 {
			w = d.sharedTaps(w, p)
		} else {
			w = sliceView(b, w, SliceAttrs{Axis: i, Begin: types.Int(p.last), Extent: types.Int(p.taps), Step: -p.step})
		}
		conv.Dilations[i] = p.dilation
		conv.Pads[i] = max(p.lead, 0)
		conv.Pads[n+i] = max(d.extra(i)+(p.taps-1)*p.dilation-p.lead, 0)
	}
	y := biased(b, KernelConv.Call(b, ConvKernelAttrs{Conv: conv, OutDType: d.out}, d.x, w), bias)
	// A kernel takes no negative padding, so what that would have left out is
	// cropped here.
	for i, p := range phases {
		y = Sliced(b, y, 1+i, types.Int(max(-p.lead, 0)), d.cells(i))
	}
	return y
}
