package passes

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// attention rewrites softmax(q * k + mask) * v as one kernel, which never stores the scores. It
// accepts constant factors on either operand or on the scores, additive masks, masks that select a
// very negative constant, reshapes of the batch axes, and the guard that turns a row of NaN into zeros.
//
// Factors are multiplied together first, so rounding may differ. A selecting mask is taken to be
// an additive one, which assumes that scores are finite and far smaller than its constant.
func attention(m *ir.Module, _ Config) error {
	if !applies(m, ops.KernelNorm.Operator) {
		return nil
	}
	uses := ir.CountUses(m)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isPlainProduct(v) {
			return nil
		}
		match := attentionMatch{uses: uses, frame: batchOf(v)}
		if !match.weights(v.Args[0]) || v.DType() != match.product.DType() {
			return nil
		}
		return match.build(b, v)
	}, dropIdentity, mergeViews)
}

// An attentionMatch is the way from the last product of an attention down to the first.
type attentionMatch struct {
	uses    map[*ir.Value]int
	frame   types.Shape // The batch axes that the values met so far broadcast to.
	steps   []scoreStep
	product *ir.Value // Of the queries and the keys.
	zeroNaN bool
}

// A scoreStep is a scalar operator between the first product and the softmax.
type scoreStep struct {
	*ir.Value
	scores int // Which operand they are.
	frame  types.Shape
}

func isPlainProduct(v *ir.Value) bool {
	a, ok := ops.KernelMatMul.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.DType().IsFloat() && v.DType() == v.Args[0].DType()
}

// batchOf returns the axes of v before the last two.
func batchOf(v *ir.Value) types.Shape { return slices.Clip(v.Shape()[:max(v.Rank()-2, 0)]) }

// matrixOf returns the last two axes of v, where a missing one has extent 1.
func matrixOf(v *ir.Value) types.Shape { return padded(v.Shape()[len(batchOf(v)):], 2) }

// rebatches reports whether v reshapes only batch axes.
func rebatches(v *ir.Value) bool {
	return ops.ViewReshape.Is(v) && min(v.Rank(), v.Args[0].Rank()) >= 2 && slices.Equal(matrixOf(v), matrixOf(v.Args[0]))
}

// beneathReshape returns v, or its operand if it only regroups the frame.
func (m *attentionMatch) beneathReshape(v *ir.Value) *ir.Value {
	if m.uses[v] != 1 || !rebatches(v) || !slices.Equal(batchOf(v), m.frame) {
		return v
	}
	m.frame = batchOf(v.Args[0])
	return v.Args[0]
}

// weights matches the softmax and all beneath it.
func (m *attentionMatch) weights(v *ir.Value) bool {
	v = m.beneathReshape(v)
	readers := 1
	if scalarOp(v) == kernel.Select && m.uses[v] == 1 {
		test, zero, weights := v.Args[0], v.Args[1], v.Args[2]
		if scalarOp(test) != kernel.IsNaN || test.Args[0] != weights || m.uses[test] != 1 || !isLiteral(zero, 0) {
			return false
		}
		v, readers, m.zeroNaN = weights, 2, true
	}
	norm, ok := ops.KernelNorm.Match(v)
	return ok && norm.Kind == kernel.Softmax && m.uses[v] == readers && m.scores(v.Args[0])
}

// scores matches the product of the queries and the keys, beneath its factors and masks.
func (m *attentionMatch) scores(v *ir.Value) bool {
	const maxSteps = 6
	if v = m.beneathReshape(v); m.uses[v] != 1 || v.Rank() < 2 || len(m.steps) > maxSteps {
		return false
	}
	if isPlainProduct(v) {
		m.product = v
		return true
	}
	before := *m
	for i, inner := range v.Args {
		m.steps = append(slices.Clip(m.steps), scoreStep{v, i, m.frame})
		if inner.DType() == v.DType() && m.steps[len(m.steps)-1].fits() && m.scores(inner) {
			return true
		}
		*m = before
	}
	return false
}

// Selecting a constant up to swamping is like adding it, since it leaves nothing of a float32 score.
// One up to vanishing gives a weight of 0 all the same, unless its whole row is masked.
const swamping, vanishing = -1e30, -1e9

// fits reports whether attention can do what s does.
func (s scoreStep) fits() bool {
	if x, _, ok := scaled(s.Value); ok {
		return x == s.Args[s.scores]
	}
	if scalarOp(s.Value) == kernel.Select && s.scores > 0 {
		hidden := s.hidden()
		return math.IsInf(hidden, -1) || hidden <= vanishing && s.DType() == tensor.Float32
	}
	return scalarOp(s.Value) == kernel.Add
}

// hidden returns the literal that a selection gives in place of a score, or else 0.
func (s scoreStep) hidden() float64 {
	other := s.Args[3-s.scores]
	if c, ok := uniform(other); ok && other.Rank() == 0 {
		return c.Float()
	}
	return 0
}

// build returns nil if the operands have no batch axes in common.
func (m *attentionMatch) build(b *ir.Builder, last *ir.Value) *ir.Value {
	f := reframer{b, m.finestFrame(batchOf(last)), true}
	a := kernel.Attention{Scale: 1, ZeroNaN: m.zeroNaN}
	args := []*ir.Value{
		f.move(unscaled(b, m.product.Args[0], &a.Scale), m.frame),
		f.move(ops.Moved(b, unscaled(b, m.product.Args[1], &a.Scale), -1, -2), m.frame),
		f.move(last.Args[1], batchOf(last)),
	}
	mask := m.mask(&f, &a.Scale)
	if !f.ok {
		return nil
	}
	if a.Masked = mask != nil; a.Masked {
		// A mask may be what gives the scores their extents, by broadcasting a single query or key.
		for i, rows := range b.Broadcast(matrixOf(m.product), matrixOf(mask)) {
			args[i] = ops.Stretched(b, args[i], args[i].Shape().With(args[i].Rank()-2, rows)...)
		}
		args = append(args, mask)
	}
	return ops.Reshaped(b, ops.KernelAttention.Call(b, a, args...), last.Shape()...)
}

// finestFrame returns the frame that has the most axes, and so is likeliest to suit every operand.
func (m *attentionMatch) finestFrame(outermost types.Shape) types.Shape {
	frames := []types.Shape{outermost, m.frame}
	for _, s := range m.steps {
		frames = append(frames, s.frame)
	}
	return slices.MaxFunc(frames, func(f, g types.Shape) int { return len(longAxes(f)) - len(longAxes(g)) })
}

// mask applies the steps to scores of 0, and multiplies scale by their factors. It returns nil if
// they are all factors.
func (m *attentionMatch) mask(f *reframer, scale *float64) (mask *ir.Value) {
	masks := 0
	for _, s := range slices.Backward(m.steps) {
		args := slices.Clone(s.Args)
		args[s.scores] = mask
		if _, factor, ok := scaled(s.Value); ok {
			if *scale *= factor; mask != nil {
				mask = reapply(f.b, s.Value, args...)
			}
			continue
		}
		masks++
		if scalarOp(s.Value) == kernel.Add {
			args[1-s.scores] = f.move(s.Args[1-s.scores], s.frame)
		} else if args[0] = f.move(s.Args[0], s.frame); s.hidden() > swamping {
			// A row that is all masked must stay even, so nothing more may be done to it.
			f.ok = f.ok && masks == 1 && s.Value == m.steps[0].Value
			args[3-s.scores] = ops.Float(s.DType(), swamping)
		}
		switch {
		case !f.ok:
			return nil
		case mask != nil:
		case scalarOp(s.Value) == kernel.Add:
			mask = args[1-s.scores]
			continue
		default:
			args[s.scores] = ops.Float(s.DType(), 0)
		}
		mask = reapply(f.b, s.Value, args...)
	}
	return mask
}

// unscaled takes the factors out of v, from beneath a transpose too, and multiplies scale by them.
func unscaled(b *ir.Builder, v *ir.Value, scale *float64) *ir.Value {
	inner := v
	a, isTranspose := ops.ViewTranspose.Match(v)
	if isTranspose {
		inner = v.Args[0]
	}
	x, factor, ok := scaled(inner)
	if !ok {
		return v
	}
	if *scale *= factor; isTranspose {
		return ops.Permuted(b, x, a.Axes...)
	}
	return x
}

// A reframer regroups the batch axes of matrices, until it meets one that cannot follow.
type reframer struct {
	b     *ir.Builder
	frame types.Shape
	ok    bool
}

// move reshapes v, whose batch axes broadcast to from, so that they broadcast to the frame.
func (f *reframer) move(v *ir.Value, from types.Shape) *ir.Value {
	if len(batchOf(v)) == 0 || slices.Equal(from, f.frame) {
		return v
	}
	batch, ok := regrouped(batchOf(v), from, f.frame)
	if f.ok = f.ok && ok; !ok {
		return v
	}
	return ops.Reshaped(f.b, v, slices.Concat(batch, matrixOf(v))...)
}

// groupHeads lets the heads of a group share keys and values that are repeated for each of them,
// which would otherwise be a copy.
func groupHeads(b *ir.Builder, v *ir.Value) *ir.Value {
	a, ok := ops.KernelAttention.Match(v)
	if !ok {
		return nil
	}
	keys, values := v.Args[1], v.Args[2]
	for _, x := range []*ir.Value{keys, values} {
		if !rebatches(x) || !ops.ViewBroadcast.Is(x.Args[0]) || !slices.Equal(batchOf(x), batchOf(v)) {
			return nil
		}
	}
	f := reframer{b, batchOf(keys.Args[0]), slices.Equal(batchOf(keys.Args[0]), batchOf(values.Args[0]))}
	args := []*ir.Value{f.move(v.Args[0], batchOf(v)), keys.Args[0], values.Args[0]}
	if a.Masked {
		args = append(args, f.move(v.Args[3], batchOf(v)))
	}
	if !f.ok {
		return nil
	}
	return ops.Reshaped(b, b.Keep(v.Expr.(*ir.Apply), args...), v.Shape()...)
}

// groupProduct is like groupHeads, for a product that has not become part of an attention.
func groupProduct(b *ir.Builder, v *ir.Value) *ir.Value {
	if !isPlainProduct(v) {
		return nil
	}
	y, last := v.Args[1], v.Args[1].Rank()-1
	turn, isTurned := ops.ViewTranspose.Match(y)
	if isTurned {
		if y = y.Args[0]; turn.Axes[last] != last-1 || turn.Axes[last-1] != last || !slices.IsSorted(turn.Axes[:last]) {
			return nil
		}
	}
	if !rebatches(y) || !ops.ViewBroadcast.Is(y.Args[0]) || !slices.Equal(batchOf(y), batchOf(v)) || !isCopyingReshape(y) {
		return nil
	}
	y = y.Args[0]
	f := reframer{b, batchOf(y), true}
	x := f.move(v.Args[0], batchOf(v))
	if !f.ok {
		return nil
	}
	if isTurned {
		y = ops.Moved(b, y, -1, -2)
	}
	return ops.Reshaped(b, reapply(b, v, x, y), v.Shape()...)
}
