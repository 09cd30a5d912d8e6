package kernel

import (
	"github.com/tenon/tenon/types"
)

// Scan gives the running Sum or Product along the last axis. Exclusive leaves each element out
// of its own total.
type Scan struct {
	Op        Reducer
	Exclusive bool
}

// Traits implements [Family].
func (Scan) Traits() Traits { return Traits{Name: "scan", Operands: 1} }

func init() {
	Define(FamilyDef[Scan]{
		Rule:      Scan.rule,
		Reference: Scan.reference,
		Axis:      betweenRows[Scan],
		Flops:     func(_ Scan, c Call) int { return c.Operands[0].Len() },
	})
}

func (f Scan) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	f.Op.rule(c, in[0], Sum, Product)
	requireRank(c, "the data", in[0], 1, anyRank)
	return in[0]
}

func (f Scan) reference(in []View, value View) error {
	var a accumulator
	for at := range value.Coordinates() {
		if fromEnd(at, 1) == 0 {
			a = newAccumulator(f.Op, value.DType)
		}
		total := a.value()
		a.add(in[0].At(at), 0)
		if !f.Exclusive {
			total = a.value()
		}
		value.Set(at, total)
	}
	return nil
}
