package packing

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// A Buffer takes Size bytes from step Lower until just before step Upper.
type Buffer struct {
	Lower, Upper int
	Size         int64
	Alignment    int64 // Its offset is a multiple of this, unless this is 0.
	Pinned       bool  // It must lie at Offset.
	Offset       int64
	Gaps         []Gap // They lie within its lifetime, and do not overlap.
}

// A Gap is a time, from step Lower until just before step Upper, in which a buffer holds only its
// bytes from Begin up to End. If those are equal, it holds none.
type Gap struct {
	Lower, Upper int
	Begin, End   int64
}

// Load returns the most bytes that are live at once. No placement is lower.
func Load(buffers []Buffer) int64 { return newProblem(buffers, 1).peak }

// maxBytes bounds every offset, so that sums of a few of them cannot overflow.
const maxBytes = 1 << 60

// A BufferError is a fault in one of the buffers given to [Solve].
type BufferError struct {
	Index int
	Err   error
}

func (e *BufferError) Error() string { return fmt.Sprintf("buffer %d: %v", e.Index, e.Err) }

func (e *BufferError) Unwrap() error { return e.Err }

func checkAll(buffers []Buffer) error {
	var sum, highestPin int64
	for i, b := range buffers {
		if err := b.check(); err != nil {
			return &BufferError{i, err}
		}
		sum += min(b.Size, maxBytes) + min(b.align(), maxBytes)
		highestPin = max(highestPin, min(b.lowest(), maxBytes))
		if sum+highestPin > maxBytes {
			return &BufferError{i, errors.New("the sizes, alignments and highest offset so far come to more than 2^60")}
		}
	}
	return nil
}

func (b Buffer) check() error {
	switch {
	case b.Upper < b.Lower:
		return errors.New("it ends before it starts")
	case b.Size < 0:
		return fmt.Errorf("size %d is negative", b.Size)
	case b.Alignment < 0:
		return fmt.Errorf("alignment %d is negative", b.Alignment)
	case b.lowest() < 0:
		return fmt.Errorf("offset %d is negative", b.Offset)
	case b.lowest()%b.align() != 0:
		return fmt.Errorf("offset %d is not a multiple of alignment %d", b.Offset, b.Alignment)
	}
	step := b.Lower
	for _, g := range b.sortedGaps() {
		switch {
		case g.Upper < g.Lower:
			return errors.New("a gap ends before it starts")
		case g.Lower < b.Lower || g.Upper > b.Upper:
			return errors.New("a gap lies outside its lifetime")
		case g.Lower < step:
			return errors.New("two of its gaps overlap")
		case g.Begin < 0 || g.End < g.Begin || g.End > b.Size:
			return fmt.Errorf("a gap holds bytes %d:%d, which are not a range within size %d", g.Begin, g.End, b.Size)
		}
		step = g.Upper
	}
	return nil
}

func (b Buffer) align() int64 { return max(b.Alignment, 1) }

// lowest returns the offset that b would have if it were alone.
func (b Buffer) lowest() int64 {
	if b.Pinned {
		return b.Offset
	}
	return 0
}

func (b Buffer) sortedGaps() []Gap {
	if len(b.Gaps) < 2 {
		return b.Gaps
	}
	return slices.SortedFunc(slices.Values(b.Gaps), func(g, h Gap) int {
		return cmp.Or(cmp.Compare(g.Lower, h.Lower), cmp.Compare(g.Upper, h.Upper))
	})
}

// holdings yields, in order, each period in which b holds any bytes, with the
// bytes that it holds. It uses a [Gap] to describe both.
func (b Buffer) holdings(yield func(Gap) bool) {
	held := func(g Gap) bool { return g.Lower >= g.Upper || g.Begin >= g.End || yield(g) }
	step := b.Lower
	for _, g := range b.sortedGaps() {
		if !held(Gap{step, g.Lower, 0, b.Size}) || !held(g) {
			return
		}
		step = g.Upper
	}
	held(Gap{step, b.Upper, 0, b.Size})
}

func roundUp(n, multiple int64) int64 {
	if multiple == 1 {
		return n
	}
	return (n + multiple - 1) / multiple * multiple
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
