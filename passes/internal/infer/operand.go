package infer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These bound the walk over a tuple that is written out, whose fields may be shared. They are
// above the solver's limits, which every such tuple must also meet.
const (
	maxOperandParts = 1 << 20
	maxOperandDepth = 1 << 12
)

var (
	boolScalar  = types.Tensor{DType: tensor.Bool}
	int64Scalar = types.Tensor{DType: tensor.Int64}
)

// A user is a binding or a block whose operands are being read.
type user struct {
	owner any // As in a site.
	span  ir.Span
	parts int // How many operands, and parts of them, it has read.
}

// place returns where v is written if it is an atom that knows, or else where its user is.
func (u *user) place(v *ir.Value) ir.Span {
	if v.IsAtom() && v.Span.Source != nil {
		return v.Span
	}
	return u.span
}

// operand types v if it is an atom, and returns its type as a value that is passed on: a function
// is instantiated, and forgets its own symbols.
func (c *checker) operand(u *user, v *ir.Value) types.Type { return c.nestedOperand(u, v, 0) }

func (c *checker) operands(u *user, values []*ir.Value) []types.Type {
	ts := make([]types.Type, len(values))
	for i, v := range values {
		ts[i] = c.operand(u, v)
	}
	return ts
}

func (c *checker) nestedOperand(u *user, v *ir.Value, depth int) types.Type {
	u.parts++
	if u.parts > maxOperandParts || depth > maxOperandDepth {
		c.stop(u.span)
	}
	if c.stopped {
		return nil
	}
	switch e := v.Expr.(type) {
	case *ir.Apply:
	case ir.Const:
		if v.Type == nil {
			v.Type = types.Of(e.Tensor)
		}
	case ir.Dim:
		c.dimension(u.place(v), e.Dim)
		v.Type = int64Scalar
	case ir.List:
		for _, element := range v.Args {
			c.accept(u.place(element), int64Scalar, c.nestedOperand(u, element, depth+1), must("an element of a list"))
		}
		v.Type = types.Tensor{Shape: types.Ints(len(v.Args)), DType: tensor.Int64}
	case ir.Tuple:
		c.setType(v, c.tuple(u, v.Args, depth))
	case ir.Meta:
		c.lacks(u.place(v), "metadata", func() error {
			return fmt.Errorf("the file lacks its constants: it has no #[metadata] section that holds meta[%s][%d]", e.Key, e.Index)
		})
		return nil
	default:
		if s, ok := c.function(u, v); ok {
			return c.instance(u, s)
		}
	}
	if v.Type == nil && len(c.faults) == 0 {
		c.errorf(u.span, "%s is used before it is defined", describe(v))
	}
	return v.Type
}

func (c *checker) dimension(at ir.Span, d types.Dim) {
	switch {
	case d == types.Any:
		c.errorf(at, "? has no value, and cannot be an operand")
	case !d.Valid():
		c.add(at, types.ErrOverflow)
	default:
		c.requireSymbols(at, d)
	}
}

func (c *checker) tuple(u *user, fields []*ir.Value, depth int) types.Type {
	t := make(types.Tuple, len(fields))
	for i, field := range fields {
		t[i] = c.nestedOperand(u, field, depth+1)
	}
	if faulty(t...) || depth == 0 && !c.bounded(u.span, t) {
		return nil
	}
	return t
}

// function reports whether v is a function with a name or with type parameters. If so, it
// returns the signature, or nil for a fault.
func (c *checker) function(u *user, v *ir.Value) (s *signature, ok bool) {
	switch e := v.Expr.(type) {
	case ir.Global:
		s = c.signatures[c.globals[e.Name]]
		if s == nil {
			c.lacks(u.place(v), "@"+e.Name, func() error {
				return fmt.Errorf("unknown function @%s%s", e.Name, spell.Hint(e.Name, maps.Keys(c.globals)))
			})
		}
	case ir.Constructor:
		if k := c.constructor(u.place(v), e.Name); k != nil {
			s = k.signature
		}
	default:
		s = c.functions[v]
		if s == nil {
			f, _ := v.Type.(types.Function)
			if len(f.TypeParams) == 0 {
				return nil, false
			}
			return signatureOfType(describe(v), f), true
		}
	}
	if s == nil {
		return nil, true
	}
	s.recursive = s.recursive || !s.done
	v.Type = s.exactType()
	if v.IsAtom() {
		c.setType(v, v.Type)
	}
	if v.Type == nil {
		return nil, true
	}
	return s, true
}

// faulty reports whether any of the types is that of a value with a fault.
func faulty(ts ...types.Type) bool {
	return slices.ContainsFunc(ts, func(t types.Type) bool { return t == nil })
}
