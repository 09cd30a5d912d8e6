package onnx

// This file has the linear models of the domain ai.onnx.ml, and what all its classifiers and regressors
// share: their input, their classes, and the transforms of their scores.

import (
	"math"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var predictorOperators = operatorTable{title: "Classifiers and regressors", domain: classical, converters: map[string]converter{
	"LinearClassifier":       linearClassifier,
	"LinearRegressor":        single(linearRegressor),
	"SVMClassifier":          svmClassifier,
	"SVMRegressor":           single(svmRegressor),
	"TreeEnsemble":           single(treeEnsemble),
	"TreeEnsembleClassifier": treeClassifier,
	"TreeEnsembleRegressor":  single(treeRegressor),
	"ZipMap":                 single(zipMap),
}}

const wrongFeatures = "the input does not have the features that the model was trained on"

// postTransforms lists the transforms of scores, in the order of TreeEnsemble's numbers for them.
var postTransforms = []string{"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}

func (n *node) postTransform() string { return n.choice("post_transform", postTransforms...) }

// samples returns the input as a matrix, with a row for each sample. A vector is one sample.
func (n *node) samples() *ir.Value {
	x := n.ranked(0, 1, 2)
	return n.matrix(x, x.Rank()-1)
}

// numbers returns a list of floats that may instead be a tensor, under a name that ends in "_as_tensor".
func (n *node) numbers(name string) []float64 {
	if values := n.floats(name); len(values) > 0 {
		return values
	}
	return n.tensorNumbers(name + "_as_tensor")
}

// tensorNumbers returns the elements of an attribute that is a tensor, or nil if there is none.
func (n *node) tensorNumbers(name string) []float64 {
	v := n.tensorAttribute(name)
	if v == nil {
		return nil
	}
	t := v.Constant()
	if t == nil {
		n.unsupported("attribute %q is sparse", name)
	}
	values := make([]float64, t.Len())
	for i := range values {
		values[i] = t.At(i).Float()
	}
	return values
}

func (n *node) requireLength(name string, length, want int) {
	if length != want {
		n.Failf("attribute %q must have %d values, but has %d", name, want, length)
	}
}

// perColumn returns a constant that has either one value, or one for each column of x.
func (n *node) perColumn(x *ir.Value, values []float64, name string) *ir.Value {
	if len(values) == 1 {
		return like(x, values[0])
	}
	n.Equal(types.Int(len(values)), n.dim(x, -1), "attribute "+strconv.Quote(name)+" must have one value, or one for each column")
	return floatVector(x.DType(), values)
}

// plus adds the values of an attribute, if it has any, to the columns of x.
func (n *node) plus(x *ir.Value, values []float64, name string) *ir.Value {
	if len(values) == 0 {
		return x
	}
	return n.add(x, n.perColumn(x, values, name))
}

// dot returns the product of each row of x with each of some vectors, whose elements lie end to end.
func (n *node) dot(x *ir.Value, elements []float64, vectors int, name string) *ir.Value {
	length := n.vectorLength(elements, vectors, name)
	n.Equal(n.dim(x, 1), types.Int(length), wrongFeatures)
	return n.matmul(x, n.transposed(n.reshape(floatVector(x.DType(), elements), types.Ints(vectors, length)...)))
}

func (n *node) vectorLength(elements []float64, vectors int, name string) int {
	if vectors < 1 || len(elements) == 0 || len(elements)%vectors != 0 {
		n.Failf("attribute %q has %d values, which do not make %d vectors", name, len(elements), vectors)
	}
	return len(elements) / vectors
}

func linearRegressor(n *node) *ir.Value {
	x := n.cast(n.samples(), tensor.Float32)
	scores := n.dot(x, n.floats("coefficients"), n.count("targets", 1), "coefficients")
	return n.transformed(n.plus(scores, n.floats("intercepts"), "intercepts"), n.postTransform())
}

func linearClassifier(n *node) []*ir.Value {
	n.ignore("multi_class") // It says how the model was trained.
	x := n.cast(n.samples(), tensor.Float32)
	classes := n.classes("classlabels_ints")
	coefficients, intercepts := n.floats("coefficients"), n.floats("intercepts")
	hasOneScore := len(intercepts) == 1 || len(intercepts) == 0 && n.dim(x, 1).Is(int64(len(coefficients)))
	if len(classes.names) == 2 && hasOneScore {
		score := n.plus(n.dot(x, coefficients, 1, "coefficients"), intercepts, "intercepts")
		transform := n.postTransform()
		return n.verdict(classes, n.exceeds(score, 0), n.bothClasses(score, transform, transform != "LOGISTIC"))
	}
	scores := n.plus(n.dot(x, coefficients, len(classes.names), "coefficients"), intercepts, "intercepts")
	return n.verdict(classes, n.best(scores), n.transformed(scores, n.postTransform()))
}

// zipMap gives the matrix itself, where ONNX has a map from classes to scores for each row.
func zipMap(n *node) *ir.Value {
	scores := n.samples()
	names := n.classes("classlabels_int64s").names
	n.Equal(n.dim(scores, 1), types.Int(len(names)), "there must be one label for each column")
	n.label(0, labels{names: names})
	return scores
}

// classes are those of a classifier, in the order of its scores.
type classes struct {
	names   []string
	numbers []int64 // Nil if the model names its classes by strings.
}

func (n *node) classes(numbersAttribute string) classes {
	c := classes{names: n.texts("classlabels_strings"), numbers: n.int64s(numbersAttribute)}
	if (len(c.names) == 0) == (len(c.numbers) == 0) {
		n.Failf("it must have either classlabels_strings or %s", numbersAttribute)
	}
	for _, number := range c.numbers {
		c.names = append(c.names, strconv.FormatInt(number, 10))
	}
	return c
}

// verdict returns a classifier's outputs, given the position of each row's class, as a column.
func (n *node) verdict(c classes, winner, scores *ir.Value) []*ir.Value {
	class := n.flat(winner)
	if c.numbers == nil {
		n.label(0, labels{names: c.names, coded: true})
	} else {
		class = ops.Taken(n.Builder, ir.NewConst(tensor.Vector(c.numbers...)), class, 0, kernel.Clamp)
	}
	if n.dim(scores, 1).Is(int64(len(c.names))) {
		n.label(1, labels{names: c.names})
	}
	return []*ir.Value{class, scores}
}

// best returns the position of the greatest score in each row, or of the first of several.
func (b builder) best(scores *ir.Value) *ir.Value { return b.reduce(kernel.ArgMax, scores, 1) }

// exceeds returns 1 where a score is above a threshold, and 0 elsewhere.
func (b builder) exceeds(score *ir.Value, threshold float64) *ir.Value {
	return b.cast(b.less(like(score, threshold), score), tensor.Int64)
}

// bothClasses returns a column for each of two classes, given the score of the second. That is a
// probability or else a margin, and only a margin is transformed.
func (b builder) bothClasses(score *ir.Value, transform string, isProbability bool) *ir.Value {
	if isProbability {
		return b.concat(1, b.sub(like(score, 1), score), score)
	}
	margins := b.mul(score, floatVector(score.DType(), []float64{-1, 1}))
	if transform == "LOGISTIC" {
		return b.transformed(margins, transform)
	}
	return margins
}

// transformed applies one of the [postTransforms] to each row of scores.
func (b builder) transformed(scores *ir.Value, transform string) *ir.Value {
	softmax := func(x *ir.Value) *ir.Value { return ops.Normalised(b.Builder, x, kernel.Norm{Kind: kernel.Softmax}, 1) }
	switch transform {
	case "SOFTMAX":
		return softmax(scores)
	case "LOGISTIC":
		return b.op(ops.Sigmoid, scores)
	case "SOFTMAX_ZERO": // A score of about 0 takes no share.
		isZero := b.atMost(b.op(ops.Abs, scores), like(scores, 1e-7))
		return softmax(b.where(isZero, like(scores, -math.MaxFloat32), scores))
	case "PROBIT":
		return b.scaled(b.inverseErf(b.shifted(b.scaled(scores, 2), -1)), math.Sqrt2)
	}
	return scores
}

// inverseErf is Winitzki's approximation, which ONNX's reference and ONNX Runtime both use.
func (b builder) inverseErf(x *ir.Value) *ir.Value {
	const a = 0.147
	log := b.op(ops.Log, b.mul(b.sub(like(x, 1), x), b.shifted(x, 1)))
	v := b.shifted(b.scaled(log, 0.5), 2/(math.Pi*a))
	square := b.sub(b.op(ops.Sqrt, b.sub(b.square(v), b.scaled(log, 1/a))), v)
	return b.mul(b.op(ops.Sign, x), b.op(ops.Sqrt, b.relu(square)))
}
