// Package static works out, while a module is being built, the elements of the
// small tensors in which ONNX does its shape arithmetic.
//
// It is an abstract interpreter. What it knows of one element is an [Element]:
// a constant, a ratio of two symbolic dimensions, or nothing. So it can find
// that the shape of a (batch, 4) tensor, times 2, is [2 * batch, 8]. An
// [Evaluator] finds the elements of a value when it is first asked, from those
// of its operands. [Facts] holds the lower bounds that let it simplify a
// division, a min or a max.
//
// It evaluates only primitives, and looks through every other operator by its
// decomposition. So it needs no code for any of ONNX's operators.
package static

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// MaxLen is the most elements that are followed in one tensor.
	MaxLen = 4096
	// maxDepth bounds the recursion through values that have not been asked about before.
	maxDepth = 1000
)

// An Evaluator remembers what it has found about the values of one module.
type Evaluator struct {
	Facts

	module   *ir.Module
	elements map[*ir.Value][]Element
	depth    int
}

// New returns an evaluator for the values of m.
func New(m *ir.Module) *Evaluator {
	return &Evaluator{Facts: newFacts(), module: m, elements: map[*ir.Value][]Element{}}
}

// Len returns the number of elements in v, if it is a tensor that is small enough to follow.
func Len(v *ir.Value) (int, bool) {
	t, ok := v.Type.(types.Tensor)
	length := int64(1)
	for _, d := range t.Shape {
		n, constant := d.Const()
		if !constant || n > MaxLen || length*n > MaxLen {
			return 0, false
		}
		length *= n
	}
	return int(length), ok
}

// Elements returns what is known of each element of v, in row-major order, or nil if nothing is.
func (e *Evaluator) Elements(v *ir.Value) []Element {
	length, ok := Len(v)
	switch {
	case !ok || e.depth > maxDepth:
		return nil
	case length == 0:
		return []Element{}
	}
	elements, ok := e.elements[v]
	if !ok {
		e.depth++
		elements = e.evaluate(v.Origin())
		if !slices.ContainsFunc(elements, Element.Known) {
			elements = nil
		}
		e.depth--
		e.elements[v] = elements
	}
	return elements
}

// Constant returns the value of v, or nil unless it is the same in every run.
func (e *Evaluator) Constant(v *ir.Value) *tensor.Tensor {
	if t := v.Constant(); t != nil {
		return t
	}
	return constant(e.Elements(v), v.DType(), shapeOf(v))
}

// Dims returns the elements of v, if all are known to be whole.
func (e *Evaluator) Dims(v *ir.Value) (types.Shape, bool) {
	elements := e.Elements(v)
	dims := make(types.Shape, len(elements))
	for i, element := range elements {
		var ok bool
		if dims[i], ok = element.Dim(); !ok {
			return nil, false
		}
	}
	return dims, elements != nil
}

func (e *Evaluator) evaluate(v *ir.Value) []Element {
	switch expr := v.Expr.(type) {
	case ir.Const:
		return elementsOf(expr.Tensor)
	case ir.Project:
		if tuple := e.expand(v.Args[0].Origin()); tuple != nil && tuple.Expr == (ir.Tuple{}) {
			return e.Elements(tuple.Args[expr.Index])
		}
	case *ir.Apply:
		if !e.hasKnownOperand(v) {
			return nil
		}
		if result := e.expand(v); result != nil {
			return e.Elements(result)
		}
		return e.primitive(v)
	}
	return nil
}

// hasKnownOperand reports whether v has no operands, or something is known of one of them.
func (e *Evaluator) hasKnownOperand(v *ir.Value) bool {
	for operand := range v.Operands() {
		if e.Elements(operand) != nil {
			return true
		}
	}
	return len(v.Args) == 0
}

// expand builds the decomposition of v in a scratch block, and returns its
// result. It returns nil if v has none.
func (e *Evaluator) expand(v *ir.Value) *ir.Value {
	if op := v.Operator(); op == nil || op.Primitive {
		return nil
	}
	block, err := ir.Build(e.module, func(b *ir.Builder) *ir.Value { return b.Expand(v.Expr.(*ir.Apply), v.Args...) })
	if err != nil {
		return nil
	}
	return block.Result
}

func (e *Evaluator) primitive(v *ir.Value) []Element {
	if a, ok := ops.ShapeValue.Match(v); ok {
		elements := make([]Element, len(a.Dims))
		for i, d := range a.Dims {
			elements[i] = whole(a.DType, d)
		}
		return elements
	}
	for operand := range v.Operands() {
		if _, ok := Len(operand); !ok {
			return nil
		}
	}
	if a, ok := ops.TensorConcat.Match(v); ok {
		return e.concat(v, a.Axis)
	}
	if op := v.Operator().Scalar; op != 0 {
		return e.elementwise(v, op)
	}
	if family := v.Family(); family != nil {
		return e.kernel(v, family)
	}
	return e.view(v)
}

// padded is like Elements for a value that is small, but is never nil.
func (e *Evaluator) padded(v *ir.Value) []Element {
	if elements := e.Elements(v); elements != nil {
		return elements
	}
	length, _ := Len(v)
	return make([]Element, length)
}

func (e *Evaluator) view(v *ir.Value) []Element {
	switch {
	case ops.ViewReshape.Is(v):
		return e.Elements(v.Args[0])
	case ops.ViewBroadcast.Is(v):
		return e.stretched(v.Args[0], shapeOf(v))
	}
	if a, ok := ops.ViewTranspose.Match(v); ok {
		from := kernel.Dense(shapeOf(v.Args[0])...).Strides
		strides := make([]int, len(from))
		for i, axis := range a.Axes {
			strides[i] = from[axis]
		}
		return read(e.padded(v.Args[0]), kernel.Layout{Shape: shapeOf(v), Strides: strides}, 0)
	}
	if a, ok := ops.ViewSlice.Match(v); ok {
		if begin, ok := a.Begin.Const(); ok {
			strides := kernel.Dense(shapeOf(v.Args[0])...).Strides
			origin := int(begin) * strides[a.Axis]
			strides[a.Axis] *= a.Step
			return read(e.padded(v.Args[0]), kernel.Layout{Shape: shapeOf(v), Strides: strides}, origin)
		}
	}
	return nil
}

func (e *Evaluator) stretched(v *ir.Value, shape []int) []Element {
	layout, _ := kernel.Dense(shapeOf(v)...).Broadcast(shape) // The operator's relation has checked it.
	return read(e.padded(v), layout, 0)
}

func (e *Evaluator) concat(v *ir.Value, axis int) []Element {
	var joined []Element
	rows := kernel.Layout{Shape: shapeOf(v)[:axis]}.Len()
	for row := range rows {
		for part := range v.Operands() {
			elements := e.padded(part)
			width := len(elements) / rows
			joined = append(joined, elements[row*width:][:width]...)
		}
	}
	return joined
}

// read returns the elements that a layout picks, from the given position of its first.
func read[T any](elements []T, l kernel.Layout, origin int) []T {
	picked := make([]T, l.Len())
	for i := range picked {
		at, rest := origin, i
		for axis, n := range slices.Backward(l.Shape) {
			at += rest % n * l.Strides[axis]
			rest /= n
		}
		picked[i] = elements[at]
	}
	return picked
}

func shapeOf(v *ir.Value) []int {
	shape, _ := v.Shape().Const()
	return shape
}
