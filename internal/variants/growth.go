package variants

// This file finds the axis along which each state grows. That is decided once, as the program is loaded,
// so that every variant can take over a session from any other.

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// labelledAxis guesses from a model's labels which axis of a state grows. It is one whose label the output
// does not repeat, and no ordinary input has.
func (s *source) labelledAxis(state State, output Port) int {
	for axis, d := range portNamed(s.declared.inputs, state.Input).Type.Shape {
		_, isSymbol := d.Symbol()
		repeated := axis < output.Type.Rank() && output.Type.Shape[axis] == d
		shared := slices.ContainsFunc(s.declared.inputs, func(p Port) bool { return !s.states.hasInput(p) && slices.Contains(p.Type.Shape, d) })
		if isSymbol && d != types.Any && !repeated && !shared {
			return axis
		}
	}
	return states.None
}

// settleStates finds the axes of a model's states, unless that has been done, from a variant that has
// just been imported for some arguments.
func (s *source) settleStates(v *Variant, args arguments) error {
	if s.states.settled || len(s.states.list) == 0 {
		return nil
	}
	main := v.module.Def(ir.Main)
	if len(v.assumed) > 0 && s.states.mayHideGrowth(main.Fn, v.signature) {
		if cautious, err := s.model.importFor(args, exact); err == nil {
			main = cautious.module.Def(ir.Main)
		}
	}
	return s.states.findAxes(main)
}

// mayHideGrowth reports whether a free extent of some state becomes one that does not depend on it. The
// importer may then have assumed the dependence away, as by taking a sliding window to be full.
func (c *carried) mayHideGrowth(main *ir.Function, sig *signature) bool {
	return slices.ContainsFunc(c.list, func(state State) bool {
		before, after := portNamed(sig.inputs, state.Input).Type, portNamed(sig.outputs, state.Output).Type
		for axis, d := range before.Shape[:min(before.Rank(), after.Rank())] {
			own, free := d.Symbol()
			next := spelledOut(main, after.Shape[axis])
			if _, bare := next.Symbol(); free && !bare && !slices.Contains(slices.Collect(next.Symbols()), own) {
				return true
			}
		}
		return false
	})
}

// settle makes the axes final.
func (c *carried) settle() {
	for i := range c.list {
		state := &c.list[i]
		if c.half && state.Axis != states.None && state.Type.DType == tensor.Float32 {
			state.Type.DType = tensor.Float16
		}
	}
	c.settled = true
}

// findAxes finds the axis of each state that grows, by comparing the types of its input and its output, and
// settles them. Where an extent of the output depends on data, any guess stands.
func (c *carried) findAxes(main *ir.Def) error {
	sig, err := signatureOf(main)
	if err != nil {
		return err
	}
	for i := range c.list {
		state := &c.list[i]
		before, after := portNamed(sig.inputs, state.Input).Type, portNamed(sig.outputs, state.Output).Type
		mismatch := func() error {
			return fmt.Errorf("%w: output %q cannot feed input %q: it is %v, and the input is %v", ErrInput, state.Output, state.Input, after, before)
		}
		if before.DType != after.DType || before.Rank() != after.Rank() {
			return mismatch()
		}
		guess := state.Axis
		state.Axis = states.None
		for axis, declared := range state.Type.Shape {
			grows, decided := sig.grows(before.Shape[axis], spelledOut(main.Fn, after.Shape[axis]))
			if !grows && (decided || axis != guess) {
				continue
			}
			if _, free := declared.Symbol(); !free || state.Axis != states.None {
				return mismatch()
			}
			state.Axis = axis
		}
	}
	c.settle()
	return nil
}

// spelledOut replaces the symbols in d that a shape.let of fn defines.
func spelledOut(fn *ir.Function, d types.Dim) types.Dim {
	for _, v := range slices.Backward(fn.Body.Bindings) {
		if let, ok := ir.ShapeLet.Match(v); ok {
			d = d.Subst(func(name string) (types.Dim, bool) { return let.Dim, types.Sym(name) == let.Name })
		}
	}
	return d
}

// grows reports whether an extent of a state, which is before as a run begins and after as it ends, is a
// length. A length has rows after a run that began with none, and depends on what it was. That tells it
// from a batch size, which the output may well take from another input.
func (s *signature) grows(before, after types.Dim) (grows, decided bool) {
	own, free := before.Symbol()
	dependsOnOwn := false
	n, err := after.Eval(func(name string) (int64, bool) {
		if name == own {
			dependsOnOwn = true
			return 0, true
		}
		_, ofInput := s.axes[name]
		return 2, ofInput
	})
	if _, fixed := after.Const(); fixed && !free {
		return before != after, true
	}
	return err == nil && dependsOnOwn && n > 0, err == nil
}
