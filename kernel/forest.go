package kernel

import (
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Forest evaluates an ensemble of decision trees on each row of its data. Its operands are:
//
//	data        (rows, features)  float32 or float64
//	roots       (trees)           int32: a link for each tree
//	nodes       (nodes, 4)        int32: a feature, and three links: see [NodeFeature]
//	thresholds  (nodes)           in the data's dtype
//	leaves      (leaves, width)   in the data's dtype
//	offsets     (leaves)          int32: the target that each leaf's first weight is for
//
// A row walks down each tree from its root. A node compares one feature of the row with its threshold,
// and follows one of its links. A link is the number of a later node, or else is -1 - i for leaf i,
// where the walk ends. That leaf has a weight for each of a run of targets. The value is
// (rows, Targets): for each target, its weights combined by Op, which is Sum, Minimum or Maximum, in
// the order of the trees.
//
// Any tables are safe to run. A link that names no later node is taken for a leaf, so every walk ends,
// and a feature, a leaf or an offset that is out of range is clamped.
type Forest struct {
	Targets int
	Op      Reducer
}

// The columns of a [Forest]'s table of nodes.
const (
	NodeFeature = iota
	NodeMissing // The link to follow if the feature, or the threshold, is NaN.
	NodeAtMost  // The link to follow if the feature is at most the threshold.
	NodeAbove   // The link to follow if it is greater.
	NodeColumns // The number of columns.
)

// Traits implements [Family].
func (Forest) Traits() Traits { return Traits{Name: "forest", Operands: 6, Rereads: true} }

func init() {
	Define(FamilyDef[Forest]{
		Rule:      Forest.rule,
		Reference: Forest.reference,
		Axis: func(_ Forest, axis, _ int, _ []types.Shape) (Axis, bool) {
			return Axis{Operands: []int{0, Whole, Whole, Whole, Whole, Whole}}, axis == 0
		},
	})
}

func (f Forest) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	data, roots, nodes := in[0], in[1], in[2]
	thresholds, leaves, offsets := in[3], in[4], in[5]
	f.Op.rule(c, data, Sum, Minimum, Maximum)
	requireRank(c, "the data", data, 2, 2)
	requireRank(c, "the roots", roots, 1, 1)
	requireRank(c, "the nodes", nodes, 2, 2)
	requireRank(c, "the thresholds", thresholds, 1, 1)
	requireRank(c, "the leaves", leaves, 2, 2)
	requireRank(c, "the offsets", offsets, 1, 1)
	if d := requireSameDType(c, data, thresholds, leaves); d != tensor.Float32 && d != tensor.Float64 {
		c.Failf("want float32 or float64, got %v", data)
	}
	if requireSameDType(c, roots, nodes, offsets) != tensor.Int32 {
		c.Failf("want int32 as links, got %v", nodes)
	}
	targets := types.Int(f.Targets)
	c.Equal(nodes.Shape[1], types.Int(NodeColumns), "a node is a feature and three links")
	c.Equal(thresholds.Shape[0], nodes.Shape[0], "each node has one threshold")
	c.Equal(offsets.Shape[0], leaves.Shape[0], "each leaf has one offset")
	c.AtMost(types.Int(1), data.Shape[1], "the data has no features")
	c.AtMost(types.Int(1), leaves.Shape[0], "there are no leaves")
	c.AtMost(leaves.Shape[1], targets, "a leaf has more weights than there are targets")
	return types.Tensor{Shape: types.Shape{data.Shape[0], targets}, DType: data.DType}
}

func (f Forest) reference(in []View, value View) error {
	roots, leaves, offsets := in[1], in[4], in[5]
	width := leaves.Shape[1]
	totals := make([]accumulator, f.Targets)
	for row := range value.Shape[0] {
		for target := range totals {
			totals[target] = newAccumulator(f.Op, value.DType)
		}
		for tree := range roots.Shape[0] {
			leaf := walkTree(in, row, roots.At([]int{tree}))
			offset := clampedTo(offsets.At([]int{leaf}).Int(), f.Targets-width)
			for i := range width {
				totals[offset+i].add(leaves.At([]int{leaf, i}), 0)
			}
		}
		for target := range totals {
			value.Set([]int{row, target}, totals[target].value())
		}
	}
	return nil
}

// walkTree returns the leaf that a row of a [Forest]'s data reaches from a root.
func walkTree(in []View, row int, root tensor.Scalar) int {
	data, nodes := in[0], in[2]
	thresholds, leaves := in[3], in[4]
	link := root.Int()
	for node := -1; int64(node) < link && link < int64(nodes.Shape[0]); {
		node = int(link)
		feature := clampedTo(nodes.At([]int{node, NodeFeature}).Int(), data.Shape[1]-1)
		x := data.At([]int{row, feature}).Float()
		threshold := thresholds.At([]int{node}).Float()
		column := NodeMissing
		if x <= threshold {
			column = NodeAtMost
		} else if x > threshold {
			column = NodeAbove
		}
		link = nodes.At([]int{node, column}).Int()
	}
	return clampedTo(-1-link, leaves.Shape[0]-1)
}

// clampedTo returns i if it is from 0 to last, and otherwise last.
func clampedTo(i int64, last int) int { return int(min(uint64(i), uint64(last))) }
