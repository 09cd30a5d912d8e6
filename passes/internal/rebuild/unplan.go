package rebuild

import (
	"maps"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// Unplan replaces the function of def by a copy in which the dimensions are constants, nothing is
// killed, and each tensor has a storage of its own. That keeps its meaning, since the verifier lets
// bytes be read only through the tensor that they were written through.
func Unplan(m *ir.Module, def *ir.Def, dims map[string]int64) error {
	c := &cloner{given: maps.Clone(dims)}
	delete(c.given, backend.Threads)
	c.special = func(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
		if a, ok := ir.ShapeLet.Match(v); ok { // One that is now a constant is replaced by its value.
			if name, _ := a.Name.Symbol(); match.IsConst(s.dim(a.Dim)) {
				c.assign(s, name, s.dim(a.Dim))
				return ir.NewTuple()
			}
		} else if a, ok := memory.AllocTensor.Match(v); ok && memory.AllocStorage.Is(args[0]) {
			t := types.MapDims(v.Type, s.dim).(types.Tensor)
			old := args[0]
			storage := memory.AllocStorage.Call(c.Builder, memory.StorageAttrs{Device: dialect.DeviceOf(v)}, ir.NewDim(t.Bytes()), old.Args[1])
			return memory.AllocTensor.Call(c.Builder, a, storage, dialect.ZeroOffset, args[2])
		} else if memory.Kill.Is(v) {
			return ir.NewTuple()
		}
		return nil
	}
	if err := c.cloneDef(m, def); err != nil {
		return err
	}
	dialect.DropUnused(def.Fn.Body)
	return nil
}
