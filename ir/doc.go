// Package ir is the program representation that every stage shares, from the
// parser's output to the lowered form that the VM runs. It also holds the
// registry of operators, and the tools that build, rewrite and print a program.
//
// # Values
//
// A [Module] holds global functions. Their bodies are flat, in A-normal form: a
// [Block] is a list of bindings and a result, and only if, match, for and fn
// hold further blocks. So nn.relu(add(%x, 1f)) is held as
//
//	let %0 = add(%x, 1f);
//	nn.relu(%0)
//
// A [Value] is a parameter, a binding or an atom. A binding, such as %0,
// computes something. An atom, such as 1f or a tuple of other values, computes
// nothing and is written where it is used. An operand points straight at the
// Value that defines it, so names matter only to the printer.
//
// # Operators
//
// [Define] registers an operator from an [OpDef]. Its relation checks the types
// of the operands and gives the type of the result. Its decomposition, or
// lowering, builds it out of other operators. An operator that has no
// decomposition is primitive. Both state what they require through a [Checker].
//
// # Building and rewriting
//
// A [Builder] appends bindings to a block, and infers the type of each as it
// goes. [Rewrite] rebuilds every function in the order of evaluation, and lets
// a set of rules replace each binding on the way. Definitions come before uses,
// so one sweep is enough.
//
// # Symbols
//
// A symbol is a named integer in a dimension, such as n in Tensor[(n, 2 * n),
// float32]. It is defined by the first parameter, pattern variable or binding
// with a run-time shape whose type has the symbol alone as an extent of a
// tensor. That tensor may be inside tuples. The operators shape.let and
// shape.bind define a symbol too, as does a [Loop]. A symbol stays in scope
// until the end of its block. Any later mention of it asserts that an extent
// has that value.
package ir
