package weights

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// greatestTerm bounds the product of two bytes, each less its zero point.
const greatestTerm = math.MaxUint8 * math.MaxUint8

// Integers multiplies quantised tensors as bytes, and applies their zero points and scales to the
// sums. Each such product is left with uint8 data, int8 weights, and channels in whole words.
// A depthwise convolution keeps its
// channels, and sums in float32. The pass also gathers from a quantised table, and takes the greatest in a
// window, before dequantising. Only the rounding of floats changes.
//
// A product of floats is rewritten only if its weights are constant, and its device finds bytes cheaper.
func Integers(m *ir.Module, config env.Env) error {
	if !holdsDType(m, isByte) {
		return nil
	}
	constant := match.Constants{}
	targets := env.NewTargets(m, config)
	err := ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		switch {
		case constant.Note(v):
		case ops.KernelGather.Is(v) && constant.Has(v.Args[0]):
			return gatherBytes(b, v)
		case ops.KernelPool.Is(v):
			return poolBytes(b, v)
		case !match.IsUnpackedProduct(v) || multipliesBytes(v):
		case v.DType() == tensor.Int32, constant.Has(v.Args[1]) && isFloat32Product(v) && isCheaperInBytes(v, targets.Of(v)):
			return multiplyBytes(b, v, targets.Of(v))
		}
		return nil
	})
	ir.Prune(m) // A match that fails may have built views.
	return err
}

func isFloat32Product(v *ir.Value) bool {
	return v.Args[0].DType() == tensor.Float32 && v.DType() == tensor.Float32
}

// isCheaperInBytes reports whether a device would do the product v faster in bytes than in float32.
func isCheaperInBytes(v *ir.Value, target *backend.Target) bool {
	floats := env.ProductOf(v, true)
	floats.Data.DType = tensor.Float32
	floats.Weights.DType = tensor.Float32
	floats.Value.DType = tensor.Float32
	bytes := floats
	bytes.Data.DType = tensor.Uint8
	bytes.Weights.DType = tensor.Int8
	bytes.Value.DType = tensor.Int32
	return target.Cost(bytes) < target.Cost(floats)
}

// holdsDType reports whether any operand in m has one of some dtypes.
func holdsDType(m *ir.Module, wanted func(tensor.DType) bool) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Uses() {
			if wanted(v.DType()) {
				return true
			}
		}
	}
	return false
}

func isMultiple(d types.Dim, n int) bool { return d.FloorDiv(types.Int(n)).Mul(types.Int(n)) == d }

// multipliesBytes reports whether the product v is as [Integers] leaves it.
func multipliesBytes(v *ir.Value) bool {
	return v.Args[0].DType() == tensor.Uint8 && v.Args[1].DType() == tensor.Int8 && v.DType() == tensor.Int32 &&
		isMultiple(match.DepthOf(v), kernel.Quads.Def().Rows)
}

// gatherBytes keeps a constant table in bytes.
func gatherBytes(b *ir.Builder, v *ir.Value) *ir.Value {
	if isByte(v.DType()) {
		return nil
	}
	q, ok := asQuantised(b, v.Args[0])
	if !ok {
		return nil
	}
	gather, _ := ops.KernelGather.Match(v)
	q.each(b, func(p *ir.Value) *ir.Value {
		if p.Shape()[gather.Axis].Is(1) {
			return p
		}
		return match.Reapply(b, v, p, v.Args[1])
	})
	q.values = match.Reapply(b, v, q.values, v.Args[1])
	return q.widened(b, v.DType())
}

// poolBytes takes the greatest of some bytes before it dequantises them.
func poolBytes(b *ir.Builder, v *ir.Value) *ir.Value {
	pool, _ := ops.KernelPool.Match(v)
	if pool.Op != kernel.Maximum || isByte(v.DType()) || !fillsEveryWindow(pool.Pool, v.Args[0].Shape(), v.Shape()) {
		return nil
	}
	q, ok := asQuantised(b, v.Args[0])
	if !ok || q.scale == nil || q.zero != nil && !q.zero.Shape().Len().Is(1) {
		return nil
	}
	scale, known := match.Uniform(q.scale)
	if !known || !q.scale.Shape().Len().Is(1) || !(0 < scale.Float() && scale.Float() <= math.MaxFloat32) {
		return nil
	}
	q.values = match.Reapply(b, v, q.values)
	return q.widened(b, v.DType())
}

// fillsEveryWindow reports whether each window of a pool is known to hold some of the data.
func fillsEveryWindow(pool kernel.Pool, data, result types.Shape) bool {
	for i, size := range pool.Size {
		spare := size - pool.Pads[i] - pool.Pads[len(pool.Size)+i]
		whole := data[1+i].Sub(types.Int(spare)).FloorDiv(types.Int(pool.Strides[i])).Add(types.Int(1))
		if spare < 1 || pool.Dilations[i] > 1 || result[1+i] != whole {
			return false
		}
	}
	return len(pool.Size) > 0
}

// A byteProduct is a matrix product, or a convolution, of quantised tensors.
type byteProduct struct {
	*ir.Builder
	x, w   quantised
	conv   kernel.Conv
	isConv bool
}

// multiplyBytes returns nil if the product v is better left as it is.
func multiplyBytes(b *ir.Builder, v *ir.Value, target *backend.Target) *ir.Value {
	p, ok := matchByteProduct(b, v)
	if !ok {
		return nil
	}
	terms, static := match.DepthOf(v).Mul(p.window().Len()).Const()
	// Where groups are narrower than a word, as in a depthwise convolution, the sums are in float32.
	narrow := p.conv.Groups > 1 && !isMultiple(match.DepthOf(v), kernel.Quads.Def().Rows)
	exactInFloats := static && terms <= 1<<24/greatestTerm
	switch {
	case narrow && exactInFloats && match.DepthOf(v).Is(1) && p.w.in(b, tensor.Int8).zero == nil && isCheaperInBytes(v, target):
		return ops.Reshaped(b, p.depthwise(v.DType()), v.Shape()...)
	case v.DType().IsFloat() && (narrow || !static || terms > math.MaxInt32/greatestTerm):
		return nil
	case narrow && exactInFloats:
		sums := p.multiply(p.x.widened(b, tensor.Float32), p.w.widened(b, tensor.Float32), 0)
		return ops.Reshaped(b, ops.Converted(b, sums, v.DType()), v.Shape()...)
	}
	p.x, p.w = p.x.in(b, tensor.Uint8), p.w.in(b, tensor.Int8)
	p.padChannels()
	p.padSpace()
	return ops.Reshaped(b, ops.Affine(b, ops.Converted(b, p.sums(), v.DType()), p.scale(), nil), v.Shape()...)
}

// scale returns that of the sums, or nil if they have none.
func (p *byteProduct) scale() *ir.Value {
	if p.x.scale != nil && p.w.scale != nil {
		return ops.Multiply.Of(p.Builder, p.x.scale, p.w.scale)
	}
	return cmp.Or(p.x.scale, p.w.scale)
}

// depthwise returns a depthwise convolution in dtype d. Its weights have no zero point, and float32 holds
// its sums exactly.
func (p *byteProduct) depthwise(d tensor.DType) *ir.Value {
	b := p.Builder
	p.x, p.w = p.x.in(b, tensor.Uint8), p.w.in(b, tensor.Int8)
	p.padSpace()
	sums := p.multiply(p.x.values, p.w.values, tensor.Float32)
	if p.x.zero != nil {
		zero := ops.Negative.Of(b, ops.Converted(b, p.x.zero, tensor.Float32))
		sums = ops.Add.Of(b, sums, ops.Multiply.Of(b, p.weightSums(tensor.Float32), zero))
	}
	return ops.Affine(b, ops.Converted(b, sums, d), p.scale(), nil)
}

// matchByteProduct matches a product of quantised tensors. Each scale and zero point must be the same for
// all the terms of a sum, so that it can be applied afterwards.
func matchByteProduct(b *ir.Builder, v *ir.Value) (p *byteProduct, ok bool) {
	p = &byteProduct{Builder: b}
	p.conv, p.isConv = v.Family().(kernel.Conv)
	if !p.isConv {
		p.conv.Groups = 1
	}
	p.w, ok = asQuantised(b, v.Args[1])
	if ok {
		p.x, ok = asQuantised(b, v.Args[0])
	}
	if !ok {
		return nil, false
	}
	data, weights := []int{p.x.values.Rank() - 1}, []int{p.w.values.Rank() - 2}
	if p.isConv {
		data = make([]int, p.x.values.Rank())
		for axis := range data {
			data[axis] = axis
		}
		weights = data[:len(data)-1]
	}
	return p, !p.x.variesAlong(data...) && !p.w.variesAlong(weights...)
}

// window returns the extents of a convolution's window.
func (p *byteProduct) window() types.Shape { return p.w.values.Shape()[:len(p.conv.Strides)] }

// multiply applies the product to other factors.
func (p *byteProduct) multiply(x, w *ir.Value, out tensor.DType) *ir.Value {
	if p.isConv {
		return ops.KernelConv.Call(p.Builder, ops.ConvKernelAttrs{Conv: p.conv, OutDType: out}, x, w)
	}
	return ops.KernelMatMul.Call(p.Builder, ops.MatMulKernelAttrs{OutDType: out}, x, w)
}

// pad surrounds v with a value along an axis. A nil value is 0.
func (p *byteProduct) pad(v *ir.Value, axis int, before, after types.Dim, value *ir.Value) *ir.Value {
	value = cmp.Or(value, ops.Int(v.DType(), 0))
	side := func(n types.Dim) []*ir.Value {
		if n.Is(0) {
			return nil
		}
		return []*ir.Value{ops.Stretched(p.Builder, value, v.Shape().With(axis, n)...)}
	}
	return ops.Joined(p.Builder, axis, slices.Concat(side(before), []*ir.Value{v}, side(after))...)
}

// padChannels fills the last word of each group with terms that add nothing.
func (p *byteProduct) padChannels() {
	x := p.x.values
	w := p.w.values
	word := types.Int(kernel.Quads.Def().Rows)
	none := types.Int(0)
	depth := match.MatrixOf(w)[0]
	groups := types.Int(p.conv.Groups)
	last := x.Rank() - 1
	whole := depth.CeilDiv(word).Mul(word)
	if whole == depth {
		return
	}
	if groups.Is(1) {
		p.x.values = p.pad(x, last, none, whole.Sub(depth), p.x.zero)
	} else {
		grouped := ops.Reshaped(p.Builder, x, append(x.Shape().With(last, groups), depth)...)
		p.x.values = ops.Reshaped(p.Builder, p.pad(grouped, last+1, none, whole.Sub(depth), p.x.zero), x.Shape().With(last, groups.Mul(whole))...)
	}
	p.w.values = p.pad(w, w.Rank()-2, none, whole.Sub(depth), nil)
}

// padSpace pads a convolution's data with its zero point, where the kernel would pad with 0.
func (p *byteProduct) padSpace() {
	if p.x.zero == nil {
		return
	}
	n := len(p.conv.Strides)
	for i := range n {
		p.x.values = p.pad(p.x.values, 1+i, types.Int(p.conv.Pads[i]), types.Int(p.conv.Pads[n+i]), p.x.zero)
	}
	p.conv.Pads = make([]int, 2*n)
}

// sums returns the sums of (x - a) * (w - c), as x * w - a * (w - c) - x * c.
func (p *byteProduct) sums() *ir.Value {
	b := p.Builder
	wide := func(zero *ir.Value) *ir.Value { return ops.Converted(b, zero, tensor.Int32) }
	sums := p.multiply(p.x.values, p.w.values, tensor.Int32)
	if p.x.zero != nil {
		lacking := ops.Int(tensor.Int32, 0)
		if p.w.zero != nil {
			lacking = ops.Multiply.Of(b, wide(p.w.zero), ops.Extent(b, tensor.Int32, p.window().Len().Mul(match.MatrixOf(p.w.values)[0])))
		}
		sums = ops.Add.Of(b, sums, ops.Multiply.Of(b, ops.Subtract.Of(b, lacking, p.weightSums(tensor.Int32)), wide(p.x.zero)))
	}
	if p.w.zero != nil {
		sums = ops.Subtract.Of(b, sums, ops.Multiply.Of(b, p.dataSums(), wide(p.w.zero)))
	}
	return sums
}

func (p *byteProduct) ones(d tensor.DType, shape ...types.Dim) *ir.Value {
	return ops.TensorCopy.Of(p.Builder, ops.Stretched(p.Builder, ops.Int(d, 1), shape...))
}

// weightSums returns the sum of the weights for each column of the result. It is their product
// with ones, which reads the same packed weights.
func (p byteProduct) weightSums(d tensor.DType) *ir.Value {
	channels := match.MatrixOf(p.x.values)[1:]
	n := len(p.conv.Strides)
	p.conv.Pads = make([]int, 2*n)
	p.conv.Dilations = slices.Repeat([]int{1}, n)
	return p.multiply(p.ones(tensor.Uint8, slices.Concat(types.Ints(1), p.window(), channels)...), p.w.values, d)
}

// dataSums returns the sum of the data that each element of the result takes.
func (p *byteProduct) dataSums() *ir.Value {
	groups := types.Int(p.conv.Groups)
	weights := match.MatrixOf(p.w.values)
	sums := p.multiply(p.x.values, p.ones(tensor.Int8, slices.Concat(p.window(), weights.With(1, groups))...), tensor.Int32)
	if groups.Is(1) {
		return sums
	}
	each := slices.Concat(sums.Shape(), types.Ints(1))
	repeated := ops.Stretched(p.Builder, ops.Reshaped(p.Builder, sums, each...), each.With(sums.Rank(), weights[1].FloorDiv(groups))...)
	return ops.Reshaped(p.Builder, repeated, sums.Shape().With(sums.Rank()-1, weights[1])...)
}
