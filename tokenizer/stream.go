package tokenizer

import (
	"slices"
	"strings"
)

// Decode returns the text of some tokens, without the special ones. An id that no token has is left out.
func (t *Tokenizer) Decode(ids []int) string {
	return t.NewStream().all(ids)
}

// DecodeAll is like Decode, but spells out the special tokens too.
func (t *Tokenizer) DecodeAll(ids []int) string {
	s := t.NewStream()
	s.keepsSpecial = true
	return s.all(ids)
}

// A Stream decodes tokens one at a time, as a model generates them. It holds back a token that is only
// part of a character, so each string that it returns is valid UTF-8. Together, they are what
// [Tokenizer.Decode] returns. It is for one goroutine.
type Stream struct {
	tokenizer    *Tokenizer
	keepsSpecial bool
	stages       []stage
	text         strings.Builder // What the last stage has given, and the caller has not yet taken.
}

// NewStream returns a stream that continues some tokens, such as a prompt, whose own text it does not return.
// They matter because many decoders drop the space before the first word of a text.
func (t *Tokenizer) NewStream(before ...int) *Stream {
	s := &Stream{tokenizer: t, stages: make([]stage, len(t.decoders))}
	emit := func(text string) { s.text.WriteString(text) }
	for i, start := range slices.Backward(t.decoders) {
		s.stages[i] = start(emit)
		emit = s.stages[i].push
	}
	s.all(before)
	return s
}

// Next takes one more token, and returns the text that is now certain, which may be none.
func (s *Stream) Next(id int) string {
	s.push(id)
	return s.take()
}

// Flush returns the text that has been held back. A character that is still incomplete becomes U+FFFD.
func (s *Stream) Flush() string {
	for _, stage := range s.stages {
		if stage.flush != nil {
			stage.flush()
		}
	}
	return s.take()
}

func (s *Stream) all(ids []int) string {
	for _, id := range ids {
		s.push(id)
	}
	return s.Flush()
}

func (s *Stream) push(id int) {
	token, ok := s.tokenizer.Spelling(id)
	// Hugging Face's library knows a special token by its spelling, and so keeps one that normalising has changed.
	special := s.tokenizer.IsSpecial(id) && token == s.tokenizer.added.byID[id].Content
	if ok && (s.keepsSpecial || !special) {
		s.stages[0].push(token)
	}
}

func (s *Stream) take() string {
	defer s.text.Reset()
	return s.text.String()
}
