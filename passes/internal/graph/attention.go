package graph

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/types"
)

// Attention rewrites softmax(q * k + mask) * v as one kernel, which never stores the scores. It
// accepts constant factors on either operand or on the scores, masks that are added, masks that
// select, reshapes of the batch axes, and the guard that turns a row of NaN into zeros.
// The factors are multiplied together first, so the rounding may differ.
func Attention(m *ir.Module, _ env.Env) error {
	if !match.Applies(m, ops.KernelNorm.Operator) {
		return nil
	}
	uses := countUses(m)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !match.IsPlainProduct(v) {
			return nil
		}
		found := attentionMatch{uses: uses, frame: match.BatchOf(v)}
		if !found.weights(v.Args[0]) || v.DType() != found.product.DType() {
			return nil
		}
		return found.build(b, v)
	}, simplify.DropIdentity, simplify.MergeViews)
}

// An attentionMatch records the operators of an attention. It is filled in backwards, from the product
// with the values to the product of the queries and the keys.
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

// rebatches reports whether v reshapes only batch axes.
func rebatches(v *ir.Value) bool {
	return ops.ViewReshape.Is(v) && min(v.Rank(), v.Args[0].Rank()) >= 2 && slices.Equal(match.MatrixOf(v), match.MatrixOf(v.Args[0]))
}

// beneathReshape returns v, or its operand if it only regroups the frame.
func (m *attentionMatch) beneathReshape(v *ir.Value) *ir.Value {
	if m.uses[v] != 1 || !rebatches(v) || !slices.Equal(match.BatchOf(v), m.frame) {
		return v
	}
	m.frame = match.BatchOf(v.Args[0])
	return v.Args[0]
}

// weights matches the softmax and all beneath it.
func (m *attentionMatch) weights(v *ir.Value) bool {
	v = m.beneathReshape(v)
	readers := 1
	if match.ScalarOp(v) == kernel.Select && m.uses[v] == 1 {
		test := v.Args[0]
		zero := v.Args[1]
		weights := v.Args[2]
		if match.ScalarOp(test) != kernel.IsNaN || test.Args[0] != weights || m.uses[test] != 1 || !match.IsLiteral(zero, 0) {
			return false
		}
		v = weights
		readers = 2
		m.zeroNaN = true
	}
	norm, ok := ops.KernelNorm.Match(v)
	return ok && norm.Kind == kernel.Softmax && m.uses[v] == readers && m.scores(v.Args[0])
}

// scores matches the product of the queries and the keys, beneath its factors and masks.
func (m *attentionMatch) scores(v *ir.Value) bool {
	const maxSteps = 6
	v = m.beneathReshape(v)
	if m.uses[v] != 1 || v.Rank() < 2 || len(m.steps) > maxSteps {
		return false
	}
	if match.IsPlainProduct(v) {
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

// fits reports whether the attention kernel can do this step: a constant factor, a sum or a selection.
func (s scoreStep) fits() bool {
	if x, _, ok := match.Scaled(s.Value); ok {
		return x == s.Args[s.scores]
	}
	op := match.ScalarOp(s.Value)
	return op == kernel.Add || op == kernel.Select && s.scores > 0
}

// build adds the kernel that replaces last. It returns nil if the operands have no frame in common.
func (m *attentionMatch) build(b *ir.Builder, last *ir.Value) *ir.Value {
	f := reframer{b, m.finestFrame(match.BatchOf(last)), true}
	scores := scoreForm{scale: 1}
	args := []*ir.Value{
		f.move(unscaled(b, m.product.Args[0], &scores.scale), m.frame),
		f.move(ops.Moved(b, unscaled(b, m.product.Args[1], &scores.scale), -1, -2), m.frame),
		f.move(last.Args[1], match.BatchOf(last)),
	}
	for _, step := range slices.Backward(m.steps) {
		scores.apply(&f, step)
	}
	if !f.ok {
		return nil
	}
	// A mask may be what gives the scores their extents, by broadcasting a single query or key.
	extents := match.MatrixOf(m.product)
	for _, operand := range scores.operands() {
		extents = b.Broadcast(extents, match.MatrixOf(operand))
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
	return slices.MaxFunc(frames, func(f, g types.Shape) int { return len(strided.LongAxes(f)) - len(strided.LongAxes(g)) })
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
		return match.Reapply(f.b, step.Value, slices.Replace(slices.Clone(args), step.scores, step.scores+1, term)...)
	}
	s.fill = stepOn(s.fill)
	_, factor, isFactor := match.Scaled(step.Value)
	switch {
	case isFactor:
		s.scale *= factor
		s.mask = stepOn(s.mask)
	case match.ScalarOp(step.Value) == kernel.Add:
		s.mask = cmp.Or(stepOn(s.mask), args[1-step.scores])
	case step.scores == 1:
		s.hide(f.b, args[0], args[2])
	default:
		s.hide(f.b, ops.BitwiseNot.Of(f.b, args[0]), args[1])
	}
}

// hide adds a selection, which replaces a score by fill where keep is false. If there is one already, its
// fill stays, since [scoreForm.apply] has just applied this selection to it.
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
	x, factor, ok := match.Scaled(inner)
	if !ok {
		return v
	}
	*scale *= factor
	if isTranspose {
		return ops.Permuted(b, x, a.Axes...)
	}
	return x
}
