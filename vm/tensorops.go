package vm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file carry out the instructions that touch a device.

var errStrided = errors.New("a view with gaps has reached code that needs a dense tensor")

// allocate returns the storage or the tensor that an instruction makes, with a reference to it.
func (m *Machine) allocate(f *frame, in *instruction) (value, error) {
	it, bound := &f.binding.region.items[in.b], &f.binding.items[in.b]
	switch in.op {
	case opStorage:
		s, err := m.allocCharged(it.device, bound.n, it.align)
		if err == nil && m.program.poison {
			err = m.lanes[it.device].stream.Fill(s.buffer, poison)
		}
		return value{storage: s}, err
	case opResult:
		return m.result(int(in.c), bound.layout)
	case opValues:
		return m.values(bound)
	}
	from := m.get(f, in.c)
	v := value{layout: bound.layout, storage: from.storage, offset: bound.n}
	begin, size := 0, from.storage.size()
	if in.op == opView {
		if it.assumesDense && !from.layout.dense {
			return value{}, errStrided
		}
		begin, size = from.offset, from.layout.bytes
		if len(in.args) > 0 {
			offset, err := f.fn.formulas[in.args[0]].eval(m.symbols[f.symbols:])
			if err != nil {
				return value{}, err
			}
			v.offset = int(offset)
		}
		if v.offset > size || v.offset < -size {
			v.offset = -1 // Far outside, where the product below could overflow.
		} else {
			v.offset = from.layout.origin + v.offset*v.layout.dtype.Size() - v.layout.origin
		}
	}
	if v.layout.bytes == 0 {
		v.offset = 0
	}
	if v.offset < 0 || v.layout.bytes > size-v.offset {
		return value{}, fmt.Errorf("%w: %d bytes at offset %d do not fit in %d", backend.ErrBounds, v.layout.bytes, v.offset, size)
	}
	v.offset += begin
	return v.retain(), nil
}

func (s *storage) size() int {
	if s.constant != nil {
		return s.constant.size
	}
	return s.buffer.Len()
}

func (m *Machine) alloc(device, size, align int) (*storage, error) {
	buffer, l, err := m.lanes[device].heap.alloc(size, align)
	if err != nil {
		return nil, err
	}
	return m.newStorage(buffer, device, l), nil
}

// allocCharged is like alloc, for a storage that the program makes, which the arena limit applies to.
func (m *Machine) allocCharged(device, size, align int) (*storage, error) {
	if limit := m.program.arenaLimit; limit > 0 && m.weights == nil && int64(size) > limit-m.charged {
		return nil, fmt.Errorf("%w: %d bytes are needed, beyond the %d that the run holds, and the arena limit is %d",
			backend.ErrOutOfMemory, size, m.charged, limit)
	}
	s, err := m.alloc(device, size, align)
	if err == nil {
		s.charge = size
		m.charged += int64(size)
	}
	return s, err
}

// values makes a tensor whose elements are dimensions. It writes them by fills of one word each, since a
// graph can capture a fill, and cannot capture an upload.
func (m *Machine) values(bound *boundItem) (value, error) {
	s, err := m.alloc(0, len(bound.data), backend.Alignment)
	for at := 0; err == nil && at < len(bound.data); at += 4 {
		var word backend.Buffer
		if word, err = s.buffer.Sub(at, 4); err == nil {
			err = m.lanes[0].stream.Fill32(word, binary.LittleEndian.Uint32(bound.data[at:]))
		}
	}
	return value{layout: bound.layout, storage: s}, err
}

// bytes returns the memory of a tensor, for use on a device.
func (m *Machine) bytes(v value, device int) (backend.Buffer, error) {
	whole := v.storage.buffer
	if c := v.storage.constant; c != nil {
		var err error
		if whole, err = m.program.resident(c, device); err != nil {
			return backend.Buffer{}, err
		}
	} else if v.storage.device != device && v.layout.bytes > 0 {
		return backend.Buffer{}, fmt.Errorf("a tensor on %s is used on %s", m.program.names[v.storage.device], m.program.names[device])
	}
	return whole.Sub(v.offset, v.layout.bytes)
}

func (m *Machine) invoke(f *frame, in *instruction) error {
	it, l := &f.binding.region.items[in.a], f.binding.items[in.a].launch
	m.buffers = m.buffers[:0]
	for i, r := range in.args {
		v := m.get(f, r)
		if i < len(l.layouts) && !l.layouts[i].Equal(v.layout.Layout) {
			// Only a view that comes through a branch or a call can differ from what was expected.
			l.layouts[i] = kernel.Layout{Shape: slices.Clone(v.layout.Shape), Strides: slices.Clone(v.layout.Strides)}
			l.Launch, l.resizable = nil, nil
		}
		buffer, err := m.bytes(v, it.device)
		if err != nil {
			return err
		}
		m.buffers = append(m.buffers, buffer)
	}
	if _, ok := it.launch.Family.(kernel.Scatter); ok && m.handOver(f, in) {
		m.buffers[len(l.layouts)-1] = m.buffers[0]
	}
	if l.Launch == nil {
		if err := m.bindLaunch(*it, l); err != nil {
			return err
		}
	}
	if n := len(l.layouts); l.scratch > 0 && (len(m.buffers) == n || m.buffers[n].Len() < l.scratch) {
		// The plan is from a release whose kernel needed less.
		s, err := m.alloc(it.device, l.scratch, backend.Alignment)
		if err != nil {
			return err
		}
		defer m.release(value{storage: s})
		m.buffers = append(m.buffers[:n], s.buffer)
	}
	m.launched++
	if m.program.poison {
		return m.launchPoisoned(it, l)
	}
	if m.weights != nil && m.program.evict != nil {
		return m.launchEvicting(it, l)
	}
	if m.profiler != nil {
		return m.profiler.launch(m.lanes[it.device], l, m.buffers)
	}
	return m.lanes[it.device].stream.Launch(l.Launch, m.buffers)
}

// handOver gives the bytes of a scatter's data to its result, if nothing else will ever read them,
// and reports whether it did. So a loop that fills a carried tensor row by row does not copy it at
// each step. Only the run knows whether a tensor that a function was given has another holder.
func (m *Machine) handOver(f *frame, in *instruction) bool {
	r, operands := in.args[0], in.args[1:3]
	data, result := m.get(f, r), m.get(f, in.args[3])
	fills := func(v value) bool {
		return v.storage.lease.chunk != nil && v.layout.dense && v.layout.bytes == v.storage.buffer.Len()
	}
	if !fills(data) || !fills(result) || data.storage.refs > 1 || slices.Contains(operands, r) {
		return false
	}
	for _, next := range f.fn.code[f.pc:] {
		if next.op != opKill {
			break
		}
		if next.a <= r && r < next.b {
			from, to := data.storage, result.storage
			from.buffer, to.buffer = to.buffer, from.buffer
			from.lease, to.lease = to.lease, from.lease
			return true
		}
	}
	return false
}

// read returns the bytes of a tensor's span, once all that is queued on its device is done. They
// are valid until the machine's next instruction.
func (m *Machine) read(v value) ([]byte, error) {
	if c := v.storage.constant; c != nil && c.source != nil {
		return c.source.Bytes()[v.offset:][:v.layout.bytes], nil
	}
	stream := m.lanes[v.storage.device].stream
	buffer, err := m.bytes(v, v.storage.device)
	if err != nil {
		return nil, err
	}
	if m.program.hostMemory[v.storage.device] {
		return buffer.Bytes(), stream.Wait()
	}
	m.staging = slices.Grow(m.staging[:0], buffer.Len())[:buffer.Len()]
	if err := stream.Download(m.staging, buffer); err != nil {
		return nil, err
	}
	return m.staging, stream.Wait()
}

func (m *Machine) scalar(v value) (int64, error) {
	data, err := m.read(v)
	if err != nil {
		return 0, err
	}
	return tensor.LoadScalar(v.layout.dtype, data).Int(), nil
}

func (m *Machine) extentIn(v value) (int64, error) {
	n, err := m.scalar(v)
	if n < 0 {
		err = fmt.Errorf("%w: an extent that comes from the data is negative: %d", ir.ErrShape, n)
	}
	return n, err
}

// copyBetween copies a tensor to another device, by way of the host.
func (m *Machine) copyBetween(from, to value) error {
	if !from.layout.dense || !to.layout.dense {
		return errStrided
	}
	dst, err := m.bytes(to, to.storage.device)
	if err != nil {
		return err
	}
	data, err := m.read(from)
	if err != nil {
		return err
	}
	return m.lanes[to.storage.device].stream.Upload(dst, private(from, data))
}
