package onnx

// This file reads ensembles of decision trees. ONNX has two forms. The older, of TreeEnsembleClassifier
// and TreeEnsembleRegressor, lists branches and leaves together, and names each by its tree and its
// number there. The newer, of TreeEnsemble, lists them apart, and names each by its position.

import (
	"math"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/onnx/internal/forest"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// These list the names of the older form, in the order of the newer form's numbers.
var (
	aggregates  = []string{"AVERAGE", "SUM", "MIN", "MAX"}
	branchModes = []string{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"}
)

func treeRegressor(n *node) *ir.Value {
	e := n.numberedTrees("target")
	e.Targets = n.count("n_targets", 1)
	scores := n.evaluate(e, n.samples(), n.choice("aggregate_function", "SUM", "AVERAGE", "MIN", "MAX"), n.numbers("base_values"))
	return n.transformed(n.cast(scores, tensor.Float32), n.postTransform())
}

func treeClassifier(n *node) []*ir.Value {
	e := n.numberedTrees("class")
	classes := n.classes("classlabels_int64s")
	base := n.numbers("base_values")
	e.Targets = len(classes.names)
	scoresOnly := func(class int) bool {
		return len(e.Weights) > 0 && !slices.ContainsFunc(e.Weights, func(w forest.Weight) bool { return w.Target != class })
	}
	if e.Targets == 2 && (scoresOnly(0) || scoresOnly(1)) {
		return n.binaryTrees(e, classes, base)
	}
	scores := n.evaluate(e, n.samples(), "SUM", base)
	return n.verdict(classes, n.best(scores), n.transformed(n.cast(scores, tensor.Float32), n.postTransform()))
}

// binaryTrees converts a classifier of two classes whose leaves all speak of one. Whichever that is,
// exporters mean its score to be the second class's: a probability if no weight is negative, as in a
// random forest, and otherwise a margin, as in boosting.
func (n *node) binaryTrees(e *forest.Ensemble, classes classes, base []float64) []*ir.Value {
	scored := e.Weights[0].Target
	if len(base) == 2 {
		base = base[scored : scored+1]
	}
	transform := n.postTransform()
	isProbability := transform != "LOGISTIC"
	for i, w := range e.Weights {
		isProbability = isProbability && w.Value >= 0
		e.Weights[i].Target = 0
	}
	e.Targets = 1
	score := n.evaluate(e, n.samples(), "SUM", base)
	threshold := 0.0
	if isProbability {
		threshold = 0.5
	}
	return n.verdict(classes, n.exceeds(score, threshold), n.bothClasses(n.cast(score, tensor.Float32), transform, isProbability))
}

func treeEnsemble(n *node) *ir.Value {
	x := n.ranked(0, 2, 2)
	e := n.positionalTrees()
	scores := n.evaluate(e, x, n.enumerated("aggregate_function", 1, aggregates), nil)
	return n.cast(n.transformed(scores, n.enumerated("post_transform", 0, postTransforms)), x.DType())
}

// enumerated returns the name of an attribute that is given as its position in a list.
func (n *node) enumerated(attribute string, otherwise int, names []string) string {
	i := n.int(attribute, otherwise)
	if i < 0 || i >= len(names) {
		n.Failf("%s must be from 0 to %d, but is %d", attribute, len(names)-1, i)
	}
	return names[i]
}

// evaluate returns the scores of the rows of x, plus any base values. They are in float64 if x is, and
// otherwise in float32.
func (n *node) evaluate(e *forest.Ensemble, x *ir.Value, aggregate string, base []float64) *ir.Value {
	if x.DType() != tensor.Float64 {
		x = n.cast(x, tensor.Float32)
	}
	if len(e.Roots) == 0 {
		n.Failf("there are no trees")
	}
	n.AtMost(types.Int(e.Features()), n.dim(x, 1), "the trees test more features than the input has")
	e.Op = map[string]kernel.Reducer{"AVERAGE": kernel.Sum, "SUM": kernel.Sum, "MIN": kernel.Minimum, "MAX": kernel.Maximum}[aggregate]
	tables, err := e.Tables(x.DType())
	if err != nil {
		n.Failf("%w", err)
	}
	args := []*ir.Value{x}
	for _, table := range tables {
		args = append(args, ir.NewConst(table))
	}
	scores := ops.KernelForest.Call(n.Builder, e.Forest, args...)
	switch aggregate {
	case "AVERAGE":
		scores = n.div(scores, like(scores, float64(len(e.Roots))))
	case "MIN", "MAX": // A target for which no leaf had a weight scores 0.
		scores = n.where(n.equal(n.op(ops.Abs, scores), like(scores, math.Inf(1))), like(scores, 0), scores)
	}
	return n.plus(scores, base, "base_values")
}

// column returns a list of integers that must have one for each of some things.
func (n *node) column(name string, length int) []int {
	values := n.ints(name)
	n.requireLength(name, len(values), length)
	return values
}

// missingIsTrue returns, for each of some nodes, whether a NaN passes its test.
func (n *node) missingIsTrue(nodes int) []int {
	const name = "nodes_missing_value_tracks_true"
	if len(n.int64s(name)) == 0 {
		return make([]int, nodes)
	}
	return n.column(name, nodes)
}

// A treeNode names a branch or a leaf in the older form.
type treeNode struct{ tree, node int32 }

// numberedTrees reads the older form. The attributes of the leaves' weights begin with the prefix.
func (n *node) numberedTrees(prefix string) *forest.Ensemble {
	n.ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
	modes := n.texts("nodes_modes")
	trees := n.column("nodes_treeids", len(modes))
	e := &forest.Ensemble{}
	links := make(map[treeNode]forest.Link, len(modes))
	started := map[int]bool{}
	branches := 0
	for i, id := range n.column("nodes_nodeids", len(modes)) {
		link := forest.Link(branches)
		if modes[i] == "LEAF" {
			link = forest.LeafLink(e.Leaves)
			e.Leaves++
		} else {
			branches++
		}
		links[treeNode{int32(trees[i]), int32(id)}] = link
		if len(links) <= i {
			n.Failf("tree %d has two nodes numbered %d", trees[i], id)
		}
		if !started[trees[i]] { // The first node of a tree is its root.
			started[trees[i]] = true
			e.Roots = append(e.Roots, link)
		}
	}
	find := func(tree, node int) forest.Link {
		link, ok := links[treeNode{int32(tree), int32(node)}]
		if !ok {
			n.Failf("tree %d has no node %d", tree, node)
		}
		return link
	}
	e.Branches = n.numberedBranches(modes, trees, find)
	e.Weights = n.numberedWeights(prefix, find)
	return e
}

func (n *node) numberedBranches(modes []string, trees []int, find func(tree, node int) forest.Link) []forest.Branch {
	branches := make([]forest.Branch, 0, len(modes)/2)
	features := n.column("nodes_featureids", len(modes))
	ifTrue := n.column("nodes_truenodeids", len(modes))
	ifFalse := n.column("nodes_falsenodeids", len(modes))
	missing := n.missingIsTrue(len(modes))
	thresholds := n.numbers("nodes_values")
	n.requireLength("nodes_values", len(thresholds), len(modes))
	for i, mode := range modes {
		if mode == "LEAF" {
			continue
		}
		test := slices.Index(branchModes, mode)
		if test < 0 {
			n.unsupported("a node has the unknown mode %q", mode)
		}
		branches = append(branches, forest.Branch{
			Feature: features[i], Test: forest.Test(test), Threshold: thresholds[i], MissingIsTrue: missing[i] != 0,
			True: find(trees[i], ifTrue[i]), False: find(trees[i], ifFalse[i]),
		})
	}
	return branches
}

func (n *node) numberedWeights(prefix string, find func(tree, node int) forest.Link) []forest.Weight {
	values := n.numbers(prefix + "_weights")
	trees := n.column(prefix+"_treeids", len(values))
	nodes := n.column(prefix+"_nodeids", len(values))
	weights := make([]forest.Weight, 0, len(values))
	for i, target := range n.column(prefix+"_ids", len(values)) {
		if link := find(trees[i], nodes[i]); link < 0 { // Some exporters give weights to branches, which count for nothing.
			weights = append(weights, forest.Weight{Leaf: int(-1 - link), Target: target, Value: values[i]})
		}
	}
	return weights
}

// positionalTrees reads the newer form.
func (n *node) positionalTrees() *forest.Ensemble {
	n.ignore("nodes_hitrates")
	modes := n.tensorNumbers("nodes_modes")
	thresholds := n.tensorNumbers("nodes_splits")
	n.requireLength("nodes_splits", len(thresholds), len(modes))
	values := n.tensorNumbers("leaf_weights")
	e := &forest.Ensemble{Forest: kernel.Forest{Targets: n.count("n_targets", 0)}, Leaves: len(values)}
	for leaf, target := range n.column("leaf_targetids", len(values)) {
		e.Weights = append(e.Weights, forest.Weight{Leaf: leaf, Target: target, Value: values[leaf]})
	}
	link := func(position int, isLeaf bool) forest.Link {
		switch {
		case position >= 0 && isLeaf && position < len(values):
			return forest.LeafLink(position)
		case position < 0 || isLeaf || position >= len(modes):
			n.Failf("a tree leads to position %d, but there are %d nodes and %d leaves", position, len(modes), len(values))
		}
		return forest.Link(position)
	}
	children := func(side string) (links []forest.Link) {
		isLeaf := n.column("nodes_"+side+"leafs", len(modes))
		for i, position := range n.column("nodes_"+side+"nodeids", len(modes)) {
			links = append(links, link(position, isLeaf[i] != 0))
		}
		return links
	}
	for _, root := range n.ints("tree_roots") {
		e.Roots = append(e.Roots, link(root, false))
	}
	ifTrue, ifFalse := children("true"), children("false")
	missing := n.missingIsTrue(len(modes))
	members := n.tensorNumbers("membership_values")
	for i, feature := range n.column("nodes_featureids", len(modes)) {
		b := forest.Branch{
			Feature: feature, Test: forest.Test(modes[i]), Threshold: thresholds[i], MissingIsTrue: missing[i] != 0,
			True: ifTrue[i], False: ifFalse[i],
		}
		if b.Test == forest.Member {
			b.Members, members = n.nextSet(members)
		}
		e.Branches = append(e.Branches, b)
	}
	return e
}

// nextSet cuts the first set from a list in which a NaN, or the end, ends each.
func (n *node) nextSet(members []float64) (set, rest []float64) {
	if len(members) == 0 {
		n.Failf("membership_values has fewer sets than there are nodes that test one")
	}
	end := slices.IndexFunc(members, math.IsNaN)
	if end < 0 {
		return members, nil
	}
	return members[:end], members[end+1:]
}
