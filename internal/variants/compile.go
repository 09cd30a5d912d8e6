package variants

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"slices"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/groupsize"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/vm"
)

// The methods in this file take a variant from its module to a loaded program. Their caller holds the
// compiler's lock, and guards the source's files.

// compile returns a reference to a new variant that suits the arguments.
func (s *Set) compile(args arguments) (*Variant, error) {
	v, err := s.source.variantFor(args)
	if err != nil {
		return nil, err
	}
	err = s.lowerAndLoad(s.life, v, args)
	if err != nil && v.stored != nil {
		err = s.source.compiled.locate(err) // Its own spans name the file that it was made from.
	}
	if err != nil {
		return nil, err
	}
	return v, nil
}

// lowerAndLoad completes a variant that has only its domain and its module, and gives it one reference.
// Lowering a module from a compiled file only checks it.
func (s *Set) lowerAndLoad(ctx context.Context, v *Variant, args arguments) error {
	target, err := s.devices.target()
	if err != nil {
		return err
	}
	if v.stored == nil {
		if err := prelude.Link(v.module); err != nil {
			return err
		}
	}
	if err := s.checkMayRunAlone(v.module); err != nil {
		return err
	}
	check, err := passes.Compile(v.module, target)
	if err != nil {
		return err
	}
	main := v.module.Def(ir.Main)
	if main == nil {
		return errorIn(s.source.path, vm.ErrNoMain)
	}
	v.signature, err = signatureOf(main)
	if err != nil {
		return err
	}
	if s.checker.required != nil && !v.signature.takes(args) {
		return container.Damagedf("its variants take different inputs")
	}
	if len(v.signature.states) != len(s.source.states.list) {
		return container.Damagedf("its variants carry different states")
	}
	options := vm.Options{Check: check}
	if v.stored == nil {
		v.lender = s.lenderFor(v)
		if len(s.source.files) > 0 {
			options.Evict = s.source.files.evict
		}
	}
	return s.load(ctx, v, options)
}

// checkMayRunAlone refuses collectives in a process that is one of several tasks, if no option says
// what its group is. Each task would take itself for the whole group, and its results would be wrong.
func (s *Set) checkMayRunAlone(m *ir.Module) error {
	task := collective.CurrentTask()
	if s.config.Ranks != 0 || !task.HasPeers() {
		return nil
	}
	first := groupsize.First(m)
	if first == nil {
		return nil
	}
	return first.Span.Errorf("the program has collectives, but this process is %v, and is in no group with the other tasks\n"+
		"to form one, run it under Open MPI's mpirun (in Go, with collective.Join and WithGroup)\n"+
		"to make each task a group of one, give --ranks 1 (in Go, WithRanks(1))", task)
}

// load puts a variant that has been lowered on its devices, and gives it one reference. It adds what the
// config and the variant say to the options.
func (s *Set) load(ctx context.Context, v *Variant, options vm.Options) error {
	device, err := s.devices.open("")
	if err != nil {
		return err
	}
	options.Open = s.devices.open
	options.Files = s.source.files.forVM()
	options.Poison = s.config.Poison
	options.ArenaLimit = s.config.ArenaLimit
	if v.lender != nil {
		options.Lender = v.lender.program
	}
	pages.EvictCode() // The compiler's, before the weights take their room.
	v.program, err = vm.Load(ctx, v.module, device, options)
	if err != nil {
		return err
	}
	v.set = s
	v.refs = 1
	if v.lender != nil {
		v.lender.Retain()
	}
	return nil
}

// lenderFor returns a variant that has already computed the weights that v needs, or nil.
func (s *Set) lenderFor(v *Variant) *Variant {
	for _, other := range s.current() {
		if other.stored == nil && bytes.Equal(other.sumOfWeights(), v.sumOfWeights()) {
			return cmp.Or(other.lender, other)
		}
	}
	return nil
}

// current returns the variants that the set keeps. None is evicted while the compiler's lock is held.
func (s *Set) current() []*Variant {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.variants)
}

// sumOfWeights returns a hash of the functions that v runs at load, with their constants.
func (v *Variant) sumOfWeights() []byte {
	if v.weightsSum == nil {
		once := slices.DeleteFunc(slices.Clone(v.module.Defs), func(def *ir.Def) bool { return !def.Fn.Attrs.Flag(ir.AttrOnce) })
		hash := sha256.New()
		_ = (&ir.Module{Defs: once}).Print(hash) // A hash accepts every write.
		v.weightsSum = hash.Sum(nil)
	}
	return v.weightsSum
}

// errorIn returns an error whose place is a whole file.
func errorIn(path string, err error) error {
	return &ir.Error{Span: ir.Span{Source: &ir.Source{Path: path}}, Err: err}
}
