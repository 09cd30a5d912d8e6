package parser

import (
	"regexp"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
	"github.com/tenon/tenon/types"
)

// A dimFunc is a function of two dimensions.
type dimFunc func(a, b types.Dim) types.Dim

// dimFuncs holds the functions that a dimension may apply, by their names in text.
var dimFuncs = map[string]dimFunc{
	"floordiv":  types.Dim.FloorDiv,
	"min":       types.Min,
	"max":       types.Max,
	"broadcast": types.Broadcast,
}

// isDim reports whether n is made only of unsuffixed integers and symbols. That is what tells the
// dimension max(a, 1) from the operator max(%x).
func (r *reader) isDim(n syntax.Node) bool {
	switch n.Kind {
	case syntax.Int, syntax.Name, syntax.Symbol:
		return true
	case syntax.Negative:
		return n.Children[1].Kind == syntax.Int
	case syntax.Infix:
		for i := 0; i < len(n.Children); i += 2 {
			if !r.isDim(n.Children[i]) {
				return false
			}
		}
		return true
	}
	_, a, b, ok := r.dimCall(n)
	return ok && r.isDim(a) && r.isDim(b)
}

// dimCall takes apart a call of one of dimFuncs.
func (r *reader) dimCall(n syntax.Node) (f dimFunc, a, b syntax.Node, ok bool) {
	head, args, ok := simpleCall(n)
	if !ok || len(args) != 2 || args[1].Kind == syntax.Attr {
		return f, a, b, false
	}
	f = dimFuncs[r.text(head)]
	return f, args[0], args[1], f != nil
}

// simpleCall takes apart a name that is followed by arguments and nothing more.
func simpleCall(n syntax.Node) (head syntax.Node, args []syntax.Node, ok bool) {
	if n.Kind != syntax.Operand || len(n.Children) != 2 || n.Children[1].Kind != syntax.Arguments {
		return head, nil, false
	}
	head = n.Children[0]
	return head, n.Children[1].Children, head.Kind == syntax.Name || head.Kind == syntax.String
}

func (r *reader) dim(n syntax.Node) types.Dim {
	d := r.uncheckedDim(n)
	if !d.Valid() {
		r.errorf(n, "this dimension does not fit in 64 bits, or has too many terms")
		return types.Any
	}
	return d
}

func (r *reader) uncheckedDim(n syntax.Node) types.Dim {
	switch n.Kind {
	case syntax.Name, syntax.Symbol:
		return r.symbol(n)
	case syntax.Infix:
		return r.polynomial(n.Children)
	case syntax.Int, syntax.Number, syntax.Negative:
		if s := r.constant(n).Tensor.At(0); s.DType().IsInteger() {
			return types.Int(s.Int())
		}
	case syntax.Meta:
		switch l := r.metaLiteral(n).(type) {
		case ir.Dim:
			return l.Dim
		// The metadata is missing. A symbol at least makes every mention the same
		// number.
		case ir.Meta:
			return types.Sym(r.text(n))
		}
	}
	if f, a, b, ok := r.dimCall(n); ok {
		return f(r.dim(a), r.dim(b))
	}
	r.errorf(n, "expected a dimension: integers and names, with +, -, *, floordiv, min, max or broadcast")
	return types.Any
}

var numberedSymbol = regexp.MustCompile(`^\?\d+$`)

func (r *reader) symbol(token syntax.Node) types.Dim {
	name := r.word(token)
	if numberedSymbol.MatchString(name) {
		number, err := strconv.ParseInt(name[1:], 10, 32)
		if err != nil {
			r.errorf(token, "the number of this symbol is too large")
		}
		r.module.Symbols = max(r.module.Symbols, int(number))
	}
	return types.Sym(name)
}

// polynomial reads operands and operators in turn, as a sum of products.
func (r *reader) polynomial(parts []syntax.Node) types.Dim {
	var sum types.Dim
	product := r.dim(parts[0])
	for i := 1; i < len(parts) && sum.Valid() && product.Valid(); i += 2 {
		operator, operand := parts[i], parts[i+1]
		switch r.text(operator) {
		case "*":
			product = product.Mul(r.dim(operand))
		case "+":
			sum = sum.Add(product)
			product = r.dim(operand)
		case "-":
			sum = sum.Add(product)
			product = r.negated(operator, operand)
		case "/":
			r.errorf(operator, `a dimension cannot use "/"; write floordiv(a, b)`)
		default:
			r.errorf(operator, "a dimension cannot use %q", r.text(operator))
		}
	}
	return sum.Add(product)
}

// negated returns minus the operand. It reads a number together with its sign,
// because the magnitude of the least int64 does not fit in an int64.
func (r *reader) negated(minus, operand syntax.Node) types.Dim {
	if operand.Kind != syntax.Int {
		return r.dim(operand).Mul(types.Int(-1))
	}
	negative := minus
	negative.Kind = syntax.Negative
	negative.Children = []syntax.Node{minus, operand}
	return r.dim(negative)
}
