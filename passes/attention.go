package passes

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// attention rewrites softmax(q * k + mask) * v as one kernel, which never stores the scores. It
// accepts constant factors on either operand or on the scores, masks that are added, masks that
// select, reshapes of the batch axes, and the guard that turns a row of NaN into zeros.
// The factors are multiplied together first, so the rounding may differ.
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

// fits reports whether attention can do what s does.
func (s scoreStep) fits() bool {
	if x, _, ok := scaled(s.Value); ok {
		return x == s.Args[s.scores]
	}
	op := scalarOp(s.Value)
	return op == kernel.Add || op == kernel.Select && s.scores > 0
}

// build returns nil if the operands have no batch axes in common.
func (m *attentionMatch) build(b *ir.Builder, last *ir.Value) *ir.Value {
	f := reframer{b, m.finestFrame(batchOf(last)), true}
	scores := scoreForm{scale: 1}
	args := []*ir.Value{
		f.move(unscaled(b, m.product.Args[0], &scores.scale), m.frame),
		f.move(ops.Moved(b, unscaled(b, m.product.Args[1], &scores.scale), -1, -2), m.frame),
		f.move(last.Args[1], batchOf(last)),
	}
	for _, step := range slices.Backward(m.steps) {
		scores.apply(&f, step)
	}
	if !f.ok {
		return nil
	}
	// A mask may be what gives the scores their extents, by broadcasting a single query or key.
	extents := matrixOf(m.product)
	for _, operand := range scores.operands() {
		extents = b.Broadcast(extents, matrixOf(operand))
	}
	for i, rows := range extents {
		args[i] = ops.Stretched(b, args[i], args[i].Shape().With(args[i].Rank()-2, rows)...)
	}
	a := kernel.Attention{Scale: scores.scale, Masked: scores.mask != nil, Selects: scores.keep != nil, ZeroNaN: m.zeroNaN}
	return ops.Reshaped(b, ops.KernelAttention.Call(b, a, append(args, scores.operands()...)...), last.Shape()...)
}

// finestFrame returns the frame that has the most axes, and so is likeliest to suit every operand.
func (m *attentionMatch) finestFrame(outermost types.Shape) types.Shape {
	frames := []types.Shape{outermost, m.frame}
	for _, s := range m.steps {
		frames = append(frames, s.frame)
	}
	return slices.MaxFunc(frames, func(f, g types.Shape) int { return len(longAxes(f)) - len(longAxes(g)) })
}

// A scoreForm stands for where(keep, scale * product + mask, fill), which is what the kernel
// computes. Any chain of steps comes to this form. The mask may be nil, and so may keep and fill.
type scoreForm struct {
	scale            float64
	mask, keep, fill *ir.Value
}

// operands returns those that the kernel takes after the values.
func (s *scoreForm) operands() []*ir.Value {
	return slices.DeleteFunc([]*ir.Value{s.mask, s.keep, s.fill}, func(v *ir.Value) bool { return v == nil })
}

// apply makes s stand for the result of one more step.
func (s *scoreForm) apply(f *reframer, step scoreStep) {
	args := slices.Clone(step.Args)
	for i := range args {
		if i != step.scores {
			args[i] = f.move(args[i], step.frame)
		}
	}
	if !f.ok {
		return
	}
	// stepOn applies the step to one term of the form, in place of the scores.
	stepOn := func(term *ir.Value) *ir.Value {
		if term == nil {
			return nil
		}
		return reapply(f.b, step.Value, slices.Replace(slices.Clone(args), step.scores, step.scores+1, term)...)
	}
	s.fill = stepOn(s.fill)
	_, factor, isFactor := scaled(step.Value)
	switch {
	case isFactor:
		s.scale *= factor
		s.mask = stepOn(s.mask)
	case scalarOp(step.Value) == kernel.Add:
		s.mask = cmp.Or(stepOn(s.mask), args[1-step.scores])
	case step.scores == 1:
		s.hide(f.b, args[0], args[2])
	default:
		s.hide(f.b, ops.BitwiseNot.Of(f.b, args[0]), args[1])
	}
}

// hide adds a selection. An earlier selection's fill has been through this one already.
func (s *scoreForm) hide(b *ir.Builder, keep, fill *ir.Value) {
	if s.keep == nil {
		s.keep, s.fill = keep, fill
		return
	}
	s.keep = ops.BitwiseAnd.Of(b, s.keep, keep)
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
	if !ops.KernelAttention.Is(v) {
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
	for _, mask := range v.Args[3:] {
		args = append(args, f.move(mask, batchOf(v)))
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
