package tokenizer

import (
	"bytes"
	"errors"
	"fmt"
)

// A model splits a word into tokens of its vocabulary.
type model interface {
	// split returns the parts of a word that is not empty. They are valid until the scratch is used again.
	split(word string, s *scratch) ([]part, error)
}

// A part is the token for word[start:end].
type part struct {
	id         int32
	start, end int
}

// A scratch is the memory that encoding reuses, from word to word and from text to text. One goroutine has it at a time.
type scratch struct {
	tokens sequence
	words  []piece
	parts  []part

	symbols    []symbol // BPE
	queue      mergeQueue
	remembered map[string][]symbol

	paths []path // Unigram
}

type modelSpec struct {
	Type         string    `json:"type"`
	Vocab        vocabSpec `json:"vocab"`
	Unknown      *string   `json:"unk_token"`                 // All but Unigram
	Prefix       *string   `json:"continuing_subword_prefix"` // WordPiece, BPE
	ByteFallback bool      `json:"byte_fallback"`             // BPE, Unigram

	LongestWord *int `json:"max_input_chars_per_word"` // WordPiece

	Merges       mergesSpec `json:"merges"` // BPE. Its "dropout" is for training, and is ignored.
	Suffix       string     `json:"end_of_word_suffix"`
	FuseUnknown  bool       `json:"fuse_unk"`
	IgnoreMerges bool       `json:"ignore_merges"`

	UnknownID *int32 `json:"unk_id"` // Unigram
}

// kind returns the model's type. Older files leave it out, and are told apart by their fields.
func (s *modelSpec) kind() string {
	switch {
	case s.Type != "":
		return s.Type
	case s.Merges != nil:
		return "BPE"
	case s.Vocab.scored != nil:
		return "Unigram"
	case s.Prefix != nil:
		return "WordPiece"
	}
	return "WordLevel"
}

func (s *modelSpec) build() (model, *vocabulary, error) {
	constructors := map[string]func(*modelSpec, *vocabulary) (model, error){
		"BPE": newBPE, "Unigram": newUnigram, "WordPiece": newWordPiece, "WordLevel": newWordLevel,
	}
	construct, ok := constructors[s.kind()]
	if !ok {
		return nil, nil, unsupported(s.Type)
	}
	v, err := s.Vocab.build()
	if err != nil {
		return nil, nil, err
	}
	m, err := construct(s, v)
	return m, v, err
}

// A vocabSpec is an object of tokens and their ids or, for Unigram, a list of tokens and their scores.
type vocabSpec struct {
	ids    map[string]int32
	scored []scoredToken
}

func (v *vocabSpec) UnmarshalJSON(data []byte) (err error) {
	if bytes.HasPrefix(data, []byte("[")) {
		err = unmarshal(data, &v.scored)
	} else {
		err = unmarshal(data, &v.ids)
	}
	if err != nil {
		return fmt.Errorf("vocab: %w", err)
	}
	return nil
}

// A vocabulary is the tokens of a model.
type vocabulary struct {
	ids    map[string]int32
	tokens []string // By id. One that no token has is empty.
	size   int
}

func (v vocabSpec) build() (*vocabulary, error) {
	if v.scored != nil {
		built := &vocabulary{ids: make(map[string]int32, len(v.scored)), size: len(v.scored)}
		for id, entry := range v.scored {
			built.ids[entry.token] = int32(id)
			built.tokens = append(built.tokens, entry.token)
		}
		return built, nil
	}
	if v.ids == nil {
		return nil, errors.New(`it has no "vocab"`)
	}
	const mostUnused = 1 << 20 // Ids that no token has take memory too.
	count := 0
	for token, id := range v.ids {
		if id < 0 || int(id) > len(v.ids)+mostUnused {
			return nil, fmt.Errorf("the id of %q, %d, is out of range", token, id)
		}
		count = max(count, int(id)+1)
	}
	built := &vocabulary{ids: v.ids, tokens: make([]string, count), size: len(v.ids)}
	for token, id := range v.ids {
		built.tokens[id] = max(built.tokens[id], token) // If two share an id, the map's order must not choose.
	}
	return built, nil
}

// An unknown is the token that stands for text which a vocabulary cannot spell. A file may name one that it
// lacks, and that is an error only if some text needs it.
type unknown struct {
	id  int32
	err error
}

func (v *vocabulary) unknown(token string) unknown {
	id, ok := v.ids[token]
	if !ok {
		return unknown{err: fmt.Errorf("the vocabulary cannot spell the text, and lacks its own unknown token, %q", token)}
	}
	return unknown{id: id}
}

// byteTokens are the ids of "<0x00>" to "<0xFF>", by which some vocabularies spell the characters that they
// lack. One that is missing is -1.
type byteTokens [256]int32

func (v *vocabulary) byteTokens() *byteTokens {
	var tokens byteTokens
	for b := range tokens {
		id, ok := v.ids[fmt.Sprintf("<0x%02X>", b)]
		if !ok {
			id = -1
		}
		tokens[b] = id
	}
	return &tokens
}

// canSpell reports whether there is a token for each byte of a text. Nil has none.
func (t *byteTokens) canSpell(text string) bool {
	if t == nil {
		return false
	}
	for i := range len(text) {
		if t[text[i]] < 0 {
			return false
		}
	}
	return true
}
