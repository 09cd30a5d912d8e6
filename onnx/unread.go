package onnx

import (
	"slices"

	"github.com/tenon/tenon/onnx/internal/pb"
)

// unread lists what a model names and no result of it depends on. The importer passes over these,
// so they cost nothing, and need not be of a kind that it supports.
type unread struct {
	initializers map[*pb.Tensor]bool
	// outputs holds the outputs of each node that has some unread ones, with "" in their place.
	outputs map[*pb.Node][]string
}

// findUnread removes from the model's graphs the nodes of which no output is read, and returns what
// else is unread. The nodes must be sorted.
func (m *Model) findUnread() unread {
	u := unread{initializers: map[*pb.Tensor]bool{}, outputs: map[*pb.Node][]string{}}
	u.visit(m.graph)
	for id, f := range m.functions {
		if m.converters[id] != nil {
			u.visit(&f.Graph)
		}
	}
	return u
}

// visit goes through the nodes from last to first, so it meets a value's readers before its node.
func (u unread) visit(g *pb.Graph) {
	read := make(map[string]bool, len(g.Nodes))
	for _, output := range g.Outputs {
		read[output.Name] = true
	}
	isRead := func(name string) bool { return name != "" && read[name] }
	var kept []*pb.Node
	for _, n := range slices.Backward(g.Nodes) {
		if !slices.ContainsFunc(n.Outputs, isRead) {
			continue
		}
		kept = append(kept, n)
		u.recordOutputs(n, read)
		for _, a := range n.Attributes {
			if a.Graph != nil {
				u.visit(a.Graph)
			}
		}
		reads(n, func(name string) { read[name] = true })
	}
	slices.Reverse(kept)
	g.Nodes = kept
	for _, t := range g.Initializers {
		if !read[t.Name] {
			u.initializers[t] = true
		}
	}
}

func (u unread) recordOutputs(n *pb.Node, read map[string]bool) {
	for i, name := range n.Outputs {
		if read[name] {
			continue
		}
		if u.outputs[n] == nil {
			u.outputs[n] = slices.Clone(n.Outputs)
		}
		u.outputs[n][i] = ""
	}
}

// wanted returns the names of a node's outputs, with "" for each that nothing reads.
func (u unread) wanted(n *pb.Node) []string {
	if outputs, ok := u.outputs[n]; ok {
		return outputs
	}
	return n.Outputs
}
