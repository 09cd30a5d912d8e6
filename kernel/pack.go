package kernel

import (
	"github.com/tenon/tenon/types"
)

// Pack rearranges weights whose first Batch axes are batch axes.
type Pack struct {
	Packing Packing
	Batch   int
}

// Traits implements [Family].
func (f Pack) Traits() Traits { return Traits{Name: "pack", Operands: 1, Packing: f.Packing} }

func init() { Define(FamilyDef[Pack]{Rule: Pack.rule, Reference: Pack.reference}) }

func (f Pack) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	if f.Batch < 0 || f.Batch >= in[0].Rank()-1 {
		c.Failf("%v cannot have %d batch axes, rows and columns", in[0], f.Batch)
	}
	return requirePacking(c, f.Packing).PackedType(c, in[0], f.Batch)
}

func (f Pack) reference(in []View, value View) error {
	f.Packing.Def().Pack(value, in[0], f.Batch)
	return nil
}
