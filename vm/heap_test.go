package vm

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/backend"
	_ "github.com/tenon/tenon/backend/host"
)

func TestLeasesNeverOverlapAndAllComeBack(t *testing.T) {
	device, err := backend.Open("host", backend.Options{Threads: 1})
	require.NoError(t, err)
	defer device.Close()
	rapid.Check(t, func(t *rapid.T) {
		h := new(Workspace).heapOn(device, math.MaxInt64)
		var buffers []backend.Buffer
		var leases []lease
		t.Repeat(map[string]func(*rapid.T){
			"alloc": func(t *rapid.T) {
				size, align := rapid.IntRange(1, 3*minChunk).Draw(t, "size"), 1<<rapid.IntRange(0, 9).Draw(t, "align")
				buffer, l, err := h.alloc(size, align)
				require.NoError(t, err)
				require.Equal(t, size, buffer.Len())
				require.Zero(t, buffer.Addr()%uint64(align))
				require.False(t, slices.ContainsFunc(buffers, func(b backend.Buffer) bool { return overlap(b, buffer) }))
				buffers, leases = append(buffers, buffer), append(leases, l)
			},
			"end": func(t *rapid.T) {
				if len(leases) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(leases)-1).Draw(t, "lease")
				leases[i].end()
				buffers, leases = slices.Delete(buffers, i, i+1), slices.Delete(leases, i, i+1)
			},
		})
		for _, l := range leases {
			l.end()
		}
		require.NoError(t, h.shrink())
		require.Zero(t, device.Stats().Bytes)
	})
}
