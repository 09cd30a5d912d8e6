package tokenizer

import (
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/trie"
)

// wordPiece is BERT's model. It takes the longest token that begins the word, and then the longest that
// continues it, such as "##ing", and so on. If that fails anywhere, the whole word is unknown.
type wordPiece struct {
	beginnings    *trie.Trie
	continuations *trie.Trie // Without their prefix.
	longestWord   int        // In characters. A longer one is unknown.
	unknown       unknown
}

func newWordPiece(s *modelSpec, v *vocabulary) (model, error) {
	continuations := map[string]int32{}
	for token, id := range v.ids {
		if rest, ok := strings.CutPrefix(token, or(s.Prefix, "##")); ok {
			continuations[rest] = id
		}
	}
	return &wordPiece{
		beginnings:    trie.New(v.ids),
		continuations: trie.New(continuations),
		longestWord:   or(s.LongestWord, 100),
		unknown:       v.unknown(or(s.Unknown, "[UNK]")),
	}, nil
}

func (m *wordPiece) split(word string, s *scratch) ([]part, error) {
	if len(word) > m.longestWord && utf8.RuneCountInString(word) > m.longestWord {
		return s.whole(word, m.unknown.id), m.unknown.err
	}
	s.parts = s.parts[:0]
	tokens := m.beginnings
	for start := 0; start < len(word); {
		length, id := tokens.Longest(word[start:])
		if length == 0 {
			return s.whole(word, m.unknown.id), m.unknown.err
		}
		s.parts = append(s.parts, part{id, start, start + length})
		start += length
		tokens = m.continuations
	}
	return s.parts, nil
}

// whole returns one token for all of a word.
func (s *scratch) whole(word string, id int32) []part {
	s.parts = append(s.parts[:0], part{id, 0, len(word)})
	return s.parts
}

// wordLevel is the model that does not split: a word is one token, or is unknown.
type wordLevel struct {
	ids     map[string]int32
	unknown unknown
}

func newWordLevel(s *modelSpec, v *vocabulary) (model, error) {
	return &wordLevel{v.ids, v.unknown(or(s.Unknown, "<unk>"))}, nil
}

func (m *wordLevel) split(word string, s *scratch) ([]part, error) {
	if id, ok := m.ids[word]; ok {
		return s.whole(word, id), nil
	}
	return s.whole(word, m.unknown.id), m.unknown.err
}
