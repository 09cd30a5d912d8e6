package parser

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// maxMetaDepth is how deeply the objects of an attribute may nest. It also ends a cycle.
const maxMetaDepth = 64

// resolve returns the literal that a reference stands for, with every node that
// it leads to expanded.
func (m *metadata) resolve(ref ir.Meta) (ir.Literal, error) {
	index, err := m.lookUp(ref)
	if err != nil {
		return nil, err
	}
	return m.literal(index, 0)
}

// literal converts a node to a literal. A kind of node that no attribute can
// use becomes None, such as the expressions that arange repeats from its
// operands.
func (m *metadata) literal(index, depth int) (ir.Literal, error) {
	n, err := m.node(index)
	if err != nil {
		return nil, err
	}
	m.budget -= n.cost()
	if m.budget < 0 || depth > maxMetaDepth {
		return nil, errors.New("the object holds itself, or is too large")
	}
	switch n.TypeKey {
	case "relay.Constant":
		t, err := m.tensor(n)
		return ir.Const{Tensor: t}, err
	case "runtime.String":
		return ir.Text(n.text()), nil
	case "IntImm", "FloatImm", "runtime.BoxInt", "runtime.BoxFloat":
		return plainField(n.Attrs["value"] + n.Text), nil
	case "runtime.BoxBool":
		return ir.Const{Tensor: tensor.FromScalar(tensor.Vector(n.Text == "true").At(0))}, nil
	case "tir.Any":
		return ir.Dim{Dim: types.Any}, nil
	case "tir.Var", "tir.SizeVar": // Two of one name are different variables.
		return ir.Dim{Dim: types.Sym("var" + strconv.Itoa(index))}, nil
	case "Array":
		return m.array(n, depth)
	case "Map":
		return m.openRecord(n, depth)
	case "DictAttrs":
		return m.reference(n.Attrs["__dict__"], depth)
	case "VirtualDevice":
		return m.virtualDevice(n, depth)
	}
	if strings.HasSuffix(n.TypeKey, "Attrs") {
		return m.attrsRecord(n, depth)
	}
	return ir.None{}, nil
}

// bytesPerNode is how much text counts as one more node against the budget.
const bytesPerNode = 32

// cost is what it takes from the budget to expand a node, without those that it leads to.
func (n metaNode) cost() int {
	bytes := len(n.TypeKey) + len(n.Text) + len(n.Bytes)
	for name, value := range n.Attrs {
		bytes += bytesPerNode/4 + len(name) + len(value)
	}
	return 1 + bytes/bytesPerNode
}

// reference converts a field that holds the number of another node.
func (m *metadata) reference(field string, depth int) (ir.Literal, error) {
	index, err := strconv.Atoi(field)
	if err != nil {
		return nil, fmt.Errorf("there is no node %q", field)
	}
	return m.literal(index, depth+1)
}

// plainField converts a field that holds a number or a dtype.
func plainField(field string) ir.Literal {
	if n, err := strconv.ParseInt(field, 10, 64); err == nil {
		return ir.Dim{Dim: types.Int(n)}
	}
	if x, err := strconv.ParseFloat(field, 64); err == nil {
		return ir.Const{Tensor: tensor.FromScalar(tensor.FloatScalar(tensor.Float64, x))}
	}
	return ir.Text(field)
}

func (m *metadata) array(n metaNode, depth int) (ir.Array, error) {
	array := ir.Array{}
	for _, index := range n.Data {
		element, err := m.literal(index, depth+1)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	return array, nil
}

func (m *metadata) openRecord(n metaNode, depth int) (ir.Literal, error) {
	keys, indices, err := m.entries(n)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		m.budget -= len(key) / bytesPerNode
	}
	values, err := m.array(metaNode{Data: indices}, depth)
	if err != nil {
		return nil, err
	}
	var record ir.Record
	seen := names{}
	for i, key := range keys {
		if seen[key] { // The keys are not strings, as those of a map from variables to functions.
			return ir.None{}, nil
		}
		seen[key] = true
		record.Fields = append(record.Fields, ir.Attr{Name: key, Value: values[i]})
	}
	return record, nil
}

// virtualDevice gives the record that TVM prints for one, without the target that it compiled for.
func (m *metadata) virtualDevice(n metaNode, depth int) (ir.Literal, error) {
	fields := ir.Attrs{
		{Name: "device_type", Value: plainField(n.Attrs["device_type_int"])},
		{Name: "virtual_device_id", Value: plainField(n.Attrs["virtual_device_id"])},
	}
	scope, err := m.reference(cmp.Or(n.Attrs["memory_scope"], "0"), depth)
	if text, _ := scope.(ir.Text); text != "" {
		fields = append(fields, ir.Attr{Name: "memory_scope", Value: text})
	}
	return ir.Record{Name: n.TypeKey, Fields: fields}, err
}
