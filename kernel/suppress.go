package kernel

import (
	"cmp"
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Suppress is greedy non-maximum suppression. Its operands are float32: boxes (batch, n, 4), their scores
// (batch, classes, n), a scalar overlap, and if Thresholded a scalar threshold.
//
// For each class of each image it visits the boxes by falling score, and of equal scores the earlier first.
// It passes over a score that is NaN, or is not above the threshold. It keeps a box unless that intersects
// one that it has kept, and the area of their intersection over that of their union is above the overlap.
// The value is (batch, classes, count): the int64 positions of the first boxes that it keeps, and then -1s.
type Suppress struct {
	// Centred says that a box is its centre and then its size. Otherwise it is two opposite corners.
	Centred     bool
	Thresholded bool
}

// Traits implements [Family].
func (f Suppress) Traits() Traits {
	if f.Thresholded {
		return Traits{Name: "suppress", Operands: 4}
	}
	return Traits{Name: "suppress", Operands: 3}
}

func init() { Define(FamilyDef[Suppress]{Rule: Suppress.rule, Reference: Suppress.reference}) }

func (Suppress) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	boxes, scores := in[0], in[1]
	requireDType(c, "the boxes", boxes, tensor.Float32)
	requireSameDType(c, in...)
	requireRank(c, "the boxes", boxes, 3, 3)
	requireRank(c, "the scores", scores, 3, 3)
	for _, limit := range in[2:] {
		requireRank(c, "each limit", limit, 0, 0)
	}
	c.Equal(boxes.Shape[0], scores.Shape[0], "the boxes and the scores differ in their images")
	c.Equal(boxes.Shape[1], scores.Shape[2], "the boxes and the scores differ in number")
	c.Equal(boxes.Shape[2], types.Int(4), "a box must have 4 coordinates")
	count, _ := open.extent(1)
	return types.Tensor{Shape: scores.Shape.With(2, count), DType: tensor.Int64}
}

// A box holds its least and its greatest coordinate along each axis.
type box struct{ low, high [2]float32 }

func (f Suppress) box(boxes View, image, i int) (b box) {
	for axis := range 2 {
		p := float32(boxes.At([]int{image, i, axis}).Float())
		q := float32(boxes.At([]int{image, i, 2 + axis}).Float())
		b.low[axis], b.high[axis] = min(p, q), max(p, q)
		if f.Centred {
			b.low[axis], b.high[axis] = p-q/2, p+q/2
		}
	}
	return b
}

// area is rounded, so that no processor fuses its product with a sum.
func (b box) area() float32 { return float32((b.high[0] - b.low[0]) * (b.high[1] - b.low[1])) }

func (b box) overlaps(other box, most float32) bool {
	var shared box
	for axis := range 2 {
		shared.low[axis] = max(b.low[axis], other.low[axis])
		shared.high[axis] = min(b.high[axis], other.high[axis])
	}
	intersect := shared.low[0] < shared.high[0] && shared.low[1] < shared.high[1]
	return intersect && shared.area()/(b.area()+other.area()-shared.area()) > most
}

func (f Suppress) reference(in []View, value View) error {
	var kept []int
	for at := range value.Coordinates() {
		if at[2] == 0 {
			kept = f.keep(in, at[0], at[1])
		}
		position := -1
		if at[2] < len(kept) {
			position = kept[at[2]]
		}
		value.Set(at, tensor.IntScalar(tensor.Int64, int64(position)))
	}
	return nil
}

// keep returns the positions of all the boxes that are kept for one class of one image.
func (f Suppress) keep(in []View, image, class int) (kept []int) {
	boxes, scores := in[0], in[1]
	overlap := float32(in[2].At(nil).Float())
	score := func(i int) float64 { return scores.At([]int{image, class, i}).Float() }
	var order []int
	for i := range scores.Shape[2] {
		if !math.IsNaN(score(i)) && (!f.Thresholded || score(i) > in[3].At(nil).Float()) {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(score(j), score(i)) })
	for _, i := range order {
		if !slices.ContainsFunc(kept, func(j int) bool { return f.box(boxes, image, i).overlaps(f.box(boxes, image, j), overlap) }) {
			kept = append(kept, i)
		}
	}
	return kept
}
