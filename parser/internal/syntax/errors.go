package syntax

import (
	"fmt"
	"slices"
	"strings"

	"github.com/antlr4-go/antlr/v4"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/gen"
)

// strategy stops the parser at its first error, where ANTLR's own would guess at a repair.
type strategy struct {
	*antlr.DefaultErrorStrategy
	builder *builder
}

func (strategy) Sync(antlr.Parser) {}

func (s strategy) ReportError(antlr.Parser, antlr.RecognitionException) { s.builder.unexpected() }

func (s strategy) RecoverInline(antlr.Parser) antlr.Token {
	s.builder.unexpected()
	return nil
}

func (b *builder) failf(at antlr.Token, format string, args ...any) {
	n := nodeAt(0, at)
	b.errs = append(b.errs, ir.Span{Source: b.source, Line: n.Line, Column: n.Column}.Errorf(format, args...))
	panic(abandon{})
}

// unexpected reports the token that the parser could not go on with.
func (b *builder) unexpected() {
	token := b.tokens.furthest()
	previous := b.tokens.Get(b.tokens.fetched - 2)
	switch kind := token.GetTokenType(); {
	case kind == gen.RelayLexerCOMMENT_OPEN:
		b.failf(token, "this comment is never closed")
	case kind == gen.RelayLexerUNCLOSED:
		b.failf(token, "this quote is not closed on its line")
	case kind == gen.RelayLexerSTRAY:
		b.failf(token, "unexpected character %s", b.describe(token))
	case kind == gen.RelayLexerRBRACE && previous != nil && previous.GetTokenType() == gen.RelayLexerSEMICOLON:
		b.failf(token, `a block must end in its result, with no ";" after it`)
	case token != b.tokens.LT(1):
		b.failf(token, "unexpected %s after %s", b.describe(token), b.describe(previous))
	case (kind == gen.RelayLexerRBRACE || kind == antlr.TokenEOF) && slices.Contains(b.wanted(), gen.RelayParserRPAREN):
		// Parentheses may hold bindings, so the rest of the block has been read as a part of these.
		b.failf(b.parser.GetParserRuleContext().GetStart(), `the ")" for this is missing: found %s on line %d`,
			b.describe(token), token.GetLine())
	}
	b.failf(token, "expected %s, found %s", b.expected(), b.describe(token))
}

const endOfFile = "the end of the file"

func (b *builder) describe(token antlr.Token) string {
	if token.GetTokenType() == antlr.TokenEOF {
		return endOfFile
	}
	return fmt.Sprintf("%.40q", b.text[token.GetStart():token.GetStop()+1])
}

// phrases turn the set of tokens that the parser expected into words. If the
// set holds an entry's token, the error uses its phrase. The first such entry
// wins.
var phrases = []struct {
	token  int
	phrase string
}{
	{gen.RelayParserTENSOR, "a type"},
	{gen.RelayParserHOLE, "a pattern"},
	{gen.RelayParserBOOL, "an expression"},
	{gen.RelayParserLOCAL, "a variable, such as %x"},
	{gen.RelayParserGLOBAL, "a global name, such as @main"},
	{gen.RelayParserNAME, "a name"},
	{gen.RelayParserINT, `a number (to negate anything else, use "negative")`},
	{gen.RelayParserSTRING, "a string"},
	{antlr.TokenEOF, "a definition or " + endOfFile},
}

// wanted returns the tokens that the parser could have gone on with.
func (b *builder) wanted() []int {
	var wanted []int
	for _, interval := range b.parser.GetExpectedTokens().GetIntervals() {
		for token := interval.Start; token < interval.Stop; token++ {
			wanted = append(wanted, token)
		}
	}
	return wanted
}

func (b *builder) expected() string {
	wanted := b.wanted()
	for _, p := range phrases {
		if slices.Contains(wanted, p.token) {
			return p.phrase
		}
	}
	var spellings []string
	for _, token := range wanted {
		if names := b.parser.GetLiteralNames(); token < len(names) && names[token] != "" {
			spellings = append(spellings, strings.ReplaceAll(names[token], "'", `"`))
		}
	}
	return strings.Join(spellings, " or ")
}
