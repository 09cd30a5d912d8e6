package kernel

import (
	"fmt"
	"math"

	"github.com/tenon/tenon/tensor"
)

// An IndexMode says what an index outside its axis means. Along an empty axis, every index is
// an [IndexError].
type IndexMode string

// The index modes.
const (
	Strict IndexMode = "strict" // From -n to -1 it counts from the end; otherwise an [IndexError].
	Clamp  IndexMode = "clip"
	Wrap   IndexMode = "wrap"
)

// An IndexError reports an index in the data that lies outside its axis.
type IndexError struct {
	Index, Extent int64
}

func (e *IndexError) Error() string {
	return fmt.Sprintf("index %d is out of range for an axis of %d elements", e.Index, e.Extent)
}

// resolve turns an index into a position along an axis of the given extent.
func (m IndexMode) resolve(index tensor.Scalar, extent int) (int, error) {
	i := index.Int()
	n := int64(extent)
	if index.DType().IsUnsigned() && i < 0 { // Past the range of int64.
		i = math.MaxInt64
		if m == Wrap {
			i = int64(integerBinary(Rem, index.Bits(), uint64(n)))
		}
	}
	switch {
	case n == 0, m == Strict && (i < -n || i >= n):
		return 0, &IndexError{Index: i, Extent: n}
	case m == Clamp:
		return int(min(max(i, 0), n-1)), nil
	}
	return int(withSignOf(n, i%n)), nil
}
