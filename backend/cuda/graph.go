package cuda

import (
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

// A graph is a run of tasks that the driver launches as one.
type graph struct {
	device  *device
	tasks   []task
	buffers []backend.Buffer // Those of all the tasks.
	checked []*launch        // Those that may meet a bad index, in order.

	life   sync.RWMutex // Shared while the handle is in use.
	closed bool
	handle cu.Graph
}

func (g *graph) add(t task) {
	t.buffers = slices.Clone(t.buffers)
	g.tasks, g.buffers = append(g.tasks, t), append(g.buffers, t.buffers...)
	if t.checks() {
		g.checked = append(g.checked, t.launch)
	}
}

// Capture first only lists the tasks. So their kernels compile side by side, even if queue binds
// them, and queue may do what the driver forbids during a capture, such as free memory.
func (s *stream) Capture(queue func() error) (backend.Graph, error) {
	g := &graph{device: s.device}
	if err := s.list(g, queue); err != nil {
		return nil, err
	}
	for i := range g.tasks {
		if err := g.tasks[i].compiled(); err != nil {
			return nil, err
		}
	}
	if err := s.device.ledger.Hold(g.buffers...); err != nil {
		return nil, err
	}
	defer s.device.ledger.Drop(g.buffers...)
	if err := s.device.adopt(g, g.instantiate); err != nil {
		return nil, err
	}
	return g, nil
}

func (s *stream) list(g *graph, queue func() error) error {
	s.mu.Lock()
	err := s.refusal()
	if err == nil && s.capture != nil {
		err = errNotCapturable
	}
	if err != nil {
		s.mu.Unlock()
		return err
	}
	s.capture = g
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.capture = nil
	}()
	return queue()
}

func (g *graph) instantiate() error {
	c, err := g.device.newChannel()
	if err != nil {
		return err
	}
	captureMu.Lock()
	defer captureMu.Unlock()
	g.handle, err = c.Capture(func() error {
		for i := range g.tasks {
			if err := c.issue(&g.tasks[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return errors.Join(err, c.Destroy())
}

func (s *stream) Replay(g backend.Graph) error {
	own, ok := g.(*graph)
	if !ok || own.device != s.device {
		return foreign("graph")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	own.life.RLock()
	defer own.life.RUnlock()
	err := s.refusal()
	switch {
	case err != nil:
		return err
	case own.closed:
		return errGraphClosed
	case !s.draining && s.capture == nil:
		return s.submit(task{kind: replaying, graph: own, buffers: own.buffers})
	}
	// The tasks can wait, even if the graph is closed meanwhile.
	if err := s.device.ledger.Hold(own.buffers...); err != nil {
		return err
	}
	defer s.device.ledger.Drop(own.buffers...)
	for _, t := range own.tasks {
		if err := s.submit(t); err != nil {
			return err
		}
	}
	return nil
}

func (g *graph) Close() error {
	g.life.Lock()
	defer g.life.Unlock()
	if g.closed {
		return nil
	}
	g.closed = true
	return g.device.disown(g, g.handle.Destroy)
}
