package verify

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// WellFormed checks what every pass must keep true: that each value is bound once, that it is used
// only where it is in scope, and that a primitive operator has the type which its relation gives.
func WellFormed(m *ir.Module) error {
	c := formChecker{scratch: &ir.Module{Symbols: m.Symbols}, inScope: map[*ir.Value]bool{}}
	for _, def := range m.Defs {
		if err := c.block(def.Fn.Body, def.Fn.Params); err != nil {
			return err
		}
	}
	return nil
}

type formChecker struct {
	scratch *ir.Module // Issues any symbols that a relation asks for, so that the module's are unchanged.
	inScope map[*ir.Value]bool
}

func (c formChecker) block(block *ir.Block, params []*ir.Value) error {
	for _, p := range params {
		c.inScope[p] = true
	}
	for _, v := range block.Bindings {
		if err := c.binding(v); err != nil {
			return err
		}
	}
	for leaf := range block.Result.Leaves() {
		if err := c.use(leaf, block.Span); err != nil {
			return err
		}
	}
	for _, locals := range [][]*ir.Value{params, block.Bindings} {
		for _, v := range locals {
			delete(c.inScope, v)
		}
	}
	return nil
}

func (c formChecker) use(v *ir.Value, at ir.Span) error {
	if !v.IsAtom() && !c.inScope[v] {
		return at.Errorf("%s is used where it is not in scope", name(v))
	}
	return nil
}

func (c formChecker) binding(v *ir.Value) error {
	if c.inScope[v] {
		return v.Span.Errorf("%s is bound twice", name(v))
	}
	for operand := range v.Operands() {
		if err := c.use(operand, v.Span); err != nil {
			return err
		}
	}
	if err := c.checkType(v); err != nil {
		return err
	}
	err := c.blocks(v)
	c.inScope[v] = true
	return err
}

// blocks checks those inside v, each with the names that it brings into scope.
func (c formChecker) blocks(v *ir.Value) error {
	for i, block := range v.Blocks() {
		var params []*ir.Value
		switch e := v.Expr.(type) {
		case *ir.Function: // Its body may call it.
			params = append([]*ir.Value{v}, e.Params...)
		case *ir.Match:
			params = e.Arms[i].Pattern.Vars()
		}
		if err := c.block(block, params); err != nil {
			return err
		}
	}
	return nil
}

// checkType passes over a binding with an annotation, which may say more than the relation can.
func (c formChecker) checkType(v *ir.Value) error {
	if v.Type == nil {
		return v.Span.Errorf("%s has no type", name(v))
	}
	if op := v.Operator(); op == nil || !op.Primitive || v.Annotation != nil {
		return nil
	}
	want, err := c.scratch.TypeOf(v)
	if err == nil && !types.Equal(want, v.Type) {
		return v.Span.Errorf("%s has the type %v, but its operator gives %v", name(v), v.Type, want)
	}
	return err
}
