package kernel

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/tensor"
)

// The sides of a window, as it is and in the [Winograd] packing.
const (
	winogradTaps   = 3
	winogradPoints = 6
)

// winogradMatrix is the G of [Winograd], and winogradInverse times that is the identity.
var (
	winogradMatrix = [winogradPoints][winogradTaps]float64{
		{1. / 4, 0, 0},
		{-1. / 6, -1. / 6, -1. / 6},
		{-1. / 6, 1. / 6, -1. / 6},
		{1. / 24, 1. / 12, 1. / 6},
		{1. / 24, -1. / 12, 1. / 6},
		{0, 0, 1},
	}
	winogradInverse = [winogradTaps][winogradPoints]float64{{0: 4}, {1: -3, 2: 3}, {5: 1}}
)

// checkWinograd checks weights as they are before they are packed, with their group first.
func checkWinograd(weights placed) error {
	return want(weights.dtype == tensor.Float32 && weights.rank() == 5 && slices.Equal(weights.shape[:3], []int{1, winogradTaps, winogradTaps}),
		"the packing %s takes one group of 3 by 3 float32 windows, not %v of shape %v", Winograd, weights.dtype, weights.shape)
}

func (f Conv) checkWinograd(x, w, out placed) error {
	ones := []int{1, 1}
	if w.rank() != 6 || w.shape[2] != winogradPoints || w.shape[3] != winogradPoints || w.shape[4] == 0 {
		return fmt.Errorf("the weights have shape %v, which is not in the packing %s", w.shape, Winograd)
	}
	f.Packing, w.shape = Panels, withWindow(w.shape, 2, winogradTaps)
	return firstError(f.check(x, w, out), wantDType("the data's", x.dtype, tensor.Float32), wantDType("the value's", out.dtype, tensor.Float32),
		want(f.Groups == 1 && slices.Equal(f.Strides, ones) && slices.Equal(f.Dilations, ones),
			"the packing %s takes one group, and strides and dilations of 1", Winograd))
}

// withWindow returns a copy of shape that has a square of the given side at axis and the next.
func withWindow(shape []int, axis, side int) []int {
	return with(with(shape, axis, side), axis+1, side)
}

// toWinograd returns a point of the packed window, given where it would be in the weights.
func toWinograd(weights view, at []int) tensor.Scalar {
	var sum float64
	for i, a := range winogradMatrix[at[1]] {
		for j, b := range winogradMatrix[at[2]] {
			if a*b != 0 {
				sum += a * b * weights.get([]int{at[0], i, j, at[3], at[4]}).Float()
			}
		}
	}
	return tensor.FloatScalar(weights.dtype, sum)
}

// fromWinograd returns the weights in [Panels], so that a convolution's reference owes nothing
// to the algorithm that it checks.
func fromWinograd(packed view) view {
	out := view{Layout: Dense(withWindow(packed.Shape, 2, winogradTaps)...), dtype: packed.dtype}
	out.bytes = make([]byte, out.Len()*out.dtype.Size())
	for at := range coordinates(out.Shape) {
		var sum float64
		for i, a := range winogradInverse[at[2]] {
			for j, b := range winogradInverse[at[3]] {
				if a*b != 0 {
					sum += a * b * packed.get([]int{at[0], at[1], i, j, at[4], at[5]}).Float()
				}
			}
		}
		out.set(at, tensor.FloatScalar(out.dtype, sum))
	}
	return out
}
