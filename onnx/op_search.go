package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var searchOperators = operatorTable{title: "Searching and sorting", converters: map[string]converter{
	"TopK":            topK,
	"NonZero":         single(nonZero),
	"Compress":        single(compress),
	"Unique":          unique,
	"TfIdfVectorizer": single(tfIdf),
}}

func topK(n *node) []*ir.Value {
	n.ignore("sorted") // Any order will do if it is not set, so the sorted one will.
	k := n.operand("k", 1)
	if k == nil {
		n.Failf("k must be given")
	}
	values, positions := ops.Sorted(n.Builder, n.in(0), n.int("axis", -1), n.extent(k, "k"), n.flag("largest", true))
	return []*ir.Value{values, positions}
}

func nonZero(n *node) *ir.Value {
	x := n.in(0)
	if x.Rank() == 0 {
		return n.zeros(tensor.Int64, zero, n.dim(n.nonZeroPositions(n.flat(x)), 0))
	}
	return n.transposed(ops.Nonzero(n.Builder, x))
}

// nonZeroPositions returns the positions in a vector whose elements are not 0.
func (im *importer) nonZeroPositions(vector *ir.Value) *ir.Value {
	if c := im.static.Constant(vector); c != nil {
		var positions []int
		for i := range c.Len() {
			if c.At(i).Float() != 0 {
				positions = append(positions, i)
			}
		}
		return intVector(positions)
	}
	return im.flat(ops.Nonzero(im.Builder, vector))
}

// axisOrFlat returns x and the attribute "axis", or if there is none, x as a vector.
func (n *node) axisOrFlat(x *ir.Value) (*ir.Value, int) {
	if !n.has("axis") {
		return n.flat(x), 0
	}
	return x, n.axis(0, x.Rank())
}

func compress(n *node) *ir.Value {
	x, axis := n.axisOrFlat(n.in(0))
	return n.lookUp(x, n.nonZeroPositions(n.ranked(1, 1, 1)), axis)
}

func unique(n *node) []*ir.Value {
	x, axis := n.axisOrFlat(n.in(0))
	x = n.move(x, axis, 0)
	n.fixedDim(x.Shape()[1:].Len(), "the size of a slice")
	found := ops.Unique(n.Builder, x, n.flag("sorted", true))
	count := n.Bind(found.Count)
	valid := func(v *ir.Value) *ir.Value { return n.slice(v, 0, zero, count) }
	return []*ir.Value{n.move(valid(found.Values), 0, axis), valid(found.First), found.Inverse, valid(found.Counts)}
}

// maxSkips bounds the gaps in an n-gram, each of which is searched for separately.
const maxSkips = 64

// tfIdf counts the n-grams of a pool of integers in each row.
func tfIdf(n *node) *ir.Value {
	n.require("mode", "max_skip_count", "pool_int64s")
	x := n.ranked(0, 1, 2)
	pool := n.int64s("pool_int64s")
	starts := n.ints("ngram_counts")
	places := n.ints("ngram_indexes")
	shortest := n.count("min_gram_length", 0)
	longest := n.count("max_gram_length", 0)
	skips := n.int("max_skip_count", 0)
	if len(places) == 0 || slices.Min(places) < 0 {
		n.Failf("ngram_indexes must give the place of each n-gram in the result")
	}
	if skips > maxSkips {
		n.unsupported("max_skip_count is %d, and the limit is %d", skips, maxSkips)
	}
	width := types.Int(slices.Max(places) + 1)
	rows := n.cast(n.matrix(x, x.Rank()-1), tensor.Int64)
	counts := n.zeros(tensor.Float32, n.dim(rows, 0), width)
	starts = append(starts, len(pool))
	for length := 1; length < len(starts); length++ {
		from, to := starts[length-1], starts[length]
		count := (to - from) / length
		if from < 0 || to < from || to > len(pool) || count > len(places) {
			n.Failf("ngram_counts and ngram_indexes do not describe the pool")
		}
		if shortest <= length && length <= longest && count > 0 {
			grams := n.reshape(ir.NewConst(tensor.Vector(pool[from:to]...)), types.Ints(count, length)...)
			counts = n.scatter(kernel.Sum, counts, n.unsqueeze(intVector(places[:count]), 0), n.occurrences(rows, grams, length, skips), 1)
		}
		places = places[count:]
	}
	mode := n.choice("mode", "TF", "IDF", "TFIDF")
	if mode == "IDF" {
		counts = n.min(counts, like(counts, 1))
	}
	if weights := n.floats("weights"); mode != "TF" && len(weights) > 0 {
		counts = n.mul(counts, floatVector(tensor.Float32, weights))
	}
	return n.reshape(counts, x.Shape().With(x.Rank()-1, width)...)
}

// occurrences returns how often each n-gram is in each row, with up to so many elements skipped
// between its own.
func (im *importer) occurrences(rows, grams *ir.Value, length, skips int) (counts *ir.Value) {
	if length == 1 {
		skips = 0
	}
	for gap := 1; gap <= max(skips, 0)+1; gap++ {
		places := im.static.Floored(im.dim(rows, 1).Sub(types.Int(gap * (length - 1))))
		var matches []*ir.Value
		for i := range length {
			im.countNode()
			tokens := im.unsqueeze(im.slice(rows, 1, types.Int(i*gap), places), 2)
			matches = append(matches, im.equal(tokens, im.pick(grams, 1, types.Int(i))))
		}
		found := im.cast(im.combine(ops.BitwiseAnd, matches), tensor.Float32)
		counts = im.biased(counts, im.squeeze(im.reduce(kernel.Sum, found, 1), 1))
	}
	return counts
}
