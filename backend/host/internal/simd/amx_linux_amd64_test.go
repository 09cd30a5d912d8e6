//go:build !race

package simd

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
)

func amxLevel(t *testing.T) *Level {
	l, err := Choose("amx")
	if err != nil {
		t.Skip(err)
	}
	return l
}

// sumsAreRight multiplies bytes that are all x by weights that are all 1, and checks the sums.
func sumsAreRight(m *Microkernel, rows, cols, depth int, x uint8) bool {
	const panelRow = 4 * kernel.PanelWidth
	var pinner runtime.Pinner // It keeps the operands alive, and off the stack, which may move.
	defer pinner.Unpin()
	data := slices.Repeat([]uint8{x}, 4*depth)
	weights := slices.Repeat([]int8{1}, panelRow*depth)
	table := slices.Repeat([]view.Addr{view.Of(data)}, rows)
	sums := make([]int32, rows*cols)
	pinner.Pin(&data[0])
	pinner.Pin(&weights[0])
	pinner.Pin(&table[0])
	pinner.Pin(&sums[0])
	m.Loop(&GemmArgs{
		Rows: rows, Cols: cols, Table: Rows{Addr: view.Of(table)}, Segments: 1, Depth: depth,
		B: Rows{view.Of(weights), panelRow}, Start: Zeros(), Dst: Rows{view.Of(sums), 4 * cols}, Bounds: Unbounded(),
	})
	return !slices.ContainsFunc(sums, func(sum int32) bool { return sum != int32(4*depth)*int32(x) })
}

// Each goroutine wants other shapes of tile, and they change threads, release the unit under each
// other, and take the signals by which the collector stops them.
func TestTilesSurviveTheScheduler(t *testing.T) {
	m := amxLevel(t).Microkernel(Quads)
	require.NotNil(t, m.Fallback)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			for round := range 200 {
				assert.True(t, sumsAreRight(m, 3+7*i, 9+5*i, 250+i, uint8(round)))
				switch round % 50 {
				case i:
					runtime.GC()
				case 2*i + 10:
					m.Release()
				default:
					runtime.Gosched()
				}
			}
		})
	}
	group.Wait()
}

// Linux refuses the tile registers to a process that has a small signal stack. Its answer holds for
// the life of the process, so the test runs in one of its own.
func TestAMXFallsBackWhereTheSystemRefuses(t *testing.T) {
	l := amxLevel(t)
	const inChild = "TENON_TEST_SMALL_SIGNAL_STACK"
	if os.Getenv(inChild) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), inChild+"=1")
		output, err := child.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return
	}
	var m *Microkernel
	withSmallSignalStack(t, func() { m = l.Microkernel(Quads) })
	assert.Nil(t, m.Gather)
	assert.True(t, sumsAreRight(m, 40, MaxStrip, 100, 255))
}

// withSmallSignalStack runs f on a thread that has such a stack, and takes no signal meanwhile.
func withSmallSignalStack(t *testing.T, f func()) {
	type signalStack struct {
		base        *byte
		flags, size int
	}
	swap := func(next *signalStack) *signalStack {
		last := new(signalStack)
		_, _, errno := unix.RawSyscall(unix.SYS_SIGALTSTACK, uintptr(unsafe.Pointer(next)), uintptr(unsafe.Pointer(last)), 0)
		require.Zero(t, errno)
		return last
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var mask unix.Sigset_t
	require.NoError(t, unix.PthreadSigmask(unix.SIG_BLOCK, &unix.Sigset_t{Val: [16]uint64{1<<64 - 1}}, &mask))
	small := make([]byte, 8<<10)
	saved := swap(&signalStack{base: &small[0], size: len(small)})
	f()
	swap(saved)
	require.NoError(t, unix.PthreadSigmask(unix.SIG_SETMASK, &mask, nil))
}
