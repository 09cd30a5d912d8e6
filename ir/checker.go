package ir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// MaxRank is the most axes that a tensor may have.
const MaxRank = 32

// A Checker is what a relation or a decomposition uses to state its
// requirements. If a requirement is certainly not met, the method does not
// return: it ends the enclosing [Build] with an error. A requirement that
// depends on a symbol becomes a shape.check, which runs once the symbols have
// values.
type Checker struct {
	// Span is the place in the source that errors and new values are given.
	Span Span

	module  *Module
	op      string // The outermost operator being checked or lowered, which errors name.
	pending []Condition
}

// bailout carries an error from [Checker.Failf] to [Build].
type bailout struct{ err error }

// Failf reports an error, and does not return.
func (c *Checker) Failf(format string, args ...any) {
	err := fmt.Errorf(format, args...)
	if c.op != "" {
		err = fmt.Errorf("%s: %w", c.op, err)
	}
	panic(bailout{&Error{c.Span, err}})
}

// Fresh returns a new symbol, for an extent that depends on data.
func (c *Checker) Fresh() types.Dim { return c.module.Fresh() }

// Tensor returns the type of v, which must be a tensor.
func (c *Checker) Tensor(v *Value) types.Tensor {
	t, ok := v.Type.(types.Tensor)
	if !ok {
		c.Failf("want a tensor, got %v", v.Type)
	}
	return t
}

// Ranked returns the type of v, which must be a tensor with from low to high axes.
func (c *Checker) Ranked(v *Value, what string, low, high int) types.Tensor {
	t := c.Tensor(v)
	switch {
	case low <= t.Rank() && t.Rank() <= high:
	case low == high:
		c.Failf("%s must have rank %d, but is %v", what, low, t)
	case high >= MaxRank:
		c.Failf("%s must have rank %d or more, but is %v", what, low, t)
	default:
		c.Failf("%s must have rank %d to %d, but is %v", what, low, high, t)
	}
	return t
}

// SameDType returns the dtype that the tensors must share.
func (c *Checker) SameDType(tensors ...*Value) tensor.DType {
	first := c.Tensor(tensors[0])
	for _, v := range tensors[1:] {
		if t := c.Tensor(v); t.DType != first.DType {
			c.Failf("operands must have one dtype, but are %v and %v", first, t)
		}
	}
	return first.DType
}

// Axis returns axis as a number from 0, where a negative one counts back from rank.
func (c *Checker) Axis(axis, rank int) int {
	if axis < -rank || axis >= rank {
		c.Failf("axis %d is out of range for rank %d", axis, rank)
	}
	if axis < 0 {
		return axis + rank
	}
	return axis
}

// Equal requires a == b. The reason says what a failure means, as "the inner dimensions differ".
func (c *Checker) Equal(a, b types.Dim, reason string) { c.Require(Condition{a, Equal, b, reason}) }

// AtMost requires a <= b.
func (c *Checker) AtMost(a, b types.Dim, reason string) { c.Require(Condition{a, AtMost, b, reason}) }

// Require requires any condition.
func (c *Checker) Require(condition Condition) {
	switch holds, decided := condition.Decide(); {
	case !condition.Left.Valid() || !condition.Right.Valid():
		c.Failf("%w", types.ErrOverflow)
	case !decided:
		if c.op != "" {
			condition.Reason = c.op + ": " + condition.Reason
		}
		c.pending = append(c.pending, condition)
	case !holds:
		c.Failf("%w", condition.Violation())
	}
}

// Broadcast returns the shape that all of shapes must stretch to, by NumPy's rule.
func (c *Checker) Broadcast(shapes ...types.Shape) types.Shape {
	var result types.Shape
	for _, s := range shapes {
		if len(result) == 0 || slices.Equal(s, result) {
			result = s
			continue
		}
		long, short := result, s
		if len(short) > len(long) {
			long, short = short, long
		}
		result = slices.Clone(long)
		for i, d := range short {
			at := len(long) - len(short) + i
			result[at] = types.Broadcast(long[at], d)
		}
	}
	for _, s := range shapes {
		for i, d := range s {
			if to := result[len(result)-len(s)+i]; d != to && !d.Is(1) {
				c.Require(Condition{d, Stretches, to, fmt.Sprintf("shapes %v do not broadcast", shapeList(shapes))})
			}
		}
	}
	return result
}

func shapeList(shapes []types.Shape) string {
	texts := make([]string, len(shapes))
	for i, s := range shapes {
		texts[i] = s.String()
	}
	return strings.Join(texts, " and ")
}

// withOperator resolves the operator of e, checks the number of operands, and
// calls f. Errors inside f name the outermost operator, which is the one that
// the user wrote.
func (c *Checker) withOperator(e *Apply, args []*Value, f func(instance)) {
	i, err := e.resolve()
	if err != nil {
		c.Failf("%w", err)
	}
	if c.op == "" {
		c.op = e.Name
		defer func() { c.op = "" }()
	}
	operands := i.operator().Operands
	least := len(operands)
	for least > 0 && strings.HasSuffix(operands[least-1], "?") {
		least--
	}
	if len(args) < least || len(args) > len(operands) {
		c.Failf("want the operands (%s), got %d", strings.Join(operands, ", "), len(args))
	}
	f(i)
}

// typeOf runs the relation of e, and refuses a result that no tensor could have.
func (c *Checker) typeOf(e *Apply, args []*Value) (result types.Type) {
	c.withOperator(e, args, func(i instance) {
		result = i.relate(c, args)
		if t, ok := result.(types.Tensor); ok {
			c.checkResult(t)
		}
	})
	return result
}

// checkResult refuses a type that no tensor could have.
func (c *Checker) checkResult(t types.Tensor) {
	switch {
	case t.DType == 0:
		c.Failf("a dtype must be given")
	case t.Rank() > MaxRank:
		c.Failf("the result has rank %d, and the limit is %d", t.Rank(), MaxRank)
	case !t.Bytes().Valid():
		c.Failf("%w", types.ErrOverflow)
	}
	for _, d := range t.Shape {
		if n, ok := d.Const(); ok && n < 0 {
			c.Failf("the result's shape %v has a negative extent", t.Shape)
		}
	}
}

// typeOfLowering builds an operator's decomposition only to read its type. The
// decomposition may define symbols, which mean nothing outside it, so each
// extent that mentions one is replaced by a fresh symbol.
func (c *Checker) typeOfLowering(i instance, args []*Value) types.Type {
	scratch := newBuilder(Checker{Span: c.Span, module: c.module, op: c.op})
	scratch.expanding = true
	result := i.lower(scratch, args).Type
	inner := map[string]bool{}
	for _, v := range scratch.block.Bindings {
		if name, ok := DefinedSymbol(v); ok {
			inner[name] = true
		}
	}
	if len(inner) == 0 {
		return result
	}
	renamed := map[types.Dim]types.Dim{}
	return types.MapDims(result, func(d types.Dim) types.Dim {
		for name := range d.Symbols() {
			if inner[name] {
				if _, ok := renamed[d]; !ok {
					renamed[d] = c.Fresh()
				}
				return renamed[d]
			}
		}
		return d
	})
}

// TypeOf returns the type of v, which applies an operator to operands that are typed.
func (m *Module) TypeOf(v *Value) (t types.Type, err error) {
	_, err = Build(m, func(b *Builder) *Value {
		b.Span = v.Span
		t = b.typeOf(v.Expr.(*Apply), v.Args)
		b.pending = nil
		return nil
	})
	return t, err
}

// OperandType returns the type that an operand of v must have, given the operator's attributes and
// the operands before it, which are typed. It returns nil if they do not determine that type.
func (m *Module) OperandType(v *Value, operand int) (t types.Type, err error) {
	if operand == 0 {
		return nil, nil
	}
	_, err = Build(m, func(b *Builder) *Value {
		b.Span = v.Span
		b.withOperator(v.Expr.(*Apply), v.Args, func(i instance) { t = i.nextOperand(b, v.Args[:operand]) })
		b.pending = nil
		return nil
	})
	return t, err
}
