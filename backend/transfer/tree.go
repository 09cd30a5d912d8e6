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
}

// Elements returns the parts of a tuple, which share its buffers.
func (t *Tree) Elements() ([]*Tree, error) {
	if err := t.checkCount(); err != nil {
		return nil, err
	}
	elements, rest := make([]*Tree, len(t.Shape.Tuple)), t.Buffers[1:]
	for i, shape := range t.Shape.Tuple {
		n := len(shape.nodes(nil))
		elements[i], rest = &Tree{shape, rest[:n:n]}, rest[n:]
	}
	return elements, nil
}

func (t *Tree) checkCount() error {
	if n := len(t.Shape.nodes(nil)); n != len(t.Buffers) {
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

// A node is part of a tree that has been checked.
type node struct {
	shape  Shape
	buffer backend.Buffer
	table  []byte         // What belongs in the buffer of a tuple.
	host   *tensor.Tensor // What goes with an array, once the tree is paired with a value.
}

// inspect checks a tree against the device, and lists its nodes.
func (m *Manager) inspect(t *Tree) ([]node, error) {
	if t == nil {
		return nil, errors.New("the tree is nil")
	}
	elements, err := t.Elements()
	if err != nil {
		return nil, err
	}
	size, err := m.ByteSize(t.Shape)
	if err != nil {
		return nil, err
	}
	if err := m.checkBuffer(t.Buffers[0], size); err != nil {
		return nil, fmt.Errorf("%v: %w", t.Shape, err)
	}
	nodes := []node{{shape: t.Shape, buffer: t.Buffers[0]}}
	for i, element := range elements {
		inner, err := m.inspect(element)
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
		addr := element.Buffers[0].Addr()
		if addr>>(8*m.pointerSize) != 0 {
			return nil, fmt.Errorf("element %d: %w: address %#x does not fit in %d bytes", i, backend.ErrBounds, addr, m.pointerSize)
		}
		nodes[0].table = binary.LittleEndian.AppendUint64(nodes[0].table, addr)[:(i+1)*m.pointerSize]
		nodes = append(nodes, inner...)
	}
	return nodes, nil
}

// pair is inspect, and also matches each array with its tensor in v. A destination must have room
// for the most that a dynamic array can hold.
func (m *Manager) pair(t *Tree, v Value, destination bool) ([]node, error) {
	nodes, err := m.inspect(t)
	if err != nil {
		return nil, err
	}
	if err := match(t.Shape, v, destination); err != nil {
		return nil, err
	}
	leaves := v.Leaves()
	for i := range nodes {
		if !nodes[i].shape.isTuple() {
			nodes[i].host, leaves = leaves[0], leaves[1:]
		}
	}
	return nodes, nil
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
