package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// Options say how a module is loaded. The zero Options suit a module that runs on one device.
type Options struct {
	// Open returns any other device that the module names. The caller closes such devices.
	Open func(name string) (backend.Device, error)
	// Check, unless it is nil, is asked before any part of fn runs at new values of its symbols. The
	// verifier returns one, for what it could not prove for all values.
	Check func(fn *ir.Function, symbol func(name string) (int64, bool)) error
	// Lender, unless it is nil, is a program on the same devices that computes the same weights. The
	// new program shares those, and any constant that both have, so it must be closed first.
	Lender *Program
	// ArenaLimit, unless it is 0, is the most bytes that a run's storages may have at once.
	ArenaLimit int64
	// Files are the mapped files that the module's constants may lie in. A run that reads one fails if
	// the file has changed. The caller checks the files itself after [Load], which also reads them.
	Files []File
	// Evict, unless it is nil, drops the pages of those files from memory. It is called as the weights
	// are packed, so that none is ever held twice.
	Evict func()
	// Poison makes machines fill dead bytes with ones, which are NaN in every float dtype, so that a
	// read of them shows in the results. It is for tests and for those who write passes, and is slow.
	Poison bool
}

// A Program is a module's bytecode and weights, on its devices. It is safe for concurrent use.
type Program struct {
	exe        *executable
	check      func(*ir.Function, func(string) (int64, bool)) error
	files      []File // Once the program is loaded, only those that runs read.
	evict      func()
	poison     bool
	capturable bool // Whether a run can be captured as a graph.
	batchable  bool // Whether a step can be given to the device as one batch.
	clears     int  // The instructions opClear in @main.
	arenaLimit int64

	// These have an entry for each device. The first is the program's own.
	devices     []backend.Device
	names       []string
	hostMemory  []bool
	memoryBytes []int64
	transfers   []*transfer.Manager

	pointerSize int     // Of the program's own device.
	threads     []int64 // The symbols that a global function begins with, which are just the number of threads.
	constants   []value
	weights     map[int32]*value // What each function that runs once gave. Nil while it runs.

	mu    sync.Mutex
	owned []allocation
}

// An allocation is device memory that a program frees when it is closed.
type allocation struct {
	device int
	buffer backend.Buffer
	of     *constant // Nil for a block of weights.
}

// A constant is a tensor of the module, or one that a function gave at load. It is put on a device
// when a kernel there first reads it.
type constant struct {
	owner  *Program // Which holds its copies.
	size   int
	source *tensor.Tensor                   // Nil if it was computed, on the program's own device.
	mapped bool                             // Whether the source lies in a file.
	copies []atomic.Pointer[backend.Buffer] // By device.
}

// Load compiles a module that has been lowered for a device, and computes its weights there. The
// module must not change until the program is closed, and the device must be closed after it.
func Load(ctx context.Context, m *ir.Module, device backend.Device, o Options) (*Program, error) {
	exe, err := compile(m)
	if err != nil {
		return nil, err
	}
	exe.inputs, err = leavesOf(exe.given)
	if err != nil {
		return nil, err
	}
	p := &Program{
		exe: exe, check: o.Check, files: slices.Clone(o.Files), evict: o.Evict, poison: o.Poison,
		capturable: exe.isCapturable() && !o.Poison, batchable: exe.isBatchable() && !o.Poison,
		clears: exe.count(opClear), arenaLimit: o.ArenaLimit,
		pointerSize: device.Describe().PointerSize, threads: []int64{1}, weights: map[int32]*value{},
	}
	p.addDevice(device)
	for _, name := range exe.devices[1:] {
		if o.Open == nil {
			return nil, fmt.Errorf("the module also uses the device %s, and the options give no way to open it", name)
		}
		other, err := o.Open(name)
		if err != nil {
			return nil, err
		}
		p.addDevice(other)
	}
	if o.Lender != nil && !slices.Equal(p.names, o.Lender.names) {
		o.Lender = nil
	}
	if err := pages.Guard(func() error { return p.loadWeights(ctx, o.Lender) }); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Program) addDevice(d backend.Device) {
	about := d.Describe()
	p.devices = append(p.devices, d)
	p.names = append(p.names, about.Name)
	p.hostMemory = append(p.hostMemory, about.HostMemory)
	p.memoryBytes = append(p.memoryBytes, cmp.Or(about.MemoryBytes, math.MaxInt64))
	p.transfers = append(p.transfers, transfer.New(d))
	p.threads[0] = max(p.threads[0], int64(about.Threads))
}

// loadWeights runs the functions that run once, or takes their results from the lender.
func (p *Program) loadWeights(ctx context.Context, lender *Program) error {
	p.placeConstants(lender)
	for i, fn := range p.exe.functions {
		if fn.once && lender != nil {
			at := slices.IndexFunc(lender.exe.functions, func(other *function) bool { return other.name == fn.name })
			if at < 0 {
				return fmt.Errorf("the program that is to lend its weights has no %s", fn.name)
			}
			p.weights[int32(i)] = lender.weights[int32(at)]
		} else if fn.once {
			if _, err := p.once(ctx, int32(i)); err != nil {
				return err
			}
		}
	}
	p.evictPages()
	p.forgetUnreadFiles()
	// The devices' copies of unpacked weights are no longer needed. A run uploads any that it reads.
	return p.free(func(a allocation) bool { return a.of != nil && a.of.source != nil })
}

func (p *Program) placeConstants(lender *Program) {
	copies := p.copySmallConstants()
	lent := map[*tensor.Tensor]value{}
	if lender != nil {
		for i, def := range lender.exe.constants {
			lent[def.tensor] = lender.constants[i]
		}
	}
	for _, def := range p.exe.constants {
		v, ok := lent[def.tensor]
		if def.tensor == nil {
			v = p.closure(def.function)
		} else if !ok {
			v = p.newConstant(def.tensor.DType(), def.tensor.Shape(), cmp.Or(copies[def.tensor], def.tensor))
		}
		p.constants = append(p.constants, v)
	}
}

// Device returns the program's own device, which takes its inputs and gives its results.
func (p *Program) Device() backend.Device { return p.devices[0] }

// Threads returns the value of the symbol [backend.Threads].
func (p *Program) Threads() int { return int(p.threads[0]) }

// Run runs @main once, on a machine and in a workspace of its own, and returns new tensors. The inputs
// are as in a [Call], and the results are the tensors in what @main returns, depth first.
func (p *Program) Run(ctx context.Context, inputs ...*tensor.Tensor) ([]*tensor.Tensor, error) {
	var workspace Workspace
	m, err := p.NewMachine(&workspace)
	if err != nil {
		return nil, err
	}
	var results newTensors
	err = m.Run(ctx, Call{Inputs: inputs, Outputs: &results})
	if err := errors.Join(err, m.Close(), workspace.Trim()); err != nil {
		return nil, err
	}
	return results, nil
}

// newTensors are [Outputs] that are allocated as they are asked for.
type newTensors []*tensor.Tensor

func (n *newTensors) Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error) {
	for len(*n) <= i {
		*n = append(*n, nil)
	}
	t, err := tensor.Zeros(dtype, shape...)
	(*n)[i] = t
	return t, err
}

// Close frees the weights. The program's machines must have been closed.
func (p *Program) Close() error { return p.free(func(allocation) bool { return true }) }

func (p *Program) free(unwanted func(allocation) bool) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var kept []allocation
	for _, a := range p.owned {
		if !unwanted(a) {
			kept = append(kept, a)
			continue
		}
		if a.of != nil {
			a.of.copies[a.device].Store(nil)
		}
		err = errors.Join(err, p.devices[a.device].Free(a.buffer))
	}
	p.owned = kept
	return err
}

// closure returns a global function as a value, or the empty tuple if fn is nil.
func (p *Program) closure(fn *function) value {
	return value{object: &object{shared: true, function: fn, symbols: p.threads}}
}

func (p *Program) newConstant(dtype tensor.DType, shape []int, source *tensor.Tensor) value {
	l := &layout{}
	l.setDense(dtype, shape)
	c := &constant{owner: p, size: l.bytes, source: source, mapped: p.isMapped(source), copies: make([]atomic.Pointer[backend.Buffer], len(p.devices))}
	return value{layout: l, storage: &storage{constant: c}}
}

// resident returns a constant's bytes on a device.
func (p *Program) resident(c *constant, device int) (backend.Buffer, error) {
	if c.source != nil && p.hostMemory[device] {
		return backend.HostBuffer(c.source.Bytes()), nil
	}
	if buffer := c.copies[device].Load(); buffer != nil {
		return *buffer, nil
	}
	c.owner.mu.Lock()
	defer c.owner.mu.Unlock()
	if buffer := c.copies[device].Load(); buffer != nil {
		return *buffer, nil
	}
	return c.owner.upload(c, device)
}

// contents returns a constant's bytes on the host.
func (p *Program) contents(c *constant) ([]byte, error) {
	if c.source != nil {
		return c.source.Bytes(), nil
	}
	computed := *c.copies[0].Load()
	if p.hostMemory[0] {
		return computed.Bytes(), nil
	}
	data := make([]byte, c.size)
	return data, p.devices[0].Download(data, computed)
}

func (p *Program) upload(c *constant, device int) (backend.Buffer, error) {
	data, err := p.contents(c)
	if err != nil {
		return backend.Buffer{}, err
	}
	buffer, err := p.devices[device].Alloc(c.size, backend.Alignment)
	if err != nil {
		return backend.Buffer{}, err
	}
	p.owned = append(p.owned, allocation{device, buffer, c})
	if c.mapped {
		err = uploadStaged(p.devices[device], buffer, data)
	} else {
		err = p.devices[device].Upload(buffer, data)
	}
	if err != nil {
		return backend.Buffer{}, err
	}
	c.copies[device].Store(&buffer)
	return buffer, nil
}
