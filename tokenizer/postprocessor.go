package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A postProcessor puts special tokens around the tokens of a text.
type postProcessor struct {
	templates [2]template // For one text, and for a pair. They are nil if the file has none.
	// trims has an entry for each step that takes the spaces out of tokens' offsets. It is true if a first
	// token keeps one space, because the pre-tokeniser may have added that.
	trims []bool
}

// A template is the layout of an encoding. An entry whose origin is a text stands for all the tokens of that text.
type template []Token

func (p *postProcessor) template(texts int, bare bool) template {
	t := p.templates[texts-1]
	if t == nil {
		return template{{Origin: FirstText}, {Origin: SecondText, Type: 1}}[:texts]
	}
	if bare {
		return slices.DeleteFunc(slices.Clone(t), func(entry Token) bool { return entry.Origin == Template })
	}
	return t
}

// length returns the number of special tokens in a template.
func (t template) length() int {
	count := 0
	for _, entry := range t {
		if entry.Origin == Template {
			count++
		}
	}
	return count
}

func (t template) fill(sequences ...sequence) Encoding {
	length := t.length()
	for _, tokens := range sequences {
		length += len(tokens)
	}
	filled := make(Encoding, 0, length)
	for _, entry := range t {
		if entry.Origin == Template {
			filled = append(filled, entry)
			continue
		}
		for _, token := range sequences[entry.Origin] {
			entry.ID, entry.Word = int(token.id), int(token.word)
			entry.Start, entry.End = int(token.start), int(token.end)
			filled = append(filled, entry)
		}
	}
	return filled
}

func specialEntry(id, typeID int) Token {
	return Token{ID: id, Type: typeID, Word: -1, Origin: Template}
}

type postProcessorSpec struct {
	Type       string               `json:"type"`
	Processors []*postProcessorSpec `json:"processors"` // Sequence

	Cls namedID `json:"cls"` // BertProcessing, RobertaProcessing
	Sep namedID `json:"sep"`

	TrimOffsets    *bool `json:"trim_offsets"` // ByteLevel, RobertaProcessing
	AddPrefixSpace *bool `json:"add_prefix_space"`

	Single        []templateEntry `json:"single"` // TemplateProcessing
	Pair          []templateEntry `json:"pair"`
	SpecialTokens map[string]struct {
		IDs []int `json:"ids"`
	} `json:"special_tokens"`
}

// A namedID is written ["[CLS]", 101].
type namedID int

func (id *namedID) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &[2]any{new(string), (*int)(id)}); err != nil {
		return fmt.Errorf("post_processor: %.40s is not a token and its id", data)
	}
	return nil
}

// A templateEntry is a special token, by its name, or the sequence "A" or "B".
type templateEntry struct {
	SpecialToken, Sequence *struct {
		Name string `json:"id"`
		Type int    `json:"type_id"`
	}
}

func (s *postProcessorSpec) addTo(p *postProcessor) error {
	if s == nil {
		return nil
	}
	if (s.Type == "ByteLevel" || s.Type == "RobertaProcessing") && or(s.TrimOffsets, true) {
		p.trims = append(p.trims, or(s.AddPrefixSpace, true))
	}
	first, second := Token{Origin: FirstText}, Token{Origin: SecondText}
	cls, sep := specialEntry(int(s.Cls), 0), specialEntry(int(s.Sep), 0)
	switch s.Type {
	case "ByteLevel":
		return nil
	case "Sequence":
		for _, step := range s.Processors {
			if err := step.addTo(p); err != nil {
				return err
			}
		}
		return nil
	case "BertProcessing":
		second.Type = 1
		return p.setTemplates(template{cls, first, sep}, template{cls, first, sep, second, specialEntry(sep.ID, 1)})
	case "RobertaProcessing":
		return p.setTemplates(template{cls, first, sep}, template{cls, first, sep, sep, second, sep})
	case "TemplateProcessing":
		single, singleErr := s.parseTemplate(s.Single, "A")
		pair, pairErr := s.parseTemplate(s.Pair, "A", "B")
		return errors.Join(singleErr, pairErr, p.setTemplates(single, pair))
	}
	return unsupported(s.Type)
}

func (p *postProcessor) setTemplates(single, pair template) error {
	if p.templates[0] != nil {
		return fmt.Errorf("two of its steps have a template: %w", errors.ErrUnsupported)
	}
	p.templates = [2]template{single, pair}
	return nil
}

func (s *postProcessorSpec) parseTemplate(entries []templateEntry, sequences ...string) (template, error) {
	var t template
	for _, entry := range entries {
		switch {
		case entry.Sequence != nil:
			text := slices.Index(sequences, entry.Sequence.Name)
			if text < 0 {
				return nil, fmt.Errorf("a template for %v has the sequence %q", sequences, entry.Sequence.Name)
			}
			t = append(t, Token{Origin: Origin(text), Type: entry.Sequence.Type})
		case entry.SpecialToken != nil:
			special, ok := s.SpecialTokens[entry.SpecialToken.Name]
			if !ok {
				return nil, fmt.Errorf("a template has %q, which special_tokens lacks", entry.SpecialToken.Name)
			}
			for _, id := range special.IDs {
				t = append(t, specialEntry(id, entry.SpecialToken.Type))
			}
		default:
			return nil, errors.New(`a template has an entry that is neither "Sequence" nor "SpecialToken"`)
		}
	}
	return t, nil
}

// countSpaces returns how many characters of white space a token has at each end, in any spelling.
func countSpaces(token string) (leading, trailing int32) {
	isSpace := func(r rune) bool { return r == byteChar(' ') || unicode.IsSpace(r) }
	length := utf8.RuneCountInString(token)
	leading = int32(length - utf8.RuneCountInString(strings.TrimLeftFunc(token, isSpace)))
	trailing = int32(length - utf8.RuneCountInString(strings.TrimRightFunc(token, isSpace)))
	return leading, trailing
}

// trimOffsets narrows each token's offsets by as many characters as it has spaces at each end.
func (p *postProcessor) trimOffsets(tokens sequence, text string) {
	for _, keepsFirstSpace := range p.trims {
		for i := range tokens {
			token := &tokens[i]
			leading := token.leading
			if keepsFirstSpace && leading == 1 && (i == 0 || token.start == 0) {
				leading = 0
			}
			for range leading {
				_, size := utf8.DecodeRuneInString(text[token.start:token.end])
				token.start += int32(size)
			}
			for range token.trailing {
				_, size := utf8.DecodeLastRuneInString(text[token.start:token.end])
				token.end -= int32(size)
			}
		}
	}
}
