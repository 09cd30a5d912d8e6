package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
)

// A tapList writes the taps of a window to a worker's table, for a [simd.WindowOp]. If there are more
// taps than its limit, it combines them a batch at a time, and carries the total in dst. That may
// happen only for a single row of a sum, a minimum or a maximum.
type tapList struct {
	w            *worker
	op           simd.WindowOp
	dst, src     view.Addr
	cols         int
	count, limit int
	carried      bool // The total of the earlier batches is in dst.
}

// addRun adds n taps, from the given one, that lie a step apart.
func (l *tapList) addRun(tap, step simd.Tap, n int) {
	for n > 0 {
		if l.count == l.limit {
			if l.w.stopped() {
				return
			}
			a := l.args()
			for ; a.Hints < min(n, l.limit, maxTaps-a.Count); a.Hints++ { // The next batch.
				l.w.taps()[a.Count+a.Hints].Offset = tap.Offset + a.Hints*step.Offset
			}
			l.w.level.Window[l.op](a)
			l.count, l.carried = 0, true
		}
		run := l.w.taps()[l.count:min(l.count+n, l.limit)]
		for i := range run {
			run[i] = tap
			tap.Offset, tap.Weights = tap.Offset+step.Offset, tap.Weights+step.Weights
		}
		l.count += len(run)
		n -= len(run)
	}
}

// args returns the arguments that combine all the taps so far, for one row.
func (l *tapList) args() *simd.WindowArgs {
	if l.carried { // Adding it last keeps the rounding error of a long sum small.
		l.w.taps()[l.count] = simd.Tap{Offset: int(l.dst - l.src)}
		l.count++
	}
	l.w.window = simd.WindowArgs{
		Rows: 1, Cols: l.cols, Dst: simd.Rows{Addr: l.dst}, Src: simd.Rows{Addr: l.src},
		Taps: l.w.table, Count: l.count, Scale: 1,
	}
	return &l.w.window
}

// blend sets each row of dst to a weighted sum of rows that lie a step apart, from that of src.
// The loop is given the weights' addresses, so they must not be on the stack.
func (w *worker) blend(dst, src simd.Rows, step int, weights []float32, rows, cols int) {
	taps := w.taps()[:0]
	for i, weight := range weights {
		if weight != 0 {
			taps = append(taps, simd.Tap{Offset: i * step, Weights: view.OfPointer(&weights[i])})
		}
	}
	w.window = simd.WindowArgs{Rows: rows, Cols: cols, Dst: dst, Src: src, Taps: w.table, Count: len(taps)}
	w.level.Window[simd.WindowBlend](&w.window)
}

// narrowed returns a matrix in float32.
func narrowed(m [][]float64) [][]float32 {
	out := make([][]float32, len(m))
	for i, row := range m {
		out[i] = make([]float32, len(row))
		for j, x := range row {
			out[i][j] = float32(x)
		}
	}
	return out
}
