//go:build !race

package host_test

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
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

func TestTheDescriptionIsTrue(t *testing.T) {
	var kibibytes int64
	must(fmt.Sscanf(string(must(os.ReadFile("/proc/meminfo"))), "MemTotal: %d", &kibibytes))
	want := kibibytes << 10
	limit, _ := os.ReadFile("/sys/fs/cgroup/memory.max")
	if container, err := strconv.ParseInt(strings.TrimSpace(string(limit)), 10, 64); err == nil {
		want = min(want, container)
	}
	d := open(t).Describe()
	assert.InEpsilon(t, want, d.MemoryBytes, 0.01)
	assert.Equal(t, runtime.NumCPU(), d.Cores)
	if runtime.GOARCH == "amd64" {
		assert.Contains(t, string(must(os.ReadFile("/proc/cpuinfo"))), ": "+d.Model)
		assert.Greater(t, d.ClockHz, int64(1e8))
	}
}
