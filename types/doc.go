// Package types holds Relay's types and their symbolic dimensions. It knows
// nothing of expressions.
//
// # Dimensions
//
// A [Shape] lists the extent of each axis of a tensor, and an extent is a
// [Dim]: a polynomial with integer coefficients, such as 2 * n * floordiv(m, 4)
// + 1. A polynomial is a sum of terms, and a term is a coefficient times a
// product of atoms. An atom is a symbol, such as n, or one of floordiv, min,
// max and broadcast applied to two dimensions.
//
// Terms and atoms are kept sorted and interned, so two dimensions with the same
// normal form are the same Go value. [Dim.AtMost] proves inequalities: it
// subtracts one side from the other, and replaces functions by bounds on them
// until no term can be negative. The prover is sound but not complete, so
// callers check at run time what it cannot prove.
//
// # Inference
//
// A [Hole] is a type variable, which stands for a type that is not known yet.
// passes.Infer fills holes by unification, and by running the type relation of
// each operator once enough of its operands are known.
//
// A hole may have to stand for tensors of different extents, as the parameter
// of a function that is called twice does. Its extent is then widened, which
// means that it is replaced by [Any].
package types
