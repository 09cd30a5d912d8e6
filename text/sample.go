package text

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Sampling says how each new token is chosen, and when to stop. Its zero value takes the likeliest
// token until the context is full. [Generator.Sampling] gives the settings that a model's makers advise.
type Sampling struct {
	// Temperature divides the logits. At 0, the likeliest token is taken, and TopK, TopP and Seed are ignored.
	Temperature float64
	// TopK, unless it is 0, leaves only that many of the likeliest tokens.
	TopK int
	// TopP, unless it is 0, then leaves the fewest of the likeliest whose probabilities add up to it.
	TopP float64
	// Seed determines the draws, so that the same seed gives the same tokens.
	Seed uint64
	// MaxTokens, unless it is 0, is the most tokens to add.
	MaxTokens int
	// Stop lists the tokens that end the text. They are not yielded.
	Stop []int
}

func (s Sampling) check() error {
	switch {
	case !(s.Temperature >= 0) || math.IsInf(s.Temperature, 1):
		return fmt.Errorf("the temperature must be 0 or a positive number, but is %v", s.Temperature)
	case s.TopK < 0:
		return fmt.Errorf("top-k must not be negative, but is %d", s.TopK)
	case !(s.TopP >= 0 && s.TopP <= 1):
		return fmt.Errorf("top-p must be from 0 to 1, but is %v", s.TopP)
	case s.MaxTokens < 0:
		return fmt.Errorf("the most tokens to add must not be negative, but is %d", s.MaxTokens)
	}
	return nil
}

// A sampler draws tokens. It applies the temperature, top-k and top-p in that order, as transformers does.
type sampler struct {
	Sampling
	random *rand.Rand
	kept   []candidate // Its memory serves every draw.
}

// A candidate is a token that may be drawn. Its score is at first its logit, and later its weight, which is
// proportional to its probability.
type candidate struct {
	token int32
	score float32
}

// likelierFirst orders candidates by falling score, and equals by their ids.
func likelierFirst(a, b candidate) int {
	return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.token, b.token))
}

func newSampler(s Sampling) *sampler {
	return &sampler{Sampling: s, random: rand.New(rand.NewPCG(s.Seed, 0))}
}

// draw returns a token, given the logit of each.
func (s *sampler) draw(logits []float32) (int, error) {
	best, err := likeliest(logits)
	if err != nil || s.Temperature == 0 || math.IsInf(float64(logits[best]), 1) {
		return best, err
	}
	s.keepLikeliest(logits)
	total := s.weigh(logits[best])
	if 0 < s.TopP && s.TopP < 1 {
		total = s.keepNucleus(total)
	}
	left := s.random.Float64() * total
	for _, c := range s.kept {
		left -= float64(c.score)
		if left < 0 {
			return int(c.token), nil
		}
	}
	return best, nil // Only rounding leaves anything over.
}

// likeliest returns the first token with the greatest logit.
func likeliest(logits []float32) (int, error) {
	best, top := -1, float32(math.Inf(-1))
	for token, logit := range logits {
		if logit <= top {
			continue
		}
		if math.IsNaN(float64(logit)) {
			return 0, fmt.Errorf("the model gave NaN as the logit of token %d", token)
		}
		best, top = token, logit
	}
	if best < 0 {
		return 0, errors.New("the model gave every token a logit of minus infinity")
	}
	return best, nil
}

// keepLikeliest makes candidates of the TopK likeliest tokens, or of all. Whenever it has twice as many as
// it needs, it drops the worse half, and from then on passes over any token that is no better than those left.
func (s *sampler) keepLikeliest(logits []float32) {
	k := min(cmp.Or(s.TopK, len(logits)), len(logits))
	floor := float32(math.Inf(-1))
	dropWorse := func() {
		slices.SortFunc(s.kept, likelierFirst)
		s.kept = s.kept[:k]
		floor = s.kept[k-1].score
	}
	s.kept = s.kept[:0]
	for token, logit := range logits {
		if logit > floor {
			s.kept = append(s.kept, candidate{int32(token), logit})
		}
		if len(s.kept) == 2*k {
			dropWorse()
		}
	}
	if len(s.kept) > k {
		dropWorse()
	}
}

// weigh turns the candidates' logits into weights, given the greatest, and returns their total.
func (s *sampler) weigh(top float32) (total float64) {
	for i := range s.kept {
		c := &s.kept[i]
		c.score = float32(math.Exp(float64(c.score-top) / s.Temperature))
		total += float64(c.score)
	}
	return total
}

// keepNucleus keeps the fewest of the likeliest candidates that have TopP of the total weight, and returns
// their own total.
func (s *sampler) keepNucleus(total float64) (kept float64) {
	// Even if every candidate weighed this little, they would all fit in the share that is left out. So
	// lighter ones are never kept, and they are most of a large vocabulary, which need not be sorted.
	negligible := (1 - s.TopP) * total / float64(len(s.kept))
	s.kept = slices.DeleteFunc(s.kept, func(c candidate) bool { return float64(c.score) < negligible })
	slices.SortFunc(s.kept, likelierFirst)
	for i, c := range s.kept {
		kept += float64(c.score)
		if kept >= s.TopP*total {
			s.kept = s.kept[:i+1]
			break
		}
	}
	return kept
}
