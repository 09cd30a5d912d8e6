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
	for begin := 0; begin < cut.count; begin += cut.step {
		end := begin + cut.step
		buffers := slices.Clone(m.buffers)
		var part kernel.Call
		for i, operand := range call.Operands {
			if operand, buffers[i], err = cut.operands[i].slice(operand, buffers[i], k.Operands[i], begin, end); err != nil {
				return err
			}
			part.Operands = append(part.Operands, operand)
		}
		if part.Result, buffers[last], err = cut.result.slice(call.Result, buffers[last], k.Result(), begin, end); err != nil {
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
// It sees the kernel as count pieces, such as panels, of which each launch takes step.
type cut struct {
	count, step int
	operands    []pieces
	result      pieces
}

// pieces says how a tensor is cut: each piece is so many elements along an axis. The last may be short.
type pieces struct{ axis, elements int }

// cutOf returns a cut along the outermost axis of a large first operand, for a map or a packing.
func cutOf(k *kernel.Kernel, c kernel.Call) (cut, bool) {
	backwards := func(l kernel.Layout) bool {
		_, origin := l.Span()
		return origin > 0
	}
	if len(c.Operands) == 0 || backwards(c.Result) || slices.ContainsFunc(c.Operands, backwards) {
		return cut{}, false
	}
	x, size := c.Operands[0], k.Operands[0].Size()
	if span, _ := x.Span(); span*size <= 2*evictBytes {
		return cut{}, false
	}
	var axis, stride int
	for i, extent := range x.Shape {
		if extent > 1 && x.Strides[i] > stride {
			axis, stride = i, x.Strides[i]
		}
	}
	operands, result := piecesOf(k.Family, axis, c)
	if operands == nil {
		return cut{}, false
	}
	elements := operands[0].elements
	return cut{(x.Shape[axis] + elements - 1) / elements, max(evictBytes/size/stride/elements, 1), operands, result}, true
}

// piecesOf says how a family is cut along an axis of its first operand. The operands are nil if it cannot be.
func piecesOf(family kernel.Family, axis int, c kernel.Call) (operands []pieces, result pieces) {
	// These are whole panels, or rows enough to fill cache lines.
	panels := pieces{axis, kernel.PanelWidth}
	operands = slices.Repeat([]pieces{panels}, len(c.Operands))
	switch f := family.(type) {
	case kernel.Map:
		return operands, panels
	case kernel.Pack:
		switch {
		case f.Packing != kernel.Panels:
			return nil, pieces{}
		case axis == len(c.Operands[0].Shape)-1:
			return operands, pieces{f.Batch, 1}
		case axis >= f.Batch:
			return operands, pieces{axis + 1, kernel.PanelWidth}
		}
		return operands, panels
	case kernel.QuantiseBlocks:
		if axis == 1 {
			operands[0].elements = f.BlockSize
		}
		return operands, pieces{axis, 1}
	case kernel.PackBlocks:
		if axis == 1 {
			operands = slices.Repeat([]pieces{{axis, 1}}, len(c.Operands))
			operands[0].elements = f.BlockSize
		}
		if f.Across == (axis == 0) { // Along this axis, several codes share a byte.
			operands[0].elements /= 8 / f.Bits
		}
		return operands, pieces{axis, 1}
	}
	return nil, pieces{}
}

// slice returns a range of the pieces of a tensor that has no negative stride.
func (p pieces) slice(l kernel.Layout, b backend.Buffer, dtype tensor.DType, begin, end int) (kernel.Layout, backend.Buffer, error) {
	first := begin * p.elements
	l.Shape = slices.Clone(l.Shape)
	l.Shape[p.axis] = min(end*p.elements, l.Shape[p.axis]) - first
	span, _ := l.Span()
	b, err := b.Sub(first*l.Strides[p.axis]*dtype.Size(), span*dtype.Size())
	return l, b, err
}
