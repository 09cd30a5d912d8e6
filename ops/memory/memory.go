// Package memory defines the memory dialect, in which a program says where each tensor lives and
// when it dies, and the utilities that flatten and rebuild tuples. docs/memory-dialect.md is its
// manual.
//
// The relations here refuse what one application shows to be wrong, and add no checks to the
// program. Whatever depends on other bindings or on the values of symbols is the verifier's.
package memory

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// StorageAttrs are the attributes of [AllocStorage].
type StorageAttrs struct {
	// Device is where the storage is. If it is empty, that is the program's own device.
	Device string

	// TVM's hints, which are read and dropped.
	DType         tensor.DType
	VirtualDevice ir.Literal
	DeviceType    ir.Literal
	DeviceID      ir.Literal `attr:"device_id"`
}

// AllocStorage allocates bytes, which start out unwritten.
var AllocStorage = ir.Define(ir.OpDef[StorageAttrs]{
	Name:     "memory.alloc_storage",
	Doc:      "Unwritten bytes, aligned to a power of two. In TVM's form a shape, which is ignored, comes before the alignment.",
	Operands: []string{"size", "alignment", "tvm_alignment?"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ StorageAttrs, args []*ir.Value) types.Type {
		notNegative(c, readScalar(c, args[0], "the size"), "the size")
		if !awaitsFolding(c, args[len(args)-1]) {
			alignmentOf(c, args)
		}
		return types.Storage
	},
})

// awaitsFolding reports whether an alignment is computed by a binding. Once the module is typed, that
// is replaced by its value. The verifier refuses one that has none.
func awaitsFolding(c *ir.Checker, alignment *ir.Value) bool {
	_, isParam := unwrap(alignment).Expr.(ir.Param)
	return !isParam && readScalar(c, alignment, "the alignment").tensor != nil
}

func alignmentOf(c *ir.Checker, args []*ir.Value) types.Dim {
	alignment := readScalar(c, args[len(args)-1], "the alignment")
	n, ok := alignment.constant()
	if !ok {
		c.Failf("the alignment must be a constant, or be computed from constants")
	}
	if n <= 0 || n&(n-1) != 0 {
		c.Failf("the alignment must be a power of two, but is %d", n)
	}
	return alignment.dim
}

// TensorAttrs are the attributes of [AllocTensor].
type TensorAttrs struct {
	DType tensor.DType

	// TVM's ways to state what the shape operand holds. An asserted extent of "?" says nothing.
	ConstShape  ir.Literal
	AssertShape types.Shape
}

// AllocTensor places a dense tensor in a storage, which it keeps alive.
var AllocTensor = ir.Define(ir.OpDef[TensorAttrs]{
	Name:     "memory.alloc_tensor",
	Doc:      "A dense, unwritten tensor at a byte offset in a storage.",
	Operands: []string{"storage", "offset", "shape"},
	Defaults: TensorAttrs{DType: tensor.Float32},
	Effect:   true,
	Relation: func(c *ir.Checker, a TensorAttrs, args []*ir.Value) types.Type {
		if !types.Equal(args[0].Type, types.Storage) {
			c.Failf("the first operand must be a Storage, but is %v", args[0].Type)
		}
		notNegative(c, readScalar(c, args[1], "the offset"), "the offset")
		asserted := a.asserted(c)
		return types.Tensor{Shape: typeShape(c, readShape(c, args[2], asserted), asserted), DType: a.DType}
	},
})

// asserted returns the shape that the attributes state, or nil.
func (a TensorAttrs) asserted(c *ir.Checker) types.Shape {
	if a.ConstShape == nil || a.ConstShape == (ir.None{}) {
		return a.AssertShape
	}
	constant, ok := a.ConstShape.(ir.Const)
	if !ok {
		c.Failf("const_shape must be a constant that the file's metadata holds")
	}
	extents := readVector(c, ir.NewConst(constant.Tensor), "const_shape")
	if len(a.AssertShape) == 0 { // TVM prints an empty list when there is no assertion.
		return typeShape(c, extents, nil)
	}
	return typeShape(c, extents, a.AssertShape)
}

// View aliases elements of a tensor. The offset and the strides count elements in memory, from
// the tensor's first: the strides that the tensor itself may have play no part.
var View = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "memory.view",
	Doc:      "An alias inside the span of a tensor. The offset and strides count elements from its first.",
	Operands: []string{"tensor", "offset", "shape", "strides"},
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		readScalar(c, args[1], "the offset")
		extents, strides := readShape(c, args[2], nil), readVector(c, args[3], "the strides")
		if len(extents) != len(strides) {
			c.Failf("the shape has %d extents, but there are %d strides", len(extents), len(strides))
		}
		return types.Tensor{Shape: typeShape(c, extents, nil), DType: c.Tensor(args[0]).DType}
	},
})

// ResultAttrs are the attributes of [Result].
type ResultAttrs struct {
	DType tensor.DType
}

// Result names the caller's buffer for one of the flattened results of @main, or of a function
// marked [ir.AttrOnce].
var Result = ir.Define(ir.OpDef[ResultAttrs]{
	Name:     "memory.result",
	Doc:      "The caller's buffer, dense and unwritten, for the flattened result with that index.",
	Operands: []string{"index", "shape"},
	Defaults: ResultAttrs{tensor.Float32},
	Effect:   true,
	Relation: func(c *ir.Checker, a ResultAttrs, args []*ir.Value) types.Type {
		if n, ok := readScalar(c, args[0], "the index").constant(); !ok || n < 0 {
			c.Failf("the index must be a constant that is not negative")
		}
		return types.Tensor{Shape: typeShape(c, readShape(c, args[1], nil), nil), DType: a.DType}
	},
})

// Kill ends a local. Its bytes are free once every other alias of them is dead too.
var Kill = ir.Define(ir.OpDef[ir.NoAttrs]{
	Name:     "memory.kill",
	Doc:      "Ends a local that can hold storage.",
	Operands: []string{"local"},
	Effect:   true,
	Relation: func(c *ir.Checker, _ ir.NoAttrs, args []*ir.Value) types.Type {
		if args[0].IsAtom() {
			c.Failf("the operand must be a local, such as %%x")
		}
		if !holdsStorage(args[0].Type) {
			c.Failf("a value of type %v holds no storage", args[0].Type)
		}
		return types.Unit
	},
})

func holdsStorage(t types.Type) bool {
	fields, isTuple := t.(types.Tuple)
	return !isTuple || slices.ContainsFunc(fields, holdsStorage)
}
