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
	"errors"
	"fmt"
	"os"
	"slices"
	"unicode/utf8"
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
		t.trimOffsets(window, text)
		windows = append(windows, template.fill(window))
		if len(tokens) <= room {
			c.padding.equalize(windows)
			return windows, nil
		}
		tokens = tokens[room-overlap:]
	}
}

func (t *Tokenizer) encode(c config, texts ...string) (Encoding, error) {
	sequences := make([]Encoding, len(texts))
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
		t.trimOffsets(sequences[i], text)
	}
	encoding := template.fill(sequences...)
	return c.padding.apply(encoding, len(encoding)), nil
}

// longestText keeps an offset into a text within 32 bits, even after normalising has made the text longer.
const longestText = 64 << 20

// tokenize takes a text through the steps before the post-processor.
func (t *Tokenizer) tokenize(text string, literal literalRanges) (Encoding, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	e := encoder{Tokenizer: t, literal: literal}
	e.tokens = make(Encoding, 0, len(text)/4+1)
	t.added.raw.split(piece{text: text}, literal, e.addToken, func(between piece) {
		t.added.normalized.split(t.normalize(between), literal, e.addToken, e.addWords)
	})
	return e.tokens, e.err
}

func checkText(text string) error {
	if len(text) > longestText {
		return errors.New("the text is longer than 64 MiB")
	}
	if utf8.ValidString(text) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			return fmt.Errorf("the text is not UTF-8: it has the byte %#x at offset %d", text[at], at)
		}
		at += size
	}
}

// An encoder gathers the tokens of one text.
type encoder struct {
	*Tokenizer
	literal literalRanges
	tokens  Encoding
	word    int // The number of the word in hand.
	err     error

	words   []piece // Reused, as the scratch is.
	scratch scratch
}

// addToken adds an added token, which is a word by itself.
func (e *encoder) addToken(id int, from span) {
	e.tokens = append(e.tokens, Token{ID: id, Start: int(from.start), End: int(from.end), Word: e.word})
	e.word++
}

// addWords adds the tokens of some normalised text that has no added tokens.
func (e *encoder) addWords(p piece) {
	e.words = e.preTokenize(e.words[:0], p)
	for _, word := range e.words {
		e.addWord(word)
		e.word++
	}
}

func (e *encoder) addWord(word piece) {
	parts, err := e.model.split(word.text, &e.scratch)
	if err != nil {
		e.err = fmt.Errorf("at offset %d of the text: %w", word.source(0, len(word.text)).start, err)
		return
	}
	if len(e.literal) > 0 {
		parts = slices.Clone(parts) // Spelling a token out uses the scratch again.
	}
	for _, part := range parts {
		from := word.source(part.start, part.end)
		if e.literal.overlap(from) && e.isSpelledOut(word, part) {
			// The model's own vocabulary has the added token too. Without its first character, it is plain text.
			_, size := utf8.DecodeRuneInString(word.text[part.start:])
			e.addWord(word.slice(part.start, part.start+size))
			e.addWord(word.slice(part.start+size, part.end))
			continue
		}
		e.tokens = append(e.tokens, Token{ID: int(part.id), Start: int(from.start), End: int(from.end), Word: e.word})
	}
}

// isSpelledOut reports whether a part of a word is an added token, of several characters, that the word spells.
func (e *encoder) isSpelledOut(word piece, p part) bool {
	added := e.added.byID[int(p.id)]
	return added != nil && p.end <= len(word.text) && word.text[p.start:p.end] == added.Content &&
		utf8.RuneCountInString(added.Content) > 1
}
