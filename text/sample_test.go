package text

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func logitsOf(weights ...float64) []float32 {
	logits := make([]float32, len(weights))
	for i, w := range weights {
		logits[i] = float32(math.Log(w))
	}
	return logits
}

func TestDrawsInProportion(t *testing.T) {
	logits := logitsOf(1, 4, 0, 2, 3)
	for name, c := range map[string]struct {
		Sampling
		want []float64
	}{
		"greedy":            {Sampling{TopK: 3}, []float64{0, 1, 0, 0, 0}},
		"plain":             {Sampling{Temperature: 1}, []float64{0.1, 0.4, 0, 0.2, 0.3}},
		"cold":              {Sampling{Temperature: 0.5}, []float64{1.0 / 30, 16.0 / 30, 0, 4.0 / 30, 9.0 / 30}},
		"nearly greedy":     {Sampling{Temperature: 1e-300}, []float64{0, 1, 0, 0, 0}},
		"top-k":             {Sampling{Temperature: 1, TopK: 2}, []float64{0, 4.0 / 7, 0, 0, 3.0 / 7}},
		"top-k of too many": {Sampling{Temperature: 1, TopK: math.MaxInt}, []float64{0.1, 0.4, 0, 0.2, 0.3}},
		"top-p":             {Sampling{Temperature: 1, TopP: 0.75}, []float64{0, 4.0 / 9, 0, 2.0 / 9, 3.0 / 9}},
		"tiny top-p":        {Sampling{Temperature: 1, TopP: 1e-30}, []float64{0, 1, 0, 0, 0}},
		"top-p after top-k": {Sampling{Temperature: 1, TopK: 3, TopP: 0.75}, []float64{0, 4.0 / 7, 0, 0, 3.0 / 7}},
	} {
		const draws = 20_000
		s := newSampler(c.Sampling)
		shares := make([]float64, len(logits))
		for range draws {
			token, err := s.draw(logits)
			require.NoError(t, err)
			shares[token] += 1.0 / draws
		}
		for token, want := range c.want {
			assert.InDelta(t, want, shares[token], 0.015, "%s, token %d", name, token)
			assert.Equal(t, want == 0, shares[token] == 0, "%s, token %d", name, token)
		}
	}
}

func TestTopKKeepsWhatSortingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	logits := make([]float32, 1000)
	var all []candidate
	for i := range logits {
		logits[i] = float32(random.IntN(300)) // Some are equal.
		all = append(all, candidate{int32(i), logits[i]})
	}
	slices.SortFunc(all, likelierFirst)
	for _, k := range []int{1, 7, 499, 500, 999} {
		s := newSampler(Sampling{Temperature: 1, TopK: k})
		s.keepLikeliest(logits)
		assert.Equal(t, all[:k], s.kept)
	}
}

func TestLogitsThatAreNoDistributionAreRefused(t *testing.T) {
	s := newSampler(Sampling{Temperature: 1})
	_, err := s.draw([]float32{2, float32(math.NaN()), 3})
	require.ErrorContains(t, err, "NaN as the logit of token 1")
	_, err = s.draw(logitsOf(0, 0))
	require.ErrorContains(t, err, "minus infinity")
	token, err := s.draw(logitsOf(1, math.Inf(1), 2))
	require.NoError(t, err)
	assert.Equal(t, 1, token)
}
