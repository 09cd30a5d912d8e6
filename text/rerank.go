package text

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// A Reranker orders documents by how well each answers a query. Its model is a cross-encoder, which reads the
// two together. It is safe for concurrent use.
type Reranker struct{ encoder *encoder }

// A Match is a document, by its index among those given, and its score.
type Match struct {
	Index int
	Score float32
}

// OpenReranker loads the model in a folder.
func OpenReranker(folder string, options ...Option) (*Reranker, error) {
	e, err := openWithHead(folder, options)
	if err != nil {
		return nil, err
	}
	return &Reranker{e}, nil
}

// Rank returns every document, the best first. A score is the probability that the document is relevant or, if
// config.json names the identity as the model's activation, the logit of that. Of a pair that is longer than
// the model takes, the longer text is cut short.
func (r *Reranker) Rank(ctx context.Context, query string, documents ...string) ([]Match, error) {
	encodings, err := r.encoder.encodePairs(query, documents)
	if err != nil {
		return nil, err
	}
	matches := make([]Match, len(documents))
	err = r.encoder.run(ctx, encodings, func(i int, a answer) error {
		switch {
		case a.perToken:
			return errLabelsTokens
		case a.width > 2:
			return fmt.Errorf("the model has %d labels, so it is no reranker: open it with OpenClassifier", a.width)
		case a.width == 2: // Irrelevant, and relevant.
			matches[i] = Match{i, a.values[1] - a.values[0]}
		default:
			matches[i] = Match{i, a.values[0]}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// The logits are sorted, since the probabilities of several good documents may all round to 1.
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	settings := &r.encoder.settings
	if className(cmp.Or(settings.Sentence.Activation, settings.OlderActivation)) != "Identity" {
		for i, match := range matches {
			matches[i].Score = sigmoid(match.Score)
		}
	}
	return matches, nil
}

// Close frees the model.
func (r *Reranker) Close() error { return r.encoder.program.Close() }
