package tenon

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/onnx"
)

// A Program is a compiled model, with its weights on its device. It is safe for concurrent use.
type Program struct {
	config    *config
	signature *signature // Of an ONNX model, as it declares it.

	// open is held for reading by each call, so that Close waits for them.
	open   sync.RWMutex
	closed bool

	compiling    sync.Mutex
	source       *source
	devices      *devices
	variants     []*variant // Most recently found first.
	compilations int

	mu      sync.Mutex
	runners map[*Runner]struct{}
	idle    []*Runner // Those that Run uses.
}

func newProgram(s *source, err error, options []Option) (*Program, error) {
	if err != nil {
		return nil, err
	}
	c := newConfig(options)
	p := &Program{config: c, source: s, devices: &devices{config: c}, runners: map[*Runner]struct{}{}}
	if err := p.prepare(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// prepare compiles the program, unless that has to wait for its inputs.
func (p *Program) prepare() error {
	if _, err := p.devices.open(""); err != nil {
		return err
	}
	var example Values
	if p.source.model != nil {
		p.signature = declaredSignature(p.source.model, p.config.weights)
		if example = p.config.example; example != nil {
			if err := p.signature.check(example); err != nil {
				return err
			}
		}
	}
	v, err := p.compile(context.Background(), example)
	if _, waits := errors.AsType[*onnx.NeedError](err); waits {
		return nil
	}
	if err != nil {
		return err
	}
	if p.variants = []*variant{v}; p.signature == nil {
		p.signature = v.signature
	}
	return nil
}

// Inputs returns what a run must be given, in order.
func (p *Program) Inputs() []Port { return slices.Clone(p.signature.inputs) }

// Outputs returns what a run gives, in order. For a model whose ranks depend on its inputs, they are
// those of its latest compilation, and there are none before the first.
func (p *Program) Outputs() []Port {
	p.compiling.Lock()
	defer p.compiling.Unlock()
	if len(p.variants) == 0 {
		return nil
	}
	return slices.Clone(p.variants[0].signature.outputs)
}

// Compilations returns how many times the program has been compiled. For most, that is once.
func (p *Program) Compilations() int {
	p.compiling.Lock()
	defer p.compiling.Unlock()
	return p.compilations
}

// Run runs the program, and returns new tensors. Each run in progress has its own arena, which the
// program keeps for later ones.
func (p *Program) Run(ctx context.Context, inputs Values) (Values, error) {
	r, err := p.idleRunner()
	if err != nil {
		return nil, err
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, r)
	}()
	return r.Run(ctx, inputs)
}

func (p *Program) idleRunner() (*Runner, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		r := p.idle[last]
		p.idle = p.idle[:last]
		return r, nil
	}
	p.mu.Unlock()
	return p.NewRunner()
}

// enter begins a call, which leave ends.
func (p *Program) enter() error {
	if p.open.RLock(); p.closed {
		p.open.RUnlock()
		return ErrClosed
	}
	return nil
}

func (p *Program) leave() { p.open.RUnlock() }

// Close waits for the runs in progress, and then frees the weights, the arenas and the devices. It
// closes every [Runner] of the program. Tensors that runs have returned stay valid.
func (p *Program) Close() (err error) {
	p.open.Lock()
	defer p.open.Unlock()
	if p.closed {
		return nil
	}
	p.closed = true
	for r := range p.runners {
		err = errors.Join(err, r.dropMachines(func(*variant) bool { return true }))
	}
	p.compiling.Lock()
	defer p.compiling.Unlock()
	for _, v := range p.variants {
		err = errors.Join(err, v.release())
	}
	p.runners, p.variants = nil, nil
	return errors.Join(err, p.devices.close(), p.source.close())
}
