package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

// longestText keeps an offset into a text within 32 bits, even after normalising has made the text longer.
const longestText = 64 << 20

// A sequence is the tokens of one text, before the post-processor.
type sequence []textToken

type textToken struct {
	id, word int32
	span
	leading, trailing int32 // Its spaces, if the post-processor trims them from offsets.
}

// tokenize takes a text through the steps before the post-processor.
func (t *Tokenizer) tokenize(text string, literal literalRanges) (sequence, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	s, ok := t.scratches.Get().(*scratch)
	if !ok {
		s = &scratch{}
	}
	defer t.scratches.Put(s)
	s.tokens = s.tokens[:0]
	e := encoder{Tokenizer: t, scratch: s, literal: literal}
	t.added.raw.split(piece{text: text}, literal, e.addToken, func(between piece) {
		t.added.normalized.split(t.normalize(between), literal, e.addToken, e.addWords)
	})
	return slices.Clone(s.tokens), e.err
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
	*scratch
	literal literalRanges
	word    int32 // The number of the word in hand.
	err     error
}

// addToken adds an added token, which is a word by itself.
func (e *encoder) addToken(id int32, p piece) {
	e.add(id, p.source(0, len(p.text)), p.text)
	e.word++
}

func (e *encoder) add(id int32, from span, spelling string) {
	token := textToken{id: id, word: e.word, span: from}
	if len(e.post.trims) > 0 {
		token.leading, token.trailing = countSpaces(spelling)
	}
	e.tokens = append(e.tokens, token)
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
	parts, err := e.model.split(word.text, e.scratch)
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
		e.add(part.id, from, e.spellingOf(word, part))
	}
}

// spellingOf returns a part of a word as the vocabulary spells it. Unigram's unknown token is spelled as the word is.
func (e *encoder) spellingOf(word piece, p part) string {
	if m, ok := e.model.(*unigram); ok && p.id == m.unknown.id {
		return word.text[p.start:p.end]
	}
	return e.vocabulary.tokens[p.id]
}

// isSpelledOut reports whether a part of a word is an added token, of several characters, that the word spells.
func (e *encoder) isSpelledOut(word piece, p part) bool {
	added := e.added.byID[int(p.id)]
	return added != nil && p.end <= len(word.text) && word.text[p.start:p.end] == added.Content &&
		utf8.RuneCountInString(added.Content) > 1
}
