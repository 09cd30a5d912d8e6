package lowering

import (
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
)

// IsLowered reports whether m is what the pipeline gives: it names its device, and holds nothing
// that the VM cannot run. It is an error if it was lowered for another kind of device.
func IsLowered(m *ir.Module, config env.Env) (bool, error) {
	main := m.Def(ir.Main)
	if main == nil {
		return false, nil
	}
	device, named := main.Fn.Attrs.Get(ir.AttrDevice).(ir.Text)
	if named && string(device) != config.Kind() {
		return false, main.Span.Errorf("the program was lowered for %s, and cannot run on %s: lower its source again", device, config.Kind())
	}
	for _, def := range m.Defs {
		if !named || def.Fn.Attrs.Flag(ir.AttrPrimitive) || !runsAsWritten(def.Fn.Body) {
			return false, nil
		}
	}
	return true, nil
}

func runsAsWritten(block *ir.Block) bool {
	for _, v := range block.Bindings {
		switch op := v.Operator(); {
		case match.IsKernel(v):
			if fused.Describe(v.Expr.(*ir.Function)) == nil {
				return false
			}
			continue
		case op == nil:
			for operand := range v.Operands() {
				if match.IsKernel(operand) {
					return false
				}
			}
		case match.InDialect(v):
			if !op.Primitive || !memory.IsCanonical(v) || memory.Invoke.Is(v) && !match.IsKernel(v.Args[0]) {
				return false
			}
		case !ops.ShapeValue.Is(v) && !ir.ShapeCheck.Is(v) && !ir.ShapeLet.Is(v) && !ir.ShapeBind.Is(v) && !memory.Outfeed.Is(v):
			return false
		}
		for _, inner := range v.Blocks() {
			if !runsAsWritten(inner) {
				return false
			}
		}
	}
	return true
}
