package memory

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// BreakAttrs are the attributes of [Break].
type BreakAttrs struct {
	When bool // The value of the condition that ends the loop.
}

// Break ends the loop whose body it is in. That body must not mention the loop's index.
var Break = ir.Define(ir.OpDef[BreakAttrs]{
	Name:     "vm.break",
	Doc:      "Ends the innermost loop at once, if a bool has the value that when gives.",
	Operands: []string{"condition"},
	Defaults: BreakAttrs{When: true},
	Effect:   true,
	Relation: func(c *ir.Checker, _ BreakAttrs, args []*ir.Value) types.Type {
		if !types.Equal(args[0].Type, flag) {
			c.Failf("the condition must be a bool, but is %v", args[0].Type)
		}
		return types.Unit
	},
})
