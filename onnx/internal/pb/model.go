// Package pb decodes the parts of an ONNX file that decide what it computes. The field numbers
// are those of onnx.proto. Tensors stay slices of the file wherever their encoding allows.
package pb

import (
	"errors"
	"fmt"
	"slices"
)

// MaxNesting is how deeply graphs may nest in the attributes of nodes.
const MaxNesting = 64

// ErrFormat is wrapped by the error for bytes that are no ONNX model.
var ErrFormat = errors.New("not a valid ONNX file")

// A Model is a whole file.
type Model struct {
	Opsets    Opsets
	Graph     *Graph
	Functions []*Function
	About     About
}

// Opsets gives the version of each domain. The default domain is "".
type Opsets map[string]int

// A Graph is a list of nodes, which may use the names of the graphs around it.
type Graph struct {
	Nodes        []*Node
	Initializers []*Tensor
	Inputs       []Value
	Outputs      []Value
}

// A Function is an operator that the model defines. Its graph's inputs and outputs have no types.
type Function struct {
	ID
	Graph
	Opsets   Opsets
	Defaults []*Attribute
}

// An ID names an operator.
type ID struct{ Domain, Op, Overload string }

func (id ID) String() string {
	if id.Domain == "" {
		return id.Op
	}
	return id.Domain + "." + id.Op
}

// A Node applies an operator. An input or an output that is left out has the name "".
type Node struct {
	ID
	Name            string
	Inputs, Outputs []string
	Attributes      []*Attribute
}

// An Attribute holds one kind of value. A number or a string is held as a list of one.
type Attribute struct {
	Name    string
	Ref     string // The attribute of the enclosing function that this one stands for.
	Floats  []float64
	Ints    []int64
	Strings []string
	Tensor  *Tensor
	Graph   *Graph
}

// A Value is an input or an output of a graph, with the type declared for it.
type Value struct {
	Name     string
	IsTensor bool
	Element  ElementType
	Ranked   bool
	Dims     []Dim
}

// A Dim is a declared extent. Its size is negative if it has none.
type Dim struct {
	Size  int64
	Label string
}

// Decode reads a model. It calls external at most once for each file that holds tensors.
func Decode(data []byte, external func(location string) ([]byte, error)) (*Model, error) {
	d := &decoder{external: external, files: map[string][]byte{}}
	m := &Model{Opsets: Opsets{}}
	for f := range d.fields(data) {
		switch f.number {
		case 7:
			m.Graph = d.graph(f)
		case 8:
			d.opset(f, m.Opsets)
		case 25:
			m.Functions = append(m.Functions, d.function(f))
		default:
			d.about(f, &m.About)
		}
	}
	if m.Graph == nil {
		d.malformed(errors.New("it has no graph"))
	}
	if d.err != nil {
		return nil, d.err
	}
	return m, nil
}

func (d *decoder) opset(f field, opsets Opsets) {
	domain, version := "", 0
	for f := range d.message(f) {
		switch f.number {
		case 1:
			domain = d.domain(f)
		case 2:
			version = int(d.int(f))
		}
	}
	opsets[domain] = max(opsets[domain], version)
}

func (d *decoder) domain(f field) string {
	if domain := d.text(f); domain != "ai.onnx" {
		return domain
	}
	return ""
}

func (d *decoder) graph(f field) *Graph {
	d.depth++
	if d.depth > MaxNesting {
		d.failf("graphs nest more than %d deep", MaxNesting)
	}
	g := &Graph{}
	for f := range d.message(f) {
		switch f.number {
		case 1:
			g.Nodes = append(g.Nodes, d.node(f))
		case 5:
			g.Initializers = append(g.Initializers, d.tensor(f))
		case 11:
			g.Inputs = append(g.Inputs, d.value(f))
		case 12:
			g.Outputs = append(g.Outputs, d.value(f))
		case 15:
			g.Initializers = append(g.Initializers, d.sparseTensor(f))
		}
	}
	d.depth--
	return g
}

func (d *decoder) function(f field) *Function {
	fn := &Function{Opsets: Opsets{}}
	for f := range d.message(f) {
		switch f.number {
		case 1:
			fn.Op = d.text(f)
		case 4:
			fn.Inputs = append(fn.Inputs, Value{Name: d.text(f)})
		case 5:
			fn.Outputs = append(fn.Outputs, Value{Name: d.text(f)})
		case 7:
			fn.Nodes = append(fn.Nodes, d.node(f))
		case 9:
			d.opset(f, fn.Opsets)
		case 10:
			fn.Domain = d.domain(f)
		case 11:
			fn.Defaults = append(fn.Defaults, d.attribute(f))
		case 13:
			fn.Overload = d.text(f)
		}
	}
	return fn
}

func (d *decoder) node(f field) *Node {
	n := &Node{}
	for f := range d.message(f) {
		switch f.number {
		case 1:
			n.Inputs = append(n.Inputs, d.text(f))
		case 2:
			n.Outputs = append(n.Outputs, d.text(f))
		case 3:
			n.Name = d.text(f)
		case 4:
			n.Op = d.text(f)
		case 5:
			n.Attributes = append(n.Attributes, d.attribute(f))
		case 7:
			n.Domain = d.domain(f)
		case 8:
			n.Overload = d.text(f)
		}
	}
	if n.Op == "" {
		d.malformed(fmt.Errorf("node %q has no operator", n.Name))
	}
	return n
}

func (d *decoder) attribute(f field) *Attribute {
	a := &Attribute{}
	var kind int64
	for f := range d.message(f) {
		switch f.number {
		case 1:
			a.Name = d.text(f)
		case 2, 7:
			a.Floats = d.appendFloats(withRoom(a.Floats), f)
		case 3, 8:
			a.Ints = d.appendInts(withRoom(a.Ints), f)
		case 4, 9:
			a.Strings = append(withRoom(a.Strings), d.text(f))
		case 5:
			a.Tensor = d.tensor(f)
		case 6:
			a.Graph = d.graph(f)
		case 20:
			kind = d.int(f)
		case 21:
			a.Ref = d.text(f)
		case 22:
			a.Tensor = d.sparseTensor(f)
		}
	}
	switch { // A proto3 writer leaves a zero out.
	case kind == 1 && a.Floats == nil:
		a.Floats = []float64{0}
	case kind == 2 && a.Ints == nil:
		a.Ints = []int64{0}
	case kind == 3 && a.Strings == nil:
		a.Strings = []string{""}
	}
	return a
}

// withRoom doubles a list that is full. Those of a tree ensemble arrive an element at a time, and are so
// long that append, which grows them more slowly, would copy each many times.
func withRoom[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, len(list))
}

// Attribute returns the attribute of that name, or nil.
func (n *Node) Attribute(name string) *Attribute {
	if i := slices.IndexFunc(n.Attributes, func(a *Attribute) bool { return a.Name == name }); i >= 0 {
		return n.Attributes[i]
	}
	return nil
}

func (d *decoder) value(f field) Value {
	var v Value
	for f := range d.message(f) {
		switch f.number {
		case 1:
			v.Name = d.text(f)
		case 2:
			d.valueType(f, &v)
		}
	}
	return v
}

func (d *decoder) valueType(f field, v *Value) {
	for f := range d.message(f) {
		if f.number != 1 {
			continue
		}
		v.IsTensor = true
		for f := range d.message(f) {
			switch f.number {
			case 1:
				v.Element = ElementType(d.int(f))
			case 2:
				v.Ranked = true
				v.Dims = d.shape(f)
			}
		}
	}
}

func (d *decoder) shape(f field) (dims []Dim) {
	for f := range d.message(f) {
		if f.number != 1 {
			continue
		}
		dim := Dim{Size: -1}
		for f := range d.message(f) {
			switch f.number {
			case 1:
				dim.Size = d.int(f)
			case 2:
				dim.Label = d.text(f)
			}
		}
		dims = append(dims, dim)
	}
	return dims
}
