package provider

import (
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// An RNG fills buffers with pseudo-random floats, which are not fit for cryptography. The same
// seed and calls give the same numbers from one provider, whatever the streams, but not from two.
type RNG interface {
	// Seed restarts the sequence, for the fills queued after it. A new RNG has the seed 0.
	Seed(seed uint64) error
	Fill(s backend.Stream, d Distribution, dst backend.Buffer) error
	Close() error
}

// A Distribution is uniform from 0 up to but not including 1, unless it is Normal.
type Distribution struct {
	DType           tensor.DType // Float32 or float64.
	Normal          bool
	Mean, Deviation float64 // Of a normal distribution.
}

// Check reports what is wrong with d, or with the length of the buffer to be filled.
func (d Distribution) Check(dst backend.Buffer) error {
	switch {
	case d.DType != tensor.Float32 && d.DType != tensor.Float64:
		return fmt.Errorf("random numbers are float32 or float64, not %q", d.DType)
	case d.Deviation < 0:
		return fmt.Errorf("a standard deviation of %v is negative", d.Deviation)
	case dst.Len()%d.DType.Size() != 0:
		return fmt.Errorf("%w: %d bytes are not a whole number of %v", backend.ErrAlignment, dst.Len(), d.DType)
	}
	return nil
}
