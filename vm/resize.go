package vm

import (
	"slices"

	"github.com/tenon/tenon/kernel"
)

// A resizer broadcasts the layouts of a launch as they change along a [track], without allocating. It has
// learnt where each extent of the call comes from, by comparing the calls at the track's two ends.
type resizer struct {
	call    kernel.Call
	tensors []kernel.Layout // The call's operands and its result, which share their slices with it.
	sources [][]source      // By tensor and axis.
}

// A source is the axis of one of a launch's own layouts that gives an axis of its call its extent.
type source struct {
	tensor, axis int
	// stretched says that the call's axis has no stride, so that its extent comes from elsewhere. If that
	// extent never changes, the tensor is -1.
	stretched bool
}

// newResizer takes a launch at the two ends of a track. It returns nil if its device resizes nothing, or
// if some extent has no source.
func newResizer(first, last *boundLaunch) *resizer {
	from, firstErr := first.broadcast()
	to, lastErr := last.broadcast()
	if first.resizable == nil || firstErr != nil || lastErr != nil {
		return nil
	}
	before, after := layoutsOf(from), layoutsOf(to)
	r := &resizer{}
	for i, l := range after {
		r.tensors = append(r.tensors, kernel.Layout{Shape: slices.Clone(l.Shape), Strides: slices.Clone(l.Strides)})
		sources := make([]source, len(l.Shape))
		for axis, extent := range l.Shape {
			own := axis - (len(l.Shape) - len(last.layouts[i].Shape))
			found := true
			switch {
			case own >= 0 && last.layouts[i].Shape[own] == extent:
				sources[axis] = source{tensor: i, axis: own}
			case before[i].Shape[axis] == extent:
				sources[axis] = source{tensor: -1, stretched: true}
			default:
				sources[axis], found = findSource(first, last, before[i].Shape[axis], extent)
			}
			if !found {
				return nil
			}
		}
		r.sources = append(r.sources, sources)
	}
	result := len(r.tensors) - 1
	r.call = kernel.Call{Operands: r.tensors[:result], Result: r.tensors[result]}
	return r
}

func layoutsOf(c kernel.Call) []kernel.Layout { return append(slices.Clone(c.Operands), c.Result) }

// findSource looks for an axis that goes from one extent to another along the track.
func findSource(first, last *boundLaunch, before, after int) (source, bool) {
	for i, l := range last.layouts {
		for axis, extent := range l.Shape {
			if extent == after && first.layouts[i].Shape[axis] == before {
				return source{i, axis, true}, true
			}
		}
	}
	return source{}, false
}

// update makes the call that of some layouts. It reports false if they do not broadcast as before.
func (r *resizer) update(layouts []kernel.Layout) bool {
	for i, t := range r.tensors {
		own := layouts[i]
		added := len(t.Shape) - len(own.Shape)
		for axis, from := range r.sources[i] {
			if from.tensor >= 0 {
				t.Shape[axis] = layouts[from.tensor].Shape[from.axis]
			}
			if !from.stretched {
				t.Strides[axis] = own.Strides[from.axis]
			} else if axis >= added && own.Shape[axis-added] != 1 {
				return false
			}
		}
	}
	return true
}

// rebindLaunch prepares a kernel for layouts that have changed. It resizes the launch if it can.
func (m *Machine) rebindLaunch(it *item, l *boundLaunch) error {
	if r := l.resizer; r != nil && l.resizable != nil && r.update(l.layouts) {
		if scratch, ok := l.resizable.Resize(r.call); ok {
			l.scratch = scratch
			return nil
		}
	}
	l.Launch, l.resizable = nil, nil // A launch that has refused is spoilt.
	return m.bindLaunch(*it, l)
}
