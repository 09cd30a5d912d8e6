package vm

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The code in this file carries out state.clear and state.scatter, which overwrite rows of a state. No
// kernel does that, because the machine must know which bytes to put in the journal. It reads the
// selector, which is the condition or the indices, and then queues a fill or a copy for each run of
// elements that lie side by side and share one element of the selector. A step that is one batch does otherwise: see batch.go.

// A runWalk visits the runs of a shape, in three tensors at once.
type runWalk struct {
	shape []int // The axes outside a run.
	count int   // Of runs.
	bytes int   // Of one run.

	state, selector, source value
}

// newRunWalk returns a walk over a shape. Its runs take only axes from first on. The source is the state
// itself if there is no other.
func newRunWalk(shape []int, first int, state, selector, source value) (runWalk, error) {
	for axis, extent := range shape {
		own := selector.layout.Shape[axis]
		if own != 1 && own != extent || axis != first-1 && extent > state.layout.Shape[axis] {
			return runWalk{}, fmt.Errorf("%w: %v and %v do not suit a state of %v",
				ir.ErrShape, types.Ints(selector.layout.Shape...), types.Ints(shape...), types.Ints(state.layout.Shape...))
		}
	}
	outer, length := len(shape), 1
	for ; outer > first; outer-- {
		axis := outer - 1
		adjacent := state.layout.Strides[axis] == length && source.layout.Strides[axis] == length
		if shape[axis] != 1 && (!adjacent || strideOf(selector, axis) != 0) {
			break
		}
		length *= shape[axis]
	}
	w := runWalk{shape: shape[:outer], bytes: length * state.layout.dtype.Size(), state: state, selector: selector, source: source}
	if length > 0 {
		w.count = kernel.Layout{Shape: w.shape}.Len()
	}
	return w, nil
}

// strideOf returns the stride of v along an axis, once v has been broadcast.
func strideOf(v value, axis int) int {
	if v.layout.Shape[axis] == 1 {
		return 0
	}
	return v.layout.Strides[axis]
}

// offset returns where run i begins in the span of v, in bytes. It leaves out the axis skip.
func (w *runWalk) offset(v value, i, skip int) int {
	elements := 0
	for axis, extent := range slices.Backward(w.shape) {
		if axis != skip {
			elements += i % extent * strideOf(v, axis)
		}
		i /= extent
	}
	return v.layout.origin + elements*v.layout.dtype.Size()
}

// noAxis makes [runWalk.offset] leave out nothing.
const noAxis = -1

// overwrite returns a run of the state, at an offset in the span of its view, once it is in the journal.
func (m *Machine) overwrite(w *runWalk, offset int) (backend.Buffer, error) {
	t, err := stateOf(w.state)
	if err != nil {
		return backend.Buffer{}, err
	}
	run, err := t.current.Sub(w.state.offset+offset, w.bytes)
	if err != nil {
		return backend.Buffer{}, err
	}
	return run, m.call.State.journal.save(m.program.devices[0], t, run)
}

// readSelector is like read, but always waits for the stream, so that the journal sees all earlier work.
func (m *Machine) readSelector(v value) ([]byte, error) {
	data, err := m.read(v)
	if err != nil || v.storage.constant == nil {
		return data, err
	}
	return data, m.lanes[0].stream.Wait()
}

// clearRows carries out opClear.
func (m *Machine) clearRows(state, keep value) error {
	w, err := newRunWalk(state.layout.Shape, 0, state, keep, state)
	if err != nil {
		return err
	}
	if m.batching.open && w.count == 0 {
		return nil
	}
	if m.batching.open {
		return m.checkInBatch(keep)
	}
	kept, err := m.readSelector(keep)
	if err != nil || bytes.IndexByte(kept, 0) < 0 {
		return err
	}
	m.batching.withheld = true
	for i := w.nextCleared(kept, 0); i < w.count; i = w.nextCleared(kept, i+1) {
		run, err := m.overwrite(&w, w.offset(state, i, noAxis))
		if err == nil {
			err = m.lanes[0].stream.Fill(run, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextCleared returns the first run from i on whose element of the condition is false, or else the count.
func (w *runWalk) nextCleared(kept []byte, i int) int {
	last := len(w.shape) - 1
	for i < w.count {
		adjacent := 1 // How many runs from i on have their conditions side by side.
		if last >= 0 && strideOf(w.selector, last) == 1 {
			adjacent = w.shape[last] - i%w.shape[last]
		}
		if at := bytes.IndexByte(kept[w.offset(w.selector, i, noAxis):][:adjacent], 0); at >= 0 {
			return i + at
		}
		i += adjacent
	}
	return w.count
}

// scatterRows carries out opScatter.
func (m *Machine) scatterRows(state, indices, updates value, axis int) error {
	w, err := newRunWalk(updates.layout.Shape, axis+1, state, indices, updates)
	if err != nil {
		return err
	}
	if m.batching.open && w.count == 0 {
		return nil
	}
	if m.batching.open {
		return m.scatterInBatch(state, indices, updates, axis)
	}
	source, err := m.bytes(updates, 0)
	if err != nil {
		return err
	}
	positions, err := m.readSelector(indices)
	if err != nil {
		return err
	}
	rowStride := state.layout.Strides[axis] * state.layout.dtype.Size()
	for i := range w.count {
		index := tensor.LoadScalar(indices.layout.dtype, positions[w.offset(indices, i, noAxis):])
		row, err := position(index, state.layout.Shape[axis])
		if err != nil {
			return err
		}
		from, err := source.Sub(w.offset(updates, i, noAxis), w.bytes)
		if err != nil {
			return err
		}
		to, err := m.overwrite(&w, w.offset(state, i, axis)+row*rowStride)
		if err == nil {
			err = m.copyRun(to, from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyRun copies on the program's own device, whose stream has been waited for. Where the host can address
// the bytes, it moves them itself, which for a short run is several times quicker.
func (m *Machine) copyRun(to, from backend.Buffer) error {
	if !m.program.hostMemory[0] {
		return m.lanes[0].stream.Copy(to, from)
	}
	copy(to.Bytes(), from.Bytes())
	return nil
}

// position returns the place along an axis that an index names. A negative one counts from the end.
func position(index tensor.Scalar, extent int) (int, error) {
	i, n := index.Int(), int64(extent)
	if i < 0 && index.DType().IsUnsigned() {
		i = math.MaxInt64
	}
	switch {
	case i < -n || i >= n:
		return 0, &kernel.IndexError{Index: i, Extent: n}
	case i < 0:
		return int(i + n), nil
	}
	return int(i), nil
}
