package syntax

import (
	"unicode/utf8"

	"github.com/antlr4-go/antlr/v4"

	"github.com/tenon/tenon/parser/internal/gen"
)

// characters feeds UTF-8 to the lexer in place, indexed by byte. ANTLR's own stream would first
// copy the file, metadata and all, at four bytes a character.
type characters struct {
	antlr.CharStream // The methods that the lexer does not call.

	text  []byte
	index int
}

func (c *characters) Index() int     { return c.index }
func (c *characters) Size() int      { return len(c.text) }
func (c *characters) Seek(index int) { c.index = index }
func (c *characters) Mark() int      { return 0 }
func (c *characters) Release(int)    {}

func (c *characters) Consume() {
	_, size := utf8.DecodeRune(c.text[c.index:])
	c.index += size
}

// LA returns the next character, which is the only one that the lexer asks for.
// The lexer caches its decisions only for ASCII, so every other character is
// reported as DEL, which the grammar treats in the same way.
func (c *characters) LA(int) int {
	if c.index == len(c.text) {
		return antlr.TokenEOF
	}
	return int(min(c.text[c.index], utf8.RuneSelf-1))
}

// tokenRingSize is how many tokens are kept: the parser looks one back and two ahead.
const tokenRingSize = 8

// tokens feeds the parser and forgets what it has read. It drops comments, and ends at the
// metadata section.
type tokens struct {
	antlr.TokenStream // The methods that the parser does not call.

	lexer   *gen.RelayLexer
	recent  [tokenRingSize]antlr.Token
	index   int // Of the next token to consume.
	fetched int
}

func (t *tokens) Index() int     { return t.index }
func (t *tokens) Seek(index int) { t.index = index }
func (t *tokens) Mark() int      { return 0 }
func (t *tokens) Release(int)    {}
func (t *tokens) Consume()       { t.index++ }
func (t *tokens) LA(k int) int   { return t.LT(k).GetTokenType() }

func (t *tokens) LT(k int) antlr.Token {
	if k > 0 {
		k--
	}
	return t.Get(t.index + k)
}

func (t *tokens) Get(index int) antlr.Token {
	if index < 0 {
		return nil
	}
	for ; t.fetched <= index; t.fetched++ {
		t.recent[t.fetched%tokenRingSize] = t.next()
	}
	return t.recent[index%tokenRingSize]
}

// furthest returns the last token that the parser has looked at.
func (t *tokens) furthest() antlr.Token { return t.Get(t.fetched - 1) }

// next returns a token that is no part of a comment, or else the start of one that never ends.
func (t *tokens) next() antlr.Token {
	if last := t.furthest(); last != nil && last.GetTokenType() == gen.RelayLexerMETADATA {
		return t.lexer.EmitEOF()
	}
	var outermost antlr.Token
	for depth := 0; ; {
		token := t.lexer.NextToken()
		switch token.GetTokenType() {
		case gen.RelayLexerCOMMENT_OPEN:
			depth++
			if depth == 1 {
				outermost = token
			}
		case gen.RelayLexerCOMMENT_CLOSE:
			depth--
		default:
			if depth > 0 {
				return outermost
			}
			return token
		}
	}
}
