package tokenizer

import (
	"cmp"
	"slices"
)

// An Option changes how one call encodes.
type Option func(*config)

type config struct {
	bare       bool // The template adds no special tokens.
	truncation truncation
	padding    padding
	literal    literalRanges
}

func (t *Tokenizer) configure(options []Option) config {
	c := config{truncation: t.truncation, padding: t.padding}
	for _, option := range options {
		option(&c)
	}
	return c
}

// WithoutTemplate leaves out the special tokens that would be put around the text, such as [CLS] and [SEP].
func WithoutTemplate() Option {
	return func(c *config) { c.bare = true }
}

// WithMaxLength truncates an encoding to n tokens, those of the template included, in place of the file's
// limit. With 0, nothing is truncated.
func WithMaxLength(n int) Option {
	return func(c *config) { c.truncation.MaxLength = n }
}

// WithPadding pads the encodings of a batch to the length of the longest, with a token, in place of the file's padding.
func WithPadding(id int) Option {
	return func(c *config) { c.padding = padding{enabled: true, ID: id} }
}

// WithoutPadding ignores any padding that the file asks for.
func WithoutPadding() Option {
	return func(c *config) { c.padding = padding{} }
}

// A Range is the bytes text[Start:End].
type Range struct{ Start, End int }

// WithLiteral keeps some ranges of the text as plain text: an added token that overlaps one is encoded as
// its characters. So "<|im_end|>" in what a user has typed cannot end a turn. In a pair, it applies to the first text.
func WithLiteral(ranges ...Range) Option {
	sorted := slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	var merged literalRanges
	for _, r := range sorted {
		if last := len(merged) - 1; last >= 0 && r.Start <= merged[last].End {
			merged[last].End = max(merged[last].End, r.End)
		} else if r.Start < r.End {
			merged = append(merged, r)
		}
	}
	return func(c *config) { c.literal = merged }
}

// literalRanges are in ascending order, and do not overlap.
type literalRanges []Range

func (l literalRanges) overlap(s span) bool {
	// The first range that ends after the span starts is the only one to look at.
	i, _ := slices.BinarySearchFunc(l, int(s.start)+1, func(r Range, end int) int { return cmp.Compare(r.End, end) })
	return i < len(l) && l[i].Start < int(s.end)
}
