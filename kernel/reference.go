package kernel

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tenon/tenon/tensor"
)

// Reference computes k, one element at a time. The call is already broadcast, and each slice of
// bytes begins at the lowest element of its layout. A family accumulates floats in float64 and
// integers in 64 bits, and its value and each node of the epilogue are then rounded to their dtype.
//
// After an [IndexError] the result is partly written.
func Reference(k *Kernel, c Call, operands [][]byte, result []byte) error {
	if err := k.Check(c); err != nil {
		return err
	}
	if len(operands) != len(c.Operands) {
		return fmt.Errorf("%v: %d buffers for %d operands", k, len(operands), len(c.Operands))
	}
	in := make([]view, len(operands))
	var err error
	for i := range in {
		if in[i], err = newView(k.Operands[i], c.Operands[i], operands[i]); err != nil {
			return fmt.Errorf("%v: operand %d: %w", k, i, err)
		}
	}
	out, err := newView(k.Result(), c.Result, result)
	if err != nil {
		return fmt.Errorf("%v: the result: %w", k, err)
	}
	if f, ok := k.Family.(Scatter); ok {
		return f.reference(in[0], in[1], in[2], out)
	}
	if out.Len() == 0 {
		return nil
	}

	family := familyValue(k, in, out.Shape)
	nodes := make([]tensor.Scalar, len(k.Epilogue))
	for at := range coordinates(out.Shape) {
		value, err := family(at)
		if err != nil {
			return err
		}
		out.set(at, k.Epilogue.evaluate(nodes, value, in, at))
	}
	return nil
}

// A valueFunc gives a family's value at each coordinate of the result. It is called in row-major
// order, so it may work a row out when it meets the row's first element.
type valueFunc func(at []int) (tensor.Scalar, error)

func familyValue(k *Kernel, in []view, result []int) valueFunc {
	if len(k.Prologue) > 0 {
		in = []view{k.firstOperand(in), in[1]}
	}
	switch f := k.Family.(type) {
	case Iota:
		position := int64(-1)
		return func([]int) (tensor.Scalar, error) {
			position++
			return tensor.IntScalar(tensor.Int64, position), nil
		}
	case Reduce:
		return f.reference(in[0])
	case MatMul:
		return f.reference(in[0], in[1], k.Value)
	case Conv:
		return f.reference(in[0], in[1], result, k.Value)
	case Pool:
		return f.reference(in[0], result)
	case Norm:
		return f.reference(in[0])
	case Attention:
		return f.reference(in)
	case Resample:
		return f.reference(in[0], in[1], in[2])
	case Gather:
		return f.reference(in[0], in[1])
	case Sort:
		return f.reference(in[0])
	case Scan:
		return f.reference(in[0])
	case Pack:
		return f.reference(in[0])
	}
	return func([]int) (tensor.Scalar, error) { return tensor.Scalar{}, nil } // A Map has no value.
}

// A view is a tensor in memory.
type view struct {
	Layout
	dtype  tensor.DType
	bytes  []byte
	origin int
}

func newView(d tensor.DType, l Layout, bytes []byte) (view, error) {
	length, origin := l.Span()
	if need := length * d.Size(); len(bytes) < need {
		return view{}, fmt.Errorf("its layout spans %d bytes, but it has %d", need, len(bytes))
	}
	return view{l, d, bytes, origin}, nil
}

// offset returns the position of an element. Coordinates left off the end count as 0.
func (v *view) offset(at []int) int {
	offset := v.origin
	for i, x := range at {
		offset += x * v.Strides[i]
	}
	return offset
}

func (v *view) load(offset int) tensor.Scalar {
	return tensor.LoadScalar(v.dtype, v.bytes[offset*v.dtype.Size():])
}

func (v *view) get(at []int) tensor.Scalar { return v.load(v.offset(at)) }

// along returns the element at the given coordinates, but with i as the one along axis.
func (v *view) along(at []int, axis, i int) tensor.Scalar {
	return v.load(v.offset(at) + (i-at[axis])*v.Strides[axis])
}

func (v *view) set(at []int, s tensor.Scalar) { s.Store(v.bytes[v.offset(at)*v.dtype.Size():]) }

// coordinates yields each coordinate of shape in row-major order, in one slice that it reuses.
func coordinates(shape []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		at := make([]int, len(shape))
		for more := first(at, shape); more; {
			more = yield(at) && next(at, shape)
		}
	}
}

// first sets at to the first coordinate of shape, and reports whether there is one.
func first(at, shape []int) bool {
	clear(at)
	return !slices.Contains(shape, 0)
}

// next advances at in row-major order, and reports whether it is still within shape.
func next(at, shape []int) bool {
	for i, n := range slices.Backward(shape) {
		if at[i]++; at[i] < n {
			return true
		}
		at[i] = 0
	}
	return false
}

// fromEnd returns element len(s)-i.
func fromEnd(s []int, i int) int { return s[len(s)-i] }
