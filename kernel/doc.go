// Package kernel describes the work that a back end does. Every operator
// decomposes into kernels, so a back end implements kernels and never an
// operator.
//
// # Terms
//
// A family is a kind of computation, such as [MatMul] or [Reduce], and what it
// computes is called its value. An epilogue is a scalar expression that turns
// each element of the value into an element of the result. A [Kernel] is one
// family with its epilogue: relu(x * w + b) is a MatMul whose epilogue adds b
// and takes a maximum. Some products also take a prologue, a scalar expression
// that is applied to their first operand.
//
// A Kernel has dtypes but no shapes. A [Call] gives the shape and strides of
// every operand and of the result. The bytes arrive last, at each launch.
//
// A packing is an arrangement of weights in memory that a product reads
// quickly. In a convolution or a pool, a tap is one position within the sliding
// window.
//
// # Records
//
// Each family has a file here, which registers its record, a [FamilyDef]. The
// record holds the family's shape rule, what its axes mean, and its reference
// implementation. Each packing has a record too, a [PackingDef]. [Reference]
// runs a whole kernel in the slow, obvious way. It folds constants, and every
// back end is tested against it.
//
// # Strides
//
// An operand may have any strides, zero and negative ones too. A result may
// have any strides under which its elements are distinct. A back end must be
// right for all of them, and fast for those that the compiler arranges: see
// [Traits].
package kernel
