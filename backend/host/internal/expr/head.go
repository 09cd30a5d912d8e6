package expr

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A Head is the start of an epilogue, which an inner loop can do in its registers:
// clamp(value + Bias + Addend).
type Head struct {
	Bias   *view.Matrix // Its rows are all the same. It may be nil.
	Addend *view.Matrix // It may be nil.
	simd.Bounds
}

// Run returns the number of rows over which each of h's operands keeps one stride.
func (h *Head) Run() int {
	if h.Addend == nil {
		return view.Endless
	}
	return h.Addend.Rows.Run
}

// BiasFrom returns the bias from the given column, or [simd.MaxZeros] zeros.
func (h *Head) BiasFrom(col int) simd.Rows {
	if h.Bias == nil {
		return simd.Zeros()
	}
	return simd.RowsOf(h.Bias.From(0, col))
}

// Split takes the longest head off s, whose value is float32 or int32, and returns it and the rest.
// For tanh(max(value + bias, 0)), the head has the bias and a lower bound of 0, and the rest is
// tanh(value). The head has an addend only if the caller allows one. On int32 it has only a bias.
func Split(s Source, addend bool) (Head, Source) {
	h := Head{Bounds: simd.Unbounded()}
	isValue := func(n kernel.Node) bool { return n.Op == kernel.Value }
	tip := slices.IndexFunc(s.Expr, isValue)
	if tip < 0 || s.Expr[tip].DType != s.Value || slices.ContainsFunc(s.Expr[tip+1:], isValue) {
		return h, s
	}
	for uses := countUses(s.Expr); uses[tip] == 1; {
		user := slices.IndexFunc(s.Expr, func(n kernel.Node) bool { return slices.Contains(n.Args[:n.Op.Arity()], tip) })
		if !h.absorb(&s, &s.Expr[user], tip, addend) {
			break
		}
		tip = user
	}
	s.Expr = slices.Clone(s.Expr)
	s.Expr[tip] = kernel.Node{Op: kernel.Value, DType: s.Value}
	s.Expr = prune(s.Expr)
	return h, s
}

// absorb adds the node n to h, and reports whether it could. The node tip is the last that h does so
// far, and n is its only user.
func (h *Head) absorb(s *Source, n *kernel.Node, tip int, addend bool) bool {
	switch n.Op {
	case kernel.Min, kernel.Max:
		_, limit, ok := withNumber(s.Expr, n)
		ok = ok && s.Value == tensor.Float32
		if ok {
			h.Bounds = tighten(h.Bounds, n.Op, limit)
		}
		return ok
	case kernel.Add:
		other := s.Expr[n.Args[0]+n.Args[1]-tip]
		if other.Op != kernel.Load || h.Bounds != simd.Unbounded() {
			return false
		}
		m := &s.Operands[other.Args[0]]
		switch {
		case m.Col != 4:
		case h.Bias == nil && m.Rows.Stride == 0 && m.Rows.Run == view.Endless:
			h.Bias = m
			return true
		case h.Addend == nil && addend && s.Value == tensor.Float32:
			h.Addend = m
			return true
		}
	}
	return false
}

// prune drops the nodes that the result does not depend on. It works in place.
func prune(e kernel.Expr) kernel.Expr {
	live := make([]bool, len(e))
	live[len(e)-1] = true
	for i, n := range slices.Backward(e) {
		for _, arg := range n.Args[:n.Op.Arity()] {
			live[arg] = live[arg] || live[i]
		}
	}
	kept := e[:0]
	number := make([]int, len(e))
	for i, n := range e {
		if live[i] {
			for j, arg := range n.Args[:n.Op.Arity()] {
				n.Args[j] = number[arg]
			}
			number[i] = len(kept)
			kept = append(kept, n)
		}
	}
	return kept
}
