package vm

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file keep a mapped file out of resident memory while its weights are packed, under
// [Options.Evict]. They read the file about a mebibyte at a time, and drop its pages after each.

const (
	// evictBytes is about how much of the file is read between evictions.
	evictBytes = 1 << 20
	// smallBytes is the size up to which a constant that runs read is copied out of the file. The
	// system maps many pages around each that is read, so a bias would keep far more than itself.
	smallBytes = 256 << 10
)

func (p *Program) evictPages() {
	if p.evict != nil {
		p.evict()
	}
}

// copySmallConstants returns a copy of each small constant that runs read, if they lie in a file.
func (p *Program) copySmallConstants() map[*tensor.Tensor]*tensor.Tensor {
	if p.evict == nil {
		return nil
	}
	copies := map[*tensor.Tensor]*tensor.Tensor{}
	for _, t := range p.exe.liveConstants() {
		if len(t.Bytes()) <= smallBytes {
			copies[t] = t.Clone()
		}
	}
	p.evict()
	return copies
}

// launchEvicting runs the kernel whose memory is m.buffers, in a function that runs once. If it can,
// it takes a large first operand in slices, each of which is a contiguous part of the file.
func (m *Machine) launchEvicting(it *item, l *boundLaunch) error {
	k, last := &it.launch.Kernel.Kernel, len(l.layouts)-1
	call, err := k.Broadcast(kernel.Call{Operands: l.layouts[:last], Result: l.layouts[last]})
	if err != nil {
		return err
	}
	cut, ok := cutOf(k, call)
	if !ok || !m.program.hostMemory[it.device] {
		return m.launchAndEvict(it, l.Launch, m.buffers, last)
	}
	for begin := 0; begin < cut.extent; begin += cut.step {
		end := min(begin+cut.step, cut.extent)
		buffers := slices.Clone(m.buffers)
		var part kernel.Call
		for i, operand := range call.Operands {
			if operand, buffers[i], err = sliceOf(operand, buffers[i], k.Operands[i], cut.axis, begin, end); err != nil {
				return err
			}
			part.Operands = append(part.Operands, operand)
		}
		part.Result, buffers[last], err = sliceOf(call.Result, buffers[last], k.Result(), cut.resultAxis, begin/cut.unit, (end+cut.unit-1)/cut.unit)
		if err != nil {
			return err
		}
		launch, err := m.program.devices[it.device].Bind(k, part)
		if err == nil {
			err = m.launchAndEvict(it, launch, buffers, last)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) launchAndEvict(it *item, l backend.Launch, buffers []backend.Buffer, operands int) error {
	err := m.lanes[it.device].stream.Launch(l, buffers)
	for _, operand := range buffers[:operands] {
		m.mapped += operand.Len()
	}
	if m.mapped >= evictBytes/2 {
		m.mapped = 0
		m.program.evict()
	}
	return err
}

// A cut divides one launch of a kernel into several, each on a slice of the operands and of the result.
type cut struct {
	axis, extent, step int // The operands' axis, its extent, and the extent of each slice.
	resultAxis, unit   int // One element along that axis of the result takes unit of the operands'.
}

// cutOf returns a cut along the outermost axis of a large first operand, for a map or a packing into
// panels.
func cutOf(k *kernel.Kernel, c kernel.Call) (cut, bool) {
	pack, packs := k.Family.(kernel.Pack)
	if _, maps := k.Family.(kernel.Map); len(c.Operands) == 0 || !maps && (!packs || pack.Packing != kernel.Panels) {
		return cut{}, false
	}
	backwards := func(l kernel.Layout) bool {
		_, origin := l.Span()
		return origin > 0
	}
	x, size := c.Operands[0], k.Operands[0].Size()
	if span, _ := x.Span(); span*size <= 2*evictBytes || backwards(c.Result) || slices.ContainsFunc(c.Operands, backwards) {
		return cut{}, false
	}
	var axis, stride int
	for i, extent := range x.Shape {
		if extent > 1 && x.Strides[i] > stride {
			axis, stride = i, x.Strides[i]
		}
	}
	const multiple = kernel.PanelWidth // Whole panels, or rows enough to fill cache lines.
	result := cut{axis, x.Shape[axis], max(evictBytes/size/stride/multiple, 1) * multiple, axis, 1}
	if packs && axis == len(x.Shape)-1 {
		result.resultAxis, result.unit = pack.Batch, kernel.PanelWidth
	} else if packs && axis >= pack.Batch {
		result.resultAxis++
	}
	return result, true
}

// sliceOf returns part of a tensor that has no negative stride.
func sliceOf(l kernel.Layout, b backend.Buffer, dtype tensor.DType, axis, begin, end int) (kernel.Layout, backend.Buffer, error) {
	l.Shape = slices.Clone(l.Shape)
	l.Shape[axis] = end - begin
	span, _ := l.Span()
	b, err := b.Sub(begin*l.Strides[axis]*dtype.Size(), span*dtype.Size())
	return l, b, err
}
