package cuda

import (
	"errors"
	"slices"
	"sync"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/cuda/internal/cu"
)

// A listing is tasks that a stream has been given, but has held back. It holds their buffers until it is cleared.
type listing struct {
	tasks   []task
	buffers []backend.Buffer // Those of all the tasks.
	checked []*launch        // Those that may meet a bad index, in order.
}

// add takes a task whose buffers are held.
func (l *listing) add(t task) {
	begin := len(l.buffers)
	l.buffers = append(l.buffers, t.buffers...)
	t.buffers = slices.Clip(l.buffers[begin:])
	l.tasks = append(l.tasks, t)
	if t.checks() {
		l.checked = append(l.checked, t.launch)
	}
}

// drop lets go of the buffers.
func (l *listing) drop(ledger *backend.Ledger) {
	for i := range l.tasks {
		ledger.Drop(l.tasks[i].buffers...)
	}
}

// clear lets go of the buffers, and makes l empty.
func (l *listing) clear(ledger *backend.Ledger) {
	l.drop(ledger)
	clear(l.tasks)
	clear(l.checked)
	*l = listing{tasks: l.tasks[:0], buffers: l.buffers[:0], checked: l.checked[:0]}
}

// list calls queue, and puts the tasks that it queues in l, which is empty. After an error l is as it was.
//
// The driver sees none of that. So the kernels compile side by side, even if queue binds them, and queue may
// do what the driver forbids during a capture, such as allocate memory.
func (s *stream) list(l *listing, queue func() error) error {
	s.mu.Lock()
	err := s.refusal()
	if err == nil && s.capture != nil {
		err = errNotCapturable
	}
	if err != nil {
		s.mu.Unlock()
		return err
	}
	s.capture = l
	s.mu.Unlock()
	listed := false
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.capture = nil
		if !listed {
			l.clear(s.device.ledger)
		}
	}()
	err = queue()
	listed = err == nil
	return err
}

// A graph is a run of tasks that the driver launches as one.
type graph struct {
	device *device
	listing

	life   sync.RWMutex // Shared while the handle is in use.
	closed bool
	handle cu.Graph
}

func (s *stream) Capture(queue func() error) (backend.Graph, error) {
	g := &graph{device: s.device}
	if err := s.list(&g.listing, queue); err != nil {
		return nil, err
	}
	defer g.drop(s.device.ledger)
	for _, b := range g.buffers {
		if err := s.device.ledger.Check(b); err != nil {
			return nil, err
		}
	}
	for i := range g.tasks {
		if err := g.tasks[i].compiled(); err != nil {
			return nil, err
		}
	}
	if err := s.device.adopt(g, g.instantiate); err != nil {
		return nil, err
	}
	return g, nil
}

func (g *graph) instantiate() (err error) {
	g.handle, err = g.device.capture(func(c *channel) error {
		for i := range g.tasks {
			if err := c.issue(&g.tasks[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// capture makes a graph of what queue puts on a new channel. The context must be current.
func (d *device) capture(queue func(*channel) error) (cu.Graph, error) {
	c, err := d.newChannel()
	if err != nil {
		return cu.Graph{}, err
	}
	captureMu.Lock()
	defer captureMu.Unlock()
	g, err := c.Capture(func() error { return queue(&c) })
	return g, errors.Join(err, c.Destroy())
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
