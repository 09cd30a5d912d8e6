package ir

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/types"
)

// A Comparison relates two dimensions.
type Comparison string

// The comparisons.
const (
	Equal     Comparison = "=="
	AtMost    Comparison = "<="
	Stretches Comparison = "stretches to" // The left is 1, or equals the right.
)

// A Condition is something that must be true of two dimensions.
type Condition struct {
	Left   types.Dim  `attr:",required"`
	Test   Comparison `attr:",required"`
	Right  types.Dim  `attr:",required"`
	Reason string     // What it means if the condition is false.
}

// ErrShape is wrapped by the error of a [Condition] that is false.
var ErrShape = errors.New("shape mismatch")

// Decide says whether the condition holds, if that is the same for all values of the symbols.
func (c Condition) Decide() (holds, decided bool) {
	one := types.Int(1)
	switch c.Test {
	case AtMost:
		holds = c.Left.AtMost(c.Right)
		return holds, holds || c.Right.Add(one).AtMost(c.Left)
	case Stretches:
		holds = c.Left == c.Right || c.Left == one
		return holds, holds || c.Left.Differs(c.Right) && c.Left.Differs(one)
	}
	return c.Left == c.Right, c.Left == c.Right || c.Left.Differs(c.Right)
}

// Violation returns the error for a condition that is false.
func (c Condition) Violation() error { return violation(c) }

type violation Condition

func (v violation) Error() string {
	verb := map[Comparison]string{Equal: "is not", AtMost: "is more than", Stretches: "is neither 1 nor"}[v.Test]
	return fmt.Sprintf("%s: %v %s %v", v.Reason, v.Left, verb, v.Right)
}

func (violation) Unwrap() error { return ErrShape }

// ShapeCheck stops the run unless its condition holds.
var ShapeCheck = Define(OpDef[Condition]{
	Name:   "shape.check",
	Doc:    `Stops the run unless a test of two dimensions holds: "==", "<=" or "stretches to".`,
	Effect: true,
	Relation: func(c *Checker, a Condition, _ []*Value) types.Type {
		if a.Test != Equal && a.Test != AtMost && a.Test != Stretches {
			c.Failf("unknown test %q", a.Test)
		}
		return types.Unit
	},
})

// LetAttrs are the attributes of [ShapeLet].
type LetAttrs struct {
	Name types.Dim `attr:",required"`
	Dim  types.Dim `attr:",required"`
}

// ShapeLet defines a symbol as a dimension, so that later ones can mention it unexpanded.
var ShapeLet = Define(OpDef[LetAttrs]{
	Name:     "shape.let",
	Doc:      "Defines a symbol as a dimension, which must not be negative.",
	Effect:   true,
	Relation: func(c *Checker, a LetAttrs, _ []*Value) types.Type { return c.definition(a.Name) },
})

// BindAttrs are the attributes of [ShapeBind].
type BindAttrs struct {
	Name types.Dim `attr:",required"`
}

// ShapeBind defines a symbol from data. Sizes that mention the symbol are
// unknown before this point, so the memory planner starts a new region here.
var ShapeBind = Define(OpDef[BindAttrs]{
	Name:     "shape.bind",
	Doc:      "Defines a symbol as the value of an integer scalar, which must not be negative.",
	Operands: []string{"value"},
	Effect:   true,
	Relation: func(c *Checker, a BindAttrs, args []*Value) types.Type {
		if t := c.Ranked(args[0], "the value", 0, 0); !t.DType.IsInteger() {
			c.Failf("the value must be an integer, but is %v", t)
		}
		return c.definition(a.Name)
	},
})

func (c *Checker) definition(name types.Dim) types.Type {
	if _, ok := name.Symbol(); !ok || name == types.Any {
		c.Failf("the name must be a symbol, but is %v", name)
	}
	return types.Unit
}

// DefinedSymbol returns the symbol that v defines, if it applies [ShapeLet] or [ShapeBind].
func DefinedSymbol(v *Value) (string, bool) {
	if a, ok := ShapeLet.Match(v); ok {
		return a.Name.Symbol()
	}
	if a, ok := ShapeBind.Match(v); ok {
		return a.Name.Symbol()
	}
	return "", false
}
