package passes

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// attention rewrites softmax(q * k + mask) * v as one kernel, which never stores the scores. It
// accepts constant factors on either operand or on the product, any number of additive masks, a
// mask that selects minus infinity, and the guard that turns a row of NaN into zeros.
//
// Factors are multiplied together first, so rounding may differ. A selecting mask is taken to be
// an additive one, which assumes that no masked score is NaN or plus infinity.
func attention(m *ir.Module, _ Config) error {
	if !applies(m, ops.KernelNorm.Operator) {
		return nil
	}
	uses := ir.CountUses(m)
	return ir.Rewrite(m, func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isPlainProduct(v) {
			return nil
		}
		match := attentionMatch{uses: uses, Attention: kernel.Attention{Scale: 1}}
		if !match.weights(v.Args[0]) || v.DType() != match.queries.DType() {
			return nil
		}
		return ops.Reshaped(b, match.build(b, v.Args[1]), v.Shape()...)
	}, dropIdentity, mergeViews)
}

type attentionMatch struct {
	kernel.Attention
	uses          map[*ir.Value]int
	queries, keys *ir.Value
	masks         []mask
}

// A mask is added to the scores or, if it is a bool, hides those where it has the value hides.
type mask struct {
	value *ir.Value
	hides bool
	adds  bool
}

func isPlainProduct(v *ir.Value) bool {
	a, ok := ops.KernelMatMul.Match(v)
	return ok && a.Packing == kernel.Unpacked && v.DType().IsFloat() && v.DType() == v.Args[0].DType()
}

// weights matches the softmax and all beneath it.
func (m *attentionMatch) weights(v *ir.Value) bool {
	readers := 1
	if scalarOp(v) == kernel.Select && m.uses[v] == 1 {
		test, zero, weights := v.Args[0], v.Args[1], v.Args[2]
		if scalarOp(test) != kernel.IsNaN || test.Args[0] != weights || m.uses[test] != 1 || !isUniform(zero, 0) {
			return false
		}
		v, readers, m.ZeroNaN = weights, 2, true
	}
	norm, ok := ops.KernelNorm.Match(v)
	return ok && norm.Kind == kernel.Softmax && m.uses[v] == readers && m.scores(v.Args[0], 0)
}

// scores matches the product of the queries and the keys, beneath its factors and masks.
func (m *attentionMatch) scores(v *ir.Value, depth int) bool {
	const maxDepth = 6
	if m.uses[v] != 1 || depth > maxDepth {
		return false
	}
	if isPlainProduct(v) {
		m.queries, m.keys = v.Args[0], v.Args[1]
		return true
	}
	before := *m
	for i, inner := range v.Args {
		if v.Rank() < 2 || inner.Rank() < 2 || inner.DType() != v.DType() || !m.peel(v, i) || !m.scores(inner, depth+1) {
			*m = before
			continue
		}
		return true
	}
	return false
}

// peel records what v does to its operand i, if attention can do the same.
func (m *attentionMatch) peel(v *ir.Value, i int) bool {
	if x, factor, ok := scaled(v); ok {
		m.Scale *= factor
		return x == v.Args[i]
	}
	switch op := scalarOp(v); {
	case m.Scale != 1: // A mask beneath a factor would have to be scaled too.
		return false
	case op == kernel.Add:
		m.masks = append(slices.Clip(m.masks), mask{value: v.Args[1-i], adds: true})
		return true
	case op == kernel.Select && i > 0 && isUniform(v.Args[3-i], math.Inf(-1)):
		m.masks = append(slices.Clip(m.masks), mask{value: v.Args[0], hides: i == 2})
		return true
	}
	return false
}

// scaled matches x times, or divided by, a finite literal.
func scaled(v *ir.Value) (x *ir.Value, factor float64, ok bool) {
	op := scalarOp(v)
	if op != kernel.Mul && op != kernel.Div {
		return nil, 0, false
	}
	x, literal := v.Args[0], v.Args[1]
	if op == kernel.Mul && x.IsAtom() {
		x, literal = literal, x
	}
	s, ok := uniform(literal)
	if !ok || literal.Rank() > 0 {
		return nil, 0, false
	}
	if factor = s.Float(); op == kernel.Div {
		factor = 1 / factor
	}
	return x, factor, factor != 0 && !math.IsInf(factor, 0) && !math.IsNaN(factor)
}

// unscaled takes the factors out of v, from beneath a transpose too.
func (m *attentionMatch) unscaled(b *ir.Builder, v *ir.Value) *ir.Value {
	if a, ok := ops.ViewTranspose.Match(v); ok {
		return ops.Permuted(b, m.unscaled(b, v.Args[0]), a.Axes...)
	}
	if x, factor, ok := scaled(v); ok {
		m.Scale *= factor
		return x
	}
	return v
}

func (m *attentionMatch) build(b *ir.Builder, values *ir.Value) *ir.Value {
	args := []*ir.Value{m.unscaled(b, m.queries), ops.Moved(b, m.unscaled(b, m.keys), -1, -2), values}
	scores := types.Shape{m.queries.Shape()[m.queries.Rank()-2], m.keys.Shape()[m.keys.Rank()-1]}
	var total *ir.Value
	for _, mask := range m.masks {
		term := mask.value
		if !mask.adds {
			kept, hidden := ops.Float(values.DType(), 0), ops.Float(values.DType(), math.Inf(-1))
			if mask.hides {
				kept, hidden = hidden, kept
			}
			term = ops.Where.Of(b, term, kept, hidden)
		}
		if total != nil {
			term = ops.Add.Of(b, total, term)
		}
		total = term
	}
	if m.Masked = total != nil; m.Masked {
		// A mask may be what gives the scores their extents, by broadcasting a single query or key.
		mask := padded(total.Shape(), max(total.Rank(), 2))
		scores = b.Broadcast(scores, mask[len(mask)-2:])
		for i, rows := range scores {
			args[i] = ops.Stretched(b, args[i], args[i].Shape().With(args[i].Rank()-2, rows)...)
		}
		args = append(args, total)
	}
	return ops.KernelAttention.Call(b, m.Attention, args...)
}
