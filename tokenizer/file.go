package tokenizer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/tokenizer/internal/pattern"
)

// A file is a tokenizer.json. Each component has a struct with the fields of all its types.
type file struct {
	AddedTokens   []addedToken       `json:"added_tokens"`
	Normalizer    *normalizerSpec    `json:"normalizer"`
	PreTokenizer  *preTokenizerSpec  `json:"pre_tokenizer"`
	Model         *modelSpec         `json:"model"`
	PostProcessor *postProcessorSpec `json:"post_processor"`
	Decoder       *decoderSpec       `json:"decoder"`
	Truncation    truncation         `json:"truncation"`
	Padding       *padding           `json:"padding"`
}

// Parse is like Load, for the contents of a tokenizer.json. A component that is not supported is an
// error that names it.
func Parse(data []byte) (*Tokenizer, error) {
	var f file
	if err := unmarshalFile(data, &f); err != nil {
		return nil, err
	}
	return f.build()
}

func (f *file) build() (t *Tokenizer, err error) {
	if f.Model == nil {
		return nil, errors.New(`it has no "model", so it is not a tokenizer.json`)
	}
	t = &Tokenizer{truncation: f.Truncation}
	if f.Padding != nil {
		t.padding = *f.Padding
		t.padding.enabled = true
	}
	if err := t.truncation.check(); err != nil {
		return nil, fmt.Errorf("truncation: %w", err)
	}
	if err := t.padding.check(); err != nil {
		return nil, fmt.Errorf("padding: %w", err)
	}
	if t.normalize, err = f.Normalizer.build(); err != nil {
		return nil, fmt.Errorf("normalizer: %w", err)
	}
	if t.preTokenize, err = f.PreTokenizer.build(); err != nil {
		return nil, fmt.Errorf("pre_tokenizer: %w", err)
	}
	if err := f.PostProcessor.addTo(&t.post); err != nil {
		return nil, fmt.Errorf("post_processor: %w", err)
	}
	if t.decoders, err = f.Decoder.build(); err != nil {
		return nil, fmt.Errorf("decoder: %w", err)
	}
	if t.model, t.vocabulary, err = f.Model.build(); err != nil {
		return nil, fmt.Errorf("model: %w", err)
	}
	t.added = newAddedTokens(f.AddedTokens, t.vocabulary, t.normalize)
	return t, nil
}

// asUTF8 returns the text of a file, without any byte order mark.
func asUTF8(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the file is not UTF-8")
	}
	return data, err
}

// unmarshalFile reads a whole JSON file. An error in its syntax names the line.
func unmarshalFile[T any](data []byte, into *T) error {
	data, err := asUTF8(data)
	if err != nil {
		return err
	}
	err = unmarshal(data, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	return err
}

// unmarshal reads a JSON value. A field of the wrong type is named as the file names it, and not as Go does.
func unmarshal[T any](data []byte, into *T) error {
	err := json.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("a JSON %s is out of place", wrong.Value)
		}
		return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return err
}

func unsupported(kind string) error {
	return fmt.Errorf("the type %q is not supported: %w", kind, errors.ErrUnsupported)
}

// or returns the value of a field, or its default if the file leaves it out.
func or[T any](field *T, otherwise T) T {
	if field == nil {
		return otherwise
	}
	return *field
}

// A patternSpec is a string or a regular expression.
type patternSpec struct {
	String *string
	Regex  *string
}

func (s patternSpec) build() (pattern.Pattern, error) {
	switch {
	case s.String != nil:
		return pattern.Literal(*s.String), nil
	case s.Regex != nil:
		return pattern.Regex(*s.Regex)
	}
	return nil, errors.New(`the pattern has neither "String" nor "Regex"`)
}
