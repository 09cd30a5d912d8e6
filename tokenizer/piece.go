package tokenizer

import (
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/pattern"
)

// A span is a range of bytes in the text that the caller gave, which is called the source.
type span struct{ start, end int32 }

// A piece is some text on its way through the pipeline, which remembers where in the source each of its
// bytes came from. If "É" has become "e", the one byte of that has the span of the two bytes of "É".
type piece struct {
	text string
	// spans has an entry for each byte. It is nil while the text is still the source's, from offset on.
	spans  []span
	offset int
}

func (p piece) slice(start, end int) piece {
	if p.spans == nil {
		return piece{text: p.text[start:end], offset: p.offset + start}
	}
	return piece{text: p.text[start:end], spans: p.spans[start:end]}
}

// source returns the span of the whole characters that p.text[start:end] came from. The piece must not be empty.
func (p piece) source(start, end int) span {
	start = min(start, len(p.text)-1)
	end = min(end, len(p.text))
	if p.spans != nil {
		return span{p.spans[start].start, p.spans[end-1].end}
	}
	for !utf8.RuneStart(p.text[start]) {
		start--
	}
	for end < len(p.text) && !utf8.RuneStart(p.text[end]) {
		end++
	}
	return span{int32(p.offset + start), int32(p.offset + end)}
}

// sourceAt returns the span of the character that holds one byte.
func (p piece) sourceAt(i int) span { return p.source(i, i+1) }

// sourceBefore returns the span that text gets when it is inserted at an offset: that of the character before.
func (p piece) sourceBefore(i int) span {
	if i == 0 {
		start := p.sourceAt(0).start
		return span{start, start}
	}
	return p.sourceAt(i - 1)
}

// A builder makes a piece from left to right.
type builder struct {
	text  strings.Builder
	spans []span
}

func (b *builder) grow(n int) {
	b.text.Grow(n)
	b.spans = make([]span, 0, n)
}

func (b *builder) addRune(r rune, from span) {
	size, _ := b.text.WriteRune(r)
	for range size {
		b.spans = append(b.spans, from)
	}
}

func (b *builder) addString(s string, from span) {
	b.text.WriteString(s)
	for range len(s) {
		b.spans = append(b.spans, from)
	}
}

func (b *builder) addPiece(p piece) {
	b.text.WriteString(p.text)
	if p.spans != nil {
		b.spans = append(b.spans, p.spans...)
		return
	}
	for i, r := range p.text {
		start, size := int32(p.offset+i), int32(utf8.RuneLen(r))
		for range size {
			b.spans = append(b.spans, span{start, start + size})
		}
	}
}

func (b *builder) piece() piece { return piece{text: b.text.String(), spans: b.spans} }

// A rewriter makes a piece out of another by replacing parts of it, from left to right. It copies
// nothing unless some part is replaced.
type rewriter struct {
	builder
	old     piece
	done    int // Of the old text.
	changed bool
}

// drop keeps the old text up to start, and drops it from there to end. What is added next takes its place.
func (w *rewriter) drop(start, end int) {
	if !w.changed {
		w.grow(len(w.old.text) + len(w.old.text)/4 + utf8.UTFMax)
		w.changed = true
	}
	w.addPiece(w.old.slice(w.done, start))
	w.done = end
}

func (w *rewriter) finish() piece {
	if !w.changed {
		return w.old
	}
	w.addPiece(w.old.slice(w.done, len(w.old.text)))
	return w.piece()
}

// mapChars replaces each character by those that f appends: none, one or several.
func (p piece) mapChars(f func(to []rune, r rune) []rune) piece {
	w := rewriter{old: p}
	var mapped []rune
	for i, r := range p.text {
		mapped = f(mapped[:0], r)
		if len(mapped) == 1 && mapped[0] == r {
			continue
		}
		w.drop(i, i+utf8.RuneLen(r))
		for _, m := range mapped {
			w.addRune(m, p.sourceAt(i))
		}
	}
	return w.finish()
}

// replace puts some content in the place of each match, with the span of the match's last character.
func (p piece) replace(find pattern.Pattern, content string) piece {
	if p.text == "" {
		return p
	}
	w := rewriter{old: p}
	find(p.text, func(start, end int) {
		w.drop(start, end)
		w.addString(content, p.sourceBefore(end))
	})
	return w.finish()
}

// prepend puts a prefix before a piece that is not empty, with the span of its first character.
func (p piece) prepend(prefix string) piece {
	if p.text == "" {
		return p
	}
	var b builder
	b.grow(len(prefix) + len(p.text))
	b.addString(prefix, p.sourceAt(0))
	b.addPiece(p)
	return b.piece()
}

// An edit is one character of a rewritten text, and the number of old characters that it uses up. It has
// the span of the first of those or, if it uses none, of the last one that was used.
type edit struct {
	char rune
	uses int32
}

// applyEdits replaces old.text[start:end] by the characters of some edits.
func (w *rewriter) applyEdits(start, end int, edits []edit) {
	w.drop(start, end)
	for _, e := range edits {
		if e.uses == 0 {
			w.addRune(e.char, w.old.sourceBefore(start))
			continue
		}
		w.addRune(e.char, w.old.sourceAt(start))
		for range e.uses {
			_, size := utf8.DecodeRuneInString(w.old.text[start:])
			start += size
		}
	}
}
