package text

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tokenizer"
)

// An encoder is a model that reads each text whole, in one run. Embedding, classifying, tagging and
// reranking differ only in what they make of its output.
type encoder struct {
	program   *tenon.Program
	output    string
	tokenizer *tokenizer.Tokenizer
	settings  modelSettings
	longest   int // The most tokens in an encoding.
	layout    layout
}

// modelSettings are the part of config.json that encoders need.
type modelSettings struct {
	architecture
	Type    string         `json:"model_type"`
	PadID   *int           `json:"pad_token_id"`
	Labels  map[int]string `json:"id2label"`
	Problem string         `json:"problem_type"`

	// A cross-encoder names its last activation under one of these.
	OlderActivation string `json:"sbert_ce_default_activation_function"`
	Sentence        struct {
		Activation string `json:"activation_fn"`
	} `json:"sentence_transformers"`
}

// firstPosition returns the position of a text's first token. RoBERTa and its heirs begin after the padding's id, 1.
func (s *modelSettings) firstPosition() int {
	heirs := []string{"roberta", "xlm-roberta", "xlm-roberta-xl", "roberta-prelayernorm", "camembert", "mpnet",
		"longformer", "data2vec-text", "ibert", "luke", "xmod", "esm"}
	if slices.Contains(heirs, s.Type) {
		return 2
	}
	return 0
}

// openEncoder loads a model to compute one output: the first of the preferred ones that it has, or else its first.
func openEncoder(f *folder, c *config, preferred ...string) (*encoder, error) {
	file, err := f.findModel(c)
	if err != nil {
		return nil, err
	}
	e := &encoder{}
	if err := readJSON(f, "config.json", &e.settings); err != nil {
		return nil, err
	}
	if e.tokenizer, err = f.tokenizer(c); err != nil {
		return nil, err
	}
	named, err := readTokenizerSettings(f)
	if err != nil {
		return nil, err
	}
	if err := e.load(f, c, file, preferred); err != nil {
		return nil, err
	}
	if e.layout, err = layoutOf(e.program.Inputs()); err != nil {
		return nil, errors.Join(f.errorIn(file, err), e.program.Close())
	}
	e.layout.firstPosition = e.settings.firstPosition()
	e.layout.padID, _ = e.tokenizer.ID(named.named["pad_token"])
	if id := e.settings.PadID; id != nil && *id >= 0 {
		e.layout.padID = *id // A decoder that classifies finds a text's last token by this.
	}
	e.longest = e.longestInput(c.maxLength, named)
	return e, nil
}

func (e *encoder) load(f *folder, c *config, file string, preferred []string) (err error) {
	choose := func(outputs []tenon.Port) string {
		for _, name := range preferred {
			if indexOf(outputs, name) >= 0 {
				return name
			}
		}
		return outputs[0].Name
	}
	var own []tenon.Option
	if path.Ext(file) != ".tenon" {
		_, outputs, err := f.ports(file)
		if err != nil {
			return err
		}
		if len(outputs) == 0 {
			return f.errorIn(file, errors.New("it has no outputs"))
		}
		own = append(own, tenon.WithOutputs(choose(outputs)))
	}
	if e.program, err = f.load(file, slices.Concat(own, c.runtime)...); err != nil {
		return err
	}
	e.output = choose(e.program.Outputs())
	return nil
}

// longestInput returns the length to truncate at: the one asked for, or else what the files say, within what the model can take.
func (e *encoder) longestInput(asked int, named tokenizerSettings) int {
	const ifNoFileSays = 512
	positions := max(0, cmp.Or(e.settings.Positions, e.settings.GPTPositions)-e.layout.firstPosition)
	declared := 0
	if 0 < named.MaxLength && named.MaxLength < math.MaxInt32 {
		declared = int(named.MaxLength)
	}
	longest := cmp.Or(asked, declared, positions, e.layout.length, e.tokenizer.MaxLength(), ifNoFileSays)
	return min(longest, cmp.Or(positions, longest), cmp.Or(e.layout.length, longest))
}

// limits returns the options that truncate as the model needs. Padding is left to each batch.
func (e *encoder) limits() []tokenizer.Option {
	return []tokenizer.Option{tokenizer.WithMaxLength(e.longest), tokenizer.WithoutPadding()}
}

func (e *encoder) encodeAll(texts []string) ([]tokenizer.Encoding, error) {
	encodings, err := e.tokenizer.EncodeBatch(texts, e.limits()...)
	return encodings, asInputError(err)
}

// encodePairs pairs one text with each of some others.
func (e *encoder) encodePairs(first string, seconds []string) ([]tokenizer.Encoding, error) {
	encodings := make([]tokenizer.Encoding, len(seconds))
	for i, second := range seconds {
		encoding, err := e.tokenizer.EncodePair(first, second, e.limits()...)
		if err != nil {
			return nil, asInputError(fmt.Errorf("pair %d: %w", i, err))
		}
		encodings[i] = encoding
	}
	return encodings, nil
}

// asInputError marks an error of the tokenizer, unless it is nil, as the fault of the caller's text.
func asInputError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", tenon.ErrInput, err)
}
