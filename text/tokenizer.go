package text

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"strings"

	"github.com/tenon/tenon/tokenizer"
)

// OpenTokenizer reads the tokenizer in a folder: its tokenizer.json or, if it is older than that file,
// BERT's vocab.txt or GPT-2's vocab.json and merges.txt.
func OpenTokenizer(folder string, options ...Option) (*tokenizer.Tokenizer, error) {
	f, c, err := open(folder, options)
	if err != nil {
		return nil, err
	}
	return f.tokenizer(c)
}

func (f *folder) tokenizer(c *config) (*tokenizer.Tokenizer, error) {
	if c.tokenizer != nil {
		return c.tokenizer, nil
	}
	data, err := f.read("tokenizer.json")
	if errors.Is(err, fs.ErrNotExist) {
		return f.olderTokenizer(err)
	}
	if err != nil {
		return nil, err
	}
	t, err := tokenizer.Parse(data)
	return t, f.errorIn("tokenizer.json", err)
}

// olderTokenizer reads a bare vocabulary. Such a file does not say how a text is split, and other families have
// files of the same names. So it is refused unless the folder is consistent with plain BERT or GPT-2.
func (f *folder) olderTokenizer(missing error) (*tokenizer.Tokenizer, error) {
	settings, err := readTokenizerSettings(f)
	if err != nil {
		return nil, err
	}
	var model struct {
		Type string `json:"model_type"`
	}
	if err := readJSON(f, "config.json", &model); err != nil {
		return nil, err
	}
	family := strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(settings.Class, "Fast"), "Tokenizer"))
	if family == "" {
		family = model.Type
	}
	isBERT := family == "" || family == "bert" || family == "distilbert" || family == "electra"
	isGPT2 := family == "" || family == "gpt2"
	switch {
	case settings.StripsAccents != nil && *settings.StripsAccents != settings.Lowercase,
		!settings.SplitsChinese, settings.AddsSpace, f.has("added_tokens.json"):
		return nil, missing
	case isBERT && f.has("vocab.txt"):
		vocab, err := f.read("vocab.txt")
		if err != nil {
			return nil, err
		}
		t, err := tokenizer.ParseBERT(vocab, settings.Lowercase)
		return t, f.errorIn("vocab.txt", err)
	case isGPT2 && f.has("vocab.json"):
		vocab, vocabErr := f.read("vocab.json")
		merges, mergesErr := f.read("merges.txt")
		if err := errors.Join(vocabErr, mergesErr); err != nil {
			return nil, err
		}
		t, err := tokenizer.ParseGPT2(vocab, merges)
		return t, f.errorIn("vocab.json and merges.txt", err)
	}
	return nil, missing
}

// tokenizerSettings are what transformers keeps beside a tokenizer.json.
type tokenizerSettings struct {
	Class     string          `json:"tokenizer_class"`
	MaxLength float64         `json:"model_max_length"` // 1e30 stands for no limit.
	Templates json.RawMessage `json:"chat_template"`

	// These matter only if there is no tokenizer.json.
	Lowercase     bool  `json:"do_lower_case"`
	StripsAccents *bool `json:"strip_accents"`
	SplitsChinese bool  `json:"tokenize_chinese_chars"`
	AddsSpace     bool  `json:"add_prefix_space"`

	// named has the tokens with a role, by keys such as "eos_token".
	named map[string]string
}

func readTokenizerSettings(f *folder) (tokenizerSettings, error) {
	s := tokenizerSettings{Lowercase: true, SplitsChinese: true}
	var older, newer map[string]json.RawMessage
	if err := readJSON(f, "tokenizer_config.json", &s); err != nil {
		return s, err
	}
	err := errors.Join(readJSON(f, "special_tokens_map.json", &older), readJSON(f, "tokenizer_config.json", &newer))
	s.named = namedTokens(older)
	maps.Copy(s.named, namedTokens(newer))
	return s, err
}

// namedTokens picks out the fields that name a token. Each is a string, or an object with the string as its content.
func namedTokens(fields map[string]json.RawMessage) map[string]string {
	named := map[string]string{}
	for key, value := range fields {
		if !strings.HasSuffix(key, "_token") {
			continue
		}
		var token struct{ Content string }
		isToken := json.Unmarshal(value, &token.Content) == nil || json.Unmarshal(value, &token) == nil
		if isToken && token.Content != "" {
			named[key] = token.Content
		}
	}
	return named
}
