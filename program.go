package tenon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tenon/tenon/onnx"
)

// A Program is a compiled model, with its weights on its device. It is safe for concurrent use.
type Program struct {
	config    *config
	signature *signature // Of an ONNX model, as it declares it.
	pool      pool

	// life ends when Close is called. Each call holds open for reading, so that Close waits for them.
	life   context.Context
	end    context.CancelCauseFunc
	open   sync.RWMutex
	closed bool

	compiling chan struct{} // A lock that a context can give up on. It guards the next two.
	source    *source
	devices   *devices

	mu           sync.Mutex
	variants     []*variant // Most recently found first.
	fits         []fit      // Likewise.
	compilations int
}

func newProgram(f files, options []Option) (*Program, error) {
	c := newConfig(options)
	s, err := newSource(f, c)
	if err != nil {
		return nil, err
	}
	p := &Program{config: c, source: s, devices: &devices{config: c}, compiling: make(chan struct{}, 1)}
	p.life, p.end = context.WithCancelCause(context.Background())
	p.pool.life, p.pool.cap = p.life, c.memoryCap
	if err := s.sound(p.prepare()); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// prepare compiles the program, unless that has to wait for its inputs.
func (p *Program) prepare() error {
	if p.config.memoryCap < 0 {
		return fmt.Errorf("the memory cap must not be negative, but is %d", p.config.memoryCap)
	}
	if p.config.arenaLimit < 0 {
		return fmt.Errorf("the arena limit must not be negative, but is %d", p.config.arenaLimit)
	}
	if _, err := p.devices.open(""); err != nil {
		return err
	}
	var example Values
	if p.signature = p.source.declared; p.signature != nil {
		if example = p.config.example; example != nil {
			if err := p.signature.check(example); err != nil {
				return err
			}
		}
	}
	v, err := p.compile(example)
	if _, waits := errors.AsType[*onnx.NeedError](err); waits {
		return nil
	}
	if err != nil {
		return err
	}
	if p.signature == nil {
		p.signature = v.signature
	}
	return p.config.checkMayRunAlone(v.module)
}

// Inputs returns what a run must be given, in order.
func (p *Program) Inputs() []Port { return slices.Clone(p.signature.inputs) }

// Outputs returns what a run gives, in order. For a model whose ranks depend on its inputs, they are
// those of its latest compilation, and there are none before the first.
func (p *Program) Outputs() []Port {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.variants) == 0 {
		return nil
	}
	return slices.Clone(p.variants[0].signature.outputs)
}

// Compilations returns how many times the program has been compiled. For most, that is once, or
// never if it is from a .tenon file.
func (p *Program) Compilations() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.compilations
}

// Run runs the program, and returns new tensors. Each run in progress has its own arena, which the
// program keeps for later ones: see [WithMemoryCap] and [Program.Trim].
func (p *Program) Run(ctx context.Context, inputs Values) (Values, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	outputs := Values{}
	if err := p.run(ctx, nil, request{inputs: inputs, outputs: outputs}); err != nil {
		return nil, err
	}
	return outputs, nil
}

// HeldBytes returns the size of all the program's arenas, in use or not, its runners' included.
func (p *Program) HeldBytes() int64 { return p.pool.heldBytes() }

// Trim gives back every arena that no run is using, its runners' included.
func (p *Program) Trim() error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	return p.pool.trim()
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

// Close stops the runs in progress, which fail with [ErrClosed], and then frees the weights, the
// arenas and the devices. It closes every [Runner] of the program. Tensors that runs have returned
// stay valid.
func (p *Program) Close() error {
	p.end(ErrClosed)
	p.open.Lock()
	defer p.open.Unlock()
	if p.closed {
		return nil
	}
	p.closed = true
	p.compiling <- struct{}{} // A compilation may have outlived its run.
	err := p.pool.trim()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, v := range p.variants {
		err = errors.Join(err, v.release())
	}
	for _, f := range p.fits {
		err = errors.Join(err, f.result.release())
	}
	p.variants, p.fits = nil, nil
	return errors.Join(err, p.devices.close(), p.source.close())
}
