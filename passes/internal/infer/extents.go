package infer

import (
	"slices"

	"github.com/tenon/tenon/types"
)

// The functions in this file walk over the extents in types. A direct extent is one of a tensor that is
// at the top of the type, or inside tuples. They treat a hole as opaque, even if it has been filled.

// eachDirect calls f with each extent of the tensors that a value of type t holds directly.
func eachDirect(t types.Type, f func(types.Dim)) {
	switch t := t.(type) {
	case types.Tensor:
		for _, d := range t.Shape {
			f(d)
		}
	case types.Tuple:
		for _, field := range t {
			eachDirect(field, f)
		}
	}
}

// eachDim calls f with each extent in t, at any depth.
func eachDim(t types.Type, f func(types.Dim)) {
	if _, ok := t.(types.Tensor); ok {
		eachDirect(t, f)
	}
	for _, part := range types.Parts(t) {
		eachDim(part, f)
	}
}

// mapDirect returns t with f applied to the extents that eachDirect visits.
func mapDirect(t types.Type, f func(types.Dim) types.Dim) types.Type {
	switch x := t.(type) {
	case types.Tensor:
		for i, d := range x.Shape {
			if mapped := f(d); mapped != d {
				x.Shape = x.Shape.With(i, mapped)
				t = x
			}
		}
	case types.Tuple:
		return types.MapParts(t, func(field types.Type) types.Type { return mapDirect(field, f) })
	}
	return t
}

// zipDirect returns a with f applied to each direct extent and the one in its place in b. It
// leaves alone the parts in which the two differ in structure.
func zipDirect(a, b types.Type, f func(a, b types.Dim) types.Dim) types.Type {
	i := -1
	switch x := a.(type) {
	case types.Tensor:
		if y, ok := b.(types.Tensor); ok && x.Rank() == y.Rank() {
			return mapDirect(a, func(d types.Dim) types.Dim { i++; return f(d, y.Shape[i]) })
		}
	case types.Tuple:
		if y, ok := b.(types.Tuple); ok && len(x) == len(y) {
			return types.MapParts(a, func(field types.Type) types.Type { i++; return zipDirect(field, y[i], f) })
		}
	}
	return a
}

// differ reports whether two extents in the same place in a and b provably differ. It sees
// each part through a function, which may look behind a hole.
func differ(a, b types.Type, through func(types.Type) types.Type) (found bool) {
	if isHole(a) && a == b {
		return false
	}
	a, b = through(a), through(b)
	if _, ok := a.(types.Tensor); ok {
		zipDirect(a, b, func(d, e types.Dim) types.Dim {
			found = found || d != types.Any && e != types.Any && d.Differs(e)
			return d
		})
		return found
	}
	x, y := types.Parts(a), types.Parts(b)
	return len(x) == len(y) && !slices.EqualFunc(x, y, func(a, b types.Type) bool { return !differ(a, b, through) })
}

// narrow returns got with the direct extents that want states, and whether that changed any.
func narrow(got, want types.Type) (narrowed types.Type, changed bool) {
	narrowed = zipDirect(got, want, func(d, stated types.Dim) types.Dim {
		if stated == types.Any || stated == d {
			return d
		}
		changed = true
		return stated
	})
	return narrowed, changed
}

// adopt returns got with the functions, cells and data types of want, with which it has unified. The VM
// cannot check the extents inside those, so it checks each tensor later, when the program takes it out.
func adopt(got, want types.Type) types.Type {
	switch want := want.(type) {
	case types.Function, types.Ref, types.Named:
		return want
	case types.Tuple:
		if _, ok := got.(types.Tuple); ok {
			i := -1
			return types.MapParts(got, func(field types.Type) types.Type { i++; return adopt(field, want[i]) })
		}
	}
	return got
}

// forget returns t with "?" for each extent, at any depth, that mentions a chosen symbol.
func forget(t types.Type, chosen func(name string) bool) types.Type {
	return types.MapDims(t, func(d types.Dim) types.Dim {
		if mentions(d, chosen) {
			return types.Any
		}
		return d
	})
}

func mentions(d types.Dim, chosen func(name string) bool) bool {
	if _, constant := d.Const(); constant {
		return false
	}
	for name := range d.Symbols() {
		if chosen(name) {
			return true
		}
	}
	return false
}
