package tenon

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/variants"
)

// A Program is a compiled model, with its weights on its device. It is safe for concurrent use.
//
// [Program.Close] frees it at once. If it is dropped instead, with all its runners, it is freed some time
// after the garbage collector finds that.
type Program struct {
	*resources
}

func newProgram(origin variants.Origin, options []Option) (*Program, error) {
	c, err := newConfig(options)
	if err != nil {
		return nil, err
	}
	r, err := openResources(origin, c)
	if err != nil {
		return nil, err
	}
	p := &Program{r}
	// Closing may wait for a compilation, and must not hold up the process's other cleanups.
	runtime.AddCleanup(p, func(r *resources) { go r.close() }, r) //nolint:errcheck // No one is left to hear of an error.
	return p, nil
}

// enter begins a call, which leave ends. In between, the program is neither closed nor collected.
func (p *Program) enter() error {
	p.inUse.RLock()
	if p.closed {
		p.inUse.RUnlock()
		return ErrClosed
	}
	return nil
}

func (p *Program) leave() {
	p.inUse.RUnlock()
	runtime.KeepAlive(p)
}

// Inputs returns what every run must be given, in order. [Program.States] are not among them.
func (p *Program) Inputs() []Port { return publicPorts(p.variants.Inputs()) }

// OptionalInputs returns the inputs of an ONNX model that have an initializer as their default. A run
// that gives some of them is compiled for that, once. In any other run they are constants.
func (p *Program) OptionalInputs() []Port { return p.ports(p.variants.OptionalInputs) }

// Outputs returns what a run gives, in order. For a model whose ranks depend on its inputs, they are
// those of its latest run or compilation. Before the first, they are as the model declares them, and one
// for which it declares no type has no DType.
func (p *Program) Outputs() []Port { return p.ports(p.variants.Outputs) }

// ports returns none if the program has been closed, or if its file can no longer be read.
func (p *Program) ports(list func() ([]variants.Port, error)) []Port {
	if p.enter() != nil {
		return nil
	}
	defer p.leave()
	ports, _ := list() // A run will give the error.
	return publicPorts(ports)
}

// Metadata is what a model says about itself. A compiled file keeps it, and so does printed text.
type Metadata struct {
	// Producer and ProducerVersion name the tool that wrote the model.
	Producer        string `json:"producer"`
	ProducerVersion string `json:"producer_version"`
	// Version and Description are the model's own.
	Version     int64  `json:"version"`
	Description string `json:"description"`
	// Properties are ONNX's metadata_props, where exporters put such things as a detector's class
	// names or a speech model's sample rate.
	Properties map[string]string `json:"properties"`
	// Labels gives, by the name of an output, the classes that a classifier's output speaks of. For a
	// matrix of scores, they name its columns. Where the model gives strings, the output holds int64
	// indices into them instead.
	Labels map[string][]string `json:"labels"`
}

// Metadata returns a copy of the model's metadata. It is empty once the program has been closed.
func (p *Program) Metadata() Metadata {
	if p.enter() != nil {
		return Metadata{}
	}
	defer p.leave()
	m, _ := p.variants.Metadata() // A run will give the error.
	return Metadata(m)
}

// Compilations returns how many times the program has been compiled. For most, that is once, or
// never if it is from a .tenon file.
func (p *Program) Compilations() int { return p.variants.Compilations() }

// spareCalls serve the runs that have no runner.
var spareCalls = sync.Pool{New: func() any { return new(call) }}

// Run runs the program, and returns new tensors. Each run in progress has its own arena, which the
// program keeps for later ones: see [WithMemoryCap] and [Program.Trim].
func (p *Program) Run(ctx context.Context, inputs Values) (Values, error) {
	if err := p.enter(); err != nil {
		return nil, err
	}
	defer p.leave()
	c := spareCalls.Get().(*call)
	defer spareCalls.Put(c)
	outputs := Values{}
	if err := c.run(ctx, p.resources, nil, request{inputs: inputs, outputs: outputs}); err != nil {
		return nil, err
	}
	return outputs, nil
}

// Save writes the program as a .tenon file, which [Load] maps and runs with no compiling or packing,
// on any instruction set and in every later release. The file appears whole or not at all.
//
// If the model's ranks or axes depend on its inputs, or it has optional inputs, the file holds the
// variants that have been compiled so far, and the model too, for any others. So it runs every input that
// the program does, with one exception. Defaults of more than 1 MiB in all are taken for the model's
// weights, and the file refuses to override them, unless a run or an example has already done so.
func (p *Program) Save(ctx context.Context, path string) error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	return atomicfile.Write(path, func(w io.Writer) error { return p.variants.Write(ctx, w) })
}

// SaveTo is like [Program.Save], but writes to a stream. It writes nothing until every variant has
// been compiled.
func (p *Program) SaveTo(ctx context.Context, w io.Writer) error {
	if w == nil {
		return errors.New("the writer is nil")
	}
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	return p.variants.Write(ctx, w)
}

// HeldBytes returns the size of all the program's arenas, in use or not, its runners' included, and
// of its sessions' states.
func (p *Program) HeldBytes() int64 { return p.pool.HeldBytes() }

// Trim gives back every arena that no run is using, its runners' included.
func (p *Program) Trim() error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	return p.pool.Trim()
}

// Close stops the runs in progress, which fail with [ErrClosed], and then frees the weights, the
// arenas and the devices. It closes every [Runner] and [Session] of the program. Tensors that runs
// have returned stay valid.
func (p *Program) Close() error { return p.close() }
