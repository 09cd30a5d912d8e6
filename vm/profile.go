package vm

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
)

// A Sample is the time that one kernel has taken, at one set of shapes.
type Sample struct {
	Span      ir.Span
	Operators string // Those fused in the kernel.
	Launch    string // The implementation that the device chose.
	Shapes    [][]int
	Calls     int
	Time      time.Duration // Of all the calls.
	Flops     int64         // Of one call.
	Bytes     int64         // That one call's operands and result span.
}

type timing struct {
	calls int
	time  time.Duration
	bytes int64
}

// A profiler times each launch between two events of its device.
type profiler struct{ events map[*lane][2]backend.Event }

// Profile calls f, and returns the times of the kernels that m runs meanwhile. Each kernel is
// waited for, so on a device that queues its work the runs take longer than their kernels do.
func (m *Machine) Profile(f func() error) (samples []Sample, err error) {
	m.profiler = &profiler{map[*lane][2]backend.Event{}}
	defer func() {
		for _, pair := range m.profiler.events {
			err = errors.Join(err, pair[0].Close(), pair[1].Close())
		}
		m.profiler = nil
	}()
	err = f()
	for it, l := range m.launches() {
		if t := l.timing; t.calls > 0 {
			s := Sample{it.span, it.launch.operators, l.String(), nil, t.calls, t.time, 0, t.bytes}
			if call, err := l.broadcast(); err == nil { // It has been bound, so it does broadcast.
				s.Flops = l.kernel.Flops(call)
			}
			for _, layout := range l.layouts {
				s.Shapes = append(s.Shapes, slices.Clone(layout.Shape))
			}
			samples = append(samples, s)
			l.timing = timing{}
		}
	}
	return samples, err
}

func (p *profiler) launch(lane *lane, l *boundLaunch, buffers []backend.Buffer) error {
	pair, ok := p.events[lane]
	for i := 0; !ok && i < len(pair); i++ {
		var err error
		if pair[i], err = lane.heap.device.NewEvent(); err != nil {
			return err
		}
	}
	p.events[lane] = pair
	if err := errors.Join(lane.stream.Record(pair[0]), lane.stream.Launch(l.Launch, buffers), lane.stream.Record(pair[1])); err != nil {
		return err
	}
	elapsed, err := pair[1].Since(pair[0])
	l.timing.calls++
	l.timing.time += elapsed
	l.timing.bytes = 0
	for _, buffer := range buffers[:len(l.layouts)] {
		l.timing.bytes += int64(buffer.Len())
	}
	return err
}

// launches yields every kernel that the machine has bound and still remembers.
func (m *Machine) launches() iter.Seq2[*item, *boundLaunch] {
	return func(yield func(*item, *boundLaunch) bool) {
		for _, recent := range m.bindings {
			for _, b := range recent {
				for i, bound := range b.items {
					if bound.launch != nil && !yield(&b.region.items[i], bound.launch) {
						return
					}
				}
			}
		}
	}
}
