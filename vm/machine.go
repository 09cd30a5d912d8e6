package vm

import (
	"cmp"
	"context"
	"errors"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/lru"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// A Call is what one run of @main reads and writes.
type Call struct {
	// Inputs has a tensor for each parameter, of its dtype and rank. For a parameter that is a tuple it
	// has all the tensors in it, depth first. It has none for a parameter that belongs to a state.
	Inputs  []*tensor.Tensor
	Outputs Outputs
	// OnDevice gives, for some inputs and outputs, memory of the program's own device that holds their elements.
	// Such a tensor gives only its dtype and shape. Outputs may add to the map. It is for a device with its own memory.
	OnDevice map[*tensor.Tensor]backend.Buffer
	// State is what the program carries, if anything. A run that fails leaves it as it was, and so does
	// one that is a Rehearsal.
	State     *State
	Rehearsal bool
	// Infeed and Outfeed are for device.infeed and device.outfeed, and may be nil.
	Infeed, Outfeed *transfer.Queue
	// Group carries out collectives. If it is nil, the machine is a group of one.
	Group *collective.Executor
}

// Outputs supplies the tensors that results are written to.
type Outputs interface {
	// Output returns the tensor for flattened result i, which overlaps no input and no other
	// output. It must not keep the shape, and may be asked again for the same result. Results that
	// feed a state are not counted.
	Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error)
}

// A Machine runs a [Program]. It is not safe for concurrent use.
type Machine struct {
	program  *Program
	lanes    []*lane              // By device.
	bindings []lru.List[*binding] // By region.
	graphs   lru.List[*graph]
	launched int // Counts kernels, to show how long a graph would be.
	batching batching
	profiler *profiler
	recycler
	stopper

	frames    []frame
	registers []value
	symbols   []int64

	call    Call
	main    value      // The closure of @main.
	inputs  []layout   // Those of the current call.
	tree    *inputTree // Nil unless the inputs are uploaded as nested tuples.
	results []result
	weights []value // In place of call.Outputs, for a function that runs once.
	mapped  int     // The bytes that such a function has read since pages were last evicted.

	// Space that is reused from one instruction to the next.
	args    []value
	leaves  []value
	buffers []backend.Buffer
	tensors []*tensor.Tensor
	arrays  []transfer.Array
	staging []byte
	key     []int64
	fields  [][]int
}

// A lane is a machine's part of one device.
type lane struct {
	stream backend.Stream
	heap   *heap
}

// NewMachine returns a machine, whose runs take their memory from w.
func (p *Program) NewMachine(w *Workspace) (*Machine, error) {
	m := &Machine{program: p, bindings: make([]lru.List[*binding], p.exe.regions), main: p.closure(p.exe.main)}
	m.inputs = make([]layout, len(p.exe.inputs))
	if !p.hostMemory[0] {
		m.tree = newInputTree(p.exe.given)
	}
	for i, d := range p.devices {
		stream, err := d.NewStream()
		if err != nil {
			return nil, errors.Join(err, m.Close())
		}
		m.lanes = append(m.lanes, &lane{stream, w.heapOn(d, p.memoryBytes[i])})
	}
	return m, nil
}

// Run runs @main. When it returns, no work of the run is left on any device, even after an error.
func (m *Machine) Run(ctx context.Context, call Call) error {
	if err := m.acceptInputs(call.Inputs); err != nil {
		return err
	}
	if call.Infeed != nil && !m.program.exe.infeeds {
		return errors.New("this run has an infeed queue, but the program never uses device.infeed")
	}
	if err := m.program.checkFiles(); err != nil {
		return err
	}
	err := m.attempt(ctx, call)
	if errors.Is(err, errRunEagerly) {
		return m.attempt(ctx, call)
	}
	return err
}

// attempt carries out a call that has been checked.
func (m *Machine) attempt(ctx context.Context, call Call) error {
	if err := m.beginStep(call.State); err != nil {
		return err
	}
	m.call = call
	m.watch(ctx)
	err := pages.Guard(func() error { return m.runMain(ctx) })
	err = m.settle(ctx, err)
	// A file that has changed is the likely cause of any error, and makes any result worthless.
	err = cmp.Or(m.program.checkFiles(), err)
	if call.State == nil {
		return err
	}
	err = m.endBatch(err, call.Rehearsal)
	if failure := call.State.endStep(err == nil && !call.Rehearsal); failure != nil {
		return errors.Join(err, failure)
	}
	return err
}

func (m *Machine) runMain(ctx context.Context) error {
	if err := m.cancelled(ctx, ctx.Done()); err != nil {
		return err
	}
	if m.canCapture() {
		return m.runGraph(ctx)
	}
	if m.canBatch() {
		return m.runBatch(ctx)
	}
	m.batching.withheld = false // Unless this step clears rows too.
	return m.runEagerly(ctx)
}

// runEagerly interprets @main, and so queues its kernels one at a time.
func (m *Machine) runEagerly(ctx context.Context) error {
	if err := m.placeInputs(); err != nil {
		return err
	}
	result, err := m.interpret(ctx)
	if err != nil {
		return err
	}
	defer m.release(result)
	return m.deliver(result)
}

// settle ends a run: it waits for every device, and takes back all that the run held.
func (m *Machine) settle(ctx context.Context, err error) error {
	for _, l := range m.lanes {
		if err != nil {
			l.stream.Abort(err)
		}
		err = cmp.Or(err, l.stream.Wait())
	}
	err = cmp.Or(err, m.unwatch())
	if _, ok := errors.AsType[*backend.LaunchError](err); ok {
		err = m.locate(err, ir.Span{})
	}
	for len(m.frames) > 0 {
		m.pop()
	}
	m.clear(m.args)
	for _, r := range m.results {
		m.release(r.value)
	}
	clear(m.results)
	clear(m.leaves)
	clear(m.buffers[:cap(m.buffers)])
	clear(m.tensors[:cap(m.tensors)])
	m.args = m.args[:0]
	m.results = m.results[:0]
	m.call = Call{}
	m.charged = 0
	m.trim()
	if cap(m.frames) > maxSpare { // A deep recursion has made the stacks large.
		m.frames = nil
		m.registers = nil
		m.symbols = nil
	}
	for _, l := range m.lanes {
		l.heap.reset()
		if err != nil {
			err = m.restart(l, err)
		}
	}
	// Where a run happened to be when it was ended from outside is of no interest.
	if cause := context.Cause(ctx); err != nil && cause != nil && errors.Is(err, cause) {
		return cause
	}
	if cause := m.stopped.Load(); cause != nil && errors.Is(err, *cause) {
		return *cause
	}
	return err
}

// restart replaces the stream of a lane after a failure, since a stream keeps its first error for good.
// It returns the cause of the failure, with any error of its own.
func (m *Machine) restart(l *lane, cause error) error {
	m.streams.Lock()
	defer m.streams.Unlock()
	stream, err := l.heap.device.NewStream()
	if err == nil {
		err = l.stream.Close()
		l.stream = stream
	}
	if err != nil {
		return errors.Join(cause, err)
	}
	return cause
}

// Close gives back the machine's streams and graphs. Its workspace keeps its memory.
func (m *Machine) Close() (err error) {
	m.streams.Lock()
	defer m.streams.Unlock()
	for _, g := range m.graphs {
		err = errors.Join(err, g.forget())
	}
	for _, l := range m.lanes {
		err = errors.Join(err, l.stream.Close())
	}
	m.graphs, m.lanes = nil, nil
	return err
}
