package vm

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// Options say where an [Executable] is loaded.
type Options struct {
	// Open returns a device by name, where "" is the program's own. The caller closes them.
	Open func(name string) (backend.Device, error)
	// Check, unless nil, is asked before any part of fn runs at new values of its symbols.
	Check func(fn *ir.Function, symbol func(name string) (int64, bool)) error
	// Lender, unless nil, is a program on the same devices whose functions that run once are the
	// same as this one's. Their results are shared, as is any constant that both have, so it must be
	// closed after this one.
	Lender *Program
	// ArenaLimit, unless it is 0, is the most bytes that a run's storages may have at once.
	ArenaLimit int64
	// Evict, unless nil, says that the module's constants lie in a mapped file, and drops its pages
	// from memory. It is called as the weights are packed, so that none is ever held twice.
	Evict func()
	// Poison makes machines fill dead bytes with ones, which are NaN in every float dtype, so that a
	// read of them shows in the results. It is for tests and for those who write passes, and is slow.
	Poison bool
}

// A Program is an [Executable] on its devices. It is safe for concurrent use.
type Program struct {
	exe      *Executable
	check    func(*ir.Function, func(string) (int64, bool)) error
	evict    func()
	poison   bool
	straight bool // Whether a run can be captured as a graph.

	arenaLimit int64

	devices     []backend.Device
	names       []string
	hostMemory  []bool
	memoryBytes []int64
	transfers   []*transfer.Manager

	threads   []int64 // The symbols that a global function begins with.
	constants []value
	weights   map[int32]*value // What each function that runs once gave. Nil while it runs.

	mu    sync.Mutex
	owned []allocation
}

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
	source *tensor.Tensor // Nil if it was computed, on the program's own device.
	copies []atomic.Pointer[backend.Buffer]
}

// Load puts an executable on its devices, and runs the functions that run once.
func Load(ctx context.Context, exe *Executable, o Options) (*Program, error) {
	p := &Program{
		exe: exe, check: o.Check, evict: o.Evict, poison: o.Poison, straight: exe.isStraight() && !o.Poison,
		arenaLimit: o.ArenaLimit, weights: map[int32]*value{}, threads: []int64{1},
	}
	for _, name := range exe.devices {
		d, err := o.Open(name)
		if err != nil {
			return nil, err
		}
		about := d.Describe()
		p.devices, p.transfers = append(p.devices, d), append(p.transfers, transfer.New(d))
		p.names, p.hostMemory = append(p.names, about.Name), append(p.hostMemory, about.HostMemory)
		p.threads[0], p.memoryBytes = max(p.threads[0], int64(about.Threads)), append(p.memoryBytes, cmp.Or(about.MemoryBytes, math.MaxInt64))
	}
	if o.Lender != nil && !slices.Equal(p.names, o.Lender.names) {
		o.Lender = nil
	}
	p.placeConstants(o.Lender)
	for i, fn := range exe.functions {
		if fn.once && o.Lender != nil {
			at := slices.IndexFunc(o.Lender.exe.functions, func(other *function) bool { return other.name == fn.name })
			p.weights[int32(i)] = o.Lender.weights[int32(at)]
		} else if fn.once {
			if _, err := p.once(ctx, int32(i)); err != nil {
				return nil, errors.Join(err, p.Close())
			}
		}
	}
	p.evictPages()
	// Unpacked weights are no longer needed, and any that are will come back.
	return p, p.free(func(a allocation) bool { return a.of != nil && a.of.source != nil })
}

func (p *Program) placeConstants(lender *Program) {
	copies, lent := p.copySmallConstants(), map[*tensor.Tensor]value{}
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

// Threads returns the value of the symbol [backend.Threads].
func (p *Program) Threads() int { return int(p.threads[0]) }

// MemoryBytes returns the memory of the program's own device.
func (p *Program) MemoryBytes() int64 { return p.memoryBytes[0] }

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
	c := &constant{owner: p, size: l.bytes, source: source, copies: make([]atomic.Pointer[backend.Buffer], len(p.devices))}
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
	if err := p.devices[device].Upload(buffer, data); err != nil {
		return backend.Buffer{}, err
	}
	c.copies[device].Store(&buffer)
	return buffer, nil
}
