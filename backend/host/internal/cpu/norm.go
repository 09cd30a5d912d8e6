package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Norm]{Bind: (*binder).norm}) }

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

// fold combines the elements in order.
func (l line) fold(w *worker, total float64, f func(total, x float64) float64) float64 {
	for i := 0; i < l.n && !w.stopped(); i += laneCount {
		for _, x := range l.load(w, 0, i) {
			total = f(total, x)
		}
	}
	return total
}

func (b *binder) norm(f kernel.Norm) {
	fr := b.lengthened(b.lastAxis(), b.operands)
	x := fr.of(&b.operands[0])
	if inFloat32(x.DType) {
		b.vectorNorm(f, fr, x)
		return
	}
	p := b.epilogue(fr, tensor.Float64)
	b.loop(fr.rows, 20*fr.cols, func(w *worker, row int) {
		l := line{x.DType, x.From(row, 0).Addr, fr.cols, x.Col}
		centre, scale := statistics(w, f, l)
		for col := 0; col < l.n && !w.stopped(); col += laneCount {
			values := l.load(w, 0, col)
			for i, v := range values {
				v -= centre
				switch f.Kind {
				case kernel.Softmax:
					values[i] = math.Exp(v) / scale
				case kernel.LogSoftmax:
					values[i] = v - scale
				default:
					values[i] = v / scale
				}
			}
			p.Apply(&w.epilogue, view.Tile{Row: row, Col: col, Rows: 1, Cols: len(values)}, w.lanes(0, len(values)).Plane(0))
		}
	})
}

// statistics returns what a norm first subtracts from each element, and what it then scales by.
func statistics(w *worker, f kernel.Norm, l line) (centre, scale float64) {
	switch f.Kind {
	case kernel.Softmax, kernel.LogSoftmax:
		centre = l.fold(w, math.Inf(-1), func(top, x float64) float64 { return max(top, x) })
		scale = l.fold(w, 0, func(sum, x float64) float64 { return sum + math.Exp(x-centre) })
		if f.Kind == kernel.LogSoftmax {
			scale = math.Log(scale)
		}
		return centre, scale
	case kernel.LayerNorm:
		centre = l.fold(w, 0, func(sum, x float64) float64 { return sum + x }) / float64(l.n)
	}
	squares := l.fold(w, 0, func(sum, x float64) float64 { return sum + (x-centre)*(x-centre) })
	return centre, math.Sqrt(squares/float64(l.n) + f.Epsilon)
}
