package expr

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
)

// A cubic lists the coefficients of a polynomial, from the constant term up.
type cubic [4]float64

func (p cubic) plus(q cubic) cubic {
	for i := range p {
		p[i] += q[i]
	}
	return p
}

// times fails if the product is not a cubic.
func (p cubic) times(q cubic) (product cubic, ok bool) {
	for i, a := range p {
		for j, b := range q {
			if i+j < len(product) {
				product[i+j] += a * b
			} else if a != 0 && b != 0 {
				return cubic{}, false
			}
		}
	}
	return product, true
}

// near allows for constants that were rounded to float32.
func (p cubic) near(q cubic) bool {
	for i := range p {
		if !(math.Abs(p[i]-q[i]) <= 3e-7*math.Abs(q[i])) {
			return false
		}
	}
	return true
}

// A form is a node written as p(x) + q(x) * f(r(x)), where x is an earlier node or the node
// itself. Exporters order and group the terms of an activation in many ways, and all come to
// the same form.
type form struct {
	x       int       // -1 for a constant.
	f       kernel.Op // 0 if there is only p.
	p, q, r cubic
}

var activations = map[simd.MapOp]form{
	simd.SiLU:     {f: kernel.Sigmoid, q: cubic{1: 1}, r: cubic{1: 1}},
	simd.GELU:     {f: kernel.Erf, p: cubic{1: 0.5}, q: cubic{1: 0.5}, r: cubic{1: 1 / math.Sqrt2}},
	simd.GELUTanh: {f: kernel.Tanh, p: cubic{1: 0.5}, q: cubic{1: 0.5}, r: cubic{1: simd.GELULinear, 3: simd.GELUCubic}},
}

// activation returns the loop that computes a from its x, if there is one.
func (a form) activation() (simd.MapOp, bool) {
	if a.f == 0 {
		return 0, false
	}
	for op, b := range activations {
		if a.f == b.f && a.p.near(b.p) && a.q.near(b.q) && a.r.near(b.r) {
			return op, true
		}
	}
	return 0, false
}

// forms returns the form of each node.
func forms(e kernel.Expr) []form {
	all := make([]form, len(e))
	for i := range e {
		a, ok := formOf(&e[i], all)
		all[i] = a
		if !ok {
			all[i] = form{x: i, p: cubic{1: 1}}
		}
	}
	return all
}

func formOf(n *kernel.Node, earlier []form) (form, bool) {
	switch {
	case n.Op == kernel.Const:
		return form{x: -1, p: cubic{n.Const.Float()}}, true
	case n.Op.Arity() == 0:
		return form{}, false
	}
	a, b := earlier[n.Args[0]], earlier[n.Args[n.Op.Arity()-1]]
	if a.x >= 0 && b.x >= 0 && a.x != b.x || a.f != 0 && b.f != 0 {
		return form{}, false
	}
	switch n.Op {
	case kernel.Sigmoid, kernel.Erf, kernel.Tanh:
		return form{x: a.x, f: n.Op, q: cubic{1}, r: a.p}, a.x >= 0
	case kernel.Add:
		if b.f != 0 {
			a, b = b, a
		}
		a.x, a.p = max(a.x, b.x), a.p.plus(b.p)
		return a, true
	case kernel.Mul:
		return a.times(b)
	case kernel.Div:
		if b.x < 0 {
			return a.times(form{x: -1, p: cubic{1 / b.p[0]}})
		}
	case kernel.Pow:
		if square, ok := a.times(a); ok && a.f == 0 && b.x < 0 && b.p[0] == 2 {
			return square, true
		} else if ok && a.f == 0 && b.x < 0 && b.p[0] == 3 {
			return square.times(a)
		}
	}
	return form{}, false
}

// times multiplies two forms, of which at most one has an f.
func (a form) times(b form) (form, bool) {
	if b.f != 0 {
		a, b = b, a
	}
	p, ok := a.p.times(b.p)
	q, also := a.q.times(b.p)
	return form{x: max(a.x, b.x), f: a.f, p: p, q: q, r: a.r}, ok && also
}
