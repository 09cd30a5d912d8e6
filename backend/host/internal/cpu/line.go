package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// A line is a run of floats of any dtype.
type line struct {
	dtype     tensor.DType
	addr      view.Addr
	n, stride int
}

// load widens the elements from the i-th, as many as fit, into the given run of w's stage.
func (l line) load(w *worker, run, i int) []float64 {
	lanes := w.lanes(run, min(laneCount, l.n-i))
	lanes.Load(l.dtype, l.addr.Plus(i*l.stride), l.stride)
	return lanes.Floats()
}
