package kernel

import (
	"fmt"

	"github.com/tenon/tenon/types"
)

// Scatter takes data, indices and updates of one rank, and gives a copy of the data into which
// each update is merged in row-major order, at its own coordinates with the [Strict] index as
// the one along Axis. The indices broadcast to the updates. Op is Replace, Sum, Product, Minimum
// or Maximum.
type Scatter struct {
	Axis int
	Op   Reducer
}

// Traits implements [Family].
func (Scatter) Traits() Traits {
	return Traits{Name: "scatter", Operands: 3, MayFail: true, RunsEmpty: true}
}

func init() {
	Define(FamilyDef[Scatter]{
		Rule:      Scatter.rule,
		Reference: Scatter.reference,
		Broadcast: Scatter.broadcast,
		Flops:     Scatter.flops,
	})
}

func (f Scatter) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x := in[0]
	indices := in[1]
	updates := in[2]
	f.Op.rule(c, x, Replace, Sum, Product, Minimum, Maximum)
	requireIndices(c, f.Axis, x, indices)
	requireSameDType(c, x, updates)
	requireRank(c, "the updates", updates, x.Rank(), x.Rank())
	c.Stretch(indices.Shape, updates.Shape)
	for axis, d := range updates.Shape {
		if axis != f.Axis && !d.AtMost(x.Shape[axis]) {
			c.AtMost(d, x.Shape[axis], fmt.Sprintf("the updates overhang the data along axis %d", axis))
		}
	}
	return x
}

func (Scatter) broadcast(c Call, operand int) []int {
	const indices, updates = 1, 2
	if operand == indices {
		return c.Operands[updates].Shape
	}
	return c.Operands[operand].Shape
}

func (f Scatter) flops(c Call) int {
	if f.Op == Replace {
		return 0
	}
	return c.Operands[2].Len()
}

func (f Scatter) reference(in []View, value View) error {
	x := in[0]
	indices := in[1]
	updates := in[2]
	for at := range value.Coordinates() {
		value.Set(at, x.At(at))
	}
	to := make([]int, len(value.Shape))
	for at := range updates.Coordinates() {
		i, err := Strict.resolve(indices.At(at), value.Shape[f.Axis])
		if err != nil {
			return err
		}
		copy(to, at)
		to[f.Axis] = i
		update := updates.At(at)
		if f.Op != Replace {
			update = binary(f.Op.scalarOp(), value.At(to), update)
		}
		value.Set(to, update)
	}
	return nil
}
