package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// assumption is the reason that marks the check of one.
const assumption = "an input's extent is outside the range that the model was imported for"

// Assumptions are what a module takes for granted of its inputs' extents, to keep its types
// simple: that an image is not smaller than a window, say, so that a quotient rounds down. The
// module checks them. Inputs that break them need one that is imported with [Known.Distinct].
type Assumptions struct {
	axes    map[string]inputAxis // Where each symbol is defined.
	natural []types.Dim
}

type inputAxis struct {
	input string
	axis  int
}

// Assumed returns the assumptions of a module that has just been imported.
func Assumed(m *ir.Module) Assumptions {
	a := Assumptions{axes: map[string]inputAxis{}}
	main := m.Def(ir.Main).Fn
	for _, v := range main.Body.Bindings {
		if c, ok := ir.ShapeCheck.Match(v); ok && c.Reason == assumption {
			a.natural = append(a.natural, c.Right)
		}
	}
	for _, p := range slices.Backward(main.Params) {
		for axis, d := range p.Shape() {
			if name, ok := d.Symbol(); ok {
				a.axes[name] = inputAxis{p.Name, axis}
			}
		}
	}
	return a
}

// Hold reports whether the assumptions are true of the inputs, as far as those are given.
func (a Assumptions) Hold(inputs map[string]*tensor.Tensor) bool {
	extent := func(symbol string) (int64, bool) {
		at, ok := a.axes[symbol]
		if t := inputs[at.input]; ok && t != nil && at.axis < len(t.Shape()) {
			return int64(t.Shape()[at.axis]), true
		}
		return 0, false
	}
	return !slices.ContainsFunc(a.natural, func(d types.Dim) bool {
		n, err := d.Eval(extent)
		return err == nil && n < 0
	})
}

// suppose assumes that d is not negative, if the inputs' shapes decide that.
func (im *importer) suppose(d types.Dim) bool {
	for name := range d.Symbols() {
		if im.origins[types.Sym(name)].input == "" {
			return false
		}
	}
	im.assumed = append(im.assumed, d)
	return true
}

func (im *importer) checkAssumptions() *ir.Value {
	for _, d := range im.assumed {
		im.AtMost(zero, d, assumption)
	}
	return ir.NewTuple()
}
