package onnx

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/onnx/internal/pb"
)

// An OutputError reports a name that was given to [ParseFor], and is not that of an output.
type OutputError struct {
	Name    string
	Outputs []string // Those that the model has.
}

func (e *OutputError) Error() string { return fmt.Sprintf("there is no output %q", e.Name) }

// narrow leaves a graph with only the named outputs, and the nodes that they need.
func narrow(g *pb.Graph, names []string) error {
	var all []string
	for _, output := range g.Outputs {
		all = append(all, output.Name)
	}
	var chosen []pb.Value
	needed := map[string]bool{}
	for _, name := range names {
		at := slices.Index(all, name)
		if at < 0 {
			return &OutputError{Name: name, Outputs: all}
		}
		chosen = append(chosen, g.Outputs[at])
		needed[name] = true
	}
	g.Outputs = chosen

	sortNodes(g)
	isNeeded := func(name string) bool { return name != "" && needed[name] }
	for i, n := range slices.Backward(g.Nodes) {
		if slices.ContainsFunc(n.Outputs, isNeeded) {
			reads(n, func(name string) { needed[name] = true })
		} else {
			g.Nodes[i] = nil
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *pb.Node) bool { return n == nil })
	return nil
}
