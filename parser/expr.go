package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
)

// expr adds the bindings that compute an expression, in order, and returns its value.
func (r *reader) expr(n syntax.Node) *ir.Value {
	switch n.Kind {
	case syntax.Local, syntax.Graph:
		return r.use(n)
	case syntax.Global:
		return r.atom(n, ir.Global{Name: r.variableName(n)})
	case syntax.Int, syntax.Number, syntax.Negative, syntax.Bool:
		return r.atom(n, r.constant(n))
	case syntax.Meta:
		return r.metaOperand(n)
	case syntax.Name:
		return r.bareName(n)
	case syntax.Parens:
		return r.atom(n, ir.Tuple{}, mapNodes(elements(n), r.expr)...)
	case syntax.Block:
		return r.expr(n.Children[0])
	case syntax.Expr:
		return r.sequence(n.Children)
	case syntax.Infix:
		rest := n.Children
		return r.infix(&rest, 0)
	case syntax.Operand:
		return r.postfix(n.Children[0], n.Children[1:])
	case syntax.Lambda:
		return r.emit(n, r.function(n.Children[0]))
	case syntax.IfElse:
		condition := r.expr(n.Children[0])
		return r.emit(n, &ir.If{Then: r.block(n.Children[1]), Else: r.block(n.Children[2])}, condition)
	case syntax.Match:
		return r.match(n)
	case syntax.Loop:
		return r.loop(n)
	case syntax.List, syntax.Symbol:
		return r.invalid(n, "a list or a dimension can only be an attribute, or an operand of memory.*")
	case syntax.String:
		return r.invalid(n, "a string can only be an attribute")
	}
	return r.invalid(n, "%s needs its operands, in parentheses", r.text(n))
}

func (r *reader) atom(at syntax.Node, e ir.Expr, args ...*ir.Value) *ir.Value {
	return &ir.Value{Expr: e, Args: args, Span: r.span(at)}
}

// invalid reports an error, and returns a stand-in for the expression.
func (r *reader) invalid(at syntax.Node, format string, args ...any) *ir.Value {
	r.errorf(at, format, args...)
	return r.atom(at, ir.Tuple{})
}

func mapNodes[T any](nodes []syntax.Node, f func(syntax.Node) T) []T {
	mapped := slices.Grow([]T(nil), len(nodes))
	for _, n := range nodes {
		mapped = append(mapped, f(n))
	}
	return mapped
}

// elements returns the parts of a tuple or a list.
func elements(n syntax.Node) []syntax.Node {
	return slices.DeleteFunc(slices.Clone(n.Children), func(part syntax.Node) bool { return part.Kind == syntax.Comma })
}

func (r *reader) sequence(parts []syntax.Node) *ir.Value {
	defer r.locals.leave(r.locals.enter())
	last := len(parts) - 1
	for i, part := range parts[:last] {
		switch part.Kind {
		case syntax.Let:
			r.let(part.Children[0], part.Children[1])
		case syntax.GraphBinding:
			r.graphBinding(part)
		case syntax.FreeVar:
			r.freeVar(part)
		default:
			r.binding(part)
		}
		parts[i].Children = nil // The tree shrinks as the module grows.
	}
	return r.expr(parts[last])
}

// binding reads n, and returns a binding for its value that has no name yet.
// That is the last binding that n added, if it is the value, and otherwise a
// new alias.
func (r *reader) binding(n syntax.Node) *ir.Value {
	before := len(r.current.steps)
	v := r.expr(n)
	if added := r.current.steps[before:]; len(added) > 0 && added[len(added)-1].value == v && v.Name == "" && v.Annotation == nil {
		return v
	}
	return r.emit(n, ir.Alias{}, v)
}

func (r *reader) let(variable, value syntax.Node) {
	name, attrs, annotation := r.variable(variable)
	var v *ir.Value
	if value.Kind == syntax.Lambda {
		v = &ir.Value{Span: r.span(value)}
		r.locals.bind(name, local{value: v})
		v.Expr = r.function(value.Children[0])
		r.add(v)
	} else {
		v = r.binding(value)
	}
	if len(attrs) > 0 { // TVM writes a device here, which means what this operator does.
		v = r.emit(variable, &ir.Apply{Name: "on_device", Attrs: attrs}, v)
	}
	v.Name = name.kept()
	v.Annotation = annotation
	r.locals.bind(name, local{value: v})
}

func (r *reader) freeVar(n syntax.Node) {
	if r.open == nil {
		r.errorf(n, "free_var declares an input of a bare expression; in a def, write a parameter")
		r.param(n.Children[0], names{})
		return
	}
	r.open.Params = append(r.open.Params, r.param(n.Children[0], r.freeVars))
}

var infixOperators = map[string]struct {
	name       string
	precedence int
}{
	"*": {"multiply", 3}, "/": {"divide", 3},
	"+": {"add", 2}, "-": {"subtract", 2},
	"<": {"less", 1}, "<=": {"less_equal", 1}, ">": {"greater", 1}, ">=": {"greater_equal", 1},
	"==": {"equal", 0}, "!=": {"not_equal", 0},
}

// infix parses a chain of infix operators by precedence climbing. It takes an
// operand off rest, and then each operator that binds at least as tightly as
// precedence. It recurses once per level of precedence, however long the chain.
func (r *reader) infix(rest *[]syntax.Node, precedence int) *ir.Value {
	left := r.expr((*rest)[0])
	for *rest = (*rest)[1:]; len(*rest) > 0; {
		token := (*rest)[0]
		operator := infixOperators[r.text(token)]
		if operator.precedence < precedence {
			break
		}
		*rest = (*rest)[1:]
		left = r.emit(token, &ir.Apply{Name: operator.name}, left, r.infix(rest, operator.precedence+1))
	}
	return left
}

// postfix applies calls and projections to head, from left to right.
func (r *reader) postfix(head syntax.Node, suffixes []syntax.Node) *ir.Value {
	var v *ir.Value
	if arguments, ok := syntax.Cut(&suffixes, syntax.Arguments); ok {
		v = r.firstCall(head, arguments)
	} else {
		v = r.expr(head)
	}
	for _, suffix := range suffixes {
		if suffix.Kind == syntax.Field {
			v = r.project(head, v, suffix)
		} else {
			v = r.call(head, v, suffix)
		}
	}
	return v
}

func (r *reader) project(at syntax.Node, tuple *ir.Value, field syntax.Node) *ir.Value {
	index, err := strconv.ParseInt(r.text(field)[1:], 10, 32)
	if err != nil {
		return r.invalid(at, "no tuple has a field %.40s", r.text(field))
	}
	return r.emit(at, ir.Project{Index: int(index)}, tuple)
}

// firstCall reads a call whose head may be something that is no value, such as an operator.
func (r *reader) firstCall(head, arguments syntax.Node) *ir.Value {
	switch head.Kind {
	case syntax.Ref:
		return r.refOperation(head, arguments, ir.NewRef{}, "a value")
	case syntax.RefRead:
		return r.refOperation(head, arguments, ir.ReadRef{}, "a reference")
	case syntax.RefWrite:
		return r.refOperation(head, arguments, ir.WriteRef{}, "a reference", "a value")
	case syntax.Name, syntax.String:
		name := r.word(head)
		if head.Kind == syntax.Name && r.isConstructor(name) {
			return r.call(head, r.atom(head, ir.Constructor{Name: name}), arguments)
		}
		args, attrs := r.arguments(name, arguments)
		return r.emit(head, &ir.Apply{Name: name, Attrs: attrs}, args...)
	}
	return r.call(head, r.expr(head), arguments)
}

func (r *reader) call(at syntax.Node, callee *ir.Value, arguments syntax.Node) *ir.Value {
	args, attrs := r.arguments("", arguments)
	return r.emit(at, ir.Call{Attrs: attrs}, slices.Insert(args, 0, callee)...)
}

func (r *reader) refOperation(head, arguments syntax.Node, e ir.Expr, operands ...string) *ir.Value {
	args, attrs := r.arguments("", arguments)
	if len(args) != len(operands) || len(attrs) > 0 {
		return r.invalid(head, "%s takes %s, and nothing else", r.text(head), strings.Join(operands, " and "))
	}
	return r.emit(head, e, args...)
}

// arguments reads the operands and attributes of a call. The name of the
// operator is empty if the callee is not one.
func (r *reader) arguments(operator string, n syntax.Node) ([]*ir.Value, ir.Attrs) {
	operand := r.expr
	if lexicon.TakesDims(operator) {
		operand = r.dimOperand
	}
	operands, attrs := splitAttrs(n.Children)
	if last := len(operands) - 1; last >= 0 && len(attrs) == 0 {
		if record, ok := r.metaRecord(operands[last]); ok {
			return mapNodes(operands[:last], operand), record.Fields
		}
	}
	return mapNodes(operands, operand), r.fields(operator, attrs)
}

// dimOperand reads an operand of memory.*, where a bare integer is a dimension.
func (r *reader) dimOperand(n syntax.Node) *ir.Value {
	switch {
	case n.Kind == syntax.List:
		return r.atom(n, ir.List{}, mapNodes(n.Children, r.dimOperand)...)
	case r.isDim(n):
		return r.atom(n, ir.Dim{Dim: r.dim(n)})
	}
	return r.expr(n)
}

func (r *reader) isConstructor(name string) bool {
	_, declared := r.variants[name]
	return declared || lexicon.IsConstructor(name)
}

// bareName reads a name that is not called, which only a constructor can be.
func (r *reader) bareName(n syntax.Node) *ir.Value {
	name := r.text(n)
	if !r.isConstructor(name) {
		if hint := r.hint(localName{text: name}); hint != "" {
			return r.invalid(n, "%s is not a value%s", name, hint)
		}
		return r.invalid(n, "%s is not a value: an operator must be called, and a dimension cannot stand here", name)
	}
	constructor := r.atom(n, ir.Constructor{Name: name})
	variant, declared := r.variants[name]
	if declared && len(variant.Fields) == 0 || !declared && slices.Contains(preludeConstants, name) {
		return r.emit(n, ir.Call{}, constructor)
	}
	return constructor
}

// preludeConstants are the constructors of the prelude that have no fields.
var preludeConstants = []string{"Nil", "None"}

func (r *reader) match(n syntax.Node) *ir.Value {
	parts := n.Children
	_, partial := syntax.Cut(&parts, syntax.Partial)
	subject := r.expr(parts[0])
	arms := mapNodes(parts[1:], func(arm syntax.Node) ir.Arm {
		defer r.locals.leave(r.locals.enter())
		pattern := r.pattern(arm.Children[0], names{})
		return ir.Arm{Pattern: pattern, Body: r.block(arm.Children[1])}
	})
	return r.emit(n, &ir.Match{Arms: arms, Partial: partial}, subject)
}

func (r *reader) loop(n syntax.Node) *ir.Value {
	index := n.Children[0]
	test := n.Children[1]
	count := n.Children[2]
	body := n.Children[3]
	if r.text(test) != "<" {
		r.errorf(test, "a loop is written for (index < count)")
	}
	return r.emit(n, &ir.Loop{Index: r.symbol(index), Count: r.dim(count), Body: r.block(body)})
}

func (r *reader) pattern(n syntax.Node, variables names) *ir.Pattern {
	p := &ir.Pattern{Span: r.span(n)}
	var fields []syntax.Node
	switch n.Kind {
	case syntax.Variable:
		p.Var = r.param(n, variables)
	case syntax.TuplePattern:
		p.Tuple = true
		fields = n.Children
	case syntax.VariantPattern:
		p.Constructor = r.text(n.Children[0])
		if len(n.Children) > 1 {
			fields = n.Children[1].Children
		}
	}
	p.Fields = mapNodes(fields, func(field syntax.Node) *ir.Pattern { return r.pattern(field, variables) })
	return p
}
