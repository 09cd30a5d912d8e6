package memory

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// DimOf returns the dimension that a canonical operand is. See [Canonical].
func DimOf(v *ir.Value) types.Dim { return v.Expr.(ir.Dim).Dim }

// ShapeOf returns the dimensions that a canonical operand lists. See [Canonical].
func ShapeOf(v *ir.Value) types.Shape {
	shape := make(types.Shape, len(v.Args))
	for i, element := range v.Args {
		shape[i] = DimOf(element)
	}
	return shape
}

// A number is a size, an offset, an extent or a stride, however it is written.
type number struct {
	dim types.Dim
	// If the number is computed when the program runs, it is this element of this tensor.
	tensor  *ir.Value
	element int
}

func (n number) constant() (int64, bool) {
	value, ok := n.dim.Const()
	return value, ok && n.tensor == nil
}

// unwrap looks through aliases and device annotations.
func unwrap(v *ir.Value) *ir.Value {
	for {
		if v = v.Origin(); !applies(v, "on_device") {
			return v
		}
		v = v.Args[0]
	}
}

func applies(v *ir.Value, operator string) bool {
	e, ok := v.Expr.(*ir.Apply)
	return ok && e.Name == operator
}

func readScalar(c *ir.Checker, v *ir.Value, what string) number {
	t, ok := v.Type.(types.Tensor)
	if !ok || t.Rank() != 0 || t.DType != tensor.Int64 && (!t.DType.IsInteger() || unwrap(v).Constant() == nil) {
		c.Failf("%s must be a dimension or an int64 scalar, but is %v", what, v.Type)
	}
	return readElement(c, v, 0, what)
}

func readVector(c *ir.Checker, v *ir.Value, what string) []number {
	t, ok := v.Type.(types.Tensor)
	if !ok || t.Rank() != 1 || t.DType != tensor.Int32 && t.DType != tensor.Int64 {
		c.Failf("%s must be a list, or a vector of int32 or int64, but is %v", what, v.Type)
	}
	length, ok := t.Shape[0].Const()
	if !ok || length > ir.MaxRank {
		c.Failf("%s must have a fixed length of at most %d, but is %v", what, ir.MaxRank, t)
	}
	numbers := make([]number, length)
	for i := range numbers {
		numbers[i] = readElement(c, v, i, what)
	}
	return numbers
}

// readShape reads a vector of extents. As in TVM, a scalar may stand for an asserted rank of 0.
func readShape(c *ir.Checker, v *ir.Value, asserted types.Shape) []number {
	if asserted != nil && len(asserted) == 0 && v.Rank() == 0 && v.DType().IsInteger() {
		return nil
	}
	extents := readVector(c, v, "the shape")
	for _, extent := range extents {
		notNegative(c, extent, "an extent")
	}
	return extents
}

func readElement(c *ir.Checker, v *ir.Value, i int, what string) number {
	origin := unwrap(v)
	switch e := origin.Expr.(type) {
	case ir.Dim:
		return known(c, e.Dim, what)
	case ir.List:
		if d, ok := origin.Args[i].Expr.(ir.Dim); ok && isDefinite(d.Dim) { // The usual case, which needs no message.
			return number{dim: d.Dim}
		}
		return readScalar(c, origin.Args[i], "each element of "+what)
	case ir.Const:
		n := e.Tensor.At(i).Int()
		if n < 0 && e.Tensor.DType().IsUnsigned() {
			c.Failf("%s is more than %d", what, int64(math.MaxInt64))
		}
		return number{dim: types.Int(n)}
	}
	if a, ok := ops.ShapeValue.Match(origin); ok {
		return known(c, a.Dims[i], what)
	}
	// While types are being inferred, that of the operand of vm.shape_of may not be settled.
	if shapeOf.Is(origin) && i < origin.Args[0].Rank() && origin.Args[0].Shape()[i] != types.Any {
		return known(c, origin.Args[0].Shape()[i], what)
	}
	return number{tensor: v, element: i}
}

func known(c *ir.Checker, d types.Dim, what string) number {
	if !d.Valid() {
		c.Failf("%s: %w", what, types.ErrOverflow)
	}
	if !isDefinite(d) {
		c.Failf(`%s cannot be "?"`, what)
	}
	return number{dim: d}
}

// isDefinite reports whether d is valid, and does not mention [types.Any].
func isDefinite(d types.Dim) bool {
	unknown, _ := types.Any.Symbol()
	for name := range d.Symbols() {
		if name == unknown {
			return false
		}
	}
	return d.Valid()
}

func notNegative(c *ir.Checker, n number, what string) {
	if value, ok := n.constant(); ok && value < 0 {
		c.Failf("%s must not be negative, but is %d", what, value)
	}
}

// typeShape returns all that is known of a shape from its extents and, unless that is nil, from
// what it is asserted to be.
func typeShape(c *ir.Checker, extents []number, asserted types.Shape) types.Shape {
	if asserted != nil && len(asserted) != len(extents) {
		c.Failf("the shape has %d extents, but is asserted to be %v", len(extents), asserted)
	}
	shape := make(types.Shape, len(extents))
	for i, extent := range extents {
		switch {
		case asserted != nil && asserted[i] != types.Any:
			if extent.tensor == nil && extent.dim.Differs(asserted[i]) {
				c.Failf("extent %d is %v, but the shape is asserted to be %v", i, extent.dim, asserted)
			}
			shape[i] = asserted[i]
		case extent.tensor != nil:
			shape[i] = c.Fresh()
		default:
			shape[i] = extent.dim
		}
	}
	return shape
}
