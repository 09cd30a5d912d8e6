// Package host is the device that is the machine's own processor and memory. Importing it
// registers the kind "host" with [backend.Open].
//
// An idle stream runs transfers and launches at once, on the goroutine that queues them. Only a
// callback, or an event that has not been reached, makes it start a goroutine of its own, which
// ends when the queue is empty again.
package host

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/cpu"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

const kind = "host"

// maxThreads is far more than any machine has, and keeps a slip from exhausting its memory.
const maxThreads = 4096

var (
	errDeviceClosed = fmt.Errorf("the device is %w", backend.ErrClosed)
	errStreamClosed = fmt.Errorf("the stream is %w", backend.ErrClosed)
	errEventClosed  = fmt.Errorf("the event is %w", backend.ErrClosed)
	errOtherEvent   = fmt.Errorf("the event cannot be used here: %w", backend.ErrForeign)
	errOtherLaunch  = fmt.Errorf("the launch cannot be used here: %w", backend.ErrForeign)
)

func init() { backend.Register(kind, driver{}) }

type driver struct{}

func (driver) Count() (int, error) { return 1, nil }

func (driver) Open(ordinal int, o backend.Options) (backend.Device, error) {
	switch {
	case ordinal != 0:
		return nil, fmt.Errorf("there is only %s:0", kind)
	case o.Threads < 0 || o.Threads > maxThreads:
		return nil, fmt.Errorf("cannot run on %d threads: want 1 to %d", o.Threads, maxThreads)
	case o.Quota < 0:
		return nil, fmt.Errorf("a quota of %d bytes is negative", o.Quota)
	}
	d := &device{threads: cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), streams: map[*stream]struct{}{}}
	var err error
	if d.engine, err = cpu.New(d.threads); err != nil {
		return nil, err
	}
	d.mover = mover{backend.NewLedger(&d.memory, o.Quota, true), d.runNow}
	return d, nil
}

type device struct {
	mover
	memory  memory
	engine  *cpu.Engine
	threads int

	mu      sync.Mutex
	streams map[*stream]struct{} // Nil once the device is closed.
}

func (d *device) Describe() backend.Description {
	m := thisMachine()
	return backend.Description{
		Name: kind, Kind: kind, Model: cmp.Or(m.model, runtime.GOARCH), Features: d.engine.Level(),
		MemoryBytes: m.memoryBytes, ClockHz: m.clockHz, Cores: runtime.NumCPU(), Threads: d.threads,
		PointerSize: strconv.IntSize / 8, HostMemory: true, Target: &cpu.Target,
	}
}

// A machine is what the operating system says of the hardware. Any part may be unknown.
type machine struct {
	model                string
	memoryBytes, clockHz int64
}

var thisMachine = sync.OnceValue(inspectMachine)

func (d *device) Alloc(size, align int) (backend.Buffer, error) { return d.ledger.Alloc(size, align) }

func (d *device) Free(b backend.Buffer) error { return d.ledger.Free(b) }

func (d *device) Stats() backend.Stats { return d.ledger.Stats() }

func (d *device) runNow(m move) error {
	if err := d.ledger.Hold(m.dst, m.src); err != nil {
		return err
	}
	err := m.runGuarded()
	d.ledger.Drop(m.dst, m.src)
	return err
}

func (d *device) NewStream() (backend.Stream, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.streams == nil {
		return nil, errDeviceClosed
	}
	s := newStream(d)
	d.streams[s] = struct{}{}
	return s, nil
}

func (d *device) forget(s *stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.streams, s)
}

func (d *device) NewEvent() (backend.Event, error) {
	if err := d.ledger.Check(backend.Buffer{}); err != nil {
		return nil, err
	}
	return &event{device: d}, nil
}

func (*device) Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	return cpu.Scratch(k, operands, result)
}

type launch struct {
	*cpu.Task
	device    *device
	kernel    *kernel.Kernel
	footprint *backend.Footprint
}

// Resize implements [backend.Resizable].
func (l *launch) Resize(c kernel.Call) (scratch int, ok bool) {
	scratch, ok = l.Task.Resize(c)
	if ok {
		l.footprint.Resize(l.kernel, c, scratch)
	}
	return scratch, ok
}

func (d *device) Bind(k *kernel.Kernel, c kernel.Call) (backend.Launch, error) {
	if err := d.ledger.Check(backend.Buffer{}); err != nil {
		return nil, err
	}
	footprint, err := backend.NewFootprint(d, k, c)
	if err != nil {
		return nil, err
	}
	task, err := d.engine.Bind(k, c)
	if err != nil {
		return nil, err
	}
	return &launch{task, d, k, footprint}, nil
}

func (d *device) Close() error {
	d.mu.Lock()
	open := d.streams != nil
	streams := slices.Collect(maps.Keys(d.streams))
	d.streams = nil
	d.mu.Unlock()
	if !open {
		return nil
	}
	for _, s := range streams {
		s.close()
	}
	d.engine.Close()
	return d.ledger.Close()
}
