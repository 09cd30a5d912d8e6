package variants

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/vm"
)

// maxFits is how many sets of dimensions a set remembers its plan for, under an arena limit.
const maxFits = 32

// A fit is how a variant meets the arena limit at some dimensions.
type fit struct {
	of      *Variant
	extents []int64  // The values of the symbols of its signature.
	result  *Variant // A tiled copy, or the variant itself if it needs none. The fit holds a reference.
}

// withinLimit exchanges a reference to v for one to a variant that stays within the arena limit, when
// the symbols of v's signature have the given values.
func (s *Set) withinLimit(ctx context.Context, v *Variant, valueOf func(symbol) int64) (*Variant, error) {
	if s.config.ArenaLimit == 0 {
		return v, nil
	}
	if fitted := s.findFit(v, valueOf); fitted != nil {
		return fitted, v.Release() // The result is v or borrows from it, so v stays open.
	}
	symbols := map[string]int64{backend.Threads: int64(v.program.Threads())}
	for _, sym := range v.signature.symbols {
		symbols[sym.name] = valueOf(sym)
	}
	if err := s.lockCompiler(ctx); err != nil {
		return nil, errors.Join(err, v.Release())
	}
	return s.inBackground(ctx, func() (*Variant, error) {
		defer v.Release() //nolint:errcheck // On success the result keeps v open, and otherwise there is an error already.
		return s.addFit(v, symbols)
	})
}

// stepFits reports whether a run is a step of a session that plainly needs no tiling. Every step has new
// dimensions, so it is not worth a fit, which would never be used again.
func (s *Set) stepFits(v *Variant, in *Inputs) bool {
	if s.config.ArenaLimit == 0 || len(s.States()) == 0 {
		return false
	}
	most, known := v.program.MostBytes(v.symbolsOf(in))
	return known && most <= s.config.ArenaLimit
}

// findFit returns a reference to the result of fitting v at some values of its symbols, or nil.
func (s *Set) findFit(v *Variant, valueOf func(symbol) int64) *Variant {
	areTheValues := func(extents []int64) bool {
		for i, sym := range v.signature.symbols {
			if extents[i] != valueOf(sym) {
				return false
			}
		}
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	f, found := s.fits.Find(func(f fit) bool { return f.of == v && areTheValues(f.extents) })
	result := f.result
	if !found {
		result, found = s.findRetired(func(r *Variant) bool { return r.isTiled && r.lender == v && areTheValues(r.extents) })
	}
	if found {
		result.refs++
	}
	return result
}

// addFit fits v at some values of its symbols, and returns a reference to the result. The caller holds
// the compiler's lock.
func (s *Set) addFit(v *Variant, symbols map[string]int64) (*Variant, error) {
	if fitted := s.findFit(v, func(sym symbol) int64 { return symbols[sym.name] }); fitted != nil {
		return fitted, nil // Another run has made it meanwhile.
	}
	var extents []int64
	for _, sym := range v.signature.symbols {
		extents = append(extents, symbols[sym.name])
	}
	result, err := s.guarded(func() (*Variant, error) { return s.tile(v, symbols, extents) })
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	oldest, wasFull := s.fits.Add(fit{v, extents, result}, maxFits)
	if wasFull && oldest.result.isTiled {
		s.retire(oldest.result)
	}
	s.mu.Unlock()
	if wasFull {
		if err := oldest.result.Release(); err != nil {
			return nil, err
		}
	}
	result.Retain()
	return result, nil
}

// tile returns a reference to v if it fits, and otherwise to a tiled copy that borrows its weights.
func (s *Set) tile(v *Variant, symbols map[string]int64, extents []int64) (*Variant, error) {
	report, err := passes.Measure(v.module, symbols)
	if err != nil {
		return nil, err
	}
	if report.ArenaBytes <= s.config.ArenaLimit {
		v.Retain()
		return v, nil
	}
	target, err := s.devices.target()
	if err != nil {
		return nil, err
	}
	target.ArenaLimit = s.config.ArenaLimit
	target.Dims = symbols
	m, check, err := passes.Fit(v.module, target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.source.path, err)
	}
	tiled := &Variant{domain: v.domain, module: m, lender: v, isTiled: true, extents: extents}
	if err := s.load(s.life, tiled, vm.Options{Check: check}); err != nil {
		return nil, err
	}
	return tiled, nil
}
