package tenon

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/tenon/tenon/tensor"
)

// WithSeed seeds the random operators of the program. Each run draws new numbers, and programs with
// one seed draw the same ones, run by run, on any device. Without it, the seed is chosen at random.
// An ONNX node that has a seed of its own uses that instead.
func WithSeed(seed uint64) Option { return func(c *config) { c.seed = &seed } }

// A generator is all that a program keeps for its random operators. They compute their numbers from
// the seed and from the number of the run, so runs that overlap share nothing else.
type generator struct {
	seed uint64
	runs atomic.Uint64 // Those that have drawn, on all the program's runners together.
}

func newGenerator(seed *uint64) *generator {
	if seed == nil {
		return &generator{seed: rand.Uint64()}
	}
	return &generator{seed: *seed}
}

// next returns the value of [ir.RandomState] for one more run. It reuses state, unless that is nil.
func (g *generator) next(state *tensor.Tensor) *tensor.Tensor {
	if state == nil {
		state = tensor.Vector[uint64](0, 0)
	}
	run := g.runs.Add(1) - 1
	state.Set(0, tensor.IntScalar(tensor.Uint64, int64(g.seed)))
	state.Set(1, tensor.IntScalar(tensor.Uint64, int64(run)))
	return state
}
