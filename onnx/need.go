package onnx

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/static"
	"github.com/tenon/tenon/types"
)

// A NeedError names the inputs that must be [Known] before the model can be imported.
type NeedError struct {
	Shapes, Values []string

	span ir.Span
	what string
}

func (e *NeedError) Error() string {
	var needs []string
	for _, name := range e.Shapes {
		needs = append(needs, fmt.Sprintf("the shape of %q", name))
	}
	for _, name := range e.Values {
		needs = append(needs, fmt.Sprintf("the value of %q", name))
	}
	return e.span.Errorf("%s is not known without %s", e.what, strings.Join(needs, " and ")).Error()
}

// An origin is where a symbol gets its value: from an input's shape, from a node's operands, or
// from the dimension that it is a name for.
type origin struct {
	input      string
	operands   []*ir.Value
	definition types.Dim
}

// recordOrigins records the operands of a node as the origin of each symbol
// that was made while it was converted. Those are the symbols numbered above
// since.
func (im *importer) recordOrigins(since int, operands []*ir.Value) {
	for i := since + 1; i <= im.module.Symbols; i++ {
		symbol := types.Sym("?" + strconv.Itoa(i))
		if _, ok := im.origins[symbol]; !ok {
			im.origins[symbol] = origin{operands: operands}
		}
	}
}

// A tracer finds the inputs that some values and dimensions depend on.
type tracer struct {
	*importer
	found   NeedError
	seen    map[*ir.Value]bool
	symbols map[string]bool
	pending []*ir.Value
	data    bool // Something is not decided by the inputs' shapes and small values.
}

// trace returns a [NeedError] that names the inputs which would make the values
// and dimensions constant. It returns nil if no shapes or small values would,
// because they depend on data.
func (im *importer) trace(what string, values []*ir.Value, dims ...types.Dim) *NeedError {
	t := &tracer{importer: im, found: NeedError{span: im.Span, what: what}, seen: map[*ir.Value]bool{}, symbols: map[string]bool{}}
	t.dims(dims)
	for _, v := range values {
		if im.inputs[v] && v.Rank() <= 1 {
			t.found.Values = append(t.found.Values, v.Name) // An operator that takes a float, such as a scale.
		} else {
			t.pending = append(t.pending, v)
		}
	}
	for len(t.pending) > 0 && !t.data {
		v := t.pending[0]
		t.pending = t.pending[1:]
		if !t.seen[v] {
			t.seen[v] = true
			t.value(v)
		}
	}
	if t.data || len(t.found.Shapes)+len(t.found.Values) == 0 {
		return nil
	}
	t.found.tidy()
	return &t.found
}

// tidy sorts the names, and leaves out the shape of an input whose value is needed.
func (e *NeedError) tidy() {
	slices.Sort(e.Shapes)
	slices.Sort(e.Values)
	e.Values = slices.Compact(e.Values)
	e.Shapes = slices.DeleteFunc(slices.Compact(e.Shapes), func(name string) bool { return slices.Contains(e.Values, name) })
}

func (t *tracer) dims(dims []types.Dim) {
	for _, d := range dims {
		for name := range d.Symbols() {
			if t.symbols[name] {
				continue
			}
			t.symbols[name] = true
			switch o, ok := t.origins[types.Sym(name)]; {
			case !ok:
				t.data = true
			case o.input != "":
				t.found.Shapes = append(t.found.Shapes, o.input)
			default:
				t.operands(o.operands)
				t.dims([]types.Dim{o.definition})
			}
		}
	}
}

// operands follows the operands that may have given a node its extents: the
// shapes of all of them, and the values of the small integer ones. If the
// extents came from other data, the next import finds nothing more to ask for,
// and says so.
func (t *tracer) operands(operands []*ir.Value) {
	for _, v := range operands {
		if v == nil {
			continue
		}
		t.dims(v.Shape())
		if isSmallInteger(v) {
			t.pending = append(t.pending, v)
		}
	}
}

func (t *tracer) value(v *ir.Value) {
	if dims, ok := t.static.Dims(v); ok {
		t.dims(dims)
		return
	}
	t.dims(v.Shape())
	switch e := v.Expr.(type) {
	case ir.Param:
		_, fixed := v.Shape().Const()
		switch {
		case t.inputs[v] && isSmallInteger(v):
			t.found.Values = append(t.found.Values, v.Name)
		case !t.inputs[v] || fixed || v.Rank() > 1 || v.DType().IsFloat():
			t.data = true
		} // Otherwise it may turn out to be small, once its shape is known.
	case *ir.If:
		t.pending = append(t.pending, e.Then.Result, e.Else.Result)
	case *ir.Function:
		t.data = true
	case *ir.Apply:
		e.Attrs.MapDims(func(d types.Dim) types.Dim {
			t.dims([]types.Dim{d})
			return d
		})
	}
	t.pending = append(t.pending, v.Args...)
}

// isSmallInteger reports whether v is a few integers or bools, as the values of shape arithmetic are.
func isSmallInteger(v *ir.Value) bool {
	length, ok := static.Len(v)
	return ok && length <= foldLen && !v.DType().IsFloat()
}

// needShapes asks for the shape of each input that has a symbol, or is nil if none has.
func (im *importer) needShapes() *NeedError {
	need := &NeedError{span: ir.Span{Source: im.model.source}, what: "an extent"}
	for v := range im.inputs {
		if _, fixed := v.Shape().Const(); !fixed {
			need.Shapes = append(need.Shapes, v.Name)
		}
	}
	need.tidy()
	if len(need.Shapes) == 0 {
		return nil
	}
	return need
}

// specialise ends the import, by asking for the inputs that the values and dimensions depend on,
// or by saying that they depend on data.
func (im *importer) specialise(what string, values []*ir.Value, dims ...types.Dim) {
	if need := im.trace(what, values, dims...); need != nil {
		im.Failf("%w", need)
	}
	im.unsupported("%s must not depend on data", what)
}
