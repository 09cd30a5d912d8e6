// Package codec is the binary form of modules, and of the numbers, types and tensors in them, inside
// a part of a .tenon file. docs/format.md gives the grammar.
//
// It says what Relay text says, and also keeps the spans. Operators and attributes go by name, so a
// new one needs no change here. The tags below are never renumbered, and new ones go at the end.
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
