package lowering

import (
	"cmp"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/tensor"
)

// DeviceKind returns the kind of device that m says it was lowered for, if it says.
func DeviceKind(m *ir.Module) (kind string, named bool) {
	main := m.Def(ir.Main)
	if main == nil {
		return "", false
	}
	text, named := main.Fn.Attrs.Get(ir.AttrDevice).(ir.Text)
	return string(text), named
}

// IsLowered reports whether m is what the pipeline gives: it names its device, and holds nothing
// that the VM cannot run. It is an error if it was lowered for another kind of device, or for
// another precision than one that is asked for.
func IsLowered(m *ir.Module, config env.Env) (bool, error) {
	kind, named := DeviceKind(m)
	if !named {
		return false, nil
	}
	main := m.Def(ir.Main)
	if kind != config.Kind() {
		return false, main.Span.Errorf("the program was lowered for %s, and cannot run on %s: lower its source again", kind, config.Kind())
	}
	recorded, _ := main.Fn.Attrs.Get(ir.AttrPrecision).(ir.Text)
	precision := cmp.Or(string(recorded), tensor.Float32.String())
	if config.Precision.DType != 0 && config.Precision.String() != precision {
		return false, main.Span.Errorf("the program was lowered for the precision %s, and cannot run in %v: lower its source again", precision, config.Precision)
	}
	for _, def := range m.Defs {
		if def.Fn.Attrs.Flag(ir.AttrPrimitive) || !runsAsWritten(def.Fn.Body) {
			return false, nil
		}
	}
	return true, nil
}

// runsAsWritten reports whether the VM can compile every binding of a block as it stands.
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
		case memory.OnState(v):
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
