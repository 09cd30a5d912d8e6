package expr

import (
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// expand spells out the operations of e that are slow in Go, but are a few others that have vector loops.
func expand(e kernel.Expr) kernel.Expr {
	var out kernel.Expr
	apply := func(op kernel.Op, args ...int) int {
		n := kernel.Node{Op: op, DType: out[args[0]].DType}
		copy(n.Args[:], args)
		out = append(out, n)
		return len(out) - 1
	}
	number := make([]int, len(e)) // Where each node of e is in out.
	for i, n := range e {
		for j, arg := range n.Args[:n.Op.Arity()] {
			n.Args[j] = number[arg]
		}
		x := n.Args[0]
		switch {
		case n.Op == kernel.Tan:
			apply(kernel.Div, apply(kernel.Sin, x), apply(kernel.Cos, x))
		case n.Op == kernel.Pow && isConstant(out[n.Args[1]], 2):
			apply(kernel.Mul, x, x)
		case n.Op == kernel.Pow && isConstant(out[n.Args[1]], 3) && n.DType.Size() == 8:
			apply(kernel.Mul, apply(kernel.Mul, x, x), x)
		default:
			out = append(out, n)
		}
		number[i] = len(out) - 1
	}
	return prune(out)
}

func isConstant(n kernel.Node, x float64) bool {
	return n.Op == kernel.Const && n.Const == tensor.FloatScalar(n.DType, x)
}
