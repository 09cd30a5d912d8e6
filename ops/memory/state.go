package memory

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file defines the operators on a state that is in place. The first operand of each is a view of
// the state's buffer. Any kernel may write the rows beyond a state's length, but only these operators
// may change those that it has, because the VM must be able to put them back if the run fails.

// StateFull is the reason of the shape.check that compares a state's new length with its capacity.
// The VM knows the check by it.
const StateFull = "the step needs more rows than the state has room for"

// StateClear writes zeros over some rows of a state, and gives its first operand.
var StateClear = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "state.clear",
	Doc:      "Writes zeros to a view of a state, wherever keep is false, and gives the view. A failed run undoes it.",
	Operands: []string{"state", "keep"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		state := c.Tensor(args[0])
		keep := c.Ranked(args[1], "keep", state.Rank(), state.Rank())
		if keep.DType != tensor.Bool {
			c.Failf("keep must be bool, but is %v", keep)
		}
		return state
	},
})

// StateScatter replaces some rows of a state, and gives its first operand.
var StateScatter = ir.Define(ir.OpDef[ops.AxisAttrs]{
	Name:     "state.scatter",
	Doc:      "kernel.scatter, in place on a view of a state, which it gives. A failed run undoes it.",
	Operands: []string{"state", "indices", "updates"},
	Effect:   true,
	Relation: func(c *ir.Checker, a ops.AxisAttrs, args []*ir.Value) types.Type {
		state := c.Tensor(args[0])
		indices := c.Ranked(args[1], "the indices", state.Rank(), state.Rank())
		updates := c.Ranked(args[2], "the updates", state.Rank(), state.Rank())
		if a.Axis < 0 || a.Axis >= state.Rank() {
			c.Failf("%v has no axis %d", state, a.Axis)
		}
		if !indices.DType.IsInteger() || updates.DType != state.DType {
			c.Failf("want integer indices and updates of %v, got %v and %v", state.DType, indices, updates)
		}
		return state
	},
})

// StateKeep says what a state holds once the run has succeeded.
var StateKeep = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "state.keep",
	Doc:      "Makes a view of the first rows of a state's buffer its contents, if the run succeeds.",
	Operands: []string{"state"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		c.Tensor(args[0])
		return types.Unit
	},
})

// OnState reports whether v applies one of the operators on a state.
func OnState(v *ir.Value) bool {
	return slices.Contains(stateOperators, v.Operator())
}

var stateOperators = []*ir.Operator{StateClear.Operator, StateScatter.Operator, StateKeep.Operator}
