// Package tokenizer turns text into the ids that a language model reads, and back. It reads Hugging Face's
// tokenizer.json, and gives the ids, offsets and text that their library does. It needs nothing else of Tenon.
//
//	tok, err := tokenizer.Load("minilm/tokenizer.json")
//	...
//	encoding, err := tok.Encode("A cat sat.")
//	ids := encoding.IDs()
//	text := tok.Decode(ids)
//
// The file describes a pipeline, which a text goes through in this order.
//
//  1. Added tokens, such as [MASK], are cut out of the text whole. A special token is an added token that
//     marks structure, and that decoding leaves out.
//  2. The normaliser rewrites the rest: it may lower its case or compose its accents.
//  3. The pre-tokeniser splits that into words.
//  4. The model splits each word into tokens of its vocabulary, by WordPiece, BPE or Unigram.
//  5. The post-processor puts special tokens around them, by a template such as "[CLS] A [SEP]".
//
// The decoder goes the other way, from tokens to text.
package tokenizer

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	vocabulary  *vocabulary
	added       *addedTokens
	normalize   normalizer
	preTokenize preTokenizer
	model       model
	post        postProcessor
	decoders    []decoder
	truncation  truncation
	padding     padding

	scratches sync.Pool
}

// Load reads a tokenizer.json.
func Load(path string) (*Tokenizer, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// ID returns the id of a token as the vocabulary spells it, or false if there is no such token.
func (t *Tokenizer) ID(token string) (int, bool) {
	id, ok := t.added.ids[token]
	if !ok {
		id, ok = t.vocabulary.ids[token]
	}
	return int(id), ok
}

// Spelling returns a token as the vocabulary spells it, such as "##ing" or "Ġcat", or false if none has that id.
func (t *Tokenizer) Spelling(id int) (string, bool) {
	if added, ok := t.added.byID[id]; ok {
		return added.spelling, true
	}
	if id < 0 || id >= len(t.vocabulary.tokens) {
		return "", false
	}
	return t.vocabulary.tokens[id], t.vocabulary.tokens[id] != ""
}

// IsAdded reports whether an id is that of an added token: one that is cut out of a text whole.
func (t *Tokenizer) IsAdded(id int) bool { return t.added.byID[id] != nil }

// IsSpecial reports whether an id is that of a special token: an added token that decoding leaves out.
func (t *Tokenizer) IsSpecial(id int) bool { return t.IsAdded(id) && t.added.byID[id].Special }

// MaxLength returns the number of tokens at which the file truncates an encoding, or 0 if it does not.
func (t *Tokenizer) MaxLength() int { return t.truncation.MaxLength }

// Encode returns the tokens of a text, which must be UTF-8. By default it adds the template's special
// tokens, and truncates and pads as the file says.
func (t *Tokenizer) Encode(text string, options ...Option) (Encoding, error) {
	return t.encode(t.configure(options), text)
}

// EncodePair is like Encode, for two texts that a model reads together, such as a question and a passage.
func (t *Tokenizer) EncodePair(first, second string, options ...Option) (Encoding, error) {
	return t.encode(t.configure(options), first, second)
}

// EncodeBatch encodes each text. If the file or WithPadding asks for padding, they all get one length.
func (t *Tokenizer) EncodeBatch(texts []string, options ...Option) ([]Encoding, error) {
	c := t.configure(options)
	encodings := make([]Encoding, len(texts))
	for i, text := range texts {
		encoding, err := t.encode(c, text)
		if err != nil {
			return nil, fmt.Errorf("text %d: %w", i, err)
		}
		encodings[i] = encoding
	}
	c.padding.equalize(encodings)
	return encodings, nil
}

// EncodeWindows is like Encode, but loses nothing of a long text. It returns as many encodings as that takes,
// each within the greatest length. Each begins with the last overlap tokens of the text in the one before.
func (t *Tokenizer) EncodeWindows(text string, overlap int, options ...Option) ([]Encoding, error) {
	c := t.configure(options)
	tokens, err := t.tokenize(text, c.literal)
	if err != nil {
		return nil, err
	}
	template := t.post.template(1, c.bare)
	room, err := c.truncation.room(template)
	if err != nil {
		return nil, err
	}
	if overlap < 0 || overlap >= room && len(tokens) > room {
		return nil, fmt.Errorf("windows of %d tokens cannot overlap by %d", room, overlap)
	}
	var windows []Encoding
	for {
		window := slices.Clone(tokens[:min(room, len(tokens))])
		t.post.trimOffsets(window, text)
		windows = append(windows, template.fill(window))
		if len(tokens) <= room {
			c.padding.equalize(windows)
			return windows, nil
		}
		tokens = tokens[room-overlap:]
	}
}

func (t *Tokenizer) encode(c config, texts ...string) (Encoding, error) {
	sequences := make([]sequence, len(texts))
	for i, text := range texts {
		tokens, err := t.tokenize(text, c.literal)
		if err != nil {
			return nil, err
		}
		sequences[i] = tokens
		c.literal = nil // The ranges are in the first text.
	}
	template := t.post.template(len(texts), c.bare)
	if err := c.truncation.apply(template, sequences); err != nil {
		return nil, err
	}
	for i, text := range texts {
		t.post.trimOffsets(sequences[i], text)
	}
	encoding := template.fill(sequences...)
	return c.padding.apply(encoding, len(encoding)), nil
}
