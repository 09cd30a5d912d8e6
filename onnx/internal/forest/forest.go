// Package forest turns decision trees, as ONNX describes them, into the tables of a [kernel.Forest].
//
// ONNX has seven kinds of test, and the kernel has one: whether a feature is at most a threshold. So
// x < t becomes a comparison with the number before t, x >= t and x > t exchange their children, and
// a test of equality or of membership becomes a binary search. The nodes are then sorted so that each
// comes before its children.
package forest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A Link is the position of a branch among those of an [Ensemble], or else what [LeafLink] returns.
type Link int32

// LeafLink returns the link to the leaf at a position.
func LeafLink(leaf int) Link { return Link(-1 - leaf) }

// A Test compares a feature with a threshold. The numbers are those of ONNX's TreeEnsemble.
type Test int

// The tests.
const (
	AtMost Test = iota
	Less
	AtLeast
	Greater
	Equal
	NotEqual
	Member
)

// A Branch tests one feature, and follows one of two links.
type Branch struct {
	Feature   int
	Test      Test
	Threshold float64
	Members   []float64 // The set, if the test is [Member].
	// MissingIsTrue makes a feature that is NaN pass the test. Otherwise it passes only [NotEqual].
	MissingIsTrue bool
	True, False   Link
}

// A Weight is what one leaf gives to one target.
type Weight struct {
	Leaf, Target int
	Value        float64
}

// An Ensemble is some trees. Its links and its weights' leaves must be in range.
type Ensemble struct {
	kernel.Forest
	Roots    []Link
	Branches []Branch
	Leaves   int
	Weights  []Weight
}

// Features returns the number of features that a row must have.
func (e *Ensemble) Features() int {
	n := 0
	for _, b := range e.Branches {
		n = max(n, b.Feature+1)
	}
	return n
}

// Tables returns the kernel's operands after the data, for data of a dtype.
func (e *Ensemble) Tables(dtype tensor.DType) ([]*tensor.Tensor, error) {
	s := splitter{narrow: dtype == tensor.Float32, nodes: make([]node, len(e.Branches))}
	for i, b := range e.Branches {
		if b.Feature < 0 {
			return nil, fmt.Errorf("a node tests feature %d", b.Feature)
		}
		if b.Test < AtMost || b.Test > Member {
			return nil, fmt.Errorf("a node has the unknown mode %d", b.Test)
		}
		first := s.split(b) // It may append to the nodes.
		s.nodes[i] = first
	}
	order, err := parentsFirst(s.nodes)
	if err != nil {
		return nil, err
	}
	roots, nodes, thresholds := renumber(s.nodes, order, e.Roots, dtype)
	leaves, offsets, err := e.leafTables(dtype)
	return []*tensor.Tensor{roots, nodes, thresholds, leaves, offsets}, err
}

// parentsFirst sorts the nodes by Kahn's algorithm. Each tree comes out together, a level at a time.
func parentsFirst(nodes []node) ([]Link, error) {
	parents := make([]int32, len(nodes))
	for _, n := range nodes {
		for _, child := range n.links {
			if child >= 0 {
				parents[child]++
			}
		}
	}
	order := make([]Link, 0, len(nodes))
	const placed = -1
	place := func(n Link) {
		if parents[n] == 0 {
			parents[n] = placed
			order = append(order, n)
		}
	}
	visited := 0
	for root := range nodes {
		for place(Link(root)); visited < len(order); visited++ {
			for _, child := range nodes[order[visited]].links {
				if child >= 0 {
					parents[child]--
					place(child)
				}
			}
		}
	}
	if len(order) < len(nodes) {
		return nil, errors.New("a tree has a cycle")
	}
	return order, nil
}

// renumber returns the kernel's tables of roots, nodes and thresholds, with the nodes in an order.
func renumber(nodes []node, order, roots []Link, dtype tensor.DType) (rootTable, nodeTable, thresholds *tensor.Tensor) {
	positions := make([]int32, len(nodes))
	for position, n := range order {
		positions[n] = int32(position)
	}
	appendLinks := func(table []int32, links []Link) []int32 {
		for _, link := range links {
			if link >= 0 {
				link = Link(positions[link])
			}
			table = append(table, int32(link))
		}
		return table
	}
	fields := make([]int32, 0, len(nodes)*kernel.NodeColumns)
	thresholds, _ = tensor.Zeros(dtype, len(nodes)) // It is smaller than the nodes.
	for position, n := range order {
		fields = appendLinks(append(fields, nodes[n].feature), nodes[n].links[:])
		thresholds.Set(position, tensor.FloatScalar(dtype, nodes[n].threshold))
	}
	nodeTable, _ = tensor.New(fields, len(nodes), kernel.NodeColumns) // The lengths agree.
	return tensor.Vector(appendLinks(nil, roots)...), nodeTable, thresholds
}

// maxLeafWeights bounds the table of leaves, which is as wide as its widest, so that a small file cannot
// ask for a huge one.
const maxLeafWeights = 1 << 28

// leafTables returns the kernel's tables of leaves and of offsets.
func (e *Ensemble) leafTables(dtype tensor.DType) (leaves, offsets *tensor.Tensor, err error) {
	first := slices.Repeat([]int32{math.MaxInt32}, e.Leaves)
	for _, w := range e.Weights {
		if w.Target < 0 || w.Target >= e.Targets {
			return nil, nil, fmt.Errorf("a leaf has a weight for target %d, but there are %d", w.Target, e.Targets)
		}
		first[w.Leaf] = min(first[w.Leaf], int32(w.Target))
	}
	width := 1
	for _, w := range e.Weights {
		width = max(width, w.Target-int(first[w.Leaf])+1)
	}
	if e.Leaves > maxLeafWeights/width {
		return nil, nil, fmt.Errorf("%d leaves of %d weights are more than the limit of %d", e.Leaves, width, maxLeafWeights)
	}
	for leaf := range first {
		first[leaf] = min(first[leaf], int32(e.Targets-width))
	}
	leaves, err = tensor.Zeros(dtype, e.Leaves, width)
	if err != nil {
		return nil, nil, err
	}
	identity, combine := reducer(e.Op)
	for i := range leaves.Len() {
		leaves.Set(i, tensor.FloatScalar(dtype, identity))
	}
	for _, w := range e.Weights {
		at := w.Leaf*width + w.Target - int(first[w.Leaf])
		leaves.Set(at, tensor.FloatScalar(dtype, combine(leaves.At(at).Float(), w.Value)))
	}
	return leaves, tensor.Vector(first...), nil
}

func reducer(op kernel.Reducer) (identity float64, combine func(a, b float64) float64) {
	switch op {
	case kernel.Minimum:
		return math.Inf(1), math.Min
	case kernel.Maximum:
		return math.Inf(-1), math.Max
	}
	return 0, func(a, b float64) float64 { return a + b }
}
