package memory

import (
	"github.com/tenon/tenon/internal/backing"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A location is where a tensor's elements are, counted from the first of the one it aliases.
type location struct {
	root    *ir.Value // A tensor that is no alias, and so is dense.
	offset  types.Dim
	strides types.Shape
}

// locate reads the location of a tensor from its definition, whether or not that has been
// lowered. It is a variable only because it and the scoped operators refer to each other.
var locate func(c *ir.Checker, v *ir.Value) location

func init() { locate = locateDefinition }

func locateDefinition(c *ir.Checker, v *ir.Value) location {
	v = unwrap(v)
	if a, ok := Field.Match(v); ok {
		return locate(c, v.Args[0]).along(c, a.Axis, a.Begin)
	}
	if field, ok := v.Expr.(ir.Project); ok {
		tuple := unwrap(v.Args[0])
		if a, ok := Split.Match(tuple); ok {
			return locate(c, tuple.Args[0]).along(c, a.Axis, backing.Total(a.Extents[:field.Index]))
		}
		if a, ok := PaddedSplit.Match(tuple); ok {
			offsets := backing.PaddedOffsets(v.DType(), a.Shapes[:field.Index], a.Alignment)
			at := locate(c, tuple.Args[0]).along(c, 0, offsets[field.Index])
			return location{at.root, at.offset, v.Shape().Strides()}
		}
	}
	switch {
	case View.Is(v):
		return locateView(c, v)
	case Concat.Is(v) || PaddedConcat.Is(v):
		return locate(c, v.Args[0])
	case comesFromBranch(v):
		c.Failf("the strides of the result of an if or a match are not known")
	}
	return location{root: v, strides: c.Tensor(v).Shape.Strides()}
}

func (l location) along(c *ir.Checker, axis int, begin types.Dim) location {
	l.offset = l.offset.Add(begin.Mul(l.strides[c.Axis(axis, len(l.strides))]))
	return l
}

func locateView(c *ir.Checker, v *ir.Value) location {
	var dims types.Shape
	for _, n := range append(readVector(c, v.Args[3], "the strides"), readScalar(c, v.Args[1], "the offset")) {
		if n.tensor != nil {
			c.Failf("the offset and strides of a view must be dimensions here, and not computed")
		}
		dims = append(dims, n.dim)
	}
	at, rank := locate(c, v.Args[0]), len(dims)-1
	return location{at.root, at.offset.Add(dims[rank]), dims[:rank]}
}

func comesFromBranch(v *ir.Value) bool {
	for {
		if _, ok := v.Expr.(ir.Project); !ok {
			return v.Blocks() != nil
		}
		v = unwrap(v.Args[0])
	}
}
