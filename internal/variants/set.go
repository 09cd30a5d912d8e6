package variants

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/lru"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/vm"
)

// maxVariants is how many variants a set keeps, not counting tiled ones.
const maxVariants = 16

// A Set is a source and the variants that have been made from it. It is safe for concurrent use,
// except that nothing may overlap or follow [Set.Close].
type Set struct {
	life    context.Context // Compilations stop when it ends.
	config  *Config
	source  *source
	checker checker
	example arguments // What the config gave, if anything.

	compiling chan struct{} // A lock that a context can give up on. It guards the devices, and eviction.
	devices   devices
	device    backend.Device // The program's own, which needs no lock.

	mu           sync.Mutex // It also guards each variant's count of references.
	variants     lru.List[*Variant]
	fits         lru.List[fit]
	retired      []*Variant // Those that have been evicted from either list, and are still referred to.
	compilations int
}

// Open reads a program and compiles it, unless that has to wait for its inputs.
func Open(life context.Context, o Origin, config Config) (*Set, error) {
	source, err := openSource(o, &config)
	if err != nil {
		return nil, err
	}
	s := &Set{
		life: life, config: &config, source: source, checker: checker{source.declared, source},
		compiling: make(chan struct{}, 1), devices: devices{config: &config},
	}
	if err := source.files.guard(func() error { return source.preferDamage(s.prepare()) }); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	config.Weights, config.Example = nil, nil // The set has kept what it needs of them.
	return s, nil
}

// prepare compiles a variant for the example or, if there is none, for ordinary inputs.
func (s *Set) prepare() error {
	device, err := s.devices.open("")
	if err != nil {
		return err
	}
	s.device = device
	if s.source.model != nil {
		s.source.model.runs = familiesOf(device)
	}
	if s.source.declared == nil { // There is only one variant, and only it can say what the inputs are.
		v, err := s.add(nil)
		if err != nil {
			return explainAt(nil, err)
		}
		s.checker.required = v.signature
	}
	args := s.checker.required.unknown()
	if s.config.Example != nil {
		var in Inputs
		if err := s.checker.acceptWithStates(s.config.Example, &in); err != nil {
			return err
		}
		args = in.args.snapshot()
		s.example = args
	}
	if s.source.declared == nil {
		return nil
	}
	_, err = s.add(args)
	if _, waits := errors.AsType[*onnx.NeedError](err); waits {
		s.source.states.settle()
		return nil
	}
	return args.explain(err)
}

// Inputs returns what every run must be given, in order. Unlike the other methods, it may follow Close.
func (s *Set) Inputs() []Port { return s.checker.given() }

// OptionalInputs returns what a run may be given in place of a default.
func (s *Set) OptionalInputs() ([]Port, error) { return s.source.optional() }

// Outputs returns those of the variant that was used last or, if there is none yet, those that the model
// declares.
func (s *Set) Outputs() ([]Port, error) {
	s.mu.Lock()
	var latest *Variant
	if len(s.variants) > 0 {
		latest = s.variants[0]
	}
	s.mu.Unlock()
	if latest != nil {
		return latest.Outputs(), nil
	}
	declared, err := s.source.model.outputs() // Only a model can wait for its inputs.
	return slices.DeleteFunc(declared, s.source.states.hasOutput), err
}

// Compilations returns how many variants have been compiled, and not read from a compiled file.
func (s *Set) Compilations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.compilations
}

// Select checks the values of a run, puts them in order in the Inputs, and returns a reference to a
// variant that runs them within the arena limit. If ctx ends while that is being compiled, Select
// returns at once, and the compilation goes on for the sake of the next run. The state is that of
// the run's session, or nil.
func (s *Set) Select(ctx context.Context, values Values, state *vm.State, in *Inputs) (*Variant, error) {
	if state == nil && len(s.States()) > 0 {
		return nil, fmt.Errorf("%w: the program carries state, so it runs only in a session", ErrInput)
	}
	in.carry(s.States(), state)
	if err := s.checker.accept(values, in); err != nil {
		return nil, err
	}
	v, err := s.variantFor(ctx, in.args)
	if err == nil && !s.stepFits(v, in) {
		v, err = s.withinLimit(ctx, v, func(sym symbol) int64 { return in.args.extent(sym.axis) })
	}
	return v, in.Explain(err)
}

// variantFor returns a reference to a variant that suits the arguments, and compiles one if need be.
func (s *Set) variantFor(ctx context.Context, args arguments) (*Variant, error) {
	if v := s.find(args); v != nil {
		return v, nil
	}
	if err := s.lockCompiler(ctx); err != nil {
		return nil, err
	}
	kept := args.snapshot()
	return s.inBackground(ctx, func() (*Variant, error) {
		if v := s.find(kept); v != nil { // Another run has compiled it meanwhile.
			return v, nil
		}
		v, err := s.add(kept)
		if err != nil {
			return nil, err
		}
		v.Retain()
		return v, nil
	})
}

// find returns a reference to a variant that suits the arguments, or nil.
func (s *Set) find(args arguments) *Variant {
	s.mu.Lock()
	defer s.mu.Unlock()
	for level := trusting; level <= exact; level++ {
		suits := func(v *Variant) bool { return !v.isTiled && v.caution() == level && v.suits(args) }
		v, found := s.variants.Find(suits)
		if !found {
			v, found = s.findRetired(suits)
		}
		if found {
			v.refs++
			return v
		}
	}
	return nil
}

// findRetired is called with the mutex held.
func (s *Set) findRetired(matches func(*Variant) bool) (*Variant, bool) {
	at := slices.IndexFunc(s.retired, matches)
	if at < 0 {
		return nil, false
	}
	return s.retired[at], true
}

// add compiles a variant for the arguments, and keeps it in place of the least recently used if there
// are too many. The caller holds the compiler's lock, and gets no reference of its own.
func (s *Set) add(args arguments) (*Variant, error) {
	v, err := s.guarded(func() (*Variant, error) { return s.compile(args) })
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	if v.stored == nil {
		s.compilations++
	}
	oldest, wasFull := s.variants.Add(v, maxVariants)
	if wasFull {
		s.retire(oldest)
	}
	s.mu.Unlock()
	if wasFull {
		return v, oldest.Release()
	}
	return v, nil
}

// retire notes that a variant has been evicted. The caller holds the mutex, and afterwards releases the
// set's own reference.
func (s *Set) retire(v *Variant) {
	v.retired.Store(true)
	s.retired = append(s.retired, v)
}

// guarded calls a function that returns a reference to a variant, and reads the source's files to make
// it. If one of them has changed, the variant is worthless, and is dropped.
func (s *Set) guarded(build func() (*Variant, error)) (*Variant, error) {
	var v *Variant
	err := s.source.files.guard(func() (err error) {
		v, err = build()
		return err
	})
	if err != nil && v != nil {
		return nil, errors.Join(err, v.Release())
	}
	return v, err
}

// inBackground calls a function that returns a reference to a variant which the set also keeps. It does
// so on another goroutine, which takes over the compiler's lock from the caller, and carries on if ctx ends.
func (s *Set) inBackground(ctx context.Context, compile func() (*Variant, error)) (*Variant, error) {
	type outcome struct {
		variant *Variant
		err     error
	}
	done := make(chan outcome)
	go func() {
		defer s.unlockCompiler()
		v, err := compile()
		select {
		case done <- outcome{v, err}:
		case <-ctx.Done():
			if err == nil {
				_ = v.Release() // No one is left to hear of an error.
			}
		}
	}()
	select {
	case o := <-done:
		return o.variant, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Set) lockCompiler(ctx context.Context) error {
	select {
	case s.compiling <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Set) unlockCompiler() { <-s.compiling }

// Close frees the weights, the devices and the files. Every reference to a variant must have been
// released. It first waits for any compilation that has outlived its run.
func (s *Set) Close() (err error) {
	s.compiling <- struct{}{}
	s.mu.Lock()
	kept := slices.Clone(s.variants)
	for _, f := range s.fits {
		kept = append(kept, f.result)
	}
	s.variants, s.fits = nil, nil
	s.mu.Unlock()
	for _, v := range kept {
		err = errors.Join(err, v.Release())
	}
	return errors.Join(err, s.devices.close(), s.source.close())
}
