package tokenizer

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/tokenizer/internal/chars"
)

// A normalizer rewrites text, before it is split.
type normalizer func(piece) piece

type normalizerSpec struct {
	Type        string            `json:"type"`
	Normalizers []*normalizerSpec `json:"normalizers"` // Sequence

	CleanText    *bool `json:"clean_text"` // BertNormalizer
	SpaceChinese *bool `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    *bool `json:"lowercase"`

	StripLeft  bool `json:"strip_left"` // Strip
	StripRight bool `json:"strip_right"`

	Pattern patternSpec `json:"pattern"` // Replace
	Content string      `json:"content"`

	Prepend  string `json:"prepend"`              // Prepend
	Charsmap []byte `json:"precompiled_charsmap"` // Precompiled
}

func (s *normalizerSpec) build() (normalizer, error) {
	if s == nil {
		return inSequence(nil), nil
	}
	switch s.Type {
	case "Sequence":
		var steps []normalizer
		for _, spec := range s.Normalizers {
			step, err := spec.build()
			if err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
		return inSequence(steps), nil
	case "BertNormalizer":
		return s.bert(), nil
	case "NFC", "NFD", "NFKC", "NFKD":
		return newNormalForm(s.Type).normalize, nil
	case "Precompiled":
		return newPrecompiled(s.Charsmap)
	case "Lowercase":
		return eachChar(chars.AppendLower), nil
	case "StripAccents":
		return removing(chars.Named("mark")), nil
	case "Nmt":
		return eachChar(appendNMT), nil
	case "ByteLevel":
		return piece.asByteChars, nil
	case "Strip":
		return stripping(s.StripLeft, s.StripRight), nil
	case "Prepend":
		return func(p piece) piece { return p.prepend(s.Prepend) }, nil
	case "Replace":
		find, err := s.Pattern.build()
		return func(p piece) piece { return p.replace(find, s.Content) }, err
	}
	return nil, unsupported(s.Type)
}

func inSequence(steps []normalizer) normalizer {
	return func(p piece) piece {
		for _, step := range steps {
			p = step(p)
		}
		return p
	}
}

func eachChar(f func(to []rune, r rune) []rune) normalizer {
	return func(p piece) piece { return p.mapChars(f) }
}

func removing(set chars.Set) normalizer {
	removed := set.Test()
	return eachChar(func(to []rune, r rune) []rune {
		if removed(r) {
			return to
		}
		return append(to, r)
	})
}

func stripping(left, right bool) normalizer {
	return func(p piece) piece {
		if left {
			p = p.slice(len(p.text)-len(strings.TrimLeftFunc(p.text, unicode.IsSpace)), len(p.text))
		}
		if right {
			p = p.slice(0, len(strings.TrimRightFunc(p.text, unicode.IsSpace)))
		}
		return p
	}
}

func (s *normalizerSpec) bert() normalizer {
	var steps []normalizer
	if or(s.CleanText, true) {
		steps = append(steps, removing(chars.Named("control")), eachChar(appendPlainSpace))
	}
	if or(s.SpaceChinese, true) {
		steps = append(steps, eachChar(appendSpacedChinese))
	}
	lowercase := or(s.Lowercase, true)
	if or(s.StripAccents, lowercase) {
		steps = append(steps, newNormalForm("NFD").normalize, removing(chars.Named("accent")))
	}
	if lowercase {
		steps = append(steps, eachChar(chars.AppendLower))
	}
	return inSequence(steps)
}

func appendPlainSpace(to []rune, r rune) []rune {
	if unicode.IsSpace(r) {
		r = ' '
	}
	return append(to, r)
}

// chinese is the blocks of ideographs, each of which BERT takes for a word.
var chinese = chars.Set{
	{First: 0x3400, Last: 0x4DBF}, {First: 0x4E00, Last: 0x9FFF}, {First: 0xF900, Last: 0xFAFF},
	{First: 0x20000, Last: 0x2A6DF}, {First: 0x2A700, Last: 0x2B81F}, {First: 0x2B920, Last: 0x2CEAF},
	{First: 0x2F800, Last: 0x2FA1F},
}

func appendSpacedChinese(to []rune, r rune) []rune {
	if r >= chinese[0].First && chinese.Has(r) {
		return append(to, ' ', r, ' ')
	}
	return append(to, r)
}

// appendNMT follows SentencePiece's rule for machine translation: it drops most control characters, and
// makes spaces of some invisible ones.
func appendNMT(to []rune, r rune) []rune {
	switch {
	case slices.Contains([]rune{'\t', '\n', '\f', '\r', 0x1680, 0x2028, 0x2029, 0x2581, 0xFEFF, 0xFFFD}, r),
		0x200B <= r && r <= 0x200F:
		return append(to, ' ')
	case 0 < r && r < ' ', r == 0x7F, r == 0x8F, r == 0x9F:
		return to
	}
	return append(to, r)
}
