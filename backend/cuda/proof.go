package cuda

// This file keeps a kernel that has never been right on a card from giving an answer there.
//
// A claim is one kind of code that a plan relies on, such as the tiled product of float16, or the scalar
// operation exp. To prove it, a case or two from the self-test that rely on it too are run on the card, and
// compared with the reference. The verdict is kept on disk, so that happens once for each card, driver and release.

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/selftest"
	"github.com/tenon/tenon/kernel"
)

// proofs holds the verdicts of one device. A nil one takes every claim on trust.
type proofs struct {
	card card

	mu       sync.Mutex
	verdicts map[claim]error
}

// A wrongError is the verdict that a claim is false, as opposed to a failure to try it.
type wrongError struct{ error }

// plan returns a plan all of whose claims are proved. It adds any fast path that is wrong to those that the options
// disable, and it is an error if the plain kernel is wrong.
func (p *proofs) plan(k *kernel.Kernel, c kernel.Call, options *gen.Options) (gen.Plan, error) {
	for {
		plan, err := gen.New(k, c, *options)
		if err != nil || p == nil {
			return plan, err
		}
		failed, err := p.proveAll(claimsOf(k, plan))
		_, wrong := errors.AsType[wrongError](err)
		switch {
		case err == nil:
			return plan, nil
		case !wrong:
			return gen.Plan{}, fmt.Errorf("checking %v: %w", failed, err)
		case failed.path == plain:
			return gen.Plan{}, fmt.Errorf("the kernel %v is wrong on the %s (%s), so it will not be run: %w",
				failed, p.card.description.Model, p.card.description.Features, err)
		}
		options.Disabled = append(slices.Clip(options.Disabled), failed.path)
	}
}

// proveAll returns the first claim that does not hold, and why.
func (p *proofs) proveAll(claims []claim) (claim, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.verdicts == nil {
		p.verdicts = map[claim]error{}
	}
	for _, c := range claims {
		err, known := p.verdicts[c]
		if !known {
			err = p.prove(c)
		}
		_, wrong := errors.AsType[wrongError](err)
		if wrong && !known && c.path != plain {
			slog.Warn("tenon: a fast CUDA kernel failed its check, so a plainer one takes its place",
				"kernel", c, "device", p.card.description.Name, "reason", err)
		}
		if err == nil || wrong {
			p.verdicts[c] = err
		}
		if err != nil {
			return c, err
		}
	}
	return claim{}, nil
}

// prove returns the verdict from the disk, or else tries the claim and stores the verdict.
func (p *proofs) prove(c claim) error {
	options := p.card.options
	options.Forced = c.path
	cases := casesFor(c, options)
	if len(cases) == 0 {
		return wrongError{errors.New("the self-test has no case for it")}
	}
	file := verdictFileFor(p.card, cases, options)
	if verdict, ok := file.read(); ok {
		return verdict.err()
	}
	err := p.try(cases, options)
	_, wrong := errors.AsType[wrongError](err)
	// One kernel's fault spoils the context for all others. So a failure is stored only for a fast path, where a
	// mistaken verdict costs no more than speed.
	if err == nil || wrong && c.path != plain {
		file.write(verdictOf(err))
	}
	return err
}

// try runs some cases, on a device of their own so that they count against nobody's memory.
func (p *proofs) try(cases []selftest.Case, options gen.Options) (err error) {
	card := p.card
	card.options = options
	d, err := card.open(0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	for result := range selftest.Run(d, cases) {
		switch {
		case errors.Is(result.Err, backend.ErrOutOfMemory) || cu.HasCode(result.Err, cu.ErrorOutOfMemory):
			return result.Err
		case result.Err != nil:
			return wrongError{fmt.Errorf("%s: %w", result.Name, result.Err)}
		}
	}
	return nil
}
