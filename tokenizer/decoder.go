package tokenizer

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/tokenizer/internal/pattern"
)

// Decoding is a chain of stages. Each takes tokens one at a time and gives tokens to the next, and what the
// last one gives is joined into the text. So decoding all at once and streaming are the same work.
//
// The steps Fuse and ByteLevel make one token of the whole text. They still hand it on as it comes, and
// the stages after them are built to know that they get fragments of one token.

// A decoder starts one stage, which hands its tokens to emit.
type decoder func(emit func(string)) stage

type stage struct {
	push  func(token string)
	flush func() // Emits what has been held back. It is nil if nothing ever is.
}

type decoderSpec struct {
	Type     string         `json:"type"`
	Decoders []*decoderSpec `json:"decoders"` // Sequence

	Prefix  *string `json:"prefix"`  // WordPiece
	Cleanup *bool   `json:"cleanup"` // WordPiece, CTC
	Suffix  *string `json:"suffix"`  // BPEDecoder

	Replacement    string `json:"replacement"` // Metaspace
	PrependScheme  string `json:"prepend_scheme"`
	AddPrefixSpace *bool  `json:"add_prefix_space"`

	Pattern patternSpec `json:"pattern"` // Replace
	Content string      `json:"content"` // Replace, Strip
	Start   int         `json:"start"`   // Strip
	Stop    int         `json:"stop"`

	Blank         string `json:"pad_token"` // CTC
	WordDelimiter string `json:"word_delimiter_token"`
}

// build returns at least one decoder.
func (s *decoderSpec) build() ([]decoder, error) {
	if s == nil {
		return []decoder{eachToken(spaced)}, nil
	}
	var chain []decoder
	fused := false
	for _, step := range s.steps() {
		d, err := step.buildStep(fused)
		if err != nil {
			return nil, err
		}
		chain = append(chain, d)
		fused = fused || step.Type == "Fuse" || step.Type == "ByteLevel"
	}
	return append(chain, passThrough), nil
}

// steps flattens sequences.
func (s *decoderSpec) steps() []*decoderSpec {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return []*decoderSpec{s}
	}
	var steps []*decoderSpec
	for _, inner := range s.Decoders {
		steps = append(steps, inner.steps()...)
	}
	return steps
}

func (s *decoderSpec) buildStep(fused bool) (decoder, error) {
	switch {
	case s.Type == "Fuse":
		return passThrough, nil
	case s.Type == "Strip":
		return s.strip(fused)
	case fused && s.Type == "Replace" && or(s.Pattern.String, "") != "":
		return replaceInFragments(*s.Pattern.String, s.Content), nil
	case fused:
		d, err := s.buildStep(false)
		return gathered(d), err
	}
	switch s.Type {
	case "ByteLevel":
		return decodeByteLevel, nil
	case "ByteFallback":
		return decodeByteFallback, nil
	case "WordPiece":
		return s.wordPiece(), nil
	case "Metaspace":
		return s.metaspace()
	case "BPEDecoder":
		return s.wordSuffix(), nil
	case "CTC":
		return s.ctc(), nil
	case "Replace":
		find, err := s.Pattern.build()
		return eachToken(func(token string, _ bool) string { return replaceAll(token, find, s.Content) }), err
	}
	return nil, unsupported(s.Type)
}

func passThrough(emit func(string)) stage { return stage{push: emit} }

// eachToken rewrites each token by itself, knowing only whether it is the first.
func eachToken(rewrite func(token string, first bool) string) decoder {
	return func(emit func(string)) stage {
		first := true
		return stage{push: func(token string) {
			emit(rewrite(token, first))
			first = false
		}}
	}
}

// gathered joins fragments, for a decoder that must see its token whole. Nothing comes out until the end.
func gathered(d decoder) decoder {
	return func(emit func(string)) stage {
		inner := d(emit)
		var whole strings.Builder
		return stage{
			push: func(fragment string) { whole.WriteString(fragment) },
			flush: func() {
				if whole.Len() > 0 {
					inner.push(whole.String())
				}
				whole.Reset()
				if inner.flush != nil {
					inner.flush()
				}
			},
		}
	}
}

// spaced is what a tokenizer does that has no decoder.
func spaced(token string, first bool) string {
	if first {
		return token
	}
	return " " + token
}

func replaceAll(text string, find pattern.Pattern, content string) string {
	return piece{text: text}.replace(find, content).text
}

func replaceInFragments(old, content string) decoder {
	return func(emit func(string)) stage {
		held := "" // It begins a match, which the next fragment may complete.
		return stage{
			push: func(fragment string) {
				parts := strings.Split(held+fragment, old)
				last := parts[len(parts)-1]
				certain := max(0, len(last)-len(old))
				for !strings.HasPrefix(old, last[certain:]) {
					certain++
				}
				parts[len(parts)-1], held = last[:certain], last[certain:]
				emit(strings.Join(parts, content))
			},
			flush: func() {
				emit(held)
				held = ""
			},
		}
	}
}

// strip removes up to Start copies of a character from the beginning of each token, and up to Stop from its end.
func (s *decoderSpec) strip(fused bool) (decoder, error) {
	if utf8.RuneCountInString(s.Content) != 1 {
		return nil, fmt.Errorf("the content of Strip, %q, is not one character", s.Content)
	}
	return func(emit func(string)) stage {
		leading := s.Start // How many may still be removed from the beginning.
		held := ""         // The copies that the token ends in so far.
		push := func(token string) {
			if !fused {
				leading, held = s.Start, ""
			}
			for ; leading > 0 && strings.HasPrefix(token, s.Content); leading-- {
				token = token[len(s.Content):]
			}
			if token != "" {
				leading = 0
			}
			token = held + token
			kept := token
			for i := 0; i < s.Stop && strings.HasSuffix(kept, s.Content); i++ {
				kept = kept[:len(kept)-len(s.Content)]
			}
			held = token[len(kept):]
			emit(kept)
		}
		return stage{push: push}
	}, nil
}

func (s *decoderSpec) wordPiece() decoder {
	return eachToken(func(token string, first bool) string {
		if rest, continues := strings.CutPrefix(token, or(s.Prefix, "##")); continues && !first {
			token = rest
		} else {
			token = spaced(token, first)
		}
		if or(s.Cleanup, true) {
			return cleanUp(token)
		}
		return token
	})
}

// cleanUp removes the space before punctuation, and within English contractions.
func cleanUp(text string) string {
	for _, rule := range [...][2]string{
		{" .", "."}, {" ?", "?"}, {" !", "!"}, {" ,", ","}, {" ' ", "'"}, {" n't", "n't"},
		{" 'm", "'m"}, {" do not", " don't"}, {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
	} {
		text = strings.ReplaceAll(text, rule[0], rule[1])
	}
	return text
}

func (s *decoderSpec) metaspace() (decoder, error) {
	scheme, err := prependScheme(s.PrependScheme, s.AddPrefixSpace)
	return eachToken(func(token string, first bool) string {
		if first && scheme != "never" {
			return strings.ReplaceAll(token, s.Replacement, "")
		}
		return strings.ReplaceAll(token, s.Replacement, " ")
	}), err
}

// wordSuffix makes a space of the suffix that ends a word, such as "</w>", unless that word is the last.
func (s *decoderSpec) wordSuffix() decoder {
	suffix := or(s.Suffix, "</w>")
	return func(emit func(string)) stage {
		endedWord := false
		return stage{push: func(token string) {
			if endedWord {
				token = " " + token
			}
			token, endedWord = strings.CutSuffix(token, suffix)
			emit(strings.ReplaceAll(token, suffix, " "))
		}}
	}
}

// ctc reads a speech model's output, which repeats each token for as long as it is heard, with blanks between.
func (s *decoderSpec) ctc() decoder {
	return func(emit func(string)) stage {
		previous := ""
		return stage{push: func(token string) {
			if token == previous {
				return
			}
			previous = token
			token = strings.ReplaceAll(token, s.Blank, "")
			if or(s.Cleanup, true) {
				token = strings.ReplaceAll(cleanUp(token), s.WordDelimiter, " ")
			}
			if token != "" {
				emit(token)
			}
		}}
	}
}

// decodeByteFallback makes text of each run of tokens such as "<0xE4>". If the run is not UTF-8, each of its
// bytes becomes U+FFFD, so nothing of it is certain until it ends.
func decodeByteFallback(emit func(string)) stage {
	var run []byte
	flush := func() {
		if !utf8.Valid(run) {
			for range run {
				emit(string(utf8.RuneError))
			}
		} else if len(run) > 0 {
			emit(string(run))
		}
		run = run[:0]
	}
	push := func(token string) {
		if len(token) == len("<0x00>") && strings.HasPrefix(token, "<0x") && strings.HasSuffix(token, ">") {
			if b, err := strconv.ParseUint(token[3:5], 16, 8); err == nil {
				run = append(run, byte(b))
				return
			}
		}
		flush()
		emit(token)
	}
	return stage{push, flush}
}

// decodeByteLevel turns characters back into the bytes that they stand for. A token with any other
// character, as an added token may have, stands for itself.
func decodeByteLevel(emit func(string)) stage {
	var held []byte // The beginning of a character.
	push := func(token string) {
		start := len(held)
		for _, r := range token {
			b, ok := charByte(r)
			if !ok {
				held = append(held[:start], token...)
				break
			}
			held = append(held, b)
		}
		text, rest := completeChars(held)
		held = append(held[:0], rest...)
		emit(text)
	}
	flush := func() {
		if len(held) > 0 {
			emit(string(utf8.RuneError))
		}
		held = held[:0]
	}
	return stage{push, flush}
}

// completeChars returns the text of some bytes, up to any character that they end in the middle of. As the
// Unicode standard advises, one U+FFFD stands for a character that breaks off, however many bytes it had.
func completeChars(data []byte) (text string, rest []byte) {
	if utf8.Valid(data) {
		return string(data), nil
	}
	var out []byte
	for utf8.FullRune(data) {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			for size < len(data) && !utf8.FullRune(data[:size+1]) {
				size++
			}
		}
		out = utf8.AppendRune(out, r)
		data = data[size:]
	}
	return string(out), data
}
