package vm

import (
	"github.com/tenon/tenon/internal/armsym"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// The methods in this file keep the symbols of arms for the verifier, as package armsym describes.
// Each key has a slot that lasts as long as the function's frame.

// declareKeys gives a slot to each key in the body of a function.
func (c *compiler) declareKeys(body *ir.Block) {
	for _, symbol := range c.armSymbols.Within[body] {
		c.newSlot(symbol.Key)
		c.setKey(symbol, types.Int(armsym.NotYet))
	}
}

// keepSymbols copies the symbols that v has just defined to their keys.
func (c *compiler) keepSymbols(v *ir.Value) {
	for _, symbol := range c.armSymbols.DefinedBy[v] {
		c.setKey(symbol, types.Sym(symbol.Name))
	}
}

// ruleOutOtherArms records that the run has taken one arm of a branch.
func (c *compiler) ruleOutOtherArms(branch *ir.Value, taken *ir.Block) {
	for _, arm := range branch.Blocks() {
		if arm == taken {
			continue
		}
		for _, symbol := range c.armSymbols.Within[arm] {
			c.setKey(symbol, types.Int(armsym.NotTaken))
		}
	}
}

func (c *compiler) setKey(symbol armsym.Symbol, value types.Dim) {
	c.emit(opLet, int32(c.slots[symbol.Key]), c.formula(value), 0)
	c.region = nil
}
