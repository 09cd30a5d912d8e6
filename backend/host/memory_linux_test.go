//go:build !race

package host_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLargeBlocksAreOffTheHeapAndReturnAtOnce(t *testing.T) {
	const size = 64 << 20
	measure := func() (heap, resident int) {
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), new(int), &resident))
		return int(stats.TotalAlloc), resident * os.Getpagesize()
	}
	d := open(t)
	heapBefore, _ := measure()
	b := must(d.Alloc(size, 1))
	require.NoError(t, d.Fill(b, 1))
	heap, held := measure()
	require.NoError(t, d.Free(b))
	_, freed := measure()

	assert.Zero(t, b.Addr()%(2<<20), "it starts on a huge page")
	assert.Less(t, heap-heapBefore, size/10)
	assert.Greater(t, held-freed, size*9/10)
}
