package onnx

import (
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx/internal/pb"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file makes random numbers out of integer arithmetic. The generator is SplitMix64 (Steele, Lea
// and Flood, 2014), whose number i is a hash of a key and of i. So it has no state to update, its
// numbers can be computed in any order, and every device computes the same bits.
//
// Each draw has a key of its own, which is a hash of the seed, the number of the run, the number of
// the draw, and the step of each loop around it. The first two come from the parameter
// [ir.RandomState]. A draw is therefore an ordinary function of the inputs, and no pass can take it
// for a constant, move it out of its loop, or merge it with another.

// randomness is what an import knows of its draws.
type randomness struct {
	state *ir.Value   // The parameter, or nil until something is drawn.
	steps []*ir.Value // The counter of each loop that is being converted, outermost first.
	// draws counts the draws so far of each node that has its own seed. All others count under nil.
	draws map[*pb.Node]int64
}

// parameters returns those that @main needs for its draws.
func (r *randomness) parameters() []*ir.Value {
	if r.state == nil {
		return nil
	}
	return []*ir.Value{r.state}
}

// inLoop wraps the body of a loop, so that each step draws other numbers.
func (r *randomness) inLoop(body func(*ir.Value, []*ir.Value) step) func(*ir.Value, []*ir.Value) step {
	return func(i *ir.Value, carried []*ir.Value) step {
		outer := r.steps
		defer func() { r.steps = outer }()
		r.steps = append(r.steps, i)
		return body(i, carried)
	}
}

// word returns a uint64 constant.
func word(bits uint64) *ir.Value { return ops.Int(tensor.Uint64, int64(bits)) }

// splitMix returns number i of the sequence that has the given key, for each integer in i.
func (b builder) splitMix(key, i *ir.Value) *ir.Value {
	const increment, first, second = 0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb
	xorShift := func(x *ir.Value, count uint64) *ir.Value {
		return b.op(ops.BitwiseXor, x, b.op(ops.RightShift, x, word(count)))
	}
	x := b.add(b.mul(b.cast(i, tensor.Uint64), word(increment)), b.add(key, word(increment)))
	x = b.mul(xorShift(x, 30), word(first))
	x = b.mul(xorShift(x, 27), word(second))
	return xorShift(x, 31)
}

// drawKey returns the key for one more draw of n. A node's own seed takes the place of the caller's.
func (n *node) drawKey() *ir.Value {
	r := &n.random
	if r.state == nil {
		r.state = ir.NewParam(ir.RandomState, types.Tensor{Shape: types.Shape{two}, DType: tensor.Uint64})
		r.draws = map[*pb.Node]int64{}
	}
	seed, run := n.pick(r.state, 0, zero), n.pick(r.state, 0, one)
	var counted *pb.Node
	if n.has("seed") {
		seed = n.ownSeed()
		counted = n.Node
	}
	key := n.splitMix(seed, ops.Int(tensor.Int64, r.draws[counted]))
	r.draws[counted]++
	key = n.splitMix(key, run)
	for _, step := range r.steps {
		key = n.splitMix(key, step)
	}
	return key
}

// ownSeed returns the attribute "seed", which is an integer in Dropout and a float elsewhere. Either
// becomes the bits of a float, so that it is unlike the small integers that callers give.
func (n *node) ownSeed() *ir.Value {
	if whole := n.attribute("seed").Ints; len(whole) == 1 {
		return word(math.Float64bits(float64(whole[0])))
	}
	return word(math.Float64bits(n.float("seed", 0)))
}

// significands holds the number of binary digits in each type of float.
var significands = map[tensor.DType]int{tensor.BFloat16: 8, tensor.Float16: 11, tensor.Float32: 24, tensor.Float64: 53}

// uniform draws floats from 0 up to 1, and never 1 itself.
func (n *node) uniform(dtype tensor.DType, shape types.Shape) *ir.Value {
	if !dtype.IsFloat() {
		n.Failf("the random numbers must be floats, not %v", dtype)
	}
	digits := significands[dtype]
	bits := n.splitMix(n.drawKey(), n.iota(shape.Len()))
	whole := n.cast(n.op(ops.RightShift, bits, word(uint64(64-digits))), dtype)
	return n.reshape(n.scaled(whole, math.Ldexp(1, -digits)), shape...)
}

// normal draws float32 or float64 numbers of mean 0 and variance 1, by the Box-Muller transform.
func (n *node) normal(dtype tensor.DType, shape types.Shape) *ir.Value {
	positive := n.sub(ops.Float(dtype, 1), n.uniform(dtype, shape))
	radius := n.op(ops.Sqrt, n.scaled(n.op(ops.Log, positive), -2))
	angle := n.scaled(n.uniform(dtype, shape), 2*math.Pi)
	return n.mul(radius, n.op(ops.Cos, angle))
}
