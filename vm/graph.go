package vm

import (
	"context"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// A graph is a straight-line @main at one set of input shapes, on a stream that can replay it.
//
// What a stream captures holds addresses. A heap whose chunks do not change gives the same ones to
// runs that are alike, so a run is captured once the one before it has left the heap as it was.
type graph struct {
	shapes     [][]int
	generation int      // Of the heap, when the last such run began.
	binding    *binding // That the last such run used.
	captured   backend.Graph
	inputs     []backend.Buffer
	results    []backend.Buffer
	layouts    []*layout // Of the results.
}

// isStraight reports whether the same shapes always make @main queue the same work on one device,
// and leave every result in the caller's buffers.
func (e *Executable) isStraight() bool {
	results := 0
	for _, in := range e.main.code {
		switch in.op {
		case opScalar, opCopy, opInfeed, opOutfeed, opCall, opTail, opUnless, opCase, opNext, opCollective, opRank:
			return false
		case opResult:
			results++
		}
	}
	return len(e.devices) == 1 && len(e.main.regions) == 1 && results == len(slices.Collect(e.main.source.Body.Result.Leaves()))
}

// graphFor returns the graph for the current inputs, or nil if the run cannot be one.
func (m *Machine) graphFor() *graph {
	if _, ok := m.lanes[0].stream.(backend.Capturer); !ok || !m.program.straight || m.profiler != nil || m.program.hostMemory[0] {
		return nil
	}
	at := slices.IndexFunc(m.graphs, func(g *graph) bool {
		return slices.EqualFunc(g.shapes, m.call.Inputs, func(shape []int, t *tensor.Tensor) bool { return slices.Equal(shape, t.Shape()) })
	})
	if at < 0 {
		g := &graph{}
		for _, t := range m.call.Inputs {
			g.shapes = append(g.shapes, slices.Clone(t.Shape()))
		}
		m.graphs, at = append(m.graphs, g), len(m.graphs)
	}
	g := m.graphs[at]
	copy(m.graphs[1:], m.graphs[:at])
	m.graphs[0] = g
	return g
}

func (m *Machine) runGraph(ctx context.Context, g *graph) error {
	if len(m.graphs) > maxBindings {
		if err := pop(&m.graphs).forget(); err != nil {
			return err
		}
	}
	heap, bindings := m.lanes[0].heap, &m.bindings[m.program.exe.main.regions[0].id]
	steady := g.generation == heap.generation && slices.Contains(*bindings, g.binding)
	if steady && g.captured != nil {
		if err := m.program.transfers[0].Upload(m.lanes[0].stream, g.inputs, m.call.Inputs); err != nil {
			return err
		}
		return m.replay(g)
	}
	if err := g.forget(); err != nil {
		return err
	}
	g.generation, g.binding = heap.generation, nil
	if steady {
		err := m.capture(ctx, g)
		if err == nil {
			g.binding = (*bindings)[0]
			err = m.replay(g)
		}
		return err
	}
	err := m.runEagerly(ctx)
	if err == nil {
		g.binding = (*bindings)[0]
	}
	return err
}

func (m *Machine) capture(ctx context.Context, g *graph) (err error) {
	if err := m.placeInputs(); err != nil {
		return err
	}
	g.inputs, g.results, g.layouts = slices.Clone(m.buffers), nil, nil
	g.captured, err = m.lanes[0].stream.(backend.Capturer).Capture(func() error {
		result, err := m.interpret(ctx)
		m.release(result)
		return err
	})
	for _, r := range m.results {
		if err == nil {
			g.results, g.layouts = append(g.results, r.value.storage.buffer), append(g.layouts, r.value.layout)
		}
	}
	return err
}

func (m *Machine) replay(g *graph) error {
	m.tensors = m.tensors[:0]
	for i, l := range g.layouts {
		output, err := m.call.Outputs.Output(i, l.dtype, l.Shape)
		if err != nil {
			return err
		}
		m.tensors = append(m.tensors, output)
	}
	stream := m.lanes[0].stream
	if err := stream.(backend.Capturer).Replay(g.captured); err != nil {
		return err
	}
	return m.program.transfers[0].Download(stream, m.tensors, g.results)
}

// forget closes what has been captured.
func (g *graph) forget() error {
	captured := g.captured
	if g.captured = nil; captured == nil {
		return nil
	}
	return captured.Close()
}
