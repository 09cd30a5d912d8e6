package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
)

const (
	// newestOpset is the last version of the default domain whose meaning is known.
	newestOpset = 27
	// microsoft is the domain of ONNX Runtime's own operators.
	microsoft = "com.microsoft"
	// classical is the domain of the models that are not neural networks, such as decision trees.
	classical = "ai.onnx.ml"
	// preview is the domain of the operators that ONNX is trying out.
	preview = "ai.onnx.preview"
)

// A converter builds the outputs of a node. It may leave out those that the node does not use.
type converter func(n *node) []*ir.Value

// An operatorTable is a group of operators in one domain, under the heading that the docs give it.
type operatorTable struct {
	title, domain string
	converters    map[string]converter
}

var operatorTables = []operatorTable{
	elementwiseOperators, activationOperators, constantOperators, shapeOperators, indexOperators, searchOperators,
	reductionOperators, productOperators, windowOperators, normOperators, attentionOperators, recurrentOperators,
	imageOperators, detectionOperators, signalOperators, lossOperators, randomOperators, quantisedOperators, controlOperators, sequenceOperators,
	statefulOperators, previewOperators, transformerOperators, decoderOperators, microsoftStatefulOperators, microsoftQuantisedOperators,
	predictorOperators, featureOperators,
}

// single adapts the converter of an operator that has one output.
func single(convert func(n *node) *ir.Value) converter {
	return func(n *node) []*ir.Value { return []*ir.Value{convert(n)} }
}

func findConverter(id pb.ID) converter {
	if convert := registered(id); convert != nil {
		return convert
	}
	for _, f := range operatorTables {
		if convert := f.converters[id.Op]; convert != nil && f.domain == id.Domain {
			return convert
		}
	}
	return nil
}

// A resolver finds the meaning of each operator that the graph can reach.
type resolver struct {
	*Model
	missing map[string]bool
	pending []*pb.Function
}

func (m *Model) resolve(functions []*pb.Function) error {
	m.functions = map[pb.ID]*pb.Function{}
	m.converters = map[pb.ID]converter{}
	for _, f := range functions {
		if registered(f.ID) == nil {
			m.functions[f.ID] = f
		}
	}
	r := resolver{Model: m, missing: map[string]bool{}}
	r.visit(m.graph)
	version := m.opsets[""]
	for i := 0; i < len(r.pending); i++ {
		f := r.pending[i]
		r.visit(&f.Graph)
		r.visitAttributes(f.Defaults)
		f.Opsets[""] = cmp.Or(f.Opsets[""], m.opsets[""])
		version = max(version, f.Opsets[""])
	}
	switch {
	case len(r.missing) > 0:
		return unsupportedf("unsupported operators: %s", strings.Join(slices.Sorted(maps.Keys(r.missing)), ", "))
	case version > newestOpset:
		return unsupportedf("the model uses opset %d, and the newest that is supported is %d", version, newestOpset)
	case m.expansion(m.graph, map[*pb.Graph]int{}, 0) > maxNodes:
		return fmt.Errorf("the model's functions recurse, nest more than %d deep, or expand to more than %d nodes", maxDepth, maxNodes)
	case len(m.opsets) == 0:
		return fmt.Errorf("%w: it names no opset", pb.ErrFormat)
	}
	return nil
}

// expansion returns the number of nodes in g once its functions are inlined, or one more than the
// limit, so that a small file that would pass it is refused without the work.
func (m *Model) expansion(g *pb.Graph, known map[*pb.Graph]int, depth int) int {
	size, ok := known[g]
	if ok {
		return size
	}
	known[g] = maxNodes + 1 // A function that calls itself finds this, and so is refused.
	if depth > maxDepth {
		return known[g]
	}
	for _, n := range g.Nodes {
		size++
		if f := m.functions[n.ID]; f != nil {
			size += m.expansion(&f.Graph, known, depth+1)
		}
		for _, a := range n.Attributes {
			if a.Graph != nil && size <= maxNodes {
				size += m.expansion(a.Graph, known, depth+1)
			}
		}
		size = min(size, maxNodes+1)
	}
	known[g] = size
	return size
}

func (r *resolver) visit(g *pb.Graph) {
	for _, n := range g.Nodes {
		r.visitAttributes(n.Attributes)
		if r.converters[n.ID] != nil {
			continue
		}
		if f := r.functions[n.ID]; f != nil {
			r.converters[n.ID] = inline
			r.pending = append(r.pending, f)
			continue
		}
		r.converters[n.ID] = findConverter(n.ID)
		if r.converters[n.ID] == nil {
			r.missing[n.String()] = true
		}
	}
	sortNodes(g)
}

func (r *resolver) visitAttributes(attributes []*pb.Attribute) {
	for _, a := range attributes {
		if a.Graph != nil {
			r.visit(a.Graph)
		}
	}
}

// sortNodes puts each node after those that it reads, as the standard asks and not every tool
// does. It moves none that is in order already. A cycle is left to be found as an undefined name.
func sortNodes(g *pb.Graph) {
	producer := make(map[string]int, len(g.Nodes))
	for i, n := range g.Nodes {
		for _, name := range n.Outputs {
			producer[name] = i
		}
	}
	delete(producer, "")
	const unseen, open, placed = 0, 1, 2
	state := make([]uint8, len(g.Nodes))
	sorted := make([]*pb.Node, 0, len(g.Nodes))
	var stack []int
	for i := range g.Nodes {
		for stack = append(stack, i); len(stack) > 0; {
			top := stack[len(stack)-1]
			if state[top] == unseen {
				state[top] = open
				reads(g.Nodes[top], func(name string) {
					if j, ok := producer[name]; ok && state[j] == unseen {
						stack = append(stack, j)
					}
				})
				continue
			}
			stack = stack[:len(stack)-1]
			if state[top] == open {
				state[top] = placed
				sorted = append(sorted, g.Nodes[top])
			}
		}
	}
	g.Nodes = sorted
}

// reads visits each name that n or a graph inside it may take from the graph around n.
func reads(n *pb.Node, visit func(name string)) {
	for _, name := range n.Inputs {
		visit(name)
	}
	for _, a := range n.Attributes {
		if a.Graph == nil {
			continue
		}
		own := map[string]bool{}
		for _, v := range a.Graph.Inputs {
			own[v.Name] = true
		}
		for _, t := range a.Graph.Initializers {
			own[t.Name] = true
		}
		outer := func(name string) {
			if !own[name] {
				visit(name)
			}
		}
		for _, inner := range a.Graph.Nodes {
			reads(inner, outer)
			for _, name := range inner.Outputs {
				own[name] = true
			}
		}
		for _, v := range a.Graph.Outputs {
			outer(v.Name)
		}
	}
}
