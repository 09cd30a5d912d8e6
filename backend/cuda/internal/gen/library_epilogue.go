package gen

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// absent stands for an operand or a node that there is none of.
const absent = -1

// A splitEpilogue is one that is shared between cuBLASLt and a launch after it. The library adds a bias to
// each row and a residual to each element, and rounds to the result's dtype. For example, it takes
// all of value + bias + x, and leaves the tail erf(value) of erf(value + bias).
//
// The library's activations are not used. Its GELU is an approximation, and its ReLU is not
// promised to keep NaN.
type splitEpilogue struct {
	bias, residual int // Operands, or absent.
	tail           kernel.Expr
}

// splitEpilogue gives the library as much of the kernel's epilogue as it can take. It reports
// false if the rest could not then be applied in place.
func (p *planner) splitEpilogue(arrange arrangement) (splitEpilogue, bool) {
	expr, result := p.kernel.Epilogue, p.kernel.Result()
	split := splitEpilogue{bias: absent, residual: absent}
	if len(expr) == 0 {
		return split, true
	}
	isValue := func(n kernel.Node) bool { return n.Op == kernel.Value }
	last := slices.IndexFunc(expr, isValue) // The last node that the library computes.
	if last == absent || slices.ContainsFunc(expr[last+1:], isValue) {
		return split, false
	}
	for {
		next := onlyReader(expr, last)
		if next == absent || expr[next].DType != result {
			break
		}
		// The library rounds once, at the end, so nothing may follow a cast.
		if expr[next].Op == kernel.Cast {
			last = next
			break
		}
		if !p.takeAddend(&split, expr[next], last, arrange) {
			break
		}
		last = next
	}
	if last == len(expr)-1 {
		return split, true
	}
	split.tail = after(expr, last)
	axes := func(l kernel.Layout) group { return span(l, 0, len(l.Shape)).merged() }
	// An operand that is laid out as the result is may be the same memory, which the library has overwritten by then.
	mayBeResult := func(n kernel.Node) bool {
		return n.Op == kernel.Load && slices.Equal(axes(p.call.Operands[n.Args[0]]), axes(p.call.Result))
	}
	return split, expr[last].DType == result && !slices.ContainsFunc(split.tail, mayBeResult)
}

// takeAddend reports whether n adds a first bias or a first residual to the node sum, and if so records that.
func (p *planner) takeAddend(split *splitEpilogue, n kernel.Node, sum int, arrange arrangement) bool {
	if n.Op != kernel.Add {
		return false
	}
	addend := p.kernel.Epilogue[n.Args[0]]
	if n.Args[0] == sum {
		addend = p.kernel.Epilogue[n.Args[1]]
	}
	if addend.Op != kernel.Load {
		return false
	}
	operand := p.operand(addend.Args[0])
	_, isMatrix := arrangedMatrix(operand, arrange)
	switch {
	case split.bias == absent && isBias(operand, arrange):
		split.bias = operand.buffer
	case split.residual == absent && isMatrix:
		split.residual = operand.buffer
	default:
		return false
	}
	return true
}

// isBias reports whether a is one dense vector that every row repeats.
func isBias(a array, arrange arrangement) bool {
	batch, row, col := arrange(a.Layout)
	moves := func(a axis) bool { return a.stride != 0 }
	return !slices.ContainsFunc(slices.Concat(batch, row).merged(), moves) && len(col.merged()) == 1 && col.fastest().stride == 1
}

// onlyReader returns the node that reads the node i, or absent unless there is just one.
func onlyReader(expr kernel.Expr, i int) int {
	reader := absent
	for j, n := range expr {
		if slices.Contains(n.Args[:n.Op.Arity()], i) {
			if reader != absent {
				return absent
			}
			reader = j
		}
	}
	return reader
}

// after returns the expression in which the node cut is the value, without the nodes that only led up to it.
func after(expr kernel.Expr, cut int) kernel.Expr {
	expr = slices.Clone(expr)
	expr[cut] = kernel.Node{Op: kernel.Value, DType: expr[cut].DType}
	needed := make([]bool, len(expr))
	needed[len(expr)-1] = true
	for i, n := range slices.Backward(expr) {
		for _, arg := range n.Args[:n.Op.Arity()] {
			needed[arg] = needed[arg] || needed[i]
		}
	}
	var tail kernel.Expr
	moved := make([]int, len(expr))
	for i, n := range expr {
		if !needed[i] {
			continue
		}
		for j := range n.Op.Arity() {
			n.Args[j] = moved[n.Args[j]]
		}
		moved[i] = len(tail)
		tail = append(tail, n)
	}
	return tail
}
