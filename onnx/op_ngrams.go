package onnx

import (
	"math/bits"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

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
			grams := slices.Collect(slices.Chunk(pool[from:from+count*length], length))
			counts = n.scatter(kernel.Sum, counts, n.unsqueeze(intVector(places[:count]), 0), n.occurrences(rows, grams, skips), 1)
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
// between its own. It gives each different prefix of the n-grams a number, and at each place in a row
// follows those numbers from the first element to the last. One more number stands for any other prefix.
func (im *importer) occurrences(rows *ir.Value, grams [][]int64, skips int) *ir.Value {
	length := len(grams[0])
	if length == 1 {
		skips = 0
	}
	vocabulary := slices.Compact(slices.Sorted(slices.Values(slices.Concat(grams...))))
	tokens, radix := im.positionsIn(vocabulary, rows), int64(len(vocabulary)+1)

	// A prefix's key is made of the number of the one before it and of its last token.
	keys, numbers := make([][]int64, length), make([]int64, len(grams))
	for i := range keys {
		for g, gram := range grams {
			token, _ := slices.BinarySearch(vocabulary, gram[i])
			numbers[g] = numbers[g]*radix + int64(token)
		}
		keys[i] = slices.Compact(slices.Sorted(slices.Values(numbers)))
		for g, key := range numbers {
			number, _ := slices.BinarySearch(keys[i], key)
			numbers[g] = int64(number)
		}
	}

	counts := im.zeros(tensor.Float32, im.dim(rows, 0), types.Int(len(keys[length-1])+1))
	for gap := 1; gap <= max(skips, 0)+1; gap++ {
		places := im.static.Floored(im.dim(rows, 1).Sub(types.Int(gap * (length - 1))))
		var prefixes *ir.Value
		for i := range length {
			im.countNode()
			key := im.slice(tokens, 1, types.Min(types.Int(i*gap), im.dim(rows, 1)), places)
			if i > 0 {
				key = im.add(im.mul(prefixes, ops.Int(tensor.Int64, radix)), key)
			}
			prefixes = im.positionsIn(keys[i], key)
		}
		counts = im.scatter(kernel.Sum, counts, prefixes, im.stretch(like(counts, 1), prefixes.Shape()...), 1)
	}
	return im.lookUp(counts, ir.NewConst(tensor.Vector(numbers...)), 1)
}

// positionsIn returns the position of each element of x in a rising list of different numbers, or the
// length of the list for one that is not there.
func (b builder) positionsIn(list []int64, x *ir.Value) *ir.Value {
	integer := func(n int) *ir.Value { return ops.Int(tensor.Int64, int64(n)) }
	missing := integer(len(list))
	if list[0] == 0 && list[len(list)-1] == int64(len(list)-1) {
		return b.where(b.less(x, integer(0)), missing, b.min(x, missing))
	}
	table := ir.NewConst(tensor.Vector(list...))
	entry := func(at *ir.Value) *ir.Value { return ops.Taken(b.Builder, table, at, 0, kernel.Clamp) }
	// A binary search finds the last entry that is no greater. Each step settles one bit of its position.
	position := b.zeros(tensor.Int64, x.Shape()...)
	for bit := bits.Len(uint(len(list)-1)) - 1; bit >= 0; bit-- {
		further := b.min(b.add(position, integer(1<<bit)), integer(len(list)-1))
		position = b.where(b.atMost(entry(further), x), further, position)
	}
	return b.where(b.equal(entry(position), x), position, missing)
}
