package vm

import (
	"context"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// A graph is the work that @main queues at one set of input shapes, recorded so that a stream can replay it in
// one call, as a CUDA graph does. A loop whose count follows from the shapes is recorded unrolled.
//
// The recording holds addresses, so it is valid only while runs find their tensors at the same ones.
// They do as long as the heap's chunks do not change, which its generation shows.
type graph struct {
	shapes     [][]int
	generation int      // Of the heap, when the last such run began.
	binding    *binding // That the last such run used.
	tooLong    bool     // Whether its loops launch too many kernels.
	captured   backend.Graph
	inputs     []backend.Buffer
	results    []backend.Buffer
	layouts    []*layout // Of the results.
}

// maxLoopLaunches bounds the kernels in the graph of a program that has loops. A graph takes memory for each, and
// cannot be cancelled once it has begun.
const maxLoopLaunches = 1 << 14

// count returns how many instructions of @main have one of some opcodes.
func (e *executable) count(ops ...opcode) (n int) {
	for _, in := range e.main.code {
		if slices.Contains(ops, in.op) {
			n++
		}
	}
	return n
}

// followsShapes reports whether the shapes alone decide what work @main queues, all on one device.
func (e *executable) followsShapes() bool {
	return len(e.devices) == 1 && e.count(opScalar, opCopy, opInfeed, opOutfeed, opCall, opTail, opUnless, opCase, opCollective, opRank) == 0
}

// isCapturable reports whether one graph can serve all runs at the same shapes. Those must also leave every result
// in the caller's buffers, and begin with a region that is in no loop.
func (e *executable) isCapturable() bool {
	return e.followsShapes() && len(e.states) == 0 && len(e.main.regions) > 0 && e.main.regions[0].key == nil &&
		e.count(opResult) == len(slices.Collect(e.main.source.Body.Result.Leaves()))
}

// isBatchable reports whether runs are steps that can each be one batch: see batch.go.
func (e *executable) isBatchable() bool {
	return e.followsShapes() && len(e.states) > 0 && e.count(opNext) == 0
}

// canCapture reports whether the machine's runs can be captured as graphs.
func (m *Machine) canCapture() bool {
	if !m.program.capturable || m.profiler != nil || m.program.hostMemory[0] {
		return false
	}
	_, captures := m.lanes[0].stream.(backend.Capturer)
	return captures
}

// graphFor returns the graph for the shapes of the current inputs, which may not be captured yet.
func (m *Machine) graphFor() (*graph, error) {
	g, found := m.graphs.Find(func(g *graph) bool {
		return slices.EqualFunc(g.shapes, m.call.Inputs, func(shape []int, t *tensor.Tensor) bool { return slices.Equal(shape, t.Shape()) })
	})
	if found {
		return g, nil
	}
	g = &graph{}
	for _, t := range m.call.Inputs {
		g.shapes = append(g.shapes, slices.Clone(t.Shape()))
	}
	oldest, wasFull := m.graphs.Add(g, maxBindings)
	if wasFull {
		return g, oldest.forget()
	}
	return g, nil
}

// runGraph replays the run if it has been captured. Otherwise it captures it if the last run at these
// shapes left the heap as it was, and runs it eagerly if not.
func (m *Machine) runGraph(ctx context.Context) error {
	g, err := m.graphFor()
	if err != nil {
		return err
	}
	heap, bindings := m.lanes[0].heap, &m.bindings[m.program.exe.main.regions[0].id]
	steady := g.generation == heap.generation && slices.Contains(*bindings, g.binding)
	if steady && g.captured != nil {
		if err := m.uploadInputs(g.inputs); err != nil {
			return err
		}
		return m.replay(g)
	}
	if err := g.forget(); err != nil {
		return err
	}
	g.generation, g.binding = heap.generation, nil
	if steady && !g.tooLong {
		err := m.capture(ctx, g)
		if err == nil {
			g.binding = (*bindings)[0]
			err = m.replay(g)
		}
		return err
	}
	m.launched = 0
	err = m.runEagerly(ctx)
	if err == nil {
		g.tooLong = m.launched > maxLoopLaunches && m.program.exe.count(opNext) > 0
		g.binding = (*bindings)[0]
	}
	return err
}

func (m *Machine) capture(ctx context.Context, g *graph) (err error) {
	if err := m.placeInputs(); err != nil {
		return err
	}
	g.inputs = slices.Clone(m.buffers)
	g.results, g.layouts = nil, nil
	g.captured, err = m.lanes[0].stream.(backend.Capturer).Capture(func() error {
		result, err := m.interpret(ctx)
		m.release(result)
		return err
	})
	for _, r := range m.results {
		if err == nil {
			g.results = append(g.results, r.value.storage.buffer)
			g.layouts = append(g.layouts, r.value.layout)
		}
	}
	return err
}

func (m *Machine) replay(g *graph) error {
	m.tensors = m.tensors[:0]
	for i, l := range g.layouts {
		output, err := m.output(i, l)
		if err != nil {
			return err
		}
		m.tensors = append(m.tensors, output)
	}
	if err := m.lanes[0].stream.(backend.Capturer).Replay(g.captured); err != nil {
		return err
	}
	return m.download(m.tensors, g.results)
}

// forget closes what has been captured.
func (g *graph) forget() error {
	captured := g.captured
	if captured == nil {
		return nil
	}
	g.captured = nil
	return captured.Close()
}
