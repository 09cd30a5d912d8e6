// Package ops defines the operators, each once: its attributes, its type, and how it is built
// from others. Importing the package registers them.
//
// The primitives are the scalar operators, the views (view.*), tensor.concat, shape.value and
// the kernel families (kernel.*). Every other operator decomposes into those. docs/operators.md
// lists them all.
package ops
