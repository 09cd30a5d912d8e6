package expr

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// rewrite lowers the nodes that have no loop of their own, or can share one with an operand.
func (l *lowering) rewrite(n *kernel.Node, last bool) (int, bool) {
	x := l.of[n.Args[0]]
	switch n.Op {
	case kernel.Cast:
		return l.cast(x, l.Expr[n.Args[0]].DType, n.DType, last), true
	case kernel.Not:
		return l.apply(simd.Equal, x, l.constant(0)), true
	case kernel.IsNaN:
		return l.apply(simd.NotEqual, x, x), true
	case kernel.Pow:
		return l.power(n)
	case kernel.Add:
		return l.sum(n)
	case kernel.Sub:
		if c, ok := numberOf(l.Expr[n.Args[1]]); ok {
			return l.shift(n.Args[0], -c), true
		} else if c, ok := numberOf(l.Expr[n.Args[0]]); ok {
			return l.affine(l.of[n.Args[1]], -1, c), true
		}
	case kernel.Mul:
		return l.product(n)
	case kernel.Select:
		return l.leak(n)
	case kernel.Min, kernel.Max:
		if arg, limit, ok := withNumber(l.Expr, n); ok {
			return l.clamp(arg, n.Op, limit), true
		}
	}
	return 0, false
}

// cast rounds step x to a dtype. The last node is rounded as it is stored.
func (l *lowering) cast(x int, from, to tensor.DType, last bool) int {
	switch {
	case to == tensor.Bool:
		return l.apply(simd.NotEqual, x, l.constant(0))
	case last || to == tensor.Float32 || from == tensor.Bool:
		return x
	}
	return l.convert(l.convert(x, to), tensor.Float32)
}

// power lowers the powers that have a constant exponent, or a constant positive base.
func (l *lowering) power(n *kernel.Node) (int, bool) {
	const mostFactors = 8
	x := l.of[n.Args[0]]
	infinity := float32(math.Inf(1))
	if base, ok := numberOf(l.Expr[n.Args[0]]); ok && 0 < base && base < infinity && base != 1 {
		return l.apply(simd.Exp, l.affine(l.of[n.Args[1]], float32(math.Log(float64(base))), noShift)), true
	}
	y, ok := numberOf(l.Expr[n.Args[1]])
	size := max(y, -y)
	switch {
	case !ok || y == 0:
	case float64(y) != math.Trunc(float64(y)):
		// Of the negative numbers, only infinity has such a power.
		x = l.apply(simd.Select, l.apply(simd.Equal, x, l.constant(-infinity)), l.constant(infinity), x)
		if size != 0.5 {
			return l.apply(simd.Exp, l.affine(l.apply(simd.Log, x), y, noShift)), true
		}
		return l.wholePower(l.apply(simd.Abs, l.apply(simd.Sqrt, x)), int(2*y)), true
	case size <= mostFactors:
		return l.wholePower(x, int(y)), true
	}
	return 0, false
}

// wholePower multiplies out a power whose exponent is not 0.
func (l *lowering) wholePower(x, exponent int) int {
	if exponent < 0 {
		x = l.apply(simd.Div, l.constant(1), x)
		exponent = -exponent
	}
	product := x
	for range exponent - 1 {
		product = l.apply(simd.Mul, product, x)
	}
	return product
}

// noShift is the number whose addition changes nothing, not even the sign of a zero.
var noShift = float32(math.Copysign(0, -1))

func (l *lowering) affine(x int, scale, shift float32) int {
	return l.add(step{kind: apply, op: simd.Affine, args: []int{x}, scalars: scalars{bounds: simd.Unbounded(), scale: scale, shift: shift}})
}

// sole returns the step of a node, and reports whether that applies op and the node has one user.
// If so, the user may fuse the step into its own.
func (l *lowering) sole(node int, op simd.MapOp) (step, bool) {
	s := l.steps[l.of[node]]
	return s, l.uses[node] == 1 && s.kind == apply && s.op == op
}

// scaled is like sole, for a product with a constant.
func (l *lowering) scaled(node int) (step, bool) {
	s, ok := l.sole(node, simd.Affine)
	return s, ok && s.bounds == simd.Unbounded() && math.Float32bits(s.shift) == math.Float32bits(noShift)
}

// shift adds a constant to a node.
func (l *lowering) shift(node int, c float32) int {
	if s, ok := l.scaled(node); ok {
		return l.affine(s.args[0], s.scale, c)
	}
	return l.affine(l.of[node], 1, c)
}

func (l *lowering) sum(n *kernel.Node) (int, bool) {
	for side, arg := range n.Args[:2] {
		if s, ok := l.sole(arg, simd.Mul); ok {
			return l.apply(simd.MulAdd, s.args[0], s.args[1], l.of[n.Args[1-side]]), true
		}
	}
	if arg, c, ok := withNumber(l.Expr, n); ok {
		return l.shift(arg, c), true
	}
	for side, arg := range n.Args[:2] {
		if s, ok := l.scaled(arg); ok {
			return l.apply(simd.MulAdd, s.args[0], l.constant(s.scale), l.of[n.Args[1-side]]), true
		}
	}
	return 0, false
}

func (l *lowering) product(n *kernel.Node) (int, bool) {
	if arg, c, ok := withNumber(l.Expr, n); ok {
		return l.affine(l.of[arg], c, noShift), true
	}
	for side, arg := range n.Args[:2] {
		if s, ok := l.sole(arg, simd.Affine); ok && s.args[0] == l.of[n.Args[1-side]] {
			s.op = simd.Gate
			return l.add(s), true
		}
	}
	return 0, false
}

// leak matches select(x < 0, x * slope, x).
func (l *lowering) leak(n *kernel.Node) (int, bool) {
	test := l.Expr[n.Args[0]]
	product := l.Expr[n.Args[1]]
	x := n.Args[2]
	if test.Op != kernel.Less || test.Args[0] != x || product.Op != kernel.Mul || !slices.Contains(product.Args[:2], x) {
		return 0, false
	}
	if c, ok := numberOf(l.Expr[test.Args[1]]); !ok || c != 0 {
		return 0, false
	}
	return l.apply(simd.Leak, l.of[x], l.of[product.Args[0]+product.Args[1]-x]), true
}

// numberOf matches a constant that is not NaN.
func numberOf(n kernel.Node) (float32, bool) {
	if n.Op != kernel.Const {
		return 0, false
	}
	return float32(n.Const.Float()), !math.IsNaN(n.Const.Float())
}

// withNumber matches a node of two operands, of which one is such a constant.
func withNumber(e kernel.Expr, n *kernel.Node) (other int, number float32, ok bool) {
	for side, arg := range n.Args[:2] {
		if c, ok := numberOf(e[arg]); ok {
			return n.Args[1-side], c, true
		}
	}
	return 0, 0, false
}

// tighten returns the bounds that do what b and then op with the limit do.
func tighten(b simd.Bounds, op kernel.Op, limit float32) simd.Bounds {
	if op == kernel.Min {
		return simd.Bounds{Lo: b.Lo, Hi: min(b.Hi, limit)}
	}
	return simd.Bounds{Lo: max(b.Lo, limit), Hi: max(b.Hi, limit)}
}

// clamping gives, for a loop, the one that also clamps.
var clamping = map[simd.MapOp]simd.MapOp{
	simd.Clamp: simd.Clamp, simd.Affine: simd.Affine,
	simd.Add: simd.AddClamp, simd.AddClamp: simd.AddClamp,
	simd.MulAdd: simd.MulAddClamp, simd.MulAddClamp: simd.MulAddClamp,
	simd.ScaleInt: simd.ScaleInt, simd.RoundAdd: simd.RoundAdd, simd.DivRoundAdd: simd.DivRoundAdd,
}

func (l *lowering) clamp(arg int, op kernel.Op, limit float32) int {
	s := l.steps[l.of[arg]]
	if fused, ok := clamping[s.op]; ok && s.kind == apply && l.uses[arg] == 1 {
		s.op = fused
	} else {
		s = step{kind: apply, op: simd.Clamp, args: []int{l.of[arg]}, scalars: scalars{bounds: simd.Unbounded()}}
	}
	s.bounds = tighten(s.bounds, op, limit)
	return l.add(s)
}
