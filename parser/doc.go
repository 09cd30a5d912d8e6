// Package parser reads Relay text, which docs/language.md describes. It
// resolves local names, and leaves types, operators and globals to type
// inference, so it can read a program whose operators are not registered.
//
// Parsing has three steps. First, package syntax runs the generated ANTLR
// parser and returns a compact tree. Second, the metadata section, if there is
// one, is decoded: it is TVM's JSON, and holds the constants and attributes
// that the text refers to as meta[key][i]. Third, a reader walks the tree and
// flattens nested expressions into the bindings of an [ir.Block].
//
// Relay has two kinds of binding. A let is evaluated where it is written. A
// graph binding, as in "%0 = exp(%x);", only names a node of the dataflow
// graph, which is evaluated where it is first needed. So the reader collects
// the bindings of a whole function before it places them in blocks: see
// region.go.
package parser
