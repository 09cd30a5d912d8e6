package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// assumption is the reason that marks the check of one.
const assumption = "an input's extent is outside the range that the model was imported for"

// Assumed returns what a module that has just been imported takes for granted of its inputs'
// extents, as dimensions that must not be negative. That keeps its types simple: if an image is not
// smaller than a window, say, a quotient rounds down. The module checks them. Inputs that break them
// need one that is imported with [Known.Distinct] or, failing that, with [Known.Exact] too.
func Assumed(m *ir.Module) (natural []types.Dim) {
	for _, v := range m.Def(ir.Main).Fn.Body.Bindings {
		if c, ok := ir.ShapeCheck.Match(v); ok && c.Reason == assumption {
			natural = append(natural, c.Right)
		}
	}
	return natural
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

// supposeOrdinary reports whether d is known not to be negative, or may be supposed not to be even
// with [Known.Distinct]. It is for what holds of all but empty inputs, so that a model whose labels
// are wrong still gets simple types.
func (im *importer) supposeOrdinary(d types.Dim) bool {
	if im.static.Natural(d) {
		return true
	}
	if im.exact || d.AtMost(types.Int(-1)) || !im.suppose(d) {
		return false
	}
	im.static.Assume(d)
	return true
}

func (im *importer) checkAssumptions() *ir.Value {
	for _, d := range im.assumed {
		im.AtMost(zero, d, assumption)
	}
	return ir.NewTuple()
}
