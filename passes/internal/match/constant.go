package match

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/types"
)

// OnceDefs says which global functions run once.
func OnceDefs(m *ir.Module) map[string]bool {
	once := map[string]bool{}
	for _, def := range m.Defs {
		once[def.Name] = def.Fn.Attrs.Flag(ir.AttrOnce)
	}
	return once
}

// IsWeight reports whether v is the result of a function that runs once, or a part of it.
func IsWeight(v *ir.Value, once map[string]bool) bool {
	for len(v.Args) > 0 {
		switch v.Expr.(type) {
		case ir.Project:
			v = v.Args[0]
		case ir.Call:
			g, ok := v.Args[0].Expr.(ir.Global)
			return ok && once[g.Name]
		default:
			return false
		}
	}
	return false
}

// Constants holds the bindings that depend only on constants, each with the number of elements
// that those constants have.
type Constants map[*ir.Value]int64

// Has reports whether v is a constant, or has been noted as depending only on constants.
func (c Constants) Has(v *ir.Value) bool {
	_, derived := c[v]
	_, literal := v.Expr.(ir.Const)
	return derived || literal
}

// Note adds v to the set if it belongs there, and reports whether it does. Its operands must be noted first.
func (c Constants) Note(v *ir.Value) bool {
	size, static := v.Shape().Len().Const()
	if !IsPure(v) || !static || v.DType() == 0 || !hasConstantAttrs(v) || ops.DeviceCopy.Is(v) {
		return false
	}
	var sources int64
	for operand := range v.Operands() {
		if !c.Has(operand) {
			return false
		}
		if t := operand.Constant(); t != nil {
			sources += int64(t.Len())
		}
		sources += c[operand]
	}
	// What is far larger than its sources is cheaper to compute each time than to keep.
	const growth, allowance = 4, 1 << 16
	if !IsView(v) && !ops.KernelPack.Is(v) && size/growth > sources+allowance {
		return false
	}
	c[v] = min(sources, size)
	return true
}

func hasConstantAttrs(v *ir.Value) bool {
	constant := true
	v.Expr.(*ir.Apply).Attrs.MapDims(func(d types.Dim) types.Dim {
		_, ok := d.Const()
		constant = constant && ok
		return d
	})
	return constant
}
