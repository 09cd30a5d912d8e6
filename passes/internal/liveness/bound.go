package liveness

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A symbol that comes from data may have a bound that does not. The count of NonZero, for example, is
// followed by a check that it is at most the size of the data. A tensor whose extents only rise with
// such symbols is then no larger than it would be at their bounds.

// A Bound is the most bytes that a tensor takes, whatever the data.
type Bound struct {
	Bytes  types.Dim
	Region Site // The earliest place where that is known.
}

// noteBound records what a binding says of the symbols that come from data. Any bound that it finds
// holds until the end of the block, and so it returns the name of its symbol.
func (t *Analysis) noteBound(v *ir.Value) (name string, found bool) {
	var bound types.Dim
	if a, ok := ir.ShapeBind.Match(v); ok {
		name, _ = a.Name.Symbol()
		t.fromData[name] = true
		return "", false
	} else if a, ok := ir.ShapeLet.Match(v); ok {
		name, _ = a.Name.Symbol()
		t.fromData[name] = t.dependsOnData(a.Dim)
		bound = a.Dim
	} else if a, ok := ir.ShapeCheck.Match(v); ok && a.Test == ir.AtMost {
		name, _ = a.Left.Symbol()
		bound = a.Right
	}
	if _, known := t.bounds[name]; known || !t.fromData[name] {
		return "", false
	}
	if bound, found = t.greatest(bound); found {
		t.bounds[name] = bound
	}
	return name, found
}

func (t *Analysis) dependsOnData(d types.Dim) bool {
	for name := range d.Symbols() {
		if t.fromData[name] {
			return true
		}
	}
	return false
}

// greatest returns d at the bounds of its symbols that come from data, if each has one and d never falls as it rises.
func (t *Analysis) greatest(d types.Dim) (types.Dim, bool) {
	for name := range d.Symbols() {
		if !t.fromData[name] {
			continue
		}
		next := d.Subst(func(other string) (types.Dim, bool) { return types.Sym(name).Add(types.Int(1)), other == name })
		if _, bounded := t.bounds[name]; !bounded || !d.AtMost(next) {
			return d, false
		}
	}
	d = d.Subst(func(name string) (types.Dim, bool) { return t.bounds[name], t.fromData[name] })
	return d, d.Valid()
}

// boundOf returns the bound of a tensor whose size depends on data, or nil if it has none or needs none.
func (t *Analysis) boundOf(tensor types.Tensor) *Bound {
	if len(t.bounds) == 0 || !t.dependsOnData(tensor.Bytes()) {
		return nil
	}
	greatest := types.Tensor{DType: tensor.DType}
	for _, d := range tensor.Shape {
		d, ok := t.greatest(d)
		if !ok {
			return nil
		}
		greatest.Shape = append(greatest.Shape, d)
	}
	return &Bound{greatest.Bytes(), t.regionOf(greatest.Shape)}
}
