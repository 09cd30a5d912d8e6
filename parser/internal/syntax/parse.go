package syntax

import (
	"bytes"
	"errors"
	"slices"

	"github.com/antlr4-go/antlr/v4"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/gen"
)

// The limits on a text.
const (
	MaxBytes      = 1 << 29   // Before the metadata section, which has no limit.
	MaxStatements = 2_000_000 // Counted by their semicolons, so that it is quick.
	MaxNesting    = 4096
	MaxErrors     = 20
)

// Parse returns the parts of a module, and sets source.Text to all that they cover: the text
// up to the JSON of its metadata section.
func Parse(source *ir.Source, text []byte) ([]Node, error) {
	tooLong := ir.Span{Source: source}.Errorf("the text before the metadata is longer than the limit of %d MiB", MaxBytes>>20)
	visible := text[:min(len(text), MaxBytes)]
	code, _, hasMetadata := bytes.Cut(visible, []byte("#[metadata]"))
	if len(visible) < len(text) && !hasMetadata {
		return nil, tooLong
	}
	if bytes.Count(code, []byte(";")) > MaxStatements {
		return nil, ir.Span{Source: source}.Errorf("the text has more statements than the limit of %d", MaxStatements)
	}
	input := &characters{text: visible}
	b := builder{source: source, text: visible, tokens: &tokens{lexer: gen.NewRelayLexer(input)}}
	ok := b.run(func(p *gen.RelayParser) { p.Module() })
	for !ok && !b.tooDeep && len(b.errs) < MaxErrors {
		ok = b.resume()
	}
	end := input.index
	if len(b.errs) > 0 { // Take in the rest of the line, to show it.
		line, _, _ := bytes.Cut(visible[end:], []byte("\n"))
		end += len(line)
	}
	source.Text = string(visible[:end])
	switch {
	case input.index == MaxBytes && len(text) > MaxBytes:
		return nil, tooLong
	case len(b.errs) > 0:
		return nil, errors.Join(b.errs...)
	}
	return b.nodes[0].Children, nil
}

// A builder listens to the parser, and makes a node of each rule as it ends.
type builder struct {
	antlr.BaseParseTreeListener

	source *ir.Source
	text   []byte
	tokens *tokens
	parser *gen.RelayParser

	nodes   []Node // The parts so far of every open rule.
	starts  []int  // Where in nodes each open rule starts.
	depth   int
	tooDeep bool
	errs    []error
}

// abandon is the panic that unwinds the generated parser once an error has been recorded.
type abandon struct{}

// run applies a rule of a new parser to the tokens that are left, and reports whether they fit.
func (b *builder) run(rule func(*gen.RelayParser)) (ok bool) {
	defer func() {
		if r := recover(); r != nil && r != (abandon{}) {
			panic(r)
		}
	}()
	b.nodes = nil
	b.starts = nil
	b.depth = 0
	b.parser = gen.NewRelayParser(b.tokens)
	b.parser.BuildParseTrees = false
	b.parser.Interpreter.SetPredictionMode(antlr.PredictionModeSLL)
	b.parser.RemoveErrorListeners()
	b.parser.SetErrorHandler(strategy{antlr.NewDefaultErrorStrategy(), b})
	b.parser.AddParseListener(b)
	rule(b.parser)
	return true
}

// resume looks for another error, and reports whether it reached the end without finding one.
// It parses only whole definitions and bindings, which mean the same wherever they stand, so
// that one mistake gives one error.
func (b *builder) resume() bool {
	for ok := true; ok; {
		switch t := b.tokens; {
		case t.LA(1) == antlr.TokenEOF:
			return true
		case t.LA(1) == gen.RelayParserDEF, t.LA(1) == gen.RelayParserTYPE && t.LA(2) == gen.RelayParserNAME:
			ok = b.run(func(p *gen.RelayParser) { p.Definition() })
		case t.LA(1) == gen.RelayParserLET, t.LA(1) == gen.RelayParserGRAPH && t.LA(2) == gen.RelayParserASSIGN:
			ok = b.run(func(p *gen.RelayParser) { p.Statement() })
		default:
			t.Consume()
		}
	}
	return false
}

// nests reports whether a rule counts toward [MaxNesting]. Every cycle in the
// grammar passes through such a rule, so the limit bounds the parser's
// recursion.
func nests(rule int) bool {
	switch rule {
	case gen.RelayParserRULE_expr, gen.RelayParserRULE_typeExpr, gen.RelayParserRULE_pattern,
		gen.RelayParserRULE_value, gen.RelayParserRULE_ifElse, gen.RelayParserRULE_matchExpr, gen.RelayParserRULE_loop:
		return true
	}
	return false
}

// groups reports whether a rule adds nothing to its part, when it has only one.
func groups(rule int) bool {
	switch rule {
	case gen.RelayParserRULE_definition, gen.RelayParserRULE_expr, gen.RelayParserRULE_statement,
		gen.RelayParserRULE_term, gen.RelayParserRULE_infix, gen.RelayParserRULE_operand, gen.RelayParserRULE_parens,
		gen.RelayParserRULE_typeExpr, gen.RelayParserRULE_pattern, gen.RelayParserRULE_value:
		return true
	}
	return false
}

// implied reports whether a token says nothing that its rule does not.
func implied(token, rule int) bool {
	switch token {
	case gen.RelayParserCOMMA:
		return rule != gen.RelayParserRULE_parens
	case gen.RelayParserTYPE:
		return rule != gen.RelayParserRULE_attr
	case gen.RelayParserLPAREN, gen.RelayParserRPAREN, gen.RelayParserLBRACKET, gen.RelayParserRBRACKET,
		gen.RelayParserLBRACE, gen.RelayParserRBRACE, gen.RelayParserSEMICOLON, gen.RelayParserCOLON,
		gen.RelayParserASSIGN, gen.RelayParserRETURNS, gen.RelayParserYIELDS, gen.RelayParserPRAGMA,
		gen.RelayParserDEF, gen.RelayParserFN, gen.RelayParserLET, gen.RelayParserIF, gen.RelayParserELSE,
		gen.RelayParserMATCH, gen.RelayParserFOR, gen.RelayParserFREE_VAR, gen.RelayParserTENSOR, antlr.TokenEOF:
		return true
	}
	return false
}

func (b *builder) EnterEveryRule(ctx antlr.ParserRuleContext) {
	b.starts = append(b.starts, len(b.nodes))
	if !nests(ctx.GetRuleIndex()) {
		return
	}
	b.depth++
	if b.depth > MaxNesting {
		b.tooDeep = true
		b.failf(ctx.GetStart(), "the nesting is deeper than the limit of %d levels", MaxNesting)
	}
}

func (b *builder) VisitTerminal(terminal antlr.TerminalNode) {
	ctx := b.parser.GetParserRuleContext()
	token := terminal.GetSymbol()
	ctx.RemoveLastChild() // ANTLR keeps the tokens of an open rule even when it builds no tree.
	if !implied(token.GetTokenType(), ctx.GetRuleIndex()) {
		b.nodes = append(b.nodes, nodeAt(Kind(token.GetTokenType()), token))
	}
}

func (b *builder) ExitEveryRule(ctx antlr.ParserRuleContext) {
	rule := ctx.GetRuleIndex()
	start := b.starts[len(b.starts)-1]
	b.starts = b.starts[:len(b.starts)-1]
	if nests(rule) {
		b.depth--
	}
	if groups(rule) && len(b.nodes) == start+1 {
		return
	}
	node := nodeAt(firstRule+Kind(rule), ctx.GetStart())
	node.Children = slices.Clone(b.nodes[start:])
	b.nodes = append(b.nodes[:start], node)
}

func nodeAt(kind Kind, t antlr.Token) Node {
	return Node{
		Kind: kind, Line: int32(t.GetLine()), Column: int32(t.GetColumn() + 1),
		Start: int32(t.GetStart()), End: int32(t.GetStop() + 1),
	}
}
