package onnx

import (
	"slices"

	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

var productOperators = operatorTable{title: "Linear algebra", converters: map[string]converter{
	"MatMul": single(func(n *node) *ir.Value {
		n.SameDType(n.in(0), n.in(1))
		return n.product(n.in(0), n.in(1))
	}),
	"Gemm": single(gemm),
	"Einsum": single(func(n *node) *ir.Value {
		n.require("equation")
		return ops.Einsum(n.Builder, n.text("equation", ""), n.all()...)
	}),
	"Det": single(determinant),
}}

// factor returns input i, transposed if an attribute says so.
func (n *node) factor(i int, transpose string) *ir.Value {
	if n.flag(transpose, false) {
		return n.transposed(n.ranked(i, 2, 2))
	}
	return n.ranked(i, 2, 2)
}

func gemm(n *node) *ir.Value {
	dtype := n.SameDType(n.in(0), n.in(1))
	alpha := n.float("alpha", 1)
	beta := n.float("beta", 1)
	scaled := func(x *ir.Value, c float64) *ir.Value {
		if !dtype.IsFloat() && c != math.Trunc(c) {
			n.unsupported("a product of integers cannot be scaled by %v", c)
		}
		return n.scaled(x, c)
	}
	y := scaled(n.product(n.factor(0, "transA"), n.factor(1, "transB")), alpha)
	if c := n.optional(2); c != nil && beta != 0 {
		n.stretch(c, y.Shape()...) // This only checks that the bias broadcasts to the product.
		y = n.reshape(n.add(y, scaled(c, beta)), y.Shape()...)
	}
	return y
}

// minor returns the determinant of some columns of the last rows of each matrix, by Laplace's expansion.
func (b builder) minor(matrices *ir.Value, columns []int) *ir.Value {
	row := b.pick(matrices, 1, b.dim(matrices, 1).Sub(types.Int(len(columns))))
	if len(columns) == 1 {
		return b.pick(row, 1, types.Int(columns[0]))
	}
	var sum *ir.Value
	for i, column := range columns {
		others := slices.Concat(columns[:i], columns[i+1:])
		term := b.mul(b.pick(row, 1, types.Int(column)), b.minor(matrices, others))
		switch {
		case i == 0:
			sum = term
		case i%2 == 1:
			sum = b.sub(sum, term)
		default:
			sum = b.add(sum, term)
		}
	}
	return sum
}

// determinant multiplies the pivots of a Gaussian elimination, unless the matrices are small enough to expand.
func determinant(n *node) *ir.Value {
	x := n.atLeast(0, 2)
	batch := x.Shape()[:x.Rank()-2]
	size := n.dim(x, -1)
	n.Equal(n.dim(x, -2), size, "the matrices must be square")
	matrices := n.reshape(n.widened(x), batch.Len(), size, size)
	if side, fixed := size.Const(); fixed && 1 <= side && side <= 3 {
		return n.cast(n.reshape(n.minor(matrices, interval(0, int(side))), batch...), x.DType())
	}
	product := n.stretch(like(matrices, 1), batch.Len(), one, one)
	results := n.scanRows([]*ir.Value{matrices, product}, []*ir.Value{n.iota(size)}, func(state, rows []*ir.Value) step {
		a := state[0]
		k := n.flat(rows[0])
		row := n.positions(state[0], 1)
		candidates := n.where(n.less(row, k), like(a, -1), n.op(ops.Abs, n.lookUp(a, k, 2)))
		best := n.reduce(kernel.ArgMax, candidates, 1)
		a = n.gather(a, n.where(n.equal(row, k), best, n.where(n.equal(row, best), k, row)), 1, kernel.Clamp)
		column := n.lookUp(a, k, 2)
		pivot := n.lookUp(column, k, 1)
		factors := n.where(n.or(n.atMost(row, k), n.equal(pivot, like(a, 0))), like(a, 0), n.div(column, pivot))
		signed := n.where(n.equal(best, k), pivot, n.op(ops.Negative, pivot))
		return step{carried: []*ir.Value{n.sub(a, n.mul(factors, n.lookUp(a, k, 1))), n.mul(state[1], signed)}}
	})
	return n.cast(n.reshape(results[1], batch...), x.DType())
}
