package vm

import (
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The code in this file makes the arguments of @main from a call's inputs. The inputs are the leaves
// of the parameters, depth first: a tensor is its own leaf, and a tuple has those of its fields.
//
// A device that can use the host's memory reads the inputs where they are. Any other device gets them
// through its transfer manager: as a flat list or, if a parameter is a tuple, as one [transfer.Tree]
// whose root is the tuple of all the parameters.

// A leaf is one tensor in the parameters of @main.
type leaf struct {
	param *ir.Value
	typ   types.Tensor
}

func leavesOf(params []*ir.Value) ([]leaf, error) {
	var leaves []leaf
	for _, param := range params {
		tensors, err := memory.FlattenType(param.Type)
		if err != nil {
			return nil, param.Span.Errorf("an input of @main must be a tensor or a tuple of them, but %%%s is %v", param.Name, param.Type)
		}
		for _, t := range tensors {
			leaves = append(leaves, leaf{param, t})
		}
	}
	return leaves, nil
}

// An inputTree carries the inputs to a device as nested tuples. Its structure is fixed, and each run
// fills in the leaves.
type inputTree struct {
	host   transfer.Value
	device transfer.Tree
	values []*transfer.Value // The leaves of host.
	shapes []*transfer.Shape // The leaves of the device's shape.
	places []int             // Of the leaves, among the device's buffers.
	nodes  int               // The tuples and the leaves.
}

// newInputTree returns nil if no parameter is a tuple.
func newInputTree(params []*ir.Value) *inputTree {
	var all types.Tuple
	nested := false
	for _, param := range params {
		_, isTuple := param.Type.(types.Tuple)
		nested = nested || isTuple
		all = append(all, param.Type)
	}
	if !nested {
		return nil
	}
	tree := &inputTree{}
	tree.build(all, &tree.host, &tree.device.Shape)
	return tree
}

func (tree *inputTree) build(t types.Type, value *transfer.Value, shape *transfer.Shape) {
	tree.nodes++
	tuple, ok := t.(types.Tuple)
	if !ok {
		tree.places = append(tree.places, tree.nodes-1)
		shape.DType = t.(types.Tensor).DType
		tree.values = append(tree.values, value)
		tree.shapes = append(tree.shapes, shape)
		return
	}
	value.Tuple = make([]transfer.Value, len(tuple))
	shape.Tuple = make([]transfer.Shape, len(tuple))
	for i, field := range tuple {
		tree.build(field, &value.Tuple[i], &shape.Tuple[i])
	}
}

// acceptInputs checks the dtypes and ranks of a call's inputs, and notes their layouts. The program
// itself checks their extents.
func (m *Machine) acceptInputs(inputs []*tensor.Tensor) error {
	leaves := m.program.exe.inputs
	if len(inputs) != len(leaves) {
		return fmt.Errorf("@main takes %d inputs, but has been given %d", len(leaves), len(inputs))
	}
	for i, t := range inputs {
		want := leaves[i]
		if t == nil || t.DType() != want.typ.DType || len(t.Shape()) != want.typ.Rank() {
			return want.param.Span.Errorf("input %d, for %%%s, must be %v, but is %v", i, want.param.Name, want.typ, t)
		}
		m.inputs[i].setDense(t.DType(), t.Shape())
	}
	return nil
}

// placeInputs sets m.args to the closure and the arguments of @main, and queues any upload. It leaves
// the memory of the inputs in m.buffers, in the order that uploadInputs takes.
func (m *Machine) placeInputs() error {
	exe := m.program.exe
	m.args = append(m.args, m.main)
	m.buffers = m.buffers[:0]
	if err := m.placeTable(len(exe.given)); err != nil {
		return err
	}
	next := 0
	for i, param := range exe.main.source.Params {
		if state := exe.paramStates[i]; state >= 0 {
			m.args = append(m.args, m.stateArgument(state, i))
			continue
		}
		argument, err := m.placeInput(param.Type, &next)
		m.args = append(m.args, argument)
		if err != nil {
			return err
		}
	}
	if m.program.hostMemory[0] {
		return nil
	}
	return m.uploadInputs(m.buffers)
}

// placeInput returns a value of type t, made of the inputs from *next on, and advances past them. The
// caller releases the value, even after an error.
func (m *Machine) placeInput(t types.Type, next *int) (value, error) {
	fields, isTuple := t.(types.Tuple)
	if !isTuple {
		s, err := m.storageFor(m.call.Inputs[*next])
		if err != nil {
			return value{}, err
		}
		placed := value{layout: &m.inputs[*next], storage: s}
		m.buffers = append(m.buffers, s.buffer)
		*next++
		return placed, nil
	}
	if err := m.placeTable(len(fields)); err != nil {
		return value{}, err
	}
	tuple := m.newObject(0)
	for _, field := range fields {
		placed, err := m.placeInput(field, next)
		tuple.fields = append(tuple.fields, placed)
		if err != nil {
			return value{object: tuple}, err
		}
	}
	return value{object: tuple}, nil
}

// placeTable takes memory for the index table of a tuple, if the inputs go as a tree. The table lasts
// until the run ends.
func (m *Machine) placeTable(fields int) error {
	if m.tree == nil {
		return nil
	}
	table, _, err := m.lanes[0].heap.alloc(fields*m.program.pointerSize, backend.Alignment)
	m.buffers = append(m.buffers, table)
	return err
}

// uploadInputs queues the copying of the call's inputs to the buffers that placeInputs chose.
func (m *Machine) uploadInputs(buffers []backend.Buffer) error {
	manager, stream := m.program.transfers[0], m.lanes[0].stream
	if m.tree == nil {
		return m.uploadEach(buffers)
	}
	for i, t := range m.call.Inputs {
		m.tree.values[i].Tensor = t
		m.tree.shapes[i].Extents = m.inputs[i].Shape
	}
	defer m.tree.forgetTensors()
	m.tree.device.Buffers = buffers
	if len(m.call.OnDevice) == 0 {
		return manager.ToDevice(stream, &m.tree.device, m.tree.host)
	}
	if err := manager.WriteTables(stream, &m.tree.device); err != nil {
		return err
	}
	leaves := make([]backend.Buffer, len(m.tree.places))
	for i, place := range m.tree.places {
		leaves[i] = buffers[place]
	}
	return m.uploadEach(leaves)
}

// uploadEach queues the copying of each input to a buffer, from the host unless [Call.OnDevice] has it.
func (m *Machine) uploadEach(buffers []backend.Buffer) (err error) {
	inputs, stream := m.call.Inputs, m.lanes[0].stream
	for i := 0; i < len(inputs) && err == nil; i++ {
		if kept, onDevice := m.call.OnDevice[inputs[i]]; onDevice {
			err = stream.Copy(buffers[i], kept)
		} else {
			err = m.program.transfers[0].Upload(stream, buffers[i:i+1], inputs[i:i+1])
		}
	}
	return err
}

// forgetTensors keeps the machine from holding the caller's tensors alive.
func (tree *inputTree) forgetTensors() {
	for _, v := range tree.values {
		v.Tensor = nil
	}
}
