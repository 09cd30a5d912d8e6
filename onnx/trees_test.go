package onnx

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func tensorAttribute(name, value string) []byte {
	return message(5, text(1, name), message(5, tensorFields("", literal(value))))
}

// The first tree asks whether x is 1, 3 or 7, and then whether it is above 2. The second is one leaf.
func TestTreeEnsembleTestsMembership(t *testing.T) {
	m := parse(t, file(18, "y", input("x", "float64[n,1]"), op("y = ai.onnx.ml.TreeEnsemble(x) n_targets=2 tree_roots=2,0 "+
		"nodes_featureids=0,0,0 nodes_truenodeids=3,1,1 nodes_trueleafs=1,1,0 nodes_falsenodeids=3,2,0 nodes_falseleafs=1,1,1 "+
		"nodes_missing_value_tracks_true=0,0,1 leaf_targetids=0,0,0,1",
		tensorAttribute("nodes_modes", "uint8[3] 0 3 6"), tensorAttribute("nodes_splits", "float64[3] 0 2 0"),
		tensorAttribute("membership_values", "float64[4] 7 1 3 nan"), tensorAttribute("leaf_weights", "float64[4] 10 20 30 5"))))
	expect(t, m, []string{"float64[6,1] 1 2 3 7 7.5 nan"}, "float64[6,2] 30 5 10 5 20 5 20 5 10 5 30 5")
}

const stump = "nodes_treeids=0,0,0 nodes_nodeids=0,1,2 nodes_featureids=0,0,0 nodes_values=0.5,0.0,0.0 " +
	"nodes_modes=BRANCH_LEQ,LEAF,LEAF nodes_truenodeids=1,0,0 nodes_falsenodeids=2,0,0 " +
	"class_treeids=0,0 class_nodeids=1,2 class_ids=0,0 class_weights=0.25,0.75 classlabels_int64s=4,9"

func stumpModel(t *testing.T, attributes string) *Model {
	return parse(t, file(18, "y,p", input("x", "float32[n,1]"), op("y, p = ai.onnx.ml.TreeEnsembleClassifier(x) "+attributes)))
}

// This is how scikit-learn's trees of two classes are exported, and what scikit-learn itself gives.
func TestBinaryTreesGiveProbabilities(t *testing.T) {
	expect(t, stumpModel(t, stump), []string{"float32[2,1] 0 1"}, "int64[2] 4 9", "float32[2,2] 0.75 0.25 0.25 0.75")
}

func TestFaultyTreesAreRefused(t *testing.T) {
	for _, c := range []struct{ old, faulty, want string }{
		{"truenodeids=1", "truenodeids=0", "a tree has a cycle"},
		{"truenodeids=1", "truenodeids=5", "tree 0 has no node 5"},
		{"nodes_nodeids=0,1,2", "nodes_nodeids=0,1,1", "two nodes numbered 1"},
		{"featureids=0", "featureids=1", "more features than the input has"},
		{"featureids=0", "featureids=-1", "tests feature -1"},
		{"class_ids=0,0", "class_ids=0,2", "for target 2, but there are 2"},
		{"class_ids=0,0", "class_ids=0", `"class_ids" must have 2 values, but has 1`},
		{"BRANCH_LEQ", "BRANCH", `unknown mode "BRANCH"`},
	} {
		_, err := stumpModel(t, strings.Replace(stump, c.old, c.faulty, 1)).Import(Known{})
		assert.ErrorContains(t, err, c.want)
	}
}
