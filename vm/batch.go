package vm

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/lru"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The code in this file hands a whole step of a [State] to a [backend.Batcher], which runs it as one replay.
//
// The host sees no data until the batch has ended, so it cannot keep the journal as overwrite.go does. Instead:
//
//   - A state.scatter is a kernel. Before it, the rows that it will replace and their indices are copied aside on the
//     device. If the step fails, those rows are scattered back.
//   - A state.clear might overwrite the whole state, but in most steps it clears nothing. So the batch clears nothing,
//     and only finds whether its condition was true throughout. If it was not, the step is undone and run again eagerly.
//     Steps then stay eager until one clears nothing.

// errRunEagerly ends a batched step that must be run again, a kernel at a time.
var errRunEagerly = errors.New("the step cannot be run as one batch")

// batching is what a machine knows of its batched steps.
type batching struct {
	open     bool // Whether the interpreter is now listing a batch.
	started  bool // Whether the device has been given that of the run in progress.
	withheld bool // Whether the next step must be eager.

	saved    []savedRows
	verdicts backend.Buffer // A byte for each state.clear, which is 0 if it should have cleared something.
	received []byte         // The verdicts so far, once they have come back.
	launches lru.List[*stateLaunch]
}

// savedRows is what a state.scatter in a batch has replaced.
type savedRows struct {
	of      *stateTensor
	gather  *stateLaunch      // That saved them.
	buffers [3]backend.Buffer // The state's view, a copy of the indices, and the rows.
}

// A stateLaunch is a kernel that the machine adds to a batch. All the states that have the same layouts share it.
type stateLaunch struct {
	stateKernel
	boundLaunch
}

// A stateKernel says what a [stateLaunch] does.
type stateKernel struct {
	role           stateRole
	axis           int
	dtype, indices tensor.DType
}

type stateRole uint8

const (
	savesRows stateRole = iota
	scattersRows
	checksCondition
)

// canBatch reports whether the machine's next run is a step that can be one batch.
func (m *Machine) canBatch() bool {
	if !m.program.batchable || m.program.hostMemory[0] || m.profiler != nil || m.batching.withheld {
		return false
	}
	_, batches := m.lanes[0].stream.(backend.Batcher)
	return batches
}

// runBatch is like runEagerly, but gives the device all of the kernels at once.
func (m *Machine) runBatch(ctx context.Context) error {
	b, stream := &m.batching, m.lanes[0].stream
	err := m.placeInputs()
	if err == nil {
		b.verdicts, err = m.untilRunEnds(m.program.clears)
	}
	if err != nil {
		return err
	}
	var result value
	b.open = true
	err = stream.(backend.Batcher).Batch(func() (err error) {
		result, err = m.interpret(ctx)
		return err
	})
	b.open = false
	defer m.release(result)
	if err != nil {
		return err
	}
	b.started = true
	verdicts, err := b.verdicts.Sub(0, len(b.received))
	if err == nil {
		err = stream.Download(b.received, verdicts)
	}
	if err != nil {
		return err
	}
	return m.deliver(result)
}

// untilRunEnds returns device memory that is the run's own. Its contents last until the next run begins.
func (m *Machine) untilRunEnds(size int) (backend.Buffer, error) {
	buffer, _, err := m.lanes[0].heap.alloc(size, backend.Alignment)
	return buffer, err
}

// endBatch takes the error of a run that has settled, and returns what to make of it. It undoes the scatters of a
// batch whose step is not to be kept.
func (m *Machine) endBatch(err error, rehearsal bool) error {
	b := &m.batching
	defer b.reset()
	if !b.started {
		return err
	}
	// A bad index may come from rows that should have been cleared. And only an eager step can say which scatter had one.
	_, badIndex := errors.AsType[*kernel.IndexError](err)
	again := badIndex && len(b.saved)+len(b.received) > 0 || err == nil && bytes.IndexByte(b.received, 0) >= 0
	if err == nil && !again && !rehearsal {
		for _, rows := range b.saved {
			rows.of.rewritten = rows.of.rewritten || !rows.of.grows()
		}
		return nil
	}
	for _, rows := range slices.Backward(b.saved) {
		if failure := m.restore(rows); failure != nil {
			return errors.Join(err, failure)
		}
	}
	if again {
		b.withheld = true
		return errRunEagerly
	}
	return err
}

func (b *batching) reset() {
	clear(b.saved)
	b.saved = b.saved[:0]
	b.received = b.received[:0]
	b.open = false
	b.started = false
}

// checkInBatch stands for opClear in a batch.
func (m *Machine) checkInBatch(keep value) error {
	b := &m.batching
	condition, err := m.bytes(keep, 0)
	if err != nil {
		return err
	}
	verdict, err := b.verdicts.Sub(len(b.received), 1)
	if err != nil {
		return err
	}
	b.received = append(b.received, 0)
	single := kernel.Dense(slices.Repeat([]int{1}, len(keep.layout.Shape))...)
	l, err := m.stateLaunch(stateKernel{role: checksCondition, dtype: tensor.Uint8}, keep.layout.Layout, single)
	if err != nil {
		return err
	}
	return m.launchInBatch(l, condition, verdict)
}

// scatterInBatch carries out opScatter in a batch.
func (m *Machine) scatterInBatch(state, indices, updates value, axis int) error {
	t, err := stateOf(state)
	if err != nil {
		return err
	}
	state = narrowed(state, updates.layout.Shape, axis)
	var buffers [3]backend.Buffer
	for i, v := range [...]value{state, indices, updates} {
		if buffers[i], err = m.bytes(v, 0); err != nil {
			return err
		}
	}
	k := stateKernel{role: savesRows, axis: axis, dtype: bitsOf(state.layout.dtype), indices: indices.layout.dtype}
	saved := savedRows{of: t, buffers: buffers}
	rows := kernel.Dense(updates.layout.Shape...)
	if saved.gather, err = m.stateLaunch(k, state.layout.Layout, indices.layout.Layout, rows); err != nil {
		return err
	}
	if saved.buffers[1], err = m.untilRunEnds(indices.layout.bytes); err != nil {
		return err
	}
	if saved.buffers[2], err = m.untilRunEnds(rows.Len() * k.dtype.Size()); err != nil {
		return err
	}
	if err := m.lanes[0].stream.Copy(saved.buffers[1], buffers[1]); err != nil {
		return err
	}
	if err := m.launchInBatch(saved.gather, saved.buffers[:]...); err != nil {
		return err
	}
	m.batching.saved = append(m.batching.saved, saved)
	scatter, err := m.scatterAfter(saved.gather, updates.layout.Layout)
	if err != nil {
		return err
	}
	return m.launchInBatch(scatter, buffers[0], buffers[1], buffers[2], buffers[0])
}

// restore scatters saved rows back. A bad index stops that just where it stopped the scatter which replaced them. It also
// spoils a stream, so each takes a new one.
func (m *Machine) restore(rows savedRows) error {
	scatter, err := m.scatterAfter(rows.gather, rows.gather.layouts[2])
	if err != nil {
		return err
	}
	stream, err := m.program.devices[0].NewStream()
	if err != nil {
		return err
	}
	err = stream.Launch(scatter.Launch, append(rows.buffers[:], rows.buffers[0]))
	if err == nil {
		err = stream.Wait()
	}
	if _, badIndex := errors.AsType[*kernel.IndexError](err); badIndex {
		err = nil
	}
	return errors.Join(err, stream.Close())
}

// scatterAfter returns the launch that writes, in place, the rows that a gather has read.
func (m *Machine) scatterAfter(gather *stateLaunch, updates kernel.Layout) (*stateLaunch, error) {
	k := gather.stateKernel
	k.role = scattersRows
	state, indices := gather.layouts[0], gather.layouts[1]
	return m.stateLaunch(k, state, indices, updates, state)
}

// narrowed returns the first elements of v, which have some shape along every axis but one.
func narrowed(v value, shape []int, axis int) value {
	part := &layout{Layout: kernel.Layout{Shape: slices.Clone(shape), Strides: v.layout.Strides}, dtype: v.layout.dtype}
	part.Shape[axis] = v.layout.Shape[axis]
	part.measure()
	return value{layout: part, storage: v.storage, offset: v.offset + v.layout.origin - part.origin}
}

// bitsOf returns the unsigned dtype of the same size as d. A kernel moves that without changing any NaN.
func bitsOf(d tensor.DType) tensor.DType {
	switch d.Size() {
	case 1:
		return tensor.Uint8
	case 2:
		return tensor.Uint16
	case 4:
		return tensor.Uint32
	}
	return tensor.Uint64
}

// stateLaunch returns a kernel that is bound to the layouts of its operands and its result.
func (m *Machine) stateLaunch(k stateKernel, layouts ...kernel.Layout) (*stateLaunch, error) {
	l, found := m.batching.launches.Find(func(l *stateLaunch) bool {
		return l.stateKernel == k && slices.EqualFunc(l.layouts, layouts, kernel.Layout.Equal)
	})
	if found {
		return l, nil
	}
	l = &stateLaunch{stateKernel: k, boundLaunch: boundLaunch{kernel: k.define(len(layouts[0].Shape))}}
	for _, own := range layouts {
		l.layouts = append(l.layouts, kernel.Layout{Shape: slices.Clone(own.Shape), Strides: slices.Clone(own.Strides)})
	}
	if err := m.bindLaunch(item{}, &l.boundLaunch); err != nil {
		return nil, err
	}
	m.batching.launches.Add(l, maxBindings)
	return l, nil
}

// define returns the kernel, for operands of some rank.
func (k stateKernel) define(rank int) *kernel.Kernel {
	defined := &kernel.Kernel{Value: k.dtype}
	switch k.role {
	case savesRows:
		defined.Family = kernel.Gather{Axis: k.axis, Mode: kernel.Strict}
		defined.Operands = []tensor.DType{k.dtype, k.indices}
	case scattersRows:
		defined.Family = kernel.Scatter{Axis: k.axis, Op: kernel.Replace}
		defined.Operands = []tensor.DType{k.dtype, k.indices, k.dtype}
	case checksCondition:
		axes := make([]int, rank)
		for i := range axes {
			axes[i] = i
		}
		defined.Family = kernel.Reduce{Op: kernel.Minimum, Axes: axes}
		defined.Operands = []tensor.DType{k.dtype}
	}
	return defined
}

// launchInBatch queues l on its operands and its result, with any scratch that it needs.
func (m *Machine) launchInBatch(l *stateLaunch, buffers ...backend.Buffer) error {
	scratch, lease, err := m.lanes[0].heap.alloc(l.scratch, backend.Alignment)
	if err != nil {
		return err
	}
	defer lease.end()
	m.buffers = append(append(m.buffers[:0], buffers...), scratch)
	return m.lanes[0].stream.Launch(l.Launch, m.buffers)
}
