package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
)

// A tapList fills a worker's table. If there are more taps than its limit, which may happen only
// for one row of a sum or an extreme, it combines them a batch at a time.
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
			l.w.level.Window[l.op](l.args())
			l.count, l.carried = 0, true
		}
		run := l.w.taps()[l.count:min(l.count+n, l.limit)]
		for i := range run {
			run[i] = tap
			tap.Offset, tap.Weights = tap.Offset+step.Offset, tap.Weights+step.Weights
		}
		l.count, n = l.count+len(run), n-len(run)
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
