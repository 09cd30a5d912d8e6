package text

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// A Sequence is one text or conversation, with the decoder's cache for it. It generates for one caller at a
// time. Any number of sequences may generate side by side, and they share the model's weights.
type Sequence struct {
	session  *tenon.Session
	language *language
	context  int
	chunk    int

	busy sync.Mutex
	read []int // The tokens whose keys and values are in the cache.

	// The rest is memory that serves every step.
	inputs  []input
	given   tenon.Values
	results tenon.Values
	widened []float32
}

// NewSequence returns an empty sequence. The context is the most tokens that the model will be able to read in it,
// prompts and answers together, and fixes the size of the cache. For 0 it is 4,096, or less if the model takes less.
func (g *Generator) NewSequence(context int) (*Sequence, error) {
	context, err := g.resolve(context)
	if err != nil {
		return nil, err
	}
	session, err := g.program.NewSession(g.capacities(context))
	if err != nil {
		return nil, err
	}
	s := &Sequence{session: session, language: g.language, context: context, chunk: g.chunk, given: tenon.Values{}, results: tenon.Values{}}
	for _, port := range g.program.Inputs() {
		s.inputs = append(s.inputs, input{port: port})
	}
	return s, nil
}

// Generate yields the tokens that follow a prompt, until it draws a stop token or has added MaxTokens. If it
// fails, the error comes last. That is the context's own if that ends, and wraps [tenon.ErrFull] if the text
// outgrows the sequence. The sequence stays usable after any error, and after a break from the loop.
//
// The prompt is always the whole text so far. As much of it as the sequence has already read, in earlier prompts
// and answers, is not read again. So the second turn of a conversation costs only its new tokens.
func (s *Sequence) Generate(ctx context.Context, prompt []int, how Sampling) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		err := s.generate(ctx, prompt, how, func(token int) bool { return yield(token, nil) })
		if err != nil {
			yield(0, err)
		}
	}
}

func (s *Sequence) generate(ctx context.Context, prompt []int, how Sampling, emit func(token int) bool) error {
	if err := errors.Join(checkPrompt(prompt), how.check()); err != nil {
		return err
	}
	if len(prompt) > s.context {
		return fmt.Errorf("%w: the prompt has %d tokens, and the context is %d", tenon.ErrFull, len(prompt), s.context)
	}
	if !s.busy.TryLock() {
		return errors.New("the sequence is already generating")
	}
	defer s.busy.Unlock()

	// The last token is read even if it is in the cache, since its logits are not.
	if err := s.keepOnlyStartOf(prompt[:len(prompt)-1]); err != nil {
		return err
	}
	for chunk := range slices.Chunk(prompt[len(s.read):], s.chunk) {
		if err := s.step(ctx, chunk); err != nil {
			return err
		}
	}
	sampler := newSampler(how)
	for added := 1; ; added++ {
		logits, err := s.lastLogits()
		if err != nil {
			return err
		}
		token, err := sampler.draw(logits)
		if err != nil {
			return fmt.Errorf("after %d tokens: %w", len(s.read), err)
		}
		if slices.Contains(how.Stop, token) || !emit(token) || added == how.MaxTokens {
			return nil
		}
		if err := s.step(ctx, []int{token}); err != nil {
			return err
		}
	}
}

func checkPrompt(prompt []int) error {
	if len(prompt) == 0 {
		return fmt.Errorf("%w: the prompt has no tokens", tenon.ErrInput)
	}
	// The model checks the rest, but would count a negative id from the end of its vocabulary.
	if i := slices.IndexFunc(prompt, func(id int) bool { return id < 0 || id > math.MaxInt32 }); i >= 0 {
		return fmt.Errorf("%w: token %d of the prompt is %d, which is no id", tenon.ErrInput, i, prompt[i])
	}
	return nil
}

// keepOnlyStartOf drops the cache from where it departs from a text. If the model cannot go back, as one with
// recurrent layers cannot, it drops all of it.
func (s *Sequence) keepOnlyStartOf(text []int) error {
	shared := 0
	for shared < min(len(text), len(s.read)) && text[shared] == s.read[shared] {
		shared++
	}
	if shared == len(s.read) {
		return nil
	}
	err := errors.ErrUnsupported
	if s.session.Len() == len(s.read) {
		err = s.session.Rewind(shared)
	}
	if errors.Is(err, errors.ErrUnsupported) {
		shared = 0
		err = s.session.Reset()
	}
	if err == nil {
		s.read = s.read[:shared]
	}
	return err
}

// step has the model read more tokens.
func (s *Sequence) step(ctx context.Context, tokens []int) error {
	next := step{past: len(s.read), tokens: tokens}
	if next.total() > s.context {
		return fmt.Errorf("%w: the text has outgrown its context of %d tokens", tenon.ErrFull, s.context)
	}
	for i := range s.inputs {
		value, err := s.inputs[i].fill(next)
		if err != nil {
			return err
		}
		s.given[s.inputs[i].port.Name] = value
	}
	if err := s.session.RunInto(ctx, s.given, s.results); err != nil {
		return err
	}
	s.read = append(s.read, tokens...)
	return nil
}

// lastLogits returns those of the token that follows the latest step.
func (s *Sequence) lastLogits() ([]float32, error) {
	logits := s.results[logitsOutput]
	shape := logits.Shape()
	if len(shape) == 0 || logits.Len() == 0 {
		return nil, fmt.Errorf("the model's logits are %v, and not a row for each token", logits)
	}
	first := logits.Len() - shape[len(shape)-1]
	if logits.DType() == tensor.Float32 {
		all, err := tensor.Data[float32](logits)
		return all[first:], err
	}
	s.widened = s.widened[:0]
	for i := first; i < logits.Len(); i++ {
		s.widened = append(s.widened, float32(logits.At(i).Float()))
	}
	return s.widened, nil
}

// Close frees the cache, and stops a generation in progress with [tenon.ErrClosed].
func (s *Sequence) Close() error { return s.session.Close() }
