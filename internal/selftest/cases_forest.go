package selftest

import (
	"math/rand/v2"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// forest returns a case whose links are random, so that some are out of order or out of range. Its data
// and thresholds come from a few values, so that they are often equal.
func forest(op kernel.Reducer, d tensor.DType, rows, trees, nodes int) spec {
	const features, leaves, width, targets = 5, 11, 2, 4
	values := []float64{-inf, -1, 0, 0.5, 1, inf, nan}
	few := func(d tensor.DType, _ int, r *rand.Rand) tensor.Scalar {
		return tensor.FloatScalar(d, values[r.IntN(len(values))])
	}
	fields := func(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
		switch {
		case i%kernel.NodeColumns == kernel.NodeFeature:
			return between(-1, features+1)(d, i, r)
		case r.IntN(4) == 0:
			return between(-leaves-2, 1)(d, i, r)
		}
		return tensor.IntScalar(d, int64(i/kernel.NodeColumns+r.IntN(9)))
	}
	return call(kernel.Forest{Targets: targets, Op: op}, d, ints{rows, targets},
		of(d, rows, features).holding(few), of(i32, trees).holding(between(-3, float64(nodes+1))),
		of(i32, nodes, kernel.NodeColumns).holding(fields), of(d, nodes).holding(few),
		of(d, leaves, width), of(i32, leaves).holding(between(-1, targets))).summing(4 * max(trees, 1))
}

func forestCases() []spec {
	strided := forest(kernel.Sum, f32, 7, 9, 60).noted("strided data")
	strided.operands[0].style, strided.style = reversed, transposed
	return append(forest(kernel.Sum, f32, 7, 9, 60).inEveryStyle(), strided, forest(kernel.Sum, f32, 9, 5, 60).withOneWeight(4),
		forest(kernel.Sum, f32, 70, 19, 60).withOneWeight(1),
		forest(kernel.Sum, f32, 300, 13, 60), forest(kernel.Sum, f32, 1, 600, 60), forest(kernel.Sum, f64, 5, 9, 60),
		forest(kernel.Minimum, f32, 5, 3, 60).exactly(), forest(kernel.Maximum, f64, 5, 3, 60).exactly(),
		forest(kernel.Sum, f32, 3, 4, 0), forest(kernel.Sum, f32, 3, 0, 1), forest(kernel.Sum, f32, 0, 4, 9))
}

// withOneWeight narrows the leaves of a forest, and sets its targets.
func (s spec) withOneWeight(targets int) spec {
	s.family = kernel.Forest{Targets: targets, Op: kernel.Sum}
	s.result = ints{s.result[0], targets}
	leaves := &s.operands[4]
	leaves.shape = ints{leaves.shape[0], 1}
	return s
}
