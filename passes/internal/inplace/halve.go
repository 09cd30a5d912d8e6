package inplace

import (
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// halve makes float16 of the states that ask for it, and updates the list. Each one's parameter is widened and its result is
// rounded. The widening then sinks through the links of its chain and through views, which round the new
// rows instead, until it meets that rounding or an attention, which reads float16 itself. Any other reader
// gets a widened copy.
func halve(m *ir.Module, fn *ir.Function, list []states.State) error {
	h := halver{}
	var first []*ir.Value
	var results []int
	for i, s := range list {
		if !s.Half {
			continue
		}
		wide := fn.Params[s.Param]
		half := ir.NewParam(wide.Name, types.Tensor{Shape: s.Type.Shape, DType: tensor.Float16})
		half.Span = wide.Span
		fn.Params[s.Param] = half
		list[i].Half = false // Its parameter now says so.
		list[i].Type.DType = tensor.Float16
		widening, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
			b.Span = wide.Span
			return ops.Converted(b, half, tensor.Float32)
		})
		if err != nil {
			return err
		}
		*wide = *widening.Result
		h[wide] = half
		first = append(first, wide)
		results = append(results, s.Result)
	}
	if len(first) == 0 {
		return nil
	}
	tail, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
		b.Span = fn.Body.Span
		leaves := memory.Leaves(b, fn.Body.Result)
		for _, i := range results {
			leaves[i] = ops.Converted(b, leaves[i], tensor.Float16)
		}
		return ir.NewTuple(leaves...)
	})
	if err != nil {
		return err
	}
	fn.Body.Bindings = slices.Concat(first, fn.Body.Bindings, tail.Bindings)
	fn.Body.Result = tail.Result
	return ir.Rewrite(m, h.sink)
}

// A halver maps each value that widens float16 to what it widens.
type halver map[*ir.Value]*ir.Value

func (h halver) sink(b *ir.Builder, v *ir.Value) *ir.Value {
	switch {
	case ops.Cast.Is(v) && v.DType() == tensor.Float16:
		return h[v.Args[0]]
	case ops.KernelAttention.Is(v) && (h[v.Args[1]] != nil || h[v.Args[2]] != nil):
		args := slices.Clone(v.Args)
		for i := 1; i <= 2; i++ {
			if half := h[args[i]]; half != nil {
				args[i] = half
			}
		}
		return match.Reapply(b, v, args...)
	case match.IsView(v) && h[v.Args[0]] != nil, h[continues(v)] != nil:
		args := make([]*ir.Value, len(v.Args))
		for i, arg := range v.Args {
			args[i] = h.rounded(b, arg)
		}
		half := b.Apply(v.Expr.(*ir.Apply), args...)
		wide := ops.Converted(b, half, tensor.Float32)
		h[wide] = half
		return wide
	}
	return nil
}

// rounded returns an operand of a link, with float16 in place of any float32.
func (h halver) rounded(b *ir.Builder, x *ir.Value) *ir.Value {
	switch {
	case x.Expr == ir.Tuple{}:
		parts := make([]*ir.Value, len(x.Args))
		for i, part := range x.Args {
			parts[i] = h.rounded(b, part)
		}
		return ir.NewTuple(parts...)
	case x.DType() != tensor.Float32:
		return x
	case isZero(x):
		return ops.Stretched(b, ops.Float(tensor.Float16, 0), x.Shape()...)
	}
	return ops.Converted(b, x, tensor.Float16)
}
