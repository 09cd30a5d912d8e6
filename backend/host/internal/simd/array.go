package simd

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// An array is a contiguous run of elements, which stay in their own dtype. This file chooses the
// loops over arrays. Every such loop is written in Go, in portable_array.go, and a level may have a
// vector loop for the common cases: whole vectors of ordinary values. That stops at whatever else
// it meets, the loop in Go does a few elements, and the vector loop goes on from there.

// An ArrayLoop computes Dst from A, B and C, element by element. Dst may be the same as an operand
// whose elements have its size. Call one by [ArrayArgs.Run].
type ArrayLoop func(*ArrayArgs)

// ArrayArgs are the arguments of an [ArrayLoop]. They must not be on the stack.
type ArrayArgs struct {
	dst, a, b, c view.Addr
	from, end    int // The positions of the elements that are left.
	mapping      MapArgs
}

// Run applies a loop to n elements. An operand that it does not take is 0, or any array as long.
func (args *ArrayArgs) Run(loop ArrayLoop, n int, dst, a, b, c view.Addr) {
	args.dst, args.a = dst, a
	args.b, args.c = b, c
	args.from, args.end = 0, n
	loop(args)
}

// arrayLoops are the vector loops of a level. Any may be missing.
type arrayLoops struct {
	operations, folds map[operation]ArrayLoop
	conversions       map[conversion]ArrayLoop
	floatKeys         ArrayLoop
	// splats has [Splat] for elements of 1, 2 and 8 bytes, by their size. A row has at least [splatBytes].
	splats [9]func(*MapArgs)
}

type (
	// An operation names a loop by the dtype of its last operand.
	operation struct {
		op    kernel.Op
		dtype tensor.DType
	}
	conversion struct{ from, to tensor.DType }
)

const splatBytes = 32

// accelerated combines a vector loop, which may be nil, with the loop in Go that does the same.
func accelerated(vector, exact ArrayLoop) ArrayLoop {
	const widestVector = 32 // In elements.
	if vector == nil {
		return exact
	}
	return func(a *ArrayArgs) {
		end := a.end
		for vector(a); a.from < end; vector(a) {
			a.end = min(a.from+widestVector, end)
			exact(a)
			a.from, a.end = a.end, end
			if a.from == end {
				return
			}
		}
	}
}

// Computed returns the dtype of the arrays in which elements of d are computed.
func Computed(d tensor.DType) tensor.DType {
	if d == tensor.Float16 || d == tensor.BFloat16 {
		return tensor.Float32
	}
	return d
}

var unsignedOfSize = [...]tensor.DType{1: tensor.Uint8, 2: tensor.Uint16, 4: tensor.Uint32, 8: tensor.Uint64}

// canonical returns the one name of all the operations that do the same to the same bits.
func canonical(op kernel.Op, d tensor.DType) operation {
	switch op {
	case kernel.Select:
		d = unsignedOfSize[d.Size()]
	case kernel.Not:
		if d != tensor.Bool {
			d = unsignedOfSize[d.Size()]
		}
	case kernel.Neg, kernel.Add, kernel.Sub, kernel.Mul, kernel.And, kernel.Or, kernel.Xor, kernel.ShiftLeft, kernel.Equal, kernel.NotEqual:
		if !d.IsFloat() {
			d = unsignedOfSize[d.Size()]
		}
	default:
		if d == tensor.Bool {
			d = tensor.Uint8
		}
	}
	return operation{op, d}
}

// FloatOps gives the loop over rows for each operation from float32 to float32 that has one.
var FloatOps = map[kernel.Op]MapOp{
	kernel.Neg: Neg, kernel.Abs: Abs, kernel.Sign: Sign, kernel.Sqrt: Sqrt,
	kernel.Floor: Floor, kernel.Ceil: Ceil, kernel.Trunc: Trunc,
	kernel.Exp: Exp, kernel.Expm1: Expm1, kernel.Log: Log, kernel.Log1p: Log1p,
	kernel.Sigmoid: Sigmoid, kernel.Erf: Erf,
	kernel.Sin: Sin, kernel.Cos: Cos, kernel.Asin: Asin, kernel.Acos: Acos, kernel.Atan: Atan,
	kernel.Sinh: Sinh, kernel.Cosh: Cosh, kernel.Tanh: Tanh, kernel.Asinh: Asinh, kernel.Acosh: Acosh, kernel.Atanh: Atanh,
	kernel.Add: Add, kernel.Sub: Sub, kernel.Mul: Mul, kernel.Div: Div, kernel.Min: Min, kernel.Max: Max,
}

// Operation returns the loop for op, which is not a cast, on operands of a [Computed] dtype.
func (l *Level) Operation(op kernel.Op, d tensor.DType) ArrayLoop {
	if rows, ok := FloatOps[op]; ok && d == tensor.Float32 && l.Map[rows] != nil {
		loop := l.Map[rows]
		return func(a *ArrayArgs) {
			m := &a.mapping
			m.Rows, m.Cols = 1, a.end
			m.Dst.Addr, m.A.Addr = a.dst, a.a
			m.B.Addr, m.C.Addr = a.b, 0
			loop(m)
		}
	}
	name := canonical(op, d)
	return accelerated(l.arrays.operations[name], portableOperation(name))
}

// Exact is a level that approximates no function, and needs no processor's instructions.
var Exact = &portable

// Fold returns the loop that combines all of A into the one element of Dst, whose old value counts
// too. The operation is Add, Mul, Min or Max, and the dtype is a [Computed] one.
func (l *Level) Fold(op kernel.Op, d tensor.DType) ArrayLoop {
	name := canonical(op, d)
	return accelerated(l.arrays.folds[name], portableLoops[name.dtype].fold(op))
}

// SameBits reports whether a cast leaves every bit as it is, and so needs no loop.
func SameBits(from, to tensor.DType) bool {
	return from == to || from.Size() == to.Size() && !from.IsFloat() && to.IsInteger()
}

// Conversion returns the loop that casts, as [tensor.Scalar.Cast] does. If one of the dtypes is not a
// [Computed] one, the other must be float32.
func (l *Level) Conversion(from, to tensor.DType) ArrayLoop {
	switch {
	case from != Computed(from):
		return func(a *ArrayArgs) {
			l.Load(&a.mapping, Rows{Addr: a.dst}, view.Plane{Addr: a.a, Col: from.Size()}, from, 1, a.end)
		}
	case to != Computed(to):
		return func(a *ArrayArgs) {
			l.Store(&a.mapping, view.Plane{Addr: a.dst, Col: to.Size()}, to, Rows{Addr: a.a}, 1, a.end)
		}
	case from == tensor.Bool:
		from = tensor.Uint8
	}
	return accelerated(l.arrays.conversions[conversion{from, to}], portableLoops[from].conversion(to))
}

// FloatKeys returns the loop that turns each float64 into an int64 that sorts as it does. The two
// zeros get one key, and every NaN gets the greatest.
func (l *Level) FloatKeys() ArrayLoop { return accelerated(l.arrays.floatKeys, floatKeys) }
