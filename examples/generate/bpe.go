package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const endOfText = "<|endoftext|>"

// A tokenizer is GPT-2's byte-pair encoding.
type tokenizer struct {
	ids    map[string]int64
	tokens map[int64]string
	ranks  map[[2]string]int // The order in which pairs of tokens merge.
}

// alphabet has the character that stands for each byte in a token: itself, if that is visible.
var alphabet = func() (runes []rune) {
	spare := rune(256)
	for r := range rune(256) {
		if r == ' ' || !unicode.IsPrint(r) {
			r = spare
			spare++
		}
		runes = append(runes, r)
	}
	return runes
}()

func readTokenizer(folder string) (*tokenizer, error) {
	vocabularyPath := filepath.Join(folder, "vocab.json")
	vocabulary, err1 := os.ReadFile(vocabularyPath)
	merges, err2 := os.ReadFile(filepath.Join(folder, "merges.txt"))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	const byteOrderMark = "\ufeff"
	t := &tokenizer{tokens: map[int64]string{}, ranks: map[[2]string]int{}}
	if err := json.Unmarshal(bytes.TrimPrefix(vocabulary, []byte(byteOrderMark)), &t.ids); err != nil {
		return nil, fmt.Errorf("%s: %w", vocabularyPath, err)
	}
	for token, id := range t.ids {
		t.tokens[id] = token
	}
	for rank, line := range strings.Split(strings.TrimPrefix(string(merges), byteOrderMark), "\n") {
		if pair := strings.Fields(line); len(pair) == 2 { // The heading matches no tokens.
			t.ranks[[2]string(pair)] = rank
		}
	}
	return t, nil
}

const spaces = `\s\v\x85\pZ`

// word matches the start of a text. No token reaches from one word into the next.
var word = regexp.MustCompile(`^(?:'(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^` + spaces + `\pL\pN]+|[` + spaces + `]+)`)

func (t *tokenizer) encode(text string) (ids []int64, err error) {
	for text != "" {
		w := word.FindString(text)
		if last, size := utf8.DecodeLastRuneInString(w); unicode.IsSpace(last) && size < len(w) && w != text {
			w = w[:len(w)-size] // The last of several spaces goes with what follows.
		}
		text = text[len(w):]
		for _, token := range t.merge(w) {
			id, ok := t.ids[token]
			if !ok {
				return nil, fmt.Errorf("vocab.json lacks %q, which is part of %q", token, w)
			}
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// merge starts from the bytes of a word, and joins the pair of lowest rank until none has a rank.
func (t *tokenizer) merge(w string) (parts []string) {
	for _, b := range []byte(w) {
		parts = append(parts, string(alphabet[b]))
	}
	for {
		at, lowest := -1, math.MaxInt
		for i := range len(parts) - 1 {
			if rank, ok := t.ranks[[2]string(parts[i:])]; ok && rank < lowest {
				at, lowest = i, rank
			}
		}
		if at < 0 {
			return parts
		}
		parts = slices.Replace(parts, at, at+2, parts[at]+parts[at+1])
	}
}

// decode returns the bytes of a token, which may be only part of a character.
func (t *tokenizer) decode(id int64) string {
	var text []byte
	for _, r := range t.tokens[id] {
		text = append(text, byte(slices.Index(alphabet, r)))
	}
	return string(text)
}
