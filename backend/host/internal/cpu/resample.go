package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A resampling is a [kernel.Resample] at known shapes. Its columns lie across the axis, so that
// a whole row shares its taps.
type resampling struct {
	frame
	data               view.Matrix
	extent, stride     int // Of the data, along the axis.
	positions, weights view.Matrix
	taps               int
	coordinate         view.Walk // For each row, its coordinate along the axis.
}

func (b *binder) resample(f kernel.Resample) {
	x := &b.operands[0]
	r := &resampling{extent: x.Shape[f.Axis], stride: x.Strides[f.Axis], taps: b.operands[1].Shape[1]}
	all := []*view.Operand{x}
	for i := f.Traits().Operands; i < len(b.operands); i++ {
		all = append(all, &b.operands[i])
	}
	others := b.memoryOrder(b.result, f.Axis)
	across := b.widened(b.innermost(others), all)
	r.frame = b.frame(b.memoryOrder(b.result, others[len(across.rowAxes):]...), across.colAxis)
	r.cols = across.cols
	r.data = r.indexed(x, b.result.Shape, f.Axis)
	r.positions, r.weights = b.operands[1].Matrix([]int{0}, 1), b.operands[2].Matrix([]int{0}, 1)
	unit := slices.Repeat([]int{0}, x.Rank())
	unit[f.Axis] = 1
	r.coordinate = view.NewWalk(b.result.Shape, unit, r.rowAxes)
	if r.data.DType == tensor.Float32 && r.data.Col == 4 && r.taps <= maxTaps {
		b.vectorResample(r)
		return
	}
	p := b.epilogue(r.frame, tensor.Float64)
	b.tiles(r.frame, 1, laneCount, 3*float64(r.taps), func(w *worker, t view.Tile) {
		sums, loaded, weight := w.values(t.Cols), w.lanes(0, t.Cols), w.lanes(1, 1)
		sums.Fill(0)
		i, src := r.coordinate.Offset(t.Row), r.data.From(t.Row, t.Col)
		for tap := range r.taps {
			weight.Load(x.DType, r.weights.From(i, tap).Addr, 0)
			loaded.Load(x.DType, src.Addr.Plus(r.offset(i, tap)), src.Col)
			sums.AddProduct(x.DType, weight[0], loaded)
		}
		p.Apply(&w.epilogue, t, sums.Plane(t.Cols))
	})
}

// offset returns the distance along the axis of the data that a tap of element i reads.
func (r *resampling) offset(i, tap int) int {
	return max(0, min(int(*view.At[int64](r.positions.From(i, tap).Addr)), r.extent-1)) * r.stride
}

func (b *binder) vectorResample(r *resampling) {
	b.method = "vector"
	p := b.epilogue(r.frame, tensor.Float32)
	run := min(r.coordinate.Run, r.data.Rows.Run, p.Run) // The rows that share their taps.
	if r.coordinate.Stride != 0 {
		run = 1
	}
	cols := min(r.cols, tileFloats)
	b.tiles(r.frame, tileFloats/cols, cols, float64(r.taps)/8, func(w *worker, t view.Tile) {
		for done, n := 0, 0; done < t.Rows; done += n {
			row := t.Row + done
			n = min(t.Rows-done, view.Left(run, row))
			i, taps := r.coordinate.Offset(row), w.taps()[:r.taps]
			for tap := range taps {
				taps[tap] = simd.Tap{Offset: r.offset(i, tap), Weights: r.weights.From(i, tap).Addr}
			}
			w.window = simd.WindowArgs{
				Rows: n, Cols: t.Cols, Dst: w.target(p, view.Tile{Row: row, Col: t.Col, Cols: t.Cols}, done),
				Src: simd.RowsOf(r.data.From(row, t.Col)), Taps: w.table, Count: r.taps,
			}
			w.level.Window[simd.WindowBlend](&w.window)
		}
		w.finish(p, t)
	})
}
