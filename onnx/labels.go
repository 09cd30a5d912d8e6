package onnx

// Tenon has no tensors of strings, but a classifier's classes are often strings. Those are all known when
// the model is read, so such a tensor is replaced by int64 codes, which are positions in a list of names.
// This file follows the lists through the graph to the outputs, where they become metadata. It follows
// the names of a matrix's columns in the same way.

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// labels are the names that go with a tensor. Most have none.
type labels struct {
	names []string
	coded bool // Whether the tensor stands for strings. Otherwise the names are those of its columns.
}

var (
	// movesStrings lists the operators that only move or pick the elements of their first input.
	movesStrings = []string{
		"ArrayFeatureExtractor", "Expand", "Flatten", "Gather", "GatherElements", "Identity", "Reshape", "Slice",
		"Squeeze", "Transpose", "Unsqueeze",
	}
	// readsStrings lists the others that may be given strings as their first input.
	readsStrings = []string{"Cast", "CategoryMapper", "LabelEncoder", "Shape"}
	// keepsColumns lists the operators that exporters put between a classifier's scores and the output.
	keepsColumns = []string{"Cast", "Identity", "Normalizer", "Sigmoid", "Softmax"}
)

// encode returns the code of each string, and the names that the codes stand for.
func encode(strings []string) (codes []int64, names []string) {
	known := map[string]int64{}
	for _, s := range strings {
		if _, ok := known[s]; !ok {
			known[s] = int64(len(names))
			names = append(names, s)
		}
		codes = append(codes, known[s])
	}
	return codes, names
}

// defineStrings defines the name of an initializer that holds strings.
func (im *importer) defineStrings(s *scope, t *pb.Tensor) {
	codes, names := encode(t.Strings)
	shape := types.Ints(t.Shape...)
	if len(shape) > ir.MaxRank || !shape.Len().Is(int64(len(codes))) || slices.ContainsFunc(t.Shape, func(n int64) bool { return n < 0 }) {
		im.Failf("tensor %q has the shape %v, but %d strings", t.Name, t.Shape, len(codes))
	}
	s.values[t.Name] = im.reshape(ir.NewConst(tensor.Vector(codes...)), shape...)
	im.setLabels(s, t.Name, labels{names: names, coded: true})
}

// labelsOf returns those of the value that a name has in a scope.
func (s *scope) labelsOf(name string) labels {
	for ; s != nil; s = s.outer {
		if _, defined := s.values[name]; defined {
			return s.labels[name]
		}
	}
	return labels{}
}

func (im *importer) setLabels(s *scope, name string, l labels) {
	im.labelled = true
	if s.labels == nil {
		s.labels = map[string]labels{}
	}
	s.labels[name] = l
}

func (n *node) inputLabels(i int) labels {
	if i >= len(n.Inputs) {
		return labels{}
	}
	return n.scope.labelsOf(n.Inputs[i])
}

// label gives labels to output i.
func (n *node) label(i int, l labels) {
	if n.wants(i) {
		n.setLabels(n.scope, n.Outputs[i], l)
	}
}

// passLabels hands the labels of a node's first input on to its output, where they still hold. It refuses
// strings to an operator that would take their codes for numbers.
func (n *node) passLabels() {
	if !n.labelled {
		return
	}
	isBuiltIn := n.model.functions[n.ID] == nil && registered(n.ID) == nil
	isAmong := func(operators []string) bool { return isBuiltIn && slices.Contains(operators, n.Op) }
	for i, name := range n.Inputs {
		if n.inputLabels(i).coded && (i > 0 || !isAmong(movesStrings) && !isAmong(readsStrings)) {
			n.unsupported("input %q is strings, which this operator cannot take", name)
		}
	}
	first := n.inputLabels(0)
	if first.coded && isAmong(movesStrings) || !first.coded && first.names != nil && isAmong(keepsColumns) {
		n.label(0, first)
	}
}

// castOrKeepStrings converts Cast, which can only leave strings as they are.
func castOrKeepStrings(n *node) *ir.Value {
	given := n.inputLabels(0)
	if !given.coded {
		return n.castTo(n.elementType("to", 0))
	}
	if pb.ElementType(n.int("to", 0)) != pb.String {
		n.unsupported("strings cannot be cast to numbers")
	}
	n.label(0, given)
	return cast(n, tensor.Int64)
}

// outputLabels returns the labels of those outputs of a graph that have any.
func (s *scope) outputLabels(g *pb.Graph) map[string][]string {
	all := map[string][]string{}
	for _, output := range g.Outputs {
		if names := s.labelsOf(output.Name).names; names != nil {
			all[output.Name] = names
		}
	}
	return all
}

// refuseStringOutputs fails if a subgraph or a function gives strings, whose labels would be lost.
func (im *importer) refuseStringOutputs(s *scope, g *pb.Graph) {
	for _, output := range g.Outputs {
		if s.labelsOf(output.Name).coded {
			im.unsupported("output %q is strings, which only the model itself can give", output.Name)
		}
	}
}
