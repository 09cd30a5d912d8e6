package byteset

import (
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

type plain = map[int64]bool

func (s Set) has(x int64) bool {
	for _, b := range s {
		if b.lo <= x && x < b.hi {
			return b.pattern == nil || b.pattern.has(((x-b.origin)%b.period+b.period)%b.period)
		}
	}
	return false
}

func requireSame(t *rapid.T, want plain, got Set) {
	listed := plain{}
	for x := int64(-5); x < 1200; x++ {
		if got.has(x) {
			listed[x] = true
		}
	}
	require.True(t, maps.Equal(want, listed), "want %v, got %v", want, got)
	require.Equal(t, len(want) == 0, got.Empty())
}

// strided draws the addresses of a view, both ways.
func strided(t *rapid.T, c *Calculator) (Set, plain) {
	lo, width := rapid.Int64Range(0, 30).Draw(t, "lo"), rapid.Int64Range(1, 6).Draw(t, "width")
	set, want := Range(lo, lo+width), plain{}
	for x := range width {
		want[lo+x] = true
	}
	for range rapid.IntRange(0, 3).Draw(t, "rank") {
		count, stride := rapid.Int64Range(2, 9).Draw(t, "count"), rapid.Int64Range(1, 40).Draw(t, "stride")
		repeated := plain{}
		for x := range want {
			for i := range count {
				repeated[x+i*stride] = true
			}
		}
		var overlaps bool
		set, overlaps = c.Repeat(set, count, stride)
		require.Equal(t, len(repeated) < len(want)*int(count), overlaps)
		want = repeated
	}
	return set, want
}

func TestAgreesWithListedAddresses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := &Calculator{Budget: 1 << 20}
		got, want := strided(t, c)
		for range 6 {
			set, listed := strided(t, c)
			requireSame(t, listed, set)
			switch rapid.IntRange(0, 3).Draw(t, "operation") {
			case 0:
				got = c.Intersect(got, set)
				maps.DeleteFunc(want, func(x int64, _ bool) bool { return !listed[x] })
			case 1:
				got = c.Subtract(got, set)
				maps.DeleteFunc(want, func(x int64, _ bool) bool { return listed[x] })
			default:
				got = c.Union(got, set)
				maps.Copy(want, listed)
			}
			requireSame(t, want, got)
		}
	})
}

func TestInterleavedColumnsCostNothingPerRow(t *testing.T) {
	const rows, columns, width = 1 << 30, 50, 128
	c := &Calculator{Budget: 50 * columns}
	var written Set
	for i := range int64(columns) {
		column, _ := c.Repeat(Range(i*width, (i+1)*width), rows, columns*width)
		assert.True(t, c.Intersect(written, column).Empty())
		written = c.Union(written, column)
	}
	assert.Equal(t, Range(0, rows*columns*width), written)
	assert.GreaterOrEqual(t, c.Budget, 0)
}

func TestUnrelatedPeriodsExhaustTheBudget(t *testing.T) {
	c := &Calculator{Budget: 1000}
	a, _ := c.Repeat(Range(0, 1), 1<<28, 1<<30)
	b, _ := c.Repeat(Range(0, 1), 1<<28, 1<<30+1)
	c.Union(a, b)
	assert.Negative(t, c.Budget)
}
