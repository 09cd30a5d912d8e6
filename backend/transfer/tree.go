package transfer

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/scoped"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Tree is a value on a device. [Manager.Alloc] makes one, and so may a caller that has its own
// buffers.
type Tree struct {
	Shape Shape
	// Buffers has an entry for each node of the shape, depth first, a tuple before its elements.
	// A tuple's is its index table: the address of each element's buffer, little-endian, at the
	// device's pointer size.
	Buffers []backend.Buffer

	table []byte // Where an index table is put together, kept so that the next write allocates nothing.
}

// Elements returns the parts of a tuple, which share its buffers.
func (t *Tree) Elements() ([]*Tree, error) {
	if err := t.checkCount(); err != nil {
		return nil, err
	}
	elements, rest := make([]*Tree, len(t.Shape.Tuple)), t.Buffers[1:]
	for i, shape := range t.Shape.Tuple {
		n := shape.count()
		elements[i] = &Tree{Shape: shape, Buffers: rest[:n:n]}
		rest = rest[n:]
	}
	return elements, nil
}

func (t *Tree) checkCount() error {
	if n := t.Shape.count(); n != len(t.Buffers) {
		return fmt.Errorf("%w: %d buffers for the %d nodes of %v", ErrShape, len(t.Buffers), n, t.Shape)
	}
	return nil
}

// ByteSize returns the size of the buffer for the root of s: an array's data, or a tuple's table.
func (m *Manager) ByteSize(s Shape) (int, error) {
	switch {
	case !s.isTuple():
		return s.arrayBytes()
	case len(s.Extents) > 0 || len(s.Order) > 0 || s.Dynamic:
		return 0, fmt.Errorf("%w: an array of extents %v has no dtype", tensor.ErrShape, s.Extents)
	}
	return len(s.Tuple) * m.pointerSize, nil
}

// Alloc returns a tree of no particular content. It is one allocation, in which each node's buffer
// is an aligned field.
func (m *Manager) Alloc(s Shape) (*Tree, error) {
	nodes := s.nodes(nil)
	sizes, shapes := make([]int, len(nodes)), make([]types.Shape, len(nodes))
	for i, node := range nodes {
		var err error
		if sizes[i], err = m.ByteSize(node); err != nil {
			return nil, err
		}
		shapes[i] = types.Ints(sizes[i])
	}
	layout, err := scoped.Padded(tensor.Uint8, shapes)
	if err != nil {
		return nil, err
	}
	t, step := &Tree{Shape: s}, scoped.NewStep(m.device)
	_, err = step.Allocate("tree", 0, layout, len(nodes))
	for i := 0; err == nil && i < len(nodes); i++ {
		var field scoped.Tensor
		field, err = step.Claim(1+i, sizes[i])
		t.Buffers = append(t.Buffers, field.Buffer)
	}
	if err != nil {
		return nil, errors.Join(err, step.Close())
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.epoch.trees[t] = step
	return t, nil
}

// Free releases a tree that [Manager.Alloc] returned, once the work already queued on it is done.
func (m *Manager) Free(t *Tree) error {
	m.mu.Lock()
	step := m.epoch.trees[t]
	delete(m.epoch.trees, t)
	m.mu.Unlock()
	if step == nil {
		return fmt.Errorf("the tree is not this manager's, or %w", backend.ErrFreed)
	}
	return step.Close()
}

// checkTree checks a tree against the device.
func (m *Manager) checkTree(t *Tree) error {
	if t == nil {
		return errors.New("the tree is nil")
	}
	if err := t.checkCount(); err != nil {
		return err
	}
	return m.checkNode(t.Shape, t.Buffers)
}

// checkNode checks the part of a tree whose buffers begin the given list.
func (m *Manager) checkNode(s Shape, buffers []backend.Buffer) error {
	size, err := m.ByteSize(s)
	if err != nil {
		return err
	}
	if err := m.checkBuffer(buffers[0], size); err != nil {
		return fmt.Errorf("%v: %w", s, err)
	}
	buffers = buffers[1:]
	for i, element := range s.Tuple {
		if err := m.checkNode(element, buffers); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
		if addr := buffers[0].Addr(); addr>>(8*m.pointerSize) != 0 {
			return fmt.Errorf("element %d: %w: address %#x does not fit in %d bytes", i, backend.ErrBounds, addr, m.pointerSize)
		}
		buffers = buffers[element.count():]
	}
	return nil
}

// checkPair checks a tree, and that v has its shape. If v is the destination of a read, it must have
// room for the most that a dynamic array can hold.
func (m *Manager) checkPair(t *Tree, v Value, destination bool) error {
	if err := m.checkTree(t); err != nil {
		return err
	}
	return match(t.Shape, v, destination)
}

// upload queues the writing of the part of t that has the given shape, and whose buffers begin the
// given list. It writes the index tables, and also the arrays of src unless that is nil.
func (m *Manager) upload(s backend.Stream, t *Tree, shape Shape, buffers []backend.Buffer, src *Value) error {
	var data []byte
	if shape.isTuple() {
		t.table = m.appendTable(t.table[:0], shape, buffers)
		data = t.table
	} else if src != nil {
		data = shape.encode(src.Tensor, buffers[0].Len())
	}
	if len(data) > 0 {
		if err := s.Upload(buffers[0], data); err != nil {
			return err
		}
	}
	buffers = buffers[1:]
	for i, element := range shape.Tuple {
		var part *Value
		if src != nil {
			part = &src.Tuple[i]
		}
		if err := m.upload(s, t, element, buffers, part); err != nil {
			return err
		}
		buffers = buffers[element.count():]
	}
	return nil
}

// appendTable appends the index table of a tuple whose buffers begin the given list.
func (m *Manager) appendTable(table []byte, tuple Shape, buffers []backend.Buffer) []byte {
	at := 1
	for _, element := range tuple.Tuple {
		end := len(table) + m.pointerSize
		table = binary.LittleEndian.AppendUint64(table, buffers[at].Addr())[:end]
		at += element.count()
	}
	return table
}

func match(s Shape, v Value, destination bool) error {
	bound := s
	bound.Dynamic = s.Dynamic && !destination
	if s.isTuple() != (v.Tensor == nil) || len(s.Tuple) != len(v.Tuple) ||
		v.Tensor != nil && (v.Tensor.DType() != s.DType || !bound.admits(v.Tensor.Shape())) {
		return fmt.Errorf("%w: %v on the host and %v on the device", ErrShape, v.Shape(), s)
	}
	for i, element := range s.Tuple {
		if err := match(element, v.Tuple[i], destination); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}
