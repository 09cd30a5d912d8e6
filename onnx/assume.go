package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// assumption is the Reason of each shape.check that tests an assumption.
// [Assumed] finds the checks by it.
const assumption = "an input's extent is outside the range that the model was imported for"

// Assumed returns the assumptions that a freshly imported module makes about
// its inputs' extents. Each is a dimension that must not be negative, such as
// width - 3, and the module checks them all.
//
// Assumptions keep types simple. ONNX's Div rounds toward zero, for example, so
// (width - 3) / 2 is floordiv(width - 3, 2) only if width is at least 3. Inputs
// that break an assumption need a module that is imported with [Known.Distinct]
// or, failing that, with [Known.Exact] too.
func Assumed(m *ir.Module) (natural []types.Dim) {
	for _, v := range m.Def(ir.Main).Fn.Body.Bindings {
		if c, ok := ir.ShapeCheck.Match(v); ok && c.Reason == assumption {
			natural = append(natural, c.Right)
		}
	}
	return natural
}

// suppose records the assumption that d is not negative, and reports whether it
// could. It can only if every symbol in d is an extent of an input, since the
// check runs before anything else.
func (im *importer) suppose(d types.Dim) bool {
	for name := range d.Symbols() {
		if im.origins[types.Sym(name)].input == "" {
			return false
		}
	}
	im.assumed = append(im.assumed, d)
	return true
}

// supposeOrdinary reports whether d is known not to be negative, or else
// assumes so if it can. Unlike other assumptions, this one is made even with
// [Known.Distinct]. It is for what holds of all but empty inputs, so that a
// model whose labels are wrong still gets simple types.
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
