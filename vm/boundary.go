package vm

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file give the caller the results of @main, and exchange batches with its queues.
// On a device that can use the host's memory, kernels write results straight into the caller's tensors.

// A result is a place that memory.result has asked for: the caller's tensor, and the value in the
// program that stands for it.
type result struct {
	value  value
	output *tensor.Tensor // Nil if the result feeds a state.
}

// storageFor returns the memory that stands for a tensor of the caller's.
func (m *Machine) storageFor(t *tensor.Tensor) (*storage, error) {
	if m.program.hostMemory[0] {
		return m.newStorage(backend.HostBuffer(t.Bytes()), 0, lease{}), nil
	}
	return m.alloc(0, len(t.Bytes()), backend.Alignment)
}

// output asks the caller for the tensor of result i, unless that is too large for the device.
func (m *Machine) output(i int, l *layout) (*tensor.Tensor, error) {
	size, err := tensor.ByteSize(l.dtype, l.Shape)
	if err != nil {
		return nil, fmt.Errorf("output %d: %w", i, err)
	}
	if int64(size) > m.program.memoryBytes[0] {
		return nil, fmt.Errorf("output %d: %w: %d bytes are more than the machine has", i, backend.ErrOutOfMemory, size)
	}
	return m.call.Outputs.Output(i, l.dtype, l.Shape)
}

// result returns the tensor that memory.result names, with a reference to it.
func (m *Machine) result(i int, l *layout) (value, error) {
	if m.weights != nil {
		return value{layout: l, storage: m.weights[i].storage}, nil
	}
	for len(m.results) <= i {
		m.results = append(m.results, result{})
	}
	if m.results[i].value.storage == nil {
		r, err := m.newResult(i, l)
		if err != nil {
			return value{}, err
		}
		m.results[i] = r
	}
	return m.results[i].value.retain(), nil
}

func (m *Machine) newResult(i int, l *layout) (result, error) {
	state, index := m.program.exe.destinationOf(i)
	if state >= 0 {
		spare, err := m.successor(state, l)
		if err != nil {
			return result{}, err
		}
		return result{value: value{layout: l, storage: m.newStorage(spare, 0, lease{})}}, nil
	}
	output, err := m.output(index, l)
	if err != nil {
		return result{}, err
	}
	s, err := m.storageFor(output)
	return result{value{layout: l, storage: s}, output}, err
}

// flatten sets m.leaves to the tensors in v, depth first.
func (m *Machine) flatten(v value) []value {
	m.leaves = appendLeaves(m.leaves[:0], v)
	return m.leaves
}

func appendLeaves(leaves []value, v value) []value {
	if v.object == nil {
		return append(leaves, v)
	}
	for _, field := range v.object.fields {
		leaves = appendLeaves(leaves, field)
	}
	return leaves
}

// inPlace reports whether leaf i of the result is what memory.result named.
func (m *Machine) inPlace(i int, leaf value) bool {
	return i < len(m.results) && m.results[i].value.storage == leaf.storage
}

// deliver queues whatever it takes for the caller's tensors to hold the result of @main.
func (m *Machine) deliver(v value) error {
	m.tensors = m.tensors[:0]
	m.buffers = m.buffers[:0]
	for i, leaf := range m.flatten(v) {
		if leaf.layout == nil {
			return errors.New("the result of @main must be a tensor, or a tuple of them")
		}
		if !m.inPlace(i, leaf) {
			if err := m.copyOut(i, leaf); err != nil {
				return err
			}
		} else if !m.program.hostMemory[0] && m.results[i].output != nil {
			m.tensors = append(m.tensors, m.results[i].output)
			m.buffers = append(m.buffers, leaf.storage.buffer)
		}
	}
	return m.download(m.tensors, m.buffers)
}

// download queues the copying of each buffer to an output, which is on the host unless [Call.OnDevice] has it.
func (m *Machine) download(outputs []*tensor.Tensor, buffers []backend.Buffer) (err error) {
	stream := m.lanes[0].stream
	for i := 0; i < len(outputs) && err == nil; i++ {
		if kept, onDevice := m.call.OnDevice[outputs[i]]; onDevice {
			err = stream.Copy(kept, buffers[i])
		} else {
			err = m.program.transfers[0].Download(stream, outputs[i:i+1], buffers[i:i+1])
		}
	}
	return err
}

// copyOut delivers a result that is in the program's own memory.
func (m *Machine) copyOut(i int, v value) error {
	state, index := m.program.exe.destinationOf(i)
	if state >= 0 {
		return m.copyToState(state, v)
	}
	output, err := m.output(index, v.layout)
	if err != nil {
		return err
	}
	kept, onDevice := m.call.OnDevice[output]
	if !onDevice {
		return m.readInto(output, v)
	}
	if v.layout.dense && v.storage.constant == nil {
		source, err := m.bytes(v, 0)
		if err != nil {
			return err
		}
		return m.lanes[0].stream.Copy(kept, source)
	}
	if err := m.readInto(output, v); err != nil {
		return err
	}
	return m.lanes[0].stream.Upload(kept, output.Bytes())
}

// readInto waits for a value, and copies it to a tensor of the same type on the host.
func (m *Machine) readInto(output *tensor.Tensor, v value) error {
	data, err := m.read(v)
	if err != nil || v.layout.dense {
		copy(output.Bytes(), data)
		return err
	}
	// Only a program written by hand returns a view with gaps.
	dtype := v.layout.dtype
	load := &kernel.Kernel{Family: kernel.Map{}, Operands: []tensor.DType{dtype}, Epilogue: kernel.Expr{{Op: kernel.Load, DType: dtype}}}
	call := kernel.Call{Operands: []kernel.Layout{v.layout.Layout}, Result: kernel.Dense(v.layout.Shape...)}
	return kernel.Reference(load, call, [][]byte{data}, output.Bytes())
}

// batch sets m.arrays to the tensors in some registers.
func (m *Machine) batch(f *frame, registers []int32) error {
	m.arrays = m.arrays[:0]
	for _, r := range registers {
		v := m.get(f, r)
		buffer, err := m.bytes(v, 0)
		if err != nil {
			return err
		}
		if !v.layout.dense {
			return errStrided
		}
		if v.isMapped() && m.program.hostMemory[0] {
			buffer = backend.HostBuffer(private(v, buffer.Bytes()))
		}
		m.arrays = append(m.arrays, transfer.Array{Buffer: buffer, DType: v.layout.dtype, Shape: v.layout.Shape})
	}
	return nil
}

func (m *Machine) infeed(ctx context.Context, f *frame, registers []int32) error {
	if m.call.Infeed == nil {
		return errNoQueue("infeed")
	}
	if err := m.batch(f, registers); err != nil {
		return err
	}
	stream := m.lanes[0].stream
	more, batch := m.arrays[0], m.arrays[1:]
	err := m.program.transfers[0].Infeed(ctx, stream, m.call.Infeed, batch)
	if err == nil {
		return stream.Fill(more.Buffer, 1)
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	for _, array := range m.arrays {
		if err := stream.Fill(array.Buffer, 0); err != nil {
			return err
		}
	}
	return nil
}

func (m *Machine) outfeed(ctx context.Context, f *frame, registers []int32) error {
	if m.call.Outfeed == nil {
		return errNoQueue("outfeed")
	}
	if err := m.batch(f, registers); err != nil {
		return err
	}
	if err := m.checkFilesSoFar(); err != nil {
		return err
	}
	return m.program.transfers[0].Outfeed(ctx, m.lanes[0].stream, m.call.Outfeed, m.arrays)
}

func errNoQueue(kind string) error {
	return fmt.Errorf("the program uses device.%s, but this run has no %[1]s queue", kind)
}
