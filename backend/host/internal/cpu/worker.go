package cpu

import (
	"sync/atomic"

	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/tensor"
)

const (
	cacheLine = 64
	// tileBytes is the room for a tile of the family's value, on its way to the epilogue.
	tileBytes  = 32 << 10
	tileFloats = tileBytes / 4
	// stageFloats is the room for data that a kernel converts or rearranges before use, and
	// stripFloats is that for weights.
	stageFloats = 8 << 10
	stripFloats = simd.SpareBytes / 4
	// tableBytes is the room for the addresses of rows, or for the taps of a window.
	tableBytes   = 8 << 10
	tapBytes     = 16
	maxAddresses = tableBytes / 8
	maxTaps      = tableBytes/tapBytes - 1 // One more may carry a total.
	// fetchDistance is how far ahead of a stream of reads, in bytes, memory should be asked for.
	fetchDistance = 1 << 10
	// cachedBytes is the most that an operand can take and be likely to be in the second-level cache.
	cachedBytes = 128 << 10
	// maxRows is the most rows in a tile that has a statistic for each.
	maxRows = 96
	// laneCount is the length of the runs in which the general implementations work.
	laneCount = 256
)

// A worker is the memory of one thread. The arguments of the inner loops live here, since a call
// through a function value would move them from the stack to the heap.
type worker struct {
	yielder yielder
	stop    *atomic.Bool // That of the current task. It may be nil.
	thread  int
	level   *simd.Level
	// microkernel is that of the current phase: see [binder.productLoop].
	microkernel *simd.Microkernel

	// The tile holds values for the epilogue, the stage holds data, the strip holds weights, and the
	// table holds addresses or taps. A kernel that needs no such thing may use any of them as it likes.
	tile, stage, strip, table view.Addr
	memory                    []byte // Holds what those point to.

	epilogue  expr.Memory
	gemm      simd.GemmArgs
	mapping   simd.MapArgs
	arrays    simd.ArrayArgs
	wide      simd.WideArgs
	row       simd.RowArgs
	window    simd.WindowArgs
	depthwise simd.DepthwiseArgs
	planar    simd.PlanarArgs
	winograd  simd.WinogradArgs
	cell      cellBlock
	blocks    simd.BlockArgs
	rounding  simd.RoundArgs

	greatest uint64 // Of some indices.

	// These hold one statistic for each row of a tile.
	centres, scales, totals, peaks, sums [maxRows]float32

	// For each tile in a block of a Winograd convolution: see [directConv].
	energies [gemmRows]simd.Energy
	uneven   [gemmRows]bool
}

func newWorker(level *simd.Level, thread int) *worker {
	w := &worker{thread: thread, level: level}
	w.memory = make([]byte, cacheLine+tileBytes+4*stageFloats+4*stripFloats+tableBytes+expr.MemoryBytes)
	w.tile = (view.Of(w.memory) + cacheLine - 1) &^ (cacheLine - 1)
	w.stage = w.tile.Plus(tileBytes)
	w.strip = w.stage.Plus(4 * stageFloats)
	w.table = w.strip.Plus(4 * stripFloats)
	w.epilogue.Addr = w.table.Plus(tableBytes)
	return w
}

// stopped reports whether the task should end. Every loop that may run for long asks.
func (w *worker) stopped() bool {
	w.yielder.tick()
	return w.stop != nil && w.stop.Load()
}

// inFloat32 reports whether arithmetic on d is done in float32.
func inFloat32(d tensor.DType) bool { return d.IsFloat() && d != tensor.Float64 }

func isByte(d tensor.DType) bool { return d == tensor.Uint8 || d == tensor.Int8 }

// lanes returns the i-th of the runs that the stage has room for, cut to n lanes.
func (w *worker) lanes(i, n int) wide.Lanes {
	return view.Slice[uint64](w.stage.Plus(8*laneCount*i), n)
}

// values returns the start of the tile, as n lanes.
func (w *worker) values(n int) wide.Lanes { return view.Slice[uint64](w.tile, n) }

func (w *worker) taps() []simd.Tap { return view.Slice[simd.Tap](w.table, maxTaps+1) }

// tileRows returns the tile as rows of float32.
func (w *worker) tileRows(cols int) simd.Rows { return simd.Rows{Addr: w.tile, Stride: 4 * cols} }

// target returns where to write the value from the start of t, which is the given number of rows
// into its tile: in the result itself if p has nothing to do, and otherwise in w's tile.
func (w *worker) target(p *expr.Program, t view.Tile, row int) simd.Rows {
	if p.Direct() {
		return simd.RowsOf(p.Result.From(t.Row, t.Col))
	}
	return w.tileRows(t.Cols).From(row, 0)
}

// finish runs the epilogue on what was written to [worker.target].
func (w *worker) finish(p *expr.Program, t view.Tile) {
	if !p.Direct() {
		p.Apply(&w.epilogue, t, w.tileRows(t.Cols).Plane())
	}
}

// floats returns src as contiguous rows of float32. If src is not that already, it is copied to spare.
func (w *worker) floats(spare view.Addr, src view.Plane, d tensor.DType, rows, cols int) simd.Rows {
	if d == tensor.Float32 && src.Col == 4 {
		return simd.RowsOf(src)
	}
	dst := simd.Rows{Addr: spare, Stride: 4 * cols}
	w.level.Load(&w.mapping, dst, src, d, rows, cols)
	return dst
}

// onRows runs an operation on rows, with w's centres, scales and totals.
func (w *worker) onRows(op simd.RowOp, dst, src simd.Rows, rows, cols int) {
	w.row = simd.RowArgs{
		Rows: rows, Cols: cols, Dst: dst, Src: src,
		Centres: view.Of(w.centres[:]), Scales: view.Of(w.scales[:]), Totals: view.Of(w.totals[:]),
	}
	w.level.Row[op](&w.row)
}
