package main

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A vocabulary gives the id of each token of BERT's WordPiece. One that continues a word begins "##".
type vocabulary map[string]int64

const (
	opening = "[CLS]"
	closing = "[SEP]"
	unknown = "[UNK]"

	longestWord = 100 // In characters. Any longer is unknown.
)

// readVocabulary reads a file in which a token's id is the number of its line, from 0.
func readVocabulary(path string) (vocabulary, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v := vocabulary{}
	for id, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		v[strings.TrimSpace(line)] = int64(id)
	}
	for _, token := range []string{opening, closing, unknown} {
		if _, ok := v[token]; !ok {
			return nil, fmt.Errorf("%s: no line is %s, so this is not a WordPiece vocabulary", path, token)
		}
	}
	return v, nil
}

// encode returns the ids of a text, between those that open and close it, and at most limit in all.
func (v vocabulary) encode(text string, limit int) []int64 {
	ids := []int64{v[opening]}
	for word := range strings.FieldsSeq(normalise(text)) {
		if ids = append(ids, v.pieces(word)...); len(ids) >= limit {
			ids = ids[:limit-1]
			break
		}
	}
	return append(ids, v[closing])
}

// normalise drops case, accents and invisible characters, and makes a word of each punctuation mark
// and each Chinese character.
func normalise(text string) string {
	var out strings.Builder
	for _, r := range norm.NFD.String(text) {
		switch {
		case strings.ContainsRune("\t\n\r", r):
			out.WriteByte(' ')
		case r == utf8.RuneError || unicode.In(r, unicode.Mn, unicode.Cc, unicode.Cf, unicode.Co):
		case unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) || unicode.Is(unicode.Unified_Ideograph, r):
			out.WriteString(" " + string(r) + " ")
		default:
			out.WriteRune(unicode.ToLower(r))
		}
	}
	return out.String()
}

// pieces cuts a word into the longest tokens that fit, from the left.
func (v vocabulary) pieces(word string) (ids []int64) {
	if utf8.RuneCountInString(word) > longestWord {
		return []int64{v[unknown]}
	}
	for prefix, end := "", len(word); word != ""; {
		if end == 0 {
			return []int64{v[unknown]}
		}
		if id, ok := v[prefix+word[:end]]; ok {
			ids, prefix, word = append(ids, id), "##", word[end:]
			end = len(word)
		} else {
			end--
		}
	}
	return ids
}
