package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/chars"
	"github.com/tenon/tenon/tokenizer/internal/pattern"
)

// A preTokenizer appends the words of a piece. Neither the piece nor any word is empty. No token crosses from one word to the next.
type preTokenizer func(words []piece, p piece) []piece

type preTokenizerSpec struct {
	Type          string              `json:"type"`
	PreTokenizers []*preTokenizerSpec `json:"pretokenizers"` // Sequence

	Pattern  patternSpec `json:"pattern"`  // Split
	Invert   bool        `json:"invert"`   // Split
	Behavior *behavior   `json:"behavior"` // Split, Punctuation

	AddPrefixSpace *bool `json:"add_prefix_space"` // ByteLevel, and Metaspace in older files
	UseRegex       *bool `json:"use_regex"`        // ByteLevel

	Replacement   string `json:"replacement"` // Metaspace
	PrependScheme string `json:"prepend_scheme"`
	Split         *bool  `json:"split"`

	Delimiter        string `json:"delimiter"`         // CharDelimiterSplit
	IndividualDigits bool   `json:"individual_digits"` // Digits
	Length           *int   `json:"length"`            // FixedLength
}

func (s *preTokenizerSpec) build() (preTokenizer, error) {
	if s == nil {
		return keepWhole, nil
	}
	switch s.Type {
	case "Sequence":
		return s.sequence()
	case "Split":
		find, err := s.Pattern.build()
		if err != nil {
			return nil, err
		}
		return splitting(find, or(s.Behavior, isolated), s.Invert), nil
	case "CharDelimiterSplit":
		return splitting(pattern.Literal(s.Delimiter), removed, false), nil
	case "Punctuation":
		return splitting(pattern.Chars(chars.Named("punctuation").Test()), or(s.Behavior, isolated), false), nil
	case "Digits":
		digits := pattern.Chars(chars.Named("numeric").Test())
		if s.IndividualDigits {
			return splitting(digits, isolated, false), nil
		}
		return splitting(digits, contiguous, false), nil
	case "WhitespaceSplit":
		return splitting(pattern.Chars(unicode.IsSpace), removed, false), nil
	case "Whitespace":
		return atSpacesAndEdges(chars.Named("token-word"), false), nil
	case "BertPreTokenizer":
		return atSpacesAndEdges(chars.Named("punctuation"), true), nil
	case "ByteLevel":
		return s.byteLevel()
	case "Metaspace":
		return s.metaspace()
	case "UnicodeScripts":
		return byScript(), nil
	case "FixedLength":
		return fixedLength(or(s.Length, 5))
	}
	return nil, unsupported(s.Type)
}

func keepWhole(words []piece, p piece) []piece { return append(words, p) }

func (s *preTokenizerSpec) sequence() (preTokenizer, error) {
	var steps []preTokenizer
	for _, spec := range s.PreTokenizers {
		step, err := spec.build()
		if err != nil {
			return nil, err
		}
		steps = append(steps, step)
	}
	return func(words []piece, p piece) []piece {
		// Each step appends its words after those of the step before, and then they are moved down over those.
		first := len(words)
		words = append(words, p)
		for _, step := range steps {
			end := len(words)
			for i := first; i < end; i++ {
				words = step(words, words[i])
			}
			words = slices.Delete(words, first, end)
		}
		return words
	}, nil
}

// A behavior says what becomes of the delimiters that a text is split at.
type behavior string

// Each behavior is shown by what it makes of "a-b--c".
const (
	removed            behavior = "Removed"            // a, b, c
	isolated           behavior = "Isolated"           // a, -, b, -, -, c
	contiguous         behavior = "Contiguous"         // a, -, b, --, c
	mergedWithPrevious behavior = "MergedWithPrevious" // a-, b-, -, c
	mergedWithNext     behavior = "MergedWithNext"     // a, -b, -, -c
)

func (b *behavior) UnmarshalText(text []byte) error {
	switch *b = behavior(text); *b {
	case removed, isolated, contiguous, mergedWithPrevious, mergedWithNext:
		return nil
	}
	return fmt.Errorf("pre_tokenizer: the behavior %q is not supported", text)
}

// joins reports whether two neighbouring stretches of text, each a delimiter or not, are in one word.
func (b behavior) joins(firstIsDelimiter, secondIsDelimiter bool) bool {
	switch b {
	case contiguous:
		return firstIsDelimiter == secondIsDelimiter
	case mergedWithPrevious:
		return !firstIsDelimiter && secondIsDelimiter
	case mergedWithNext:
		return firstIsDelimiter && !secondIsDelimiter
	}
	return false
}

// splitting splits at delimiters: the matches of a pattern or, if inverted, what lies between them.
func splitting(find pattern.Pattern, b behavior, invert bool) preTokenizer {
	return func(words []piece, p piece) []piece {
		var start, end int // Of the word in hand.
		var afterDelimiter bool
		finishWord := func() {
			if start < end && (b != removed || !afterDelimiter) {
				words = append(words, p.slice(start, end))
			}
			start = end
		}
		addStretch := func(to int, isDelimiter bool) {
			if !b.joins(afterDelimiter, isDelimiter) {
				finishWord()
			}
			end, afterDelimiter = to, isDelimiter
		}
		find(p.text, func(matchStart, matchEnd int) {
			if end < matchStart {
				addStretch(matchStart, invert)
			}
			addStretch(matchEnd, !invert)
		})
		if end < len(p.text) {
			addStretch(len(p.text), invert)
		}
		finishWord()
		return words
	}
}

// atSpacesAndEdges drops white space, and also splits where the text enters or leaves a set of characters.
// With alone, each character in the set is a word.
func atSpacesAndEdges(set chars.Set, alone bool) preTokenizer {
	inSet := set.Test()
	return func(words []piece, p piece) []piece {
		start := 0
		wasInside := false
		for i, r := range p.text {
			space, inside := unicode.IsSpace(r), inSet(r)
			if start < i && (space || inside != wasInside || inside && alone) {
				words = append(words, p.slice(start, i))
				start = i
			}
			if space {
				start = i + utf8.RuneLen(r)
			}
			wasInside = inside
		}
		if start < len(p.text) {
			words = append(words, p.slice(start, len(p.text)))
		}
		return words
	}
}

func (s *preTokenizerSpec) byteLevel() (preTokenizer, error) {
	split := keepWhole
	if or(s.UseRegex, true) {
		find, err := pattern.Regex(gpt2Words)
		if err != nil {
			return nil, err
		}
		split = splitting(find, isolated, false)
	}
	addSpace := or(s.AddPrefixSpace, true)
	return func(words []piece, p piece) []piece {
		if addSpace && p.text[0] != ' ' {
			p = p.prepend(" ")
		}
		first := len(words)
		words = split(words, p)
		for i := first; i < len(words); i++ {
			words[i] = words[i].asByteChars()
		}
		return words
	}, nil
}

// prependScheme says which pieces get a mark before them: "always", "first" or "never".
func prependScheme(scheme string, addPrefixSpace *bool) (string, error) {
	switch {
	case !or(addPrefixSpace, true):
		return "never", nil
	case scheme == "":
		return "always", nil
	case scheme == "always" || scheme == "first" || scheme == "never":
		return scheme, nil
	}
	return "", fmt.Errorf("the prepend_scheme %q is not supported", scheme)
}

// metaspace writes each space as a visible mark, "▁" as a rule, which then begins a word.
func (s *preTokenizerSpec) metaspace() (preTokenizer, error) {
	mark := s.Replacement
	if utf8.RuneCountInString(mark) != 1 {
		return nil, fmt.Errorf("the replacement of Metaspace, %q, is not one character", mark)
	}
	scheme, err := prependScheme(s.PrependScheme, s.AddPrefixSpace)
	if err != nil {
		return nil, err
	}
	split := keepWhole
	if or(s.Split, true) {
		split = splitting(pattern.Literal(mark), mergedWithNext, false)
	}
	space := pattern.Literal(" ")
	return func(words []piece, p piece) []piece {
		wanted := scheme == "always" || scheme == "first" && p.sourceAt(0).start == 0
		p = p.replace(space, mark)
		if wanted && !strings.HasPrefix(p.text, mark) {
			p = p.prepend(mark)
		}
		return split(words, p)
	}, nil
}

// byScript splits where the script changes. Japanese is one script, and a space belongs to the word before it.
func byScript() preTokenizer {
	scripted, common := chars.Named("scripted"), chars.Named("common")
	return func(words []piece, p piece) []piece {
		var current *unicode.RangeTable
		start := 0
		for i, r := range p.text {
			if !scripted.Has(r) {
				continue
			}
			script := unicode.Common
			if !common.Has(r) {
				script = scriptOf(r, current)
			}
			if script == current {
				continue
			}
			if current != nil {
				words = append(words, p.slice(start, i))
			}
			current, start = script, i
		}
		if current != nil {
			words = append(words, p.slice(start, len(p.text)))
		}
		return words
	}
}

// scriptOf returns the script of a character. It tries the likeliest one first, which may be nil.
func scriptOf(r rune, likeliest *unicode.RangeTable) *unicode.RangeTable {
	if r == 'ー' || unicode.In(r, unicode.Hiragana, unicode.Katakana) {
		return unicode.Han
	}
	if likeliest != nil && unicode.Is(likeliest, r) {
		return likeliest
	}
	for _, script := range unicode.Scripts {
		if unicode.Is(script, r) {
			return script
		}
	}
	return unicode.Common
}

func fixedLength(length int) (preTokenizer, error) {
	if length < 1 {
		return nil, errors.New("the length of FixedLength is not positive")
	}
	return func(words []piece, p piece) []piece {
		start, count := 0, 0
		for i := range p.text {
			if count == length {
				words = append(words, p.slice(start, i))
				start, count = i, 0
			}
			count++
		}
		return append(words, p.slice(start, len(p.text)))
	}, nil
}
