package memory

import (
	"sync"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// writers maps the name of an operator to the positions of the operands that it writes.
var writers sync.Map

// Writer declares that an effect writes every element of the operands at the given positions,
// which are tensors or tuples of them, and only reads the others. It returns op.
//
// The verifier refuses any overlap with what is written, except that a tensor may be given both
// to be read and to be written: the effect must allow for that.
func Writer[A any](op *ir.Op[A], operands ...int) *ir.Op[A] {
	writers.Store(op.Name, operands)
	return op
}

// Written returns the positions of the operands that v writes, as [Writer] declared them. Those
// of optional operands may be past the end of v.Args. The caller must not change the list.
func Written(v *ir.Value) []int {
	if e, ok := v.Expr.(*ir.Apply); ok {
		if operands, ok := writers.Load(e.Name); ok {
			return operands.([]int)
		}
	}
	return nil
}

// Invoke runs a function on its operands, and stores its results, flattened depth first, in
// tensors that exist already. A result may overlap an operand only by being the identical view
// of one that the kernel reads element by element.
var Invoke = Writer(ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "vm.invoke",
	Doc:      "Runs a kernel on a tuple of operands, and writes a tuple of its flattened results and any scratch.",
	Operands: []string{"kernel", "operands", "results", "scratch?"},
	Effect:   true,
	Relation: invokeRelation,
}), 2, 3)

func invokeRelation(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
	fn, ok := args[0].Type.(types.Function)
	if !ok || len(fn.TypeParams) > 0 {
		c.Failf("the kernel must be a function with no type parameters, but is %v", args[0].Type)
	}
	operands, results := tupleType(c, args[1], "the operands"), tupleType(c, args[2], "the results")
	if len(operands) != len(fn.Params) {
		c.Failf("the kernel takes %d operands, but is given %d", len(fn.Params), len(operands))
	}
	var s signature
	for i, operand := range operands {
		if !s.fits(fn.Params[i], operand) {
			c.Failf("operand %d must be %v, but is %v", i, fn.Params[i], operand)
		}
	}
	want, err := FlattenType(fn.Result)
	if err != nil {
		c.Failf("the kernel's result: %w", err)
	}
	if len(results) != len(want) {
		c.Failf("the kernel has %d results once flattened, but is given %d", len(want), len(results))
	}
	for i, result := range results {
		if !s.fits(want[i], result) {
			c.Failf("result %d must be %v, but is %v", i, want[i], result)
		}
	}
	if len(args) > 3 && !isScratch(tupleType(c, args[3], "the scratch")) {
		c.Failf("the scratch must be a tuple of one uint8 vector, but is %v", args[3].Type)
	}
	return types.Unit
}

func tupleType(c *ir.Checker, v *ir.Value, what string) types.Tuple {
	t, ok := v.Type.(types.Tuple)
	if !ok {
		c.Failf("%s must be a tuple, but the type is %v", what, v.Type)
	}
	return t
}

func isScratch(t types.Tuple) bool {
	if len(t) != 1 {
		return len(t) == 0
	}
	vector, ok := t[0].(types.Tensor)
	return ok && vector.Rank() == 1 && vector.DType == tensor.Uint8
}

// A signature holds the extent that each symbol of a kernel's type has been matched with.
type signature struct{ extents map[string]types.Dim }

// fits reports whether a value of type got can be what the kernel calls want, for some values of
// the symbols.
func (s *signature) fits(want, got types.Type) bool {
	switch want := want.(type) {
	case types.Tensor:
		got, ok := got.(types.Tensor)
		ok = ok && got.DType == want.DType && got.Rank() == want.Rank()
		for i := 0; ok && i < want.Rank(); i++ {
			ok = s.fitsExtent(want.Shape[i], got.Shape[i])
		}
		return ok
	case types.Tuple:
		got, ok := got.(types.Tuple)
		ok = ok && len(got) == len(want)
		for i := 0; ok && i < len(want); i++ {
			ok = s.fits(want[i], got[i])
		}
		return ok
	}
	return false
}

func (s *signature) fitsExtent(want, got types.Dim) bool {
	if want == got || want == types.Any {
		return true
	}
	if name, ok := want.Symbol(); ok {
		if _, matched := s.extents[name]; !matched {
			if s.extents == nil {
				s.extents = map[string]types.Dim{}
			}
			s.extents[name] = got
			return true
		}
	}
	complete := true
	want = want.Subst(func(name string) (types.Dim, bool) {
		d, ok := s.extents[name]
		complete = complete && ok
		return d, ok
	})
	return !complete || !want.Differs(got)
}
