package rebuild

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Decompose replaces every operator by primitives, and turns each condition that types could not
// decide into a shape.check.
//
// It also makes hand-written uses of the memory dialect safe to optimise around. Ordinary
// operators are pure, and later passes move them, so one that reads a tensor which may be written
// reads a snapshot instead. Kills, which the verifier has checked, go, and insert-kills puts each
// back where it still belongs.
func Decompose(m *ir.Module, _ env.Env) error {
	for _, def := range m.Defs {
		c := &cloner{}
		c.special = func(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
			switch op := v.Operator(); {
			case memory.Kill.Is(v):
				return ir.NewTuple()
			case ops.OnDevice.Is(v) && (s.mutable || v.DType() == 0 && !isTensors(v.Type)):
				return args[0] // Hand-written storage has its device already.
			case op != nil && s.mutable && !op.Effect && !match.InDialect(v):
				for i, arg := range args {
					args[i] = snapshot(c.Builder, arg)
				}
			}
			return nil
		}
		if err := c.cloneDef(m, def); err != nil {
			return err
		}
	}
	ir.Prune(m)
	return nil
}

// snapshot returns a value that will always hold what v holds now.
func snapshot(b *ir.Builder, v *ir.Value) *ir.Value {
	if _, ok := v.Type.(types.Tuple); ok {
		fields := b.Fields(v)
		for i, field := range fields {
			fields[i] = snapshot(b, field)
		}
		return ir.NewTuple(fields...)
	}
	_, isParam := v.Expr.(ir.Param)
	if isParam || v.IsAtom() || v.DType() == 0 || v.Operator() != nil && !match.InDialect(v) {
		return v
	}
	return ops.TensorSnapshot.Of(b, v)
}

// isTensors reports whether t is a tensor or a nested tuple of them.
func isTensors(t types.Type) bool {
	_, err := memory.FlattenType(t)
	return err == nil
}
