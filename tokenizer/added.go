package tokenizer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/chars"
	"github.com/tenon/tenon/tokenizer/internal/trie"
)

// An addedToken is cut out of a text whole, before the model sees the rest.
type addedToken struct {
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	Normalized bool   `json:"normalized"`  // It is sought in the normalised text, and is normalised itself.
	SingleWord bool   `json:"single_word"` // It does not count inside a word.
	StripLeft  bool   `json:"lstrip"`      // It takes the white space before it along.
	StripRight bool   `json:"rstrip"`      // It takes the white space after it along.

	spelling string // The content, normalised if the token is.
}

type addedTokens struct {
	ids        map[string]int32 // By content.
	byID       map[int]*addedToken
	raw        matcher // Of the tokens that are sought before normalising.
	normalized matcher // Of the others.
}

// newAddedTokens numbers the tokens as Hugging Face's library does, whatever ids the file gives them: one
// that the model's vocabulary has keeps its id there, and the rest follow that vocabulary, in order.
func newAddedTokens(tokens []addedToken, v *vocabulary, normalize normalizer) *addedTokens {
	a := &addedTokens{ids: map[string]int32{}, byID: map[int]*addedToken{}}
	next := int32(v.size)
	raw, normalized := map[string]int32{}, map[string]int32{}
	for _, token := range tokens {
		if token.Content == "" {
			continue
		}
		id, known := a.ids[token.Content]
		if !known {
			id, known = v.ids[token.Content]
		}
		if !known {
			id = next
		}
		next = max(next, id+1)
		a.ids[token.Content] = id
		a.byID[int(id)] = &token

		token.spelling = token.Content
		sought := raw
		if token.Normalized {
			token.spelling = normalize(piece{text: token.Content}).text
			sought = normalized
		}
		if _, taken := sought[token.spelling]; !taken {
			sought[token.spelling] = id
		}
	}
	a.raw = newMatcher(raw, a.byID)
	a.normalized = newMatcher(normalized, a.byID)
	return a
}

// A matcher finds added tokens in a text: the leftmost first, and the longest of those that begin there.
type matcher struct {
	trie   *trie.Trie
	begins [256]bool // Whether any token begins with each byte.
	tokens map[int]*addedToken
	word   chars.Set
}

func newMatcher(ids map[string]int32, tokens map[int]*addedToken) matcher {
	m := matcher{trie: trie.New(ids), tokens: tokens, word: chars.Named("token-word")}
	for spelling := range ids {
		if spelling != "" {
			m.begins[spelling[0]] = true
		}
	}
	return m
}

// split hands over, in order, each added token in a piece and each stretch of text between them.
func (m *matcher) split(p piece, literal literalRanges, token func(id int32, p piece), between func(piece)) {
	done := 0 // All before this has been handed over.
	for at := 0; at < len(p.text); {
		if !m.begins[p.text[at]] {
			at++
			continue
		}
		length, id := m.trie.Longest(p.text[at:])
		start, end := at, at+length
		at += max(length, 1)
		if length == 0 || literal.overlap(p.source(start, end)) {
			continue
		}
		added := m.tokens[int(id)]
		if added.SingleWord && m.touchesWord(p.text, start, end) {
			continue
		}
		if added.StripLeft {
			start = done + len(strings.TrimRightFunc(p.text[done:max(done, start)], unicode.IsSpace))
		}
		if added.StripRight {
			end = len(p.text) - len(strings.TrimLeftFunc(p.text[max(done, end):], unicode.IsSpace))
		}
		if done < start {
			between(p.slice(done, start))
		}
		if start < end {
			token(id, p.slice(start, end))
		}
		done = end
	}
	if done < len(p.text) {
		between(p.slice(done, len(p.text)))
	}
}

// touchesWord reports whether a letter, a digit or the like is next to text[start:end].
func (m *matcher) touchesWord(text string, start, end int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	return m.word.Has(before) || m.word.Has(after)
}
