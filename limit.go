package tenon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vm"
)

// maxFits is how many sets of dimensions a program remembers its plan for, under an arena limit.
const maxFits = 32

// A fit is how a variant meets the arena limit at some dimensions. It holds a reference to the result.
type fit struct {
	of     *variant
	dims   []dim
	result *variant // The same as of, if that needs no tiling.
}

type dim struct {
	axis
	extent int64
}

// within exchanges a reference to v for one to a variant that runs the inputs within the limit.
func (p *Program) within(ctx context.Context, v *variant, inputs Values) (*variant, error) {
	if p.config.arenaLimit == 0 || v.tiled {
		return v, nil
	}
	fitted := p.findFit(v, func(d dim) bool { return int64(d.in(inputs)) == d.extent })
	if fitted == nil {
		symbols := map[string]int64{backend.Threads: int64(v.program.Threads())}
		v.signature.measure(inputs, symbols)
		return p.withinAt(ctx, v, symbols)
	}
	v.refs.Add(-1) // The result is v, or borrows from it, so this is not the last.
	return fitted, nil
}

// withinAt is like within, given the symbols of v's parameters and [backend.Threads].
func (p *Program) withinAt(ctx context.Context, v *variant, symbols map[string]int64) (_ *variant, err error) {
	defer func() {
		if failure := v.release(); failure != nil {
			err = errors.Join(err, failure)
		}
	}()
	f := fit{of: v}
	for name, at := range v.signature.symbols {
		f.dims = append(f.dims, dim{at, symbols[name]})
	}
	if err := p.lockCompiler(ctx); err != nil {
		return nil, err
	}
	if fitted := p.findFit(v, func(d dim) bool { return slices.Contains(f.dims, d) }); fitted != nil {
		p.unlockCompiler()
		return fitted, nil
	}
	v.refs.Add(1)
	return p.awaitCompilation(ctx, func() (_ *variant, err error) {
		defer func() { err = errors.Join(err, v.release()) }()
		if f.result, err = p.tile(p.life, v, symbols); err != nil {
			return nil, err
		}
		if err := p.addFit(f); err != nil {
			return nil, errors.Join(err, f.result.release())
		}
		return f.result, nil
	})
}

// findFit returns a reference to the result of a fit of v whose dimensions all match, or nil.
func (p *Program) findFit(v *variant, matches func(dim) bool) *variant {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, f := range p.fits {
		if f.of == v && !slices.ContainsFunc(f.dims, func(d dim) bool { return !matches(d) }) {
			copy(p.fits[1:], p.fits[:i])
			p.fits[0] = f
			f.result.refs.Add(1)
			return f.result
		}
	}
	return nil
}

func (p *Program) addFit(f fit) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	f.result.refs.Add(1)
	if p.fits = slices.Insert(p.fits, 0, f); len(p.fits) <= maxFits {
		return nil
	}
	oldest := p.fits[maxFits].result
	if p.fits = slices.Delete(p.fits, maxFits, len(p.fits)); oldest.tiled {
		oldest.evicted.Store(true)
	}
	return oldest.release()
}

// tile returns a reference to v if it fits, and otherwise to a tiled copy that borrows its weights.
func (p *Program) tile(ctx context.Context, v *variant, symbols map[string]int64) (*variant, error) {
	report, err := passes.Measure(v.module, symbols)
	if err != nil {
		return nil, err
	}
	if report.ArenaBytes <= p.config.arenaLimit {
		v.refs.Add(1)
		return v, nil
	}
	target, err := p.devices.target()
	if err != nil {
		return nil, err
	}
	target.ArenaLimit, target.Dims = p.config.arenaLimit, symbols
	m, check, err := passes.Fit(v.module, target)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.source.path, err)
	}
	exe, err := vm.Compile(m)
	if err != nil {
		return nil, err
	}
	tiled := &variant{domain: v.at(symbols), module: m, lender: v, tiled: true}
	options := p.vmOptions(check)
	options.Lender = v.program
	if tiled.program, err = vm.Load(ctx, exe, options); err != nil {
		return nil, err
	}
	tiled.refs.Store(1)
	v.refs.Add(1)
	return tiled, nil
}

// at returns the part of d in which the symbols have some values.
func (d *domain) at(symbols map[string]int64) domain {
	part := *d
	part.known.Shapes = map[string][]int{}
	for _, port := range d.signature.inputs {
		shape := make([]int, port.Type.Rank())
		for i, extent := range port.Type.Shape {
			n, _ := extent.Eval(func(name string) (int64, bool) { return symbols[name], true }) // The plan has evaluated it.
			shape[i] = int(n)
		}
		part.known.Shapes[port.Name] = shape
	}
	return part
}

// exampleDims returns the symbols that [WithExample] gives to a module that has not been inferred.
func exampleDims(m *ir.Module, devices *devices) (map[string]int64, error) {
	own, err := devices.open("")
	if err != nil {
		return nil, err
	}
	symbols := map[string]int64{backend.Threads: int64(max(own.Describe().Threads, 1))}
	if main := m.Def(ir.Main); main != nil {
		for _, p := range main.Fn.Params {
			t, _ := cmp.Or(p.Annotation, p.Type).(types.Tensor)
			for i, d := range t.Shape {
				name, bare := d.Symbol()
				if extent := (axis{p.Name, i}).in(devices.config.example); bare && extent >= 0 {
					symbols[name] = int64(extent)
				}
			}
		}
	}
	return symbols, nil
}
