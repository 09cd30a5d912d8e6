package kernel

import (
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Fourier is the discrete Fourier transform of any length n. The data is (batch..., n, parts) in
// float32 or float64, where the last axis holds a real part and perhaps an imaginary one. The value is
// (batch..., n, 2).
type Fourier struct {
	// Inverse makes the exponent positive, and divides by n.
	Inverse bool
	// OneSided leaves out the frequencies beyond n/2, which for a real signal mirror the others. The
	// value then has n/2 + 1 of them. For an inverse it is the data that has, and the value is the real
	// signal (batch..., n, 1).
	OneSided bool
}

// Traits implements [Family].
func (Fourier) Traits() Traits { return Traits{Name: "fourier", Operands: 1} }

func init() {
	Define(FamilyDef[Fourier]{
		Rule:      Fourier.rule,
		Reference: Fourier.reference,
		Axis: func(_ Fourier, axis, rank int, in []types.Shape) (Axis, bool) {
			return Aligned(axis, rank, in), axis < rank-2
		},
		Flops: func(_ Fourier, c Call) int {
			n := max(fromEnd(c.Operands[0].Shape, 2), fromEnd(c.Result.Shape, 2))
			return 5 * c.Result.Len() / 2 * bits.Len(uint(n))
		},
	})
}

func (f Fourier) rule(c Checker, in []types.Tensor, open Open) types.Tensor {
	x := in[0]
	requireRank(c, "the data", x, 2, anyRank)
	if x.DType != tensor.Float32 && x.DType != tensor.Float64 {
		c.Failf("want float32 or float64, got %v", x)
	}
	if parts := fromEnd(x.Shape, 1); !parts.Is(1) && !parts.Is(2) {
		c.Failf("the last axis must hold a real part, and perhaps an imaginary one, but the data is %v", x)
	}
	half := func(n types.Dim) types.Dim { return n.FloorDiv(types.Int(2)).Add(types.Int(1)) }
	outputs, parts := fromEnd(x.Shape, 2), types.Int(2)
	if f.OneSided && f.Inverse {
		outputs, _ = open.extent(2)
		parts = types.Int(1)
		c.Equal(fromEnd(x.Shape, 2), half(outputs), "the number of frequencies does not suit the length")
	} else if f.OneSided {
		outputs = half(outputs)
	}
	return types.Tensor{Shape: x.Shape.With(x.Rank()-2, outputs).With(x.Rank()-1, parts), DType: x.DType}
}

func (f Fourier) reference(in []View, value View) error {
	x := in[0]
	axis := len(x.Shape) - 2
	mirrored := f.OneSided && f.Inverse
	n, turn, scale := x.Shape[axis], -2*math.Pi, 1.0
	if mirrored {
		n = value.Shape[axis]
	}
	if f.Inverse {
		turn, scale = 2*math.Pi, 1/float64(n)
	}
	from := make([]int, len(x.Shape))
	for at := range value.Coordinates() {
		copy(from, at)
		var sum complex128
		for j := range x.Shape[axis] {
			var parts [2]float64
			from[axis] = j
			for part := range x.Shape[axis+1] {
				parts[part] = x.along(from, axis+1, part).Float()
			}
			term := complex(parts[0], parts[1]) * cmplx.Rect(scale, turn*float64(j*at[axis]%n)/float64(n))
			sum += term
			if mirrored && 2*j%n != 0 {
				sum += cmplx.Conj(term)
			}
		}
		value.Set(at, tensor.FloatScalar(value.DType, []float64{real(sum), imag(sum)}[at[axis+1]]))
	}
	return nil
}
