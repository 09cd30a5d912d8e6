package kernel

import (
	"reflect"

	"github.com/tenon/tenon/types"
)

// A Family is a kind of kernel, with its static parameters as the fields of a struct. Each has a
// file of this package, and a record that [Define] has registered.
//
// Unless a family says otherwise, its data operands and its value share any one dtype, indices
// are of any integer dtype, and sums of float16 or bfloat16 are kept in float32.
type Family interface {
	Traits() Traits
}

// Traits are the facts about a family that depend only on its parameters.
type Traits struct {
	Name     string
	Operands int
	// Packing is the arrangement of the weights that it reads or writes, if it has any.
	Packing Packing
	// Epilogue says whether a kernel of the family may have an epilogue.
	Epilogue bool
	// UnitStride says that back ends are fast only if the last axis of the result and of the
	// first operand has stride 1, so that the compiler copies to arrange it.
	UnitStride bool
	// Arithmetic says that it computes with floats, and does not just move or order them. Given
	// float32 in place of float16, it then gives the same value with less rounding.
	Arithmetic bool
	// Rereads says that each row of the value reads all of some operand, as each
	// row of a matrix product reads all of the weights.
	Rereads bool
	// MayFail says that an index in the data can stop the run, with an [IndexError].
	MayFail bool
	// RunsEmpty says that it must run even if its value has no elements, to check its indices.
	RunsEmpty bool
}

// A FamilyDef is the record of the family F: all that the compiler knows about it, beyond its
// [Traits]. Rule and Reference are required. Leaving out any other costs only an optimisation.
type FamilyDef[F Family] struct {
	// Rule checks the parameters and the operands' types, and returns the type of the value.
	Rule func(f F, c Checker, in []types.Tensor, open Open) types.Tensor
	// Reference computes the value, in the plainest way. It defines the right answer.
	Reference func(f F, in []View, value View) error

	// Broadcast returns the shape that an operand is stretched to before a call. If it is nil,
	// no operand is stretched.
	Broadcast func(f F, c Call, operand int) []int
	// Axis says what a slice of the value needs of the operands, if it can be computed alone. The
	// slice is along the given axis of a value of the given rank.
	Axis func(f F, axis, rank int, in []types.Shape) (Axis, bool)
	// Transpose moves a transposition from before the family to after it. It
	// returns a family g such that f(transpose(x, axes)) equals transpose(g(x),
	// axes). The count says how many of the leading operands g takes in x's
	// order of axes. It is 0 if there is no such g.
	Transpose func(f F, axes []int, in []types.Shape) (_ F, count int)
	// Prologue reports whether a kernel may have a prologue, given the shape of
	// its second operand.
	Prologue func(f F, weights []int) bool
	// Flops returns the arithmetic in a call: see [Kernel.Flops].
	Flops func(f F, c Call) int
}

// A record is a [FamilyDef] with its type hidden.
type record interface {
	rule(f Family, c Checker, in []types.Tensor, open Open) types.Tensor
	reference(f Family, in []View, value View) error
	broadcast(f Family, c Call, operand int) []int
	axis(f Family, axis, rank int, in []types.Shape) (Axis, bool)
	transpose(f Family, axes []int, in []types.Shape) (Family, int)
	prologue(f Family, weights []int) bool
	flops(f Family, c Call) int
}

// records holds the record of each family, by its type. Only init functions write it.
var records = map[reflect.Type]record{}

// Define registers the family F. Call it from an init function. It panics if F has a record already.
func Define[F Family](def FamilyDef[F]) {
	t := reflect.TypeFor[F]()
	if records[t] != nil {
		panic("kernel: the family " + t.String() + " is defined twice")
	}
	records[t] = &def
}

// recordOf returns the record of f. If f was never defined, it returns a record
// that refuses every call.
func recordOf(f Family) record {
	if r := records[reflect.TypeOf(f)]; r != nil {
		return r
	}
	return undefined
}

var undefined = &FamilyDef[Family]{Rule: func(f Family, c Checker, _ []types.Tensor, _ Open) types.Tensor {
	c.Failf("%T is not a family that kernel.Define has registered", f)
	return types.Tensor{}
}}

// Infer applies the shape rule of f to the types of its operands, and returns the type of its value.
func Infer(f Family, c Checker, in []types.Tensor, open Open) types.Tensor {
	if want := f.Traits().Operands; len(in) != want {
		c.Failf("with these attributes it takes %d operands, but has %d", want, len(in))
	}
	return recordOf(f).rule(f, c, in, open)
}

// AxisOf returns what [FamilyDef.Axis] says of f.
func AxisOf(f Family, axis, rank int, in []types.Shape) (Axis, bool) {
	return recordOf(f).axis(f, axis, rank, in)
}

// Transpose returns what [FamilyDef.Transpose] says of f.
func Transpose(f Family, axes []int, in []types.Shape) (_ Family, count int) {
	return recordOf(f).transpose(f, axes, in)
}

func (d *FamilyDef[F]) rule(f Family, c Checker, in []types.Tensor, open Open) types.Tensor {
	return d.Rule(f.(F), c, in, open)
}

func (d *FamilyDef[F]) reference(f Family, in []View, value View) error {
	return d.Reference(f.(F), in, value)
}

func (d *FamilyDef[F]) broadcast(f Family, c Call, operand int) []int {
	if d.Broadcast == nil {
		return c.Operands[operand].Shape
	}
	return d.Broadcast(f.(F), c, operand)
}

func (d *FamilyDef[F]) axis(f Family, axis, rank int, in []types.Shape) (Axis, bool) {
	if d.Axis == nil {
		return Axis{}, false
	}
	return d.Axis(f.(F), axis, rank, in)
}

func (d *FamilyDef[F]) transpose(f Family, axes []int, in []types.Shape) (Family, int) {
	if d.Transpose == nil {
		return f, 0
	}
	return d.Transpose(f.(F), axes, in)
}

func (d *FamilyDef[F]) prologue(f Family, weights []int) bool {
	return d.Prologue != nil && d.Prologue(f.(F), weights)
}

func (d *FamilyDef[F]) flops(f Family, c Call) int {
	if d.Flops == nil {
		return 0
	}
	return d.Flops(f.(F), c)
}
