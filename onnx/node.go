package onnx

import (
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
)

// A node is what a converter works on: one node's inputs and attributes, and the importer.
// Like those of [ir.Checker], its methods do not return if the node is not as they require.
type node struct {
	*importer
	*pb.Node

	scope  *scope
	opset  int
	args   []*ir.Value
	wanted []string        // The names of the outputs, with "" for each that nothing reads.
	read   map[string]bool // The attributes that the converter has asked for.
}

func newNode(im *importer, s *scope, proto *pb.Node) *node {
	n := &node{importer: im, Node: proto, scope: s, opset: s.opsets[proto.Domain], args: make([]*ir.Value, len(proto.Inputs))}
	n.wanted = im.model.unread.wanted(proto)
	if proto.Domain == "" && n.opset < 1 {
		im.Failf("the model names no version of the default domain")
	}
	if len(proto.Attributes) > 0 {
		n.read = map[string]bool{}
	}
	for i, name := range proto.Inputs {
		n.args[i] = im.lookup(s, name)
	}
	return n
}

// arg returns input i, which need not be a tensor, or nil if it is left out.
func (n *node) arg(i int) *ir.Value {
	if i >= len(n.args) {
		return nil
	}
	return n.args[i]
}

// optional returns input i, a tensor, or nil if it is left out.
func (n *node) optional(i int) *ir.Value {
	v := n.arg(i)
	if v != nil {
		n.Tensor(v)
	}
	return v
}

// in returns input i, a tensor.
func (n *node) in(i int) *ir.Value {
	v := n.optional(i)
	if v == nil {
		n.Failf("input %d is missing", i)
	}
	return v
}

// ranked returns input i, a tensor with from low to high axes.
func (n *node) ranked(i, low, high int) *ir.Value {
	v := n.in(i)
	if v.Rank() < low || v.Rank() > high {
		n.Ranked(v, "input \""+n.Inputs[i]+"\"", low, high)
	}
	return v
}

// atLeast returns input i, a tensor with that many axes or more.
func (n *node) atLeast(i, rank int) *ir.Value { return n.ranked(i, rank, ir.MaxRank) }

// all returns the inputs, which are one or more tensors.
func (n *node) all() []*ir.Value {
	for i := range max(len(n.args), 1) {
		n.in(i)
	}
	return n.args
}

// wants reports whether the graph reads output i.
func (n *node) wants(i int) bool { return i < len(n.wanted) && n.wanted[i] != "" }

// attribute returns the attribute of that name, or nil.
func (n *node) attribute(name string) *pb.Attribute {
	a := n.Attribute(name)
	if a == nil {
		return nil
	}
	n.read[name] = true
	if a.Ref != "" {
		return n.scope.attributes[a.Ref]
	}
	return a
}

func (n *node) has(name string) bool { return n.attribute(name) != nil }

// ignore accepts attributes that do not change the result.
func (n *node) ignore(names ...string) {
	for _, name := range names {
		n.attribute(name)
	}
}

// refuseUnread fails if the node has an attribute that its converter has not
// read, since that attribute might change the result.
func (n *node) refuseUnread() {
	for _, a := range n.Attributes {
		if !n.read[a.Name] && !strings.HasPrefix(a.Name, "_") && n.has(a.Name) {
			n.unsupported("unsupported attribute %q", a.Name)
		}
	}
}

func (n *node) require(names ...string) {
	for _, name := range names {
		if !n.has(name) {
			n.Failf("attribute %q is missing", name)
		}
	}
}

// list returns the values of an attribute, or nil if there is none.
func list[T int64 | float64 | string](n *node, name string, values func(*pb.Attribute) []T) []T {
	a := n.attribute(name)
	if a == nil {
		return nil
	}
	if len(values(a)) != len(a.Ints)+len(a.Floats)+len(a.Strings) || a.Tensor != nil || a.Graph != nil {
		n.Failf("attribute %q has the wrong type", name)
	}
	return values(a)
}

// only returns the one value of an attribute, or otherwise if the node does not
// have the attribute.
func only[T int | int64 | float64 | string](n *node, name string, values []T, otherwise T) T {
	if !n.has(name) {
		return otherwise
	}
	if len(values) != 1 {
		n.Failf("attribute %q must have one value, but has %d", name, len(values))
	}
	return values[0]
}

func (n *node) int64s(name string) []int64 {
	return list(n, name, func(a *pb.Attribute) []int64 { return a.Ints })
}

// ints returns counts, axes or the like. They fit in 32 bits, so arithmetic on them is safe.
func (n *node) ints(name string) []int { return n.narrow(n.int64s(name), name) }

func (n *node) narrow(wide []int64, what string) (ints []int) {
	ints = slices.Grow(ints, len(wide))
	for _, x := range wide {
		if x < math.MinInt32 || x > math.MaxInt32 {
			n.Failf("%s: %d is out of range", what, x)
		}
		ints = append(ints, int(x))
	}
	return ints
}

func (n *node) floats(name string) []float64 {
	return list(n, name, func(a *pb.Attribute) []float64 { return a.Floats })
}

func (n *node) texts(name string) []string {
	return list(n, name, func(a *pb.Attribute) []string { return a.Strings })
}

func (n *node) int(name string, otherwise int) int { return only(n, name, n.ints(name), otherwise) }

func (n *node) float(name string, otherwise float64) float64 {
	return only(n, name, n.floats(name), otherwise)
}

func (n *node) text(name, otherwise string) string { return only(n, name, n.texts(name), otherwise) }

func (n *node) flag(name string, otherwise bool) bool {
	if !n.has(name) {
		return otherwise
	}
	return n.int(name, 0) != 0
}

// count returns an attribute that must be positive. It is required if there is no default.
func (n *node) count(name string, otherwise int) int {
	if otherwise == 0 {
		n.require(name)
	}
	count := n.int(name, otherwise)
	if count < 1 {
		n.Failf("%s must be positive, but is %d", name, count)
	}
	return count
}

// choice returns an attribute that must be one of the choices, of which the first is the default.
func (n *node) choice(name string, choices ...string) string {
	choice := n.text(name, choices[0])
	if !slices.Contains(choices, choice) {
		n.unsupported("%s must be one of %q, but is %q", name, choices, choice)
	}
	return choice
}

// dtype returns the dtype that an attribute gives by its code.
func (n *node) dtype(name string, otherwise tensor.DType) tensor.DType {
	code := n.int(name, 0)
	if code == 0 && otherwise != 0 {
		return otherwise
	}
	return n.dtypeOf(pb.ElementType(code))
}

func (im *importer) dtypeOf(e pb.ElementType) tensor.DType {
	dtype, err := e.DType()
	if err != nil {
		im.unsupported("%w", err)
	}
	return dtype
}

func (n *node) graph(name string) *pb.Graph {
	a := n.attribute(name)
	if a == nil || a.Graph == nil {
		n.Failf("attribute %q must be a graph", name)
	}
	return a.Graph
}

// axis returns the attribute "axis" as a number from 0.
func (n *node) axis(otherwise, rank int) int { return n.Axis(n.int("axis", otherwise), rank) }

// distinctAxes returns axes as numbers from 0, in the order given.
func (n *node) distinctAxes(axes []int, rank int) []int {
	exact := make([]int, len(axes))
	for i, axis := range axes {
		exact[i] = n.Axis(axis, rank)
		if slices.Contains(exact[:i], exact[i]) {
			n.Failf("axes %v name one twice", axes)
		}
	}
	return exact
}

// operand returns a list of integers that older opsets give as an attribute, and newer ones as
// input i. It is nil if the node has neither.
func (n *node) operand(name string, i int) *ir.Value {
	if n.has(name) {
		return ir.NewConst(tensor.Vector(n.int64s(name)...))
	}
	return n.optional(i)
}

// axes returns the operand "axes", which is attribute or input i, and whether there is one.
func (n *node) axes(i int) ([]int, bool) {
	v := n.operand("axes", i)
	if v == nil {
		return nil, false
	}
	return n.fixedInts(v, "the axes"), true
}
