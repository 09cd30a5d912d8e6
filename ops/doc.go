// Package ops defines the operators, each once: its attributes, its type, and
// how it is built from others. Importing the package registers them.
// docs/operators.md lists them all.
//
// # Primitives and composites
//
// The primitives are the operators that the rest of the compiler understands:
// the scalar operators, the views (view.*), tensor.*, shape.value and the
// kernel families (kernel.*). A view reads its operand through other strides,
// and so moves no data.
//
// Every other operator is a composite. It has only a decomposition, or
// lowering, which builds it out of primitives, and its type is that of what the
// decomposition builds. For example, nn.dense(%x, %w) decomposes into
//
//	kernel.matmul(%x, view.transpose(%w, axes=[1, 0]))
//
// A decomposition need not be efficient: later passes cancel its transposes and
// fuse its scalar operators. The dyn form of an operator takes as an operand
// what the plain form takes as an attribute.
//
// # Building blocks
//
// Decompositions and importers share the exported functions, such as
// [Convolved] and [Padded], which are named for what they return. Each appends
// primitives to an [ir.Builder], and reports bad operands through it. Their
// axes may count from the end, their extents may be symbolic, and their images
// are channels-first.
package ops

//go:generate go test -run TestReferenceIsCurrent -update
