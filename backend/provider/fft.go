package provider

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// An FFT takes discrete Fourier transforms, of any length.
type FFT interface {
	// Transform reads src and writes dst, which may be the same buffer.
	Transform(s backend.Stream, t Transform, dst, src backend.Buffer) error
	Close() error
}

// A Transform is a batch of complex transforms over dense, row-major data, in which each real
// part is followed by its imaginary part. Neither direction is normalised, so there and back
// multiplies by the number of elements.
type Transform struct {
	DType   tensor.DType // Of a part: float32 or float64.
	Batch   int
	Shape   []int // The 1 to 3 axes that are transformed.
	Inverse bool  // Whether the exponent is positive.
}

// Check reports what is wrong with t, or with the lengths of its buffers.
func (t Transform) Check(dst, src backend.Buffer) error {
	if t.DType != tensor.Float32 && t.DType != tensor.Float64 || len(t.Shape) < 1 || len(t.Shape) > 3 {
		return fmt.Errorf("a transform takes 1 to 3 axes of float32 or float64, not %v%v", t.DType, t.Shape)
	}
	size, err := tensor.ByteSize(t.DType, slices.Concat([]int{t.Batch, 2}, t.Shape))
	if err == nil && (dst.Len() != size || src.Len() != size) {
		return fmt.Errorf("%w: a transform of %d bytes from %d into %d", backend.ErrBounds, size, src.Len(), dst.Len())
	}
	return err
}
