package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Attention is softmax(scores) * v, on floats, where the scores are Scale * q * transpose(k). The
// operands are q (batch..., m, d), k (batch..., n, d) and v (batch..., n, e). The batch axes
// broadcast, which is how heads share keys. Any further operands broadcast to the scores.
//
// All the floats have one dtype, except that beside queries of float32, the keys and the values may
// each be of 16 bits, as in a cache that is kept small.
type Attention struct {
	Scale float64
	// Masked adds an operand, the mask, which is added to the scores.
	Masked bool
	// Selects adds two more, keep and fill. Where keep, a bool, is false, fill takes the place of
	// the masked score. Nothing is left of that score, even if it is NaN.
	Selects bool
	// ZeroNaN makes a row whose softmax is NaN, as when all of it is masked, weigh every value by 0.
	ZeroNaN bool
	// RoundFactors allows a device to round the factors of both products, where the queries are
	// float32: to the dtype of the keys if that has 16 bits, and otherwise to TF32, as in [MatMul].
	RoundFactors bool
}

// Traits implements [Family].
func (f Attention) Traits() Traits {
	t := Traits{Name: "attention", Operands: 3, UnitStride: true, Arithmetic: true, Rereads: true}
	if f.Masked {
		t.Operands++
	}
	if f.Selects {
		t.Operands += 2
	}
	return t
}

func init() {
	Define(FamilyDef[Attention]{
		Rule:      Attention.rule,
		Reference: Attention.reference,
		Broadcast: Attention.broadcast,
		Axis:      Attention.axis,
		Flops:     Attention.flops,
	})
}

func (f Attention) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	q := matricesOf(c, "the queries", in[0])
	k := matricesOf(c, "the keys", in[1])
	v := matricesOf(c, "the values", in[2])
	c.Equal(q.columns, k.columns, "the queries and the keys differ in length")
	c.Equal(k.rows, v.rows, "the keys and the values differ in number")
	batch := c.Broadcast(q.batch, k.batch, v.batch)
	for _, mask := range in[3:] {
		batchAxes := max(mask.Rank()-2, 0)
		c.Stretch(mask.Shape[batchAxes:], types.Shape{q.rows, k.rows})
		batch = c.Broadcast(batch, mask.Shape[:batchAxes])
	}
	floats := slices.Clone(in)
	for i := 1; i <= 2; i++ {
		if d := in[i].DType; in[0].DType == tensor.Float32 && d.IsFloat() && d.Size() == 2 {
			floats[i].DType = tensor.Float32
		}
	}
	if f.Selects {
		keep := len(in) - 2
		if in[keep].DType != tensor.Bool {
			c.Failf("keep must be bool, but is %v", in[keep])
		}
		floats = slices.Delete(floats, keep, keep+1)
	}
	requireFloats(c, floats...)
	return types.Tensor{Shape: slices.Concat(batch, types.Shape{q.rows, v.columns}), DType: in[0].DType}
}

func (Attention) broadcast(c Call, operand int) []int {
	if operand >= 3 {
		queries := fromEnd(c.Result.Shape, 2)
		keys := fromEnd(c.Operands[1].Shape, 2)
		return batched(c, queries, keys)
	}
	own := c.Operands[operand].Shape
	return batched(c, own[len(own)-2:]...)
}

// axis allows slices of the batch axes and of the queries. Each query needs all
// of the keys and the values.
func (Attention) axis(axis, rank int, in []types.Shape) (Axis, bool) {
	if axis == rank-2 {
		return Aligned(axis, rank, in, 1, 2), true
	}
	return Aligned(axis, rank, in), axis < rank-2
}

func (Attention) flops(c Call) int {
	keys := fromEnd(c.Operands[1].Shape, 2)
	return 2 * keys * (c.Operands[0].Len() + c.Result.Len())
}

func (f Attention) reference(in []View, value View) error {
	v := in[2]
	last := len(value.Shape) - 1
	weights := make([]float64, fromEnd(v.Shape, 2))
	for at := range value.Coordinates() {
		if at[last] == 0 && len(weights) > 0 {
			f.weigh(weights, in, at)
		}
		var sum float64
		for j, weight := range weights {
			sum += weight * v.along(at, last-1, j).Float()
		}
		value.Set(at, tensor.FloatScalar(in[0].DType, sum))
	}
	return nil
}

// weigh finds the weight of each key for the query in the row of at.
func (f Attention) weigh(weights []float64, in []View, at []int) {
	q := in[0]
	k := in[1]
	last := len(at) - 1
	for j := range weights {
		key := k.offset(at[:last-1]) + j*k.Strides[last-1]
		var score float64
		for i := range q.Shape[last] {
			score += q.along(at, last, i).Float() * k.load(key+i*k.Strides[last]).Float()
		}
		weights[j] = f.Scale * score
		if f.Masked {
			weights[j] += in[3].along(at, last, j).Float()
		}
		if f.Selects && in[len(in)-2].along(at, last, j).Bits() == 0 {
			weights[j] = in[len(in)-1].along(at, last, j).Float()
		}
	}
	Norm{Kind: Softmax}.normalise(weights)
	if f.ZeroNaN && slices.ContainsFunc(weights, math.IsNaN) {
		clear(weights)
	}
}
