package text

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/tokenizer"
)

// A Classifier gives each text a score for each label, as transformers' pipeline text-classification does.
// It is safe for concurrent use.
type Classifier struct{ encoder *encoder }

// A Label is a class, and how likely it is.
type Label struct {
	Name  string
	Score float32
}

// OpenClassifier loads the model in a folder, whose config.json names the labels.
func OpenClassifier(folder string, options ...Option) (*Classifier, error) {
	e, err := openWithHead(folder, options)
	if err != nil {
		return nil, err
	}
	return &Classifier{e}, nil
}

// openWithHead loads a model that gives logits. Only its config.json says what they mean.
func openWithHead(folder string, options []Option) (*encoder, error) {
	f, c, err := open(folder, options)
	if err != nil {
		return nil, err
	}
	if _, err := f.read("config.json"); err != nil {
		return nil, err
	}
	e, err := openEncoder(f, c, logitsOutput)
	if err == nil && e.output == "last_hidden_state" {
		err = fmt.Errorf("%s: the model gives only its hidden states, and no logits", f.name)
		return nil, errors.Join(err, e.program.Close())
	}
	return e, err
}

// Classify returns every label of each text, the likeliest first. The scores add up to 1, unless the model has only
// one label or allows several at once: then each is a probability by itself. Those of a regression are its values.
// A text that is longer than the model takes is cut short.
func (c *Classifier) Classify(ctx context.Context, texts ...string) ([][]Label, error) {
	encodings, err := c.encoder.encodeAll(texts)
	if err != nil {
		return nil, err
	}
	return c.classify(ctx, encodings)
}

// ClassifyPairs is like Classify, for one text paired with each of some others, such as a premise with hypotheses.
func (c *Classifier) ClassifyPairs(ctx context.Context, first string, seconds ...string) ([][]Label, error) {
	encodings, err := c.encoder.encodePairs(first, seconds)
	if err != nil {
		return nil, err
	}
	return c.classify(ctx, encodings)
}

var errLabelsTokens = errors.New("the model scores each token, and not the whole text: open it with OpenTagger")

func (c *Classifier) classify(ctx context.Context, encodings []tokenizer.Encoding) ([][]Label, error) {
	settings := &c.encoder.settings
	all := make([][]Label, len(encodings))
	err := c.encoder.run(ctx, encodings, func(i int, a answer) error {
		if a.perToken {
			return errLabelsTokens
		}
		switch {
		case settings.Problem == "regression":
		case settings.Problem == "multi_label_classification" || a.width == 1:
			for j, logit := range a.values {
				a.values[j] = sigmoid(logit)
			}
		default:
			softmax(a.values)
		}
		for j, score := range a.values {
			all[i] = append(all[i], Label{settings.label(j), score})
		}
		slices.SortStableFunc(all[i], func(a, b Label) int { return cmp.Compare(b.Score, a.Score) })
		return settings.checkLabels(a.width)
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Close frees the model.
func (c *Classifier) Close() error { return c.encoder.program.Close() }

// label returns the name of a class. transformers leaves the names out of config.json if they are its defaults.
func (s *modelSettings) label(class int) string {
	if name, ok := s.Labels[class]; ok {
		return name
	}
	return fmt.Sprint("LABEL_", class)
}

func (s *modelSettings) checkLabels(classes int) error {
	if len(s.Labels) > 0 && len(s.Labels) != classes {
		return fmt.Errorf("the model gives %d scores, but its config.json names %d labels", classes, len(s.Labels))
	}
	return nil
}

func sigmoid(logit float32) float32 { return float32(1 / (1 + math.Exp(-float64(logit)))) }

// softmax makes probabilities of logits, in place.
func softmax(logits []float32) {
	greatest := float64(slices.Max(logits))
	total := 0.0
	for _, logit := range logits {
		total += math.Exp(float64(logit) - greatest)
	}
	for i, logit := range logits {
		logits[i] = float32(math.Exp(float64(logit)-greatest) / total)
	}
}
