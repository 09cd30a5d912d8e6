package fused

import (
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// Outline copies bindings into a Primitive function that gives the last of them, and returns it
// with the operands to call it on. Scalar constants stay in the body, unless a family reads them.
func Outline(members []*ir.Value) (*ir.Function, []*ir.Value) {
	fn := &ir.Function{Attrs: Primitive, Body: &ir.Block{}}
	var operands []*ir.Value
	inner := make(map[*ir.Value]*ir.Value, 2*len(members))
	for _, v := range members {
		copied := &ir.Value{Expr: v.Expr, Args: slices.Clone(v.Args), Type: v.Type, Span: v.Span}
		for i, arg := range v.Args {
			if _, ok := arg.Expr.(ir.Const); ok && arg.Rank() == 0 && v.Family() == nil {
				continue
			}
			if inner[arg] == nil {
				inner[arg] = ir.NewParam("p"+strconv.Itoa(len(operands)), arg.Type)
				fn.Params = append(fn.Params, inner[arg])
				operands = append(operands, arg)
			}
			copied.Args[i] = inner[arg]
		}
		inner[v] = copied
		fn.Body.Bindings = append(fn.Body.Bindings, copied)
		fn.Body.Result = copied
		fn.Body.Span = v.Span
	}
	return fn, operands
}

// CopyKernel adds the kernel that copies a tensor of type t.
func CopyKernel(b *ir.Builder, t types.Type) *ir.Value {
	p := ir.NewParam("p0", t)
	fn := &ir.Function{Params: []*ir.Value{p}, Attrs: Primitive, Body: &ir.Block{Result: p, Span: b.Span}}
	return b.Emit(fn, fn.Type())
}

// Primitive is the attribute of a function that is a kernel.
var Primitive = ir.Attrs{{Name: ir.AttrPrimitive, Value: ir.Dim{Dim: types.Int(1)}}}
