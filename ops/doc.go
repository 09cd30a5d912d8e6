// Package ops defines the operators, each once: its attributes, its type, and how it is built
// from others. Importing the package registers them.
//
// The primitives are the scalar operators, the views (view.*), tensor.concat, shape.value and
// the kernel families (kernel.*). Every other operator decomposes into those. docs/operators.md
// lists them all.
//
// The exported functions, such as [Convolved] and [Padded], are the vocabulary of decompositions
// and importers. Each appends primitives to an [ir.Builder], and reports bad operands through it.
// Their axes may count from the end, their extents may be symbolic, and their images are
// channels-first.
package ops

//go:generate go test -run TestReferenceIsCurrent -update
