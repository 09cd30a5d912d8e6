package tenon

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/vm"
)

// maxVariants is how many executables a program keeps.
const maxVariants = 16

// A variant is one executable of a program. Most programs have just one. An ONNX model has more if
// a rank or an axis depends on an input, or if a run gives two sizes to one label.
type variant struct {
	domain
	module  *ir.Module // Lowered.
	program *vm.Program
	stored  *storedVariant // Nil unless it is from a compiled file, where its weights lie ready.
	tiled   bool           // Whether it is its lender, made to fit the arena limit at one set of dimensions.

	weightsSum [sha256.Size]byte // Of the functions that run once, if the variant is specialised.
	lender     *variant          // The variant whose packed weights it shares, or nil.
	refs       atomic.Int32      // From the program, machines and borrowers.
	evicted    atomic.Bool
}

// variantFor returns a variant for the inputs, with a reference to it, compiling one if need be.
func (p *Program) variantFor(ctx context.Context, inputs Values) (*variant, error) {
	if v := p.find(inputs); v != nil {
		return v, nil
	}
	if err := p.lockCompiler(ctx); err != nil {
		return nil, err
	}
	if v := p.find(inputs); v != nil { // Another run has just compiled it.
		p.unlockCompiler()
		return v, nil
	}
	inputs = snapshot(inputs)
	return p.awaitCompilation(ctx, func() (*variant, error) {
		v, err := p.compile(inputs)
		if err == nil {
			v.refs.Add(1)
		}
		return v, err
	})
}

// awaitCompilation takes over the compiler's lock, for a function that returns a reference to a variant
// which the program also keeps. That goes on if ctx ends, and so serves the next caller.
func (p *Program) awaitCompilation(ctx context.Context, compile func() (*variant, error)) (*variant, error) {
	type outcome struct {
		*variant
		err error
	}
	done := make(chan outcome)
	go func() {
		defer p.unlockCompiler()
		v, err := compile()
		select {
		case done <- outcome{v, err}:
		case <-ctx.Done():
			if err == nil {
				v.refs.Add(-1) // The program still has one, since only a compilation evicts.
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

// snapshot copies all that a compilation may read of some inputs, which their owner may then reuse.
func snapshot(inputs Values) Values {
	const maxKnown = 1 << 16 // The importer follows the values of only far smaller tensors.
	inputs = maps.Clone(inputs)
	for name, t := range inputs {
		if t.Len() <= maxKnown {
			inputs[name] = t.Clone()
		}
	}
	return inputs
}

func (p *Program) lockCompiler(ctx context.Context) error {
	select {
	case p.compiling <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Program) unlockCompiler() { <-p.compiling }

// find returns a variant that suits the inputs, with a reference to it, or nil.
func (p *Program) find(inputs Values) *variant {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := choose(p.variants, inputs)
	if at < 0 {
		return nil
	}
	v := p.variants[at]
	copy(p.variants[1:], p.variants[:at])
	p.variants[0] = v
	v.refs.Add(1)
	return v
}

// compile adds a variant for the inputs to the program, in place of the oldest if it has too many.
func (p *Program) compile(inputs Values) (*variant, error) {
	v, err := p.source.variantFor(inputs)
	if err == nil {
		if err = p.load(p.life, v); v.stored != nil {
			err = p.source.compiled.locate(err) // Its spans name the file that it was made from.
		}
	}
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.variants = slices.Insert(p.variants, 0, v); v.stored == nil {
		p.compilations++
	}
	if len(p.variants) <= maxVariants {
		return v, nil
	}
	oldest := p.variants[maxVariants]
	p.variants = slices.Delete(p.variants, maxVariants, len(p.variants))
	oldest.evicted.Store(true)
	return v, oldest.release()
}

// load completes a variant that has only its domain and its module, and gives it one reference.
func (p *Program) load(ctx context.Context, v *variant) error {
	m := v.module
	target, err := p.devices.target()
	if err != nil {
		return err
	}
	if v.stored == nil {
		if err := prelude.Link(m); err != nil {
			return err
		}
	}
	check, err := passes.Compile(m, target)
	if err != nil {
		return err
	}
	exe, err := vm.Compile(m)
	if errors.Is(err, vm.ErrNoMain) {
		err = &ir.Error{Span: ir.Span{Source: &ir.Source{Path: p.source.path}}, Err: err}
	}
	if err != nil {
		return err
	}
	if v.signature, err = signatureOf(m.Def(ir.Main)); err != nil {
		return err
	}
	sameName := func(a, b Port) bool { return a.Name == b.Name }
	if p.signature != nil && !slices.EqualFunc(p.signature.inputs, v.signature.inputs, sameName) {
		return container.Damagedf("its variants take different inputs")
	}
	options := p.vmOptions(check)
	if len(p.source.mappings) > 0 && v.stored == nil {
		options.Evict = p.source.evict
	}
	if v.stored == nil && (len(v.known.Shapes) > 0 || v.known.Distinct) {
		v.lender = p.lenderFor(v)
	}
	if v.lender != nil {
		options.Lender = v.lender.program
	}
	if v.program, err = vm.Load(ctx, exe, options); err != nil {
		return err
	}
	if v.refs.Store(1); v.lender != nil {
		v.lender.refs.Add(1)
	}
	return nil
}

func (p *Program) vmOptions(check passes.Check) vm.Options {
	return vm.Options{Open: p.devices.open, Check: check, Poison: p.config.poison, ArenaLimit: p.config.arenaLimit}
}

// lenderFor returns a variant that has already computed the weights that v needs, or nil.
func (p *Program) lenderFor(v *variant) *variant {
	p.mu.Lock()
	variants := slices.Clone(p.variants) // None is evicted while this one is compiled.
	p.mu.Unlock()
	for _, other := range variants {
		if other.stored == nil && other.sum() == v.sum() {
			return cmp.Or(other.lender, other)
		}
	}
	return nil
}

// sum identifies what v computes at load.
func (v *variant) sum() [sha256.Size]byte {
	if v.weightsSum == [sha256.Size]byte{} {
		once := slices.DeleteFunc(slices.Clone(v.module.Defs), func(def *ir.Def) bool { return !def.Fn.Attrs.Flag(ir.AttrOnce) })
		hash := sha256.New()
		_ = (&ir.Module{Defs: once}).Print(hash) // A hash accepts every write.
		hash.Sum(v.weightsSum[:0])
	}
	return v.weightsSum
}

func (v *variant) release() error {
	if v.refs.Add(-1) > 0 {
		return nil
	}
	err := v.program.Close()
	if v.lender != nil {
		err = errors.Join(err, v.lender.release())
	}
	return err
}
