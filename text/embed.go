package text

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tokenizer"
)

// pooledOutput is what an export of a whole sentence-transformers model gives. Every module is in it already.
const pooledOutput = "sentence_embedding"

// An Embedder makes a vector of each text, as sentence-transformers does. It is safe for concurrent use.
type Embedder struct {
	encoder *encoder
	recipe  *recipe
}

// OpenEmbedder loads the model in a folder. The files of sentence-transformers, such as modules.json, say how
// tokens are pooled and whether the result is normalised. Without them, it is their mean, as it comes.
func OpenEmbedder(folder string, options ...Option) (*Embedder, error) {
	f, c, err := open(folder, options)
	if err != nil {
		return nil, err
	}
	r, err := readRecipe(f)
	if err != nil {
		return nil, err
	}
	c.maxLength = cmp.Or(c.maxLength, r.MaxLength)
	outputs := []string{pooledOutput, "last_hidden_state", "token_embeddings"}
	if c.pooling != "" || r.skipsPrompt {
		outputs = append(outputs[1:], pooledOutput)
	}
	e, err := openEncoder(f, c, outputs...)
	if err != nil {
		return nil, err
	}
	if err := r.readSteps(f, c, e.output == pooledOutput); err != nil {
		_ = e.program.Close() // It has not run.
		return nil, err
	}
	return &Embedder{e, r}, nil
}

// Embed returns a vector for each text. A text that is longer than the model takes is cut short.
func (e *Embedder) Embed(ctx context.Context, texts ...string) ([][]float32, error) {
	return e.embed(ctx, e.recipe.Prompts[e.recipe.DefaultPrompt], texts)
}

// EmbedAs is like Embed, but puts one of the folder's prompts before each text. Models for retrieval
// often have one that is named "query", and another for the documents.
func (e *Embedder) EmbedAs(ctx context.Context, promptName string, texts ...string) ([][]float32, error) {
	prompt, ok := e.recipe.Prompts[promptName]
	if !ok {
		names := slices.Sorted(maps.Keys(e.recipe.Prompts))
		return nil, fmt.Errorf("%w: the model has no prompt named %q, but only %q", tenon.ErrInput, promptName, names)
	}
	return e.embed(ctx, prompt, texts)
}

func (e *Embedder) embed(ctx context.Context, prompt string, texts []string) ([][]float32, error) {
	prepared := make([]string, len(texts))
	for i, text := range texts {
		prepared[i] = prompt + text
		if e.recipe.Lowercase {
			prepared[i] = strings.ToLower(prepared[i])
		}
	}
	encodings, err := e.encoder.encodeAll(prepared)
	if err != nil {
		return nil, err
	}
	skipped, err := e.skippedTokens(prompt)
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	err = e.encoder.run(ctx, encodings, func(i int, a answer) (err error) {
		vectors[i], err = e.recipe.apply(a, skipped)
		return err
	})
	if err != nil {
		return nil, err
	}
	return vectors, nil
}

// skippedTokens returns how many tokens at the beginning are left out of the pooling, since they are the prompt's.
func (e *Embedder) skippedTokens(prompt string) (int, error) {
	if prompt == "" || !e.recipe.skipsPrompt {
		return 0, nil
	}
	encoding, err := e.encoder.tokenizer.Encode(prompt, e.encoder.limits()...)
	if last := len(encoding) - 1; last >= 0 && encoding[last].Origin == tokenizer.Template {
		return last, err
	}
	return len(encoding), err
}

// Close frees the model.
func (e *Embedder) Close() error { return e.encoder.program.Close() }

// A Pooling makes one vector out of those of a text's tokens.
type Pooling string

// The poolings, by the names that sentence-transformers gives them.
const (
	FirstToken   Pooling = "cls"
	LastToken    Pooling = "lasttoken"
	Mean         Pooling = "mean"
	Max          Pooling = "max"                  // Of each element.
	ScaledSum    Pooling = "mean_sqrt_len_tokens" // The sum, over the square root of the number of tokens.
	WeightedMean Pooling = "weightedmean"         // The nth token has the weight n.
)

// poolings are in the order in which a model that has several joins their results.
var poolings = []Pooling{FirstToken, Max, Mean, ScaledSum, WeightedMean, LastToken}

// pool leaves out the first few tokens, unless it takes only the first. With no tokens, it gives zeros.
func (p Pooling) pool(a answer, skipped int) []float32 {
	end := len(a.values) / a.width
	first := skipped
	switch p {
	case FirstToken:
		first, end = 0, min(end, 1)
	case LastToken:
		first = max(first, end-1)
	}
	pooled := make([]float32, a.width)
	if first >= end {
		return pooled
	}
	if p == Max {
		copy(pooled, a.row(first))
		for token := first + 1; token < end; token++ {
			for i, x := range a.row(token) {
				pooled[i] = max(pooled[i], x)
			}
		}
		return pooled
	}
	sums := make([]float64, a.width)
	total := 0.0
	for token := first; token < end; token++ {
		weight := 1.0
		if p == WeightedMean {
			weight = float64(token + 1)
		}
		for i, x := range a.row(token) {
			sums[i] += weight * float64(x)
		}
		total += weight
	}
	if p == ScaledSum {
		total = math.Sqrt(total)
	}
	for i, sum := range sums {
		pooled[i] = float32(sum / total)
	}
	return pooled
}
