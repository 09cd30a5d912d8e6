package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// A Call is what one run of @main reads and writes.
type Call struct {
	// Inputs has a tensor for each parameter, of its dtype and rank.
	Inputs  []*tensor.Tensor
	Outputs Outputs
	// Infeed and Outfeed are for device.infeed and device.outfeed, and may be nil.
	Infeed, Outfeed *transfer.Queue
	// Group carries out collectives. If it is nil, the machine is a group of one.
	Group *collective.Executor
}

// Outputs supplies the tensors that results are written to.
type Outputs interface {
	// Output returns the tensor for flattened result i, which overlaps no input and no other
	// output. It must not keep the shape, and may be asked again for the same result.
	Output(i int, dtype tensor.DType, shape []int) (*tensor.Tensor, error)
}

// A Machine runs a [Program]. It is not safe for concurrent use.
type Machine struct {
	program  *Program
	lanes    []*lane      // By device.
	bindings [][]*binding // By region, most recent first.
	graphs   []*graph     // Most recent first.
	profiler *profiler
	recycler
	stopper

	frames    []frame
	registers []value
	symbols   []int64

	call    Call
	main    value    // The closure of @main.
	inputs  []layout // Those of the current call.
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
	m := &Machine{program: p, bindings: make([][]*binding, p.exe.regions), main: p.closure(p.exe.main)}
	m.inputs = make([]layout, len(p.exe.main.source.Params))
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
	params := m.program.exe.main.source.Params
	if len(call.Inputs) != len(params) {
		return fmt.Errorf("@main takes %d inputs, but has been given %d", len(params), len(call.Inputs))
	}
	for i, t := range call.Inputs {
		if t.DType() != params[i].DType() || len(t.Shape()) != params[i].Rank() {
			return params[i].Span.Errorf("%%%s is %v, but has been given %v", params[i].Name, params[i].Type, t)
		}
		m.inputs[i].setDense(t.DType(), t.Shape())
	}
	m.call = call
	m.watch(ctx)
	return m.settle(ctx, m.runMain(ctx))
}

func (m *Machine) runMain(ctx context.Context) error {
	if err := m.cancelled(ctx, ctx.Done()); err != nil {
		return err
	}
	if g := m.graphFor(); g != nil {
		return m.runGraph(ctx, g)
	}
	return m.runEagerly(ctx)
}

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
	m.args, m.results, m.call, m.charged = m.args[:0], m.results[:0], Call{}, 0
	if m.trim(); cap(m.frames) > maxSpare {
		m.frames, m.registers, m.symbols = nil, nil, nil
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

// restart replaces a stream, which keeps its first error for good, and returns the cause.
func (m *Machine) restart(l *lane, cause error) error {
	m.streams.Lock()
	defer m.streams.Unlock()
	stream, err := l.heap.device.NewStream()
	if err == nil {
		err, l.stream = l.stream.Close(), stream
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
