// Package syntax runs the generated parser, and gives a compact tree in place of ANTLR's own,
// which would take a hundred times the size of the text. It is the only importer of that code.
package syntax

import "github.com/tenon/tenon/parser/internal/gen"

// A Node is a token, or a rule of the grammar with its parts. Punctuation is left out, as are
// the keywords that a rule's Kind implies. A rule that only chooses or groups, and has one part,
// is replaced by that part.
type Node struct {
	Kind         Kind
	Line, Column int32 // From 1, in characters.
	Start, End   int32 // The bytes of a token.
	Children     []Node
}

// A Kind is a token or a rule of the grammar.
type Kind int16

// The tokens that a tree holds.
const (
	Bool     Kind = gen.RelayParserBOOL
	Comma    Kind = gen.RelayParserCOMMA // Only in Parens, where it tells a tuple from a group.
	Extern   Kind = gen.RelayParserEXTERN
	Field    Kind = gen.RelayParserFIELD
	Global   Kind = gen.RelayParserGLOBAL
	Graph    Kind = gen.RelayParserGRAPH
	Hole     Kind = gen.RelayParserHOLE
	Int      Kind = gen.RelayParserINT
	Local    Kind = gen.RelayParserLOCAL
	Meta     Kind = gen.RelayParserMETA
	Metadata Kind = gen.RelayParserMETADATA
	Name     Kind = gen.RelayParserNAME
	Number   Kind = gen.RelayParserNUMBER
	Partial  Kind = gen.RelayParserPARTIAL
	Ref      Kind = gen.RelayParserREF
	RefRead  Kind = gen.RelayParserREF_READ
	RefWrite Kind = gen.RelayParserREF_WRITE
	String   Kind = gen.RelayParserSTRING
	Symbol   Kind = gen.RelayParserSYMBOL
)

// firstRule keeps the numbers of rules clear of those of tokens.
const firstRule = 1 << 8

// The rules that a tree holds.
const (
	Arguments      Kind = firstRule + gen.RelayParserRULE_arguments
	Attr           Kind = firstRule + gen.RelayParserRULE_attr
	Block          Kind = firstRule + gen.RelayParserRULE_block
	Braces         Kind = firstRule + gen.RelayParserRULE_braces
	DataType       Kind = firstRule + gen.RelayParserRULE_dataType
	Def            Kind = firstRule + gen.RelayParserRULE_def
	Expr           Kind = firstRule + gen.RelayParserRULE_expr
	FreeVar        Kind = firstRule + gen.RelayParserRULE_freeVar
	FunctionType   Kind = firstRule + gen.RelayParserRULE_functionType
	GraphBinding   Kind = firstRule + gen.RelayParserRULE_graph
	IfElse         Kind = firstRule + gen.RelayParserRULE_ifElse
	Infix          Kind = firstRule + gen.RelayParserRULE_infix
	Lambda         Kind = firstRule + gen.RelayParserRULE_lambda
	Let            Kind = firstRule + gen.RelayParserRULE_let
	List           Kind = firstRule + gen.RelayParserRULE_list
	Loop           Kind = firstRule + gen.RelayParserRULE_loop
	Match          Kind = firstRule + gen.RelayParserRULE_matchExpr
	Negative       Kind = firstRule + gen.RelayParserRULE_negative
	Operand        Kind = firstRule + gen.RelayParserRULE_operand
	Parens         Kind = firstRule + gen.RelayParserRULE_parens
	Pragma         Kind = firstRule + gen.RelayParserRULE_pragma
	RefType        Kind = firstRule + gen.RelayParserRULE_refType
	TensorType     Kind = firstRule + gen.RelayParserRULE_tensorType
	TuplePattern   Kind = firstRule + gen.RelayParserRULE_tuplePattern
	TupleType      Kind = firstRule + gen.RelayParserRULE_tupleType
	TypeParams     Kind = firstRule + gen.RelayParserRULE_typeParams
	Variable       Kind = firstRule + gen.RelayParserRULE_variable
	Variant        Kind = firstRule + gen.RelayParserRULE_variant
	VariantPattern Kind = firstRule + gen.RelayParserRULE_variantPattern
)

// Cut takes the first of nodes off the list, if it is of the given kind.
func Cut(nodes *[]Node, kind Kind) (first Node, ok bool) {
	if len(*nodes) == 0 || (*nodes)[0].Kind != kind {
		return Node{}, false
	}
	first, *nodes = (*nodes)[0], (*nodes)[1:]
	return first, true
}
