package tenon

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

// maxVariants is how many executables a program keeps.
const maxVariants = 16

// A variant is one executable of a program. Most programs have just one. An ONNX model has more if
// a rank or an axis depends on an input, or if a run gives two sizes to one label.
type variant struct {
	known     onnx.Known // What it assumes.
	assumed   onnx.Assumptions
	signature *signature
	module    *ir.Module // Lowered.
	program   *vm.Program

	weightsSum [sha256.Size]byte // Of the functions that run once, if the variant is specialised.
	lender     *variant          // The variant whose packed weights it shares, or nil.
	refs       atomic.Int32      // From the program, machines and borrowers.
	evicted    atomic.Bool
}

// learn adds what the importer needs to known, and reports whether there was any of it to add.
func learn(known *onnx.Known, need *onnx.NeedError, weights, inputs Values) (progress bool) {
	if known.Shapes == nil {
		known.Shapes, known.Values = map[string][]int{}, Values{}
	}
	for _, name := range slices.Concat(need.Shapes, need.Values) {
		t := cmp.Or(weights[name], inputs[name])
		if t == nil {
			return false
		}
		if _, ok := known.Shapes[name]; !ok {
			known.Shapes[name], progress = slices.Clone(t.Shape()), true
		}
		if slices.Contains(need.Values, name) && known.Values[name] == nil {
			// The copy has the type of t, so it cannot fail.
			known.Values[name], _ = tensor.FromBytes(t.DType(), bytes.Clone(t.Bytes()), t.Shape()...)
			progress = true
		}
	}
	return progress
}

// suits reports whether v can run inputs that the program's signature accepts. Nil inputs stand
// for any whose labels agree.
func (v *variant) suits(inputs Values) bool {
	if inputs == nil {
		return len(v.known.Shapes) == 0 && !v.known.Distinct
	}
	for name, shape := range v.known.Shapes {
		if t := inputs[name]; t != nil && !slices.Equal(t.Shape(), shape) {
			return false
		}
	}
	for name, value := range v.known.Values {
		if t := inputs[name]; t != nil && !bytes.Equal(t.Bytes(), value.Bytes()) {
			return false
		}
	}
	return v.signature.agrees(inputs) && v.assumed.Hold(inputs)
}

// variantFor returns a variant for the inputs, with a reference to it, compiling one if need be.
func (p *Program) variantFor(ctx context.Context, inputs Values) (*variant, error) {
	if v := p.find(inputs); v != nil {
		return v, nil
	}
	select {
	case p.compiling <- struct{}{}:
		defer func() { <-p.compiling }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if v := p.find(inputs); v != nil { // Another run has just compiled it.
		return v, nil
	}
	v, err := p.compile(ctx, inputs)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.variants, p.compilations = slices.Insert(p.variants, 0, v), p.compilations+1
	if len(p.variants) > maxVariants {
		oldest := p.variants[maxVariants]
		p.variants = slices.Delete(p.variants, maxVariants, len(p.variants))
		oldest.evicted.Store(true)
		if err := oldest.release(); err != nil {
			return nil, err
		}
	}
	v.refs.Add(1)
	return v, nil
}

// find returns a variant that suits the inputs, with a reference to it, or nil. One that assumes
// nothing of labels suits most inputs, but is slower, so it is the last choice.
func (p *Program) find(inputs Values) *variant {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.variants, func(v *variant) bool { return !v.known.Distinct && v.suits(inputs) })
	if at < 0 {
		at = slices.IndexFunc(p.variants, func(v *variant) bool { return v.suits(inputs) })
	}
	if at < 0 {
		return nil
	}
	v := p.variants[at]
	copy(p.variants[1:], p.variants[:at])
	p.variants[0] = v
	v.refs.Add(1)
	return v
}

func (p *Program) compile(ctx context.Context, inputs Values) (*variant, error) {
	distinct := p.signature != nil && inputs != nil && !p.signature.agrees(inputs)
	m, known, err := p.source.module(p.config.weights, inputs, distinct)
	var assumed onnx.Assumptions
	if err == nil && p.source.model != nil {
		if assumed = onnx.Assumed(m); !assumed.Hold(inputs) {
			assumed, distinct = onnx.Assumptions{}, true
			m, known, err = p.source.module(p.config.weights, inputs, distinct)
		}
	}
	if err != nil {
		return nil, err
	}
	target, err := p.devices.target()
	if err != nil {
		return nil, err
	}
	if err := prelude.Link(m); err != nil {
		return nil, err
	}
	check, err := passes.Compile(m, target)
	if err != nil {
		return nil, err
	}
	exe, err := vm.Compile(m)
	if errors.Is(err, vm.ErrNoMain) {
		err = &ir.Error{Span: ir.Span{Source: &ir.Source{Path: p.source.path}}, Err: err}
	}
	if err != nil {
		return nil, err
	}
	v := &variant{known: known, assumed: assumed, module: m}
	if v.signature, err = signatureOf(m.Def(ir.Main)); err != nil {
		return nil, err
	}
	options := vm.Options{Open: p.devices.open, Check: check, Poison: p.config.poison}
	if len(p.source.mappings) > 0 {
		options.Evict = p.source.evict
	}
	if len(known.Shapes) > 0 || distinct {
		v.lender = p.lenderFor(v)
	}
	if v.lender != nil {
		options.Lender = v.lender.program
	}
	if v.program, err = vm.Load(ctx, exe, options); err != nil {
		return nil, err
	}
	if v.refs.Store(1); v.lender != nil {
		v.lender.refs.Add(1)
	}
	return v, nil
}

// lenderFor returns a variant that has already computed the weights that v needs, or nil.
func (p *Program) lenderFor(v *variant) *variant {
	p.mu.Lock()
	variants := slices.Clone(p.variants) // None is evicted while this one is compiled.
	p.mu.Unlock()
	for _, other := range variants {
		if other.sum() == v.sum() {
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
