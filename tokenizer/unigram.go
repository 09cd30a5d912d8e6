package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/trie"
)

// unigram is SentencePiece's model. Each token has a score, the logarithm of its probability, and a word
// is split so that the sum of the scores is greatest. Viterbi's algorithm finds that in one sweep: the best
// way to reach each offset is the best way to reach an earlier one, and then one token.
type unigram struct {
	ids    map[string]int32
	tokens *trie.Trie
	scores []float64

	unknown      unknown
	unknownScore float64
	bytes        *byteTokens // Nil, unless unknown text is spelled in bytes.
}

func newUnigram(s *modelSpec, v *vocabulary) (model, error) {
	if len(s.Vocab.scored) == 0 {
		return nil, errors.New("the vocab of Unigram is not a list of tokens and their scores")
	}
	m := &unigram{ids: v.ids, tokens: trie.New(v.ids)}
	for _, entry := range s.Vocab.scored {
		m.scores = append(m.scores, entry.score)
	}
	const penalty = 10
	m.unknownScore = slices.Min(m.scores) - penalty
	switch {
	case s.UnknownID == nil:
		m.unknown = unknown{id: -1, err: errors.New("the vocabulary cannot spell the text, and has no unk_id")}
	case *s.UnknownID < 0 || int(*s.UnknownID) >= len(m.scores):
		return nil, fmt.Errorf("unk_id, %d, is not in the vocabulary", *s.UnknownID)
	default:
		m.unknown.id = *s.UnknownID
	}
	if s.ByteFallback {
		m.bytes = v.byteTokens()
	}
	return m, nil
}

// A path is the best way so far to reach one offset of a word.
type path struct {
	score  float64
	length int32 // Of its last token. It is 0 until some way is found.
	id     int32
}

func (m *unigram) split(word string, s *scratch) ([]part, error) {
	s.paths = append(s.paths[:0], make([]path, len(word)+1)...)
	paths := s.paths
	extend := func(start, length int, id int32, score float64) {
		score += paths[start].score
		if best := &paths[start+length]; best.length == 0 || score > best.score {
			*best = path{score, int32(length), id}
		}
	}
	for start, r := range word {
		size := utf8.RuneLen(r)
		known := false // Whether the character is a token by itself.
		node, more := m.tokens.Next(trie.Root, word[start])
		for end := start + 1; more; end++ {
			if id, ok := m.tokens.Value(node); ok {
				extend(start, end-start, id, m.scores[id])
				known = known || end-start == size
			}
			if end == len(word) {
				break
			}
			node, more = m.tokens.Next(node, word[end])
		}
		if !known {
			extend(start, size, m.unknown.id, m.unknownScore)
		}
	}
	return m.followBack(word, s)
}

// followBack returns the tokens on the best path to the end of a word. A run of unknown ones becomes one.
func (m *unigram) followBack(word string, s *scratch) ([]part, error) {
	s.parts = s.parts[:0]
	for end := len(word); end > 0; {
		id := s.paths[end].id
		start := end - int(s.paths[end].length)
		if id != m.unknown.id {
			s.parts = append(s.parts, part{id, start, end})
			end = start
			continue
		}
		if m.unknown.err != nil {
			return nil, m.unknown.err
		}
		for start > 0 && s.paths[start].id == id {
			start -= int(s.paths[start].length)
		}
		if known, ok := m.ids[word[start:end]]; ok {
			s.parts = append(s.parts, part{known, start, end})
		} else if m.bytes.canSpell(word[start:end]) {
			for i := end - 1; i >= start; i-- {
				s.parts = append(s.parts, part{m.bytes[word[i]], start, end})
			}
		} else {
			s.parts = append(s.parts, part{id, start, end})
		}
		end = start
	}
	slices.Reverse(s.parts)
	return s.parts, nil
}

// A scoredToken is written ["token", score].
type scoredToken struct {
	token string
	score float64
}

func (t *scoredToken) UnmarshalJSON(data []byte) error {
	var score json.Number
	if err := json.Unmarshal(data, &[2]any{&t.token, &score}); err != nil || score == "" {
		return fmt.Errorf("%.40s is not a token and its score", data)
	}
	t.score = parseScore(string(score))
	return nil
}

// parseScore reads a JSON number as Hugging Face's library does: it rounds the digits to a float64, and then
// divides by a power of ten. One score in ten then differs from the nearest float64, in its last bit.
// That bit settles ties, such as that between "x", "xx" and "xx", "x".
func parseScore(number string) float64 {
	mantissa, written, _ := strings.Cut(strings.ToLower(number), "e")
	exponent, _ := strconv.Atoi(written)
	mantissa, negative := strings.CutPrefix(mantissa, "-")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent += len(whole)
	var digits uint64
	for _, digit := range whole + fraction {
		if digits > (math.MaxUint64-uint64(digit-'0'))/10 {
			break
		}
		digits = digits*10 + uint64(digit-'0')
		exponent--
	}
	score := float64(digits)
	if exponent < 0 {
		score /= math.Pow10(-exponent)
	} else {
		score *= math.Pow10(exponent)
	}
	if negative {
		return -score
	}
	return score
}
