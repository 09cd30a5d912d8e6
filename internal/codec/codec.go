// Package codec is the binary form of modules, and of the numbers, types and
// tensors in them. It reads and writes one part of a .tenon file, where a part
// is a numbered run of bytes: see package container. docs/format.md gives the
// grammar.
//
// The form holds all that Relay text does, and also the spans. Numbers are
// varints. A string, dimension, tensor type, tensor, span or operator is
// written out only at its first mention, which gives it an index in a table;
// later mentions write that index. A local is written as its distance back from
// the latest one in scope.
//
// Operators and attributes go by name, so a new one needs no change here. The
// tags below are never renumbered, and new ones go at the end.
package codec

// maxDepth bounds the nesting of blocks, operands, types, literals and patterns together. It is
// more than text can reach.
const maxDepth = 1 << 15

// The tags of types.
const (
	typeNone = iota
	typeTensor
	typeTuple
	typeFunction
	typeRef
	typeNamed
	typeParam
	typeHole
)

// The tags of operands.
const (
	atomLocal = iota
	atomConst
	atomDim
	atomList
	atomTuple
	atomGlobal
	atomConstructor
)

// The tags of literals.
const (
	literalNone = iota
	literalConst
	literalDim
	literalText
	literalArray
	literalRecord
	literalGlobal
	literalMeta
)

// The tags of bindings.
const (
	bindApply = iota
	bindAlias
	bindCall
	bindProject
	bindNewRef
	bindReadRef
	bindWriteRef
	bindIf
	bindMatch
	bindFunction
	bindLoop
)

// The tags of patterns.
const (
	patternAny = iota
	patternVar
	patternTuple
	patternConstructor
)
