// Package random gives each run of a program the state from which its random operators draw.
package random

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/tenon/tenon/tensor"
)

// A Generator is all that a program keeps for its random operators. They compute their numbers from
// the seed and from the number of the run, so runs that overlap share nothing else.
type Generator struct {
	seed uint64
	runs atomic.Uint64 // Those that have drawn, on all the program's runners together.
}

// New returns a generator. If the seed is nil, it chooses one at random.
func New(seed *uint64) *Generator {
	if seed == nil {
		return &Generator{seed: rand.Uint64()}
	}
	return &Generator{seed: *seed}
}

// Next returns the value of the hidden input ir.RandomState for one more run. It reuses state, unless that is nil.
func (g *Generator) Next(state *tensor.Tensor) *tensor.Tensor {
	if state == nil {
		state = tensor.Vector[uint64](0, 0)
	}
	run := g.runs.Add(1) - 1
	state.Set(0, tensor.IntScalar(tensor.Uint64, int64(g.seed)))
	state.Set(1, tensor.IntScalar(tensor.Uint64, int64(run)))
	return state
}
