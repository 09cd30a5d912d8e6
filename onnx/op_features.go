package onnx

// This file has the operators of the domain ai.onnx.ml that prepare a table's features.

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var featureOperators = operatorTable{title: "Features of tables", domain: classical, converters: map[string]converter{
	"ArrayFeatureExtractor": single(extractFeatures),
	"Binarizer":             single(binarize),
	"CategoryMapper":        single(mapCategories),
	"FeatureVectorizer":     single(vectorize),
	"Imputer":               single(impute),
	"LabelEncoder":          single(encodeLabels),
	"Normalizer":            single(normalizeRows),
	"OneHotEncoder":         single(encodeOneHot),
	"Scaler":                single(standardize),
}}

// extractFeatures picks along the last axis. What it picks from a vector is a matrix of one row.
func extractFeatures(n *node) *ir.Value {
	x := n.atLeast(0, 1)
	if x.Rank() == 1 {
		x = n.unsqueeze(x, 0)
	}
	return n.lookUp(x, n.flat(n.in(1)), x.Rank()-1)
}

func binarize(n *node) *ir.Value {
	x := n.in(0)
	wide := n.widened(x)
	return n.cast(n.less(like(wide, n.float("threshold", 0)), wide), x.DType())
}

// vectorize joins its inputs side by side, each cut or padded with zeros to its declared width.
func vectorize(n *node) *ir.Value {
	widths := n.column("inputdimensions", len(n.all()))
	parts := make([]*ir.Value, len(widths))
	for i, width := range widths {
		if width < 0 {
			n.Failf("inputdimensions must not be negative, but has %d", width)
		}
		x := n.cast(n.atLeast(i, 1), tensor.Float32)
		x = n.matrix(x, min(x.Rank()-1, 1))
		parts[i] = n.pad(x, 1, zero, types.Int(width).Sub(n.dim(x, 1)), nil)
	}
	return n.concat(1, parts...)
}

func impute(n *node) *ir.Value {
	x := n.atLeast(0, 1)
	floats, ints := n.floats("imputed_value_floats"), n.int64s("imputed_value_int64s")
	missingFloat := n.float("replaced_value_float", 0)
	missingInt := only(n, "replaced_value_int64", n.int64s("replaced_value_int64"), 0)
	if !x.DType().IsFloat() {
		if len(ints) != 1 {
			n.Equal(types.Int(len(ints)), n.dim(x, -1), `attribute "imputed_value_int64s" must have one value, or one for each column`)
		}
		return n.where(n.equal(x, ops.Int(x.DType(), missingInt)), n.cast(ir.NewConst(tensor.Vector(ints...)), x.DType()), x)
	}
	isMissing := n.equal(x, like(x, missingFloat))
	if math.IsNaN(missingFloat) {
		isMissing = n.op(ops.IsNaN, x)
	}
	return n.where(isMissing, n.perColumn(x, floats, "imputed_value_floats"), x)
}

// normalizeRows divides each row by its norm, unless that is 0.
func normalizeRows(n *node) *ir.Value {
	x := n.cast(n.ranked(0, 1, 2), tensor.Float32)
	last := x.Rank() - 1
	var norm *ir.Value
	switch n.choice("norm", "MAX", "L1", "L2") {
	case "MAX":
		norm = n.reduce(kernel.Maximum, x, last)
	case "L1":
		norm = n.reduce(kernel.Sum, n.op(ops.Abs, x), last)
	default:
		norm = n.op(ops.Sqrt, n.reduce(kernel.Sum, n.square(x), last))
	}
	return n.div(x, n.where(n.equal(norm, like(x, 0)), like(x, 1), norm))
}

func standardize(n *node) *ir.Value {
	x := n.atLeast(0, 1)
	if x.DType() != tensor.Float64 {
		x = n.cast(x, tensor.Float32)
	}
	if offsets := n.floats("offset"); len(offsets) > 0 {
		x = n.sub(x, n.perColumn(x, offsets, "offset"))
	}
	if scales := n.floats("scale"); len(scales) > 0 {
		x = n.mul(x, n.perColumn(x, scales, "scale"))
	}
	return n.cast(x, tensor.Float32)
}

func encodeOneHot(n *node) *ir.Value {
	categories := n.int64s("cats_int64s")
	if len(categories) == 0 {
		n.unsupported("the categories must be integers")
	}
	count := types.Int(len(categories))
	position := n.positionAmong(n.cast(n.in(0), tensor.Int64), tensor.Vector(categories...))
	if !n.flag("zeros", true) {
		position = n.lookUp(n.iota(count), position, 0) // The look-up fails for an unknown category.
	}
	return n.cast(n.equal(n.unsqueeze(position, position.Rank()), n.iota(count)), tensor.Float32)
}

// positionAmong returns, for each element of x, the position of the last key that equals it, or the number
// of keys if none does. Here NaN equals NaN. It is a binary search, so it suits any number of keys.
func (b builder) positionAmong(x *ir.Value, keys *tensor.Tensor) *ir.Value {
	isNaN := func(i int) bool { return math.IsNaN(keys.At(i).Float()) }
	order := slices.DeleteFunc(interval(0, keys.Len()), isNaN)
	slices.SortStableFunc(order, func(i, j int) int {
		if keys.DType().IsFloat() {
			return cmp.Compare(keys.At(i).Float(), keys.At(j).Float())
		}
		return cmp.Compare(keys.At(i).Int(), keys.At(j).Int())
	})
	position := b.stretch(ops.Int(tensor.Int64, int64(keys.Len())), x.Shape()...)
	if len(order) > 0 {
		at := func(table, i *ir.Value) *ir.Value { return ops.Taken(b.Builder, table, i, 0, kernel.Clamp) }
		sorted := at(ir.NewConst(keys), intVector(order))
		found := ops.Int(tensor.Int64, 0) // The last of the sorted keys that is known to be at most x.
		for power := bits.Len(uint(len(order)-1)) - 1; power >= 0; power-- {
			next := b.add(found, ops.Int(tensor.Int64, 1<<power))
			found = b.where(b.atMost(at(sorted, next), x), next, found)
		}
		position = b.where(b.equal(at(sorted, found), x), at(intVector(order), found), position)
	}
	for i := keys.Len() - 1; i >= 0; i-- {
		if isNaN(i) {
			return b.where(b.op(ops.IsNaN, x), ops.Int(tensor.Int64, int64(i)), position)
		}
	}
	return position
}
