package cpu

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Resample]{Bind: (*binder).resample}) }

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
		b.vectorResample(r, simd.WindowBlend)
		return
	}
	if r.data.DType == tensor.Uint8 && r.data.Col == 1 && r.cols%simd.BlendedBytes == 0 && r.taps <= maxTaps {
		b.vectorResample(r, simd.WindowBlendBytes)
		return
	}
	if r.data.DType == tensor.Float32 && 0 < r.taps && r.taps <= stagedRows && r.coordinate.Stride != 0 {
		b.stagedResample(r)
		return
	}
	dtype := r.weights.DType
	p := b.epilogue(r.frame, tensor.Float64)
	b.tiles(r.frame, 1, laneCount, 3*float64(r.taps), func(w *worker, t view.Tile) {
		sums := w.values(t.Cols)
		loaded := w.lanes(0, t.Cols)
		weight := w.lanes(1, 1)
		sums.Fill(0)
		i := r.coordinate.Offset(t.Row)
		src := r.data.From(t.Row, t.Col)
		for tap := range r.taps {
			weight.Load(dtype, r.weights.From(i, tap).Addr, 0)
			loaded.Load(x.DType, src.Addr.Plus(r.offset(r.positions.From(i, tap).Addr)), src.Col)
			if x.DType != dtype {
				loaded.Cast(x.DType, dtype)
			}
			sums.AddProduct(dtype, weight[0], loaded)
		}
		p.Apply(&w.epilogue, t, sums.Plane(t.Cols))
	})
}

// position returns the one that an address holds, clamped to the axis.
func (r *resampling) position(at view.Addr) int {
	return max(0, min(int(*view.At[int64](at)), r.extent-1))
}

// offset returns the distance along the axis of the data at that position.
func (r *resampling) offset(at view.Addr) int { return r.position(at) * r.stride }

func (b *binder) vectorResample(r *resampling, blend simd.WindowOp) {
	b.method = "vector"
	p := b.epilogue(r.frame, tensor.Float32)
	run, cols := min(r.coordinate.Run, r.data.Rows.Run, p.Run), min(r.cols, tileFloats)
	b.tiles(r.frame, tileFloats/cols, cols, float64(r.taps)/8, func(w *worker, t view.Tile) {
		for done, n := 0, 0; done < t.Rows; done += n {
			row := t.Row + done
			n = min(t.Rows-done, view.Left(run, row))
			lists, stride := 1, 0
			if r.coordinate.Stride != 0 && r.taps > 0 { // The rows lie along the axis, so each has its own taps.
				n = min(n, maxTaps/r.taps)
				lists = n
				stride = r.taps * tapBytes
			}
			r.listTaps(w.taps(), r.coordinate.Offset(row), lists)
			w.window = simd.WindowArgs{
				Rows: n, Cols: t.Cols, Dst: w.target(p, view.Tile{Row: row, Col: t.Col, Cols: t.Cols}, done),
				Src: simd.RowsOf(r.data.From(row, t.Col)), Taps: w.table, Count: r.taps, TapStride: stride,
			}
			w.level.Window[blend](&w.window)
		}
		w.finish(p, t)
	})
}

// A staged resampling copies this many columns at a time, of up to this many rows of the data.
const (
	stagedColumns = 32
	stagedRows    = stageFloats / stagedColumns
)

// stagedResample serves data that is contiguous along the axis, or along none. For a run of results, it
// transposes all the data from their first tap to their last into the stage.
func (b *binder) stagedResample(r *resampling) {
	b.method = "staged"
	p := b.epilogue(r.frame, tensor.Float32)
	run := min(r.coordinate.Run, r.data.Rows.Run)
	b.tiles(r.frame, tileFloats/stagedColumns, stagedColumns, 1+float64(r.taps)/8, func(w *worker, t view.Tile) {
		for done, n := 0, 0; done < t.Rows; done += n {
			row := t.Row + done
			n = r.stage(w, r.data.From(row, t.Col), r.coordinate.Offset(row), min(t.Rows-done, view.Left(run, row), maxTaps/r.taps), t.Cols)
			w.window = simd.WindowArgs{
				Rows: n, Cols: t.Cols, Dst: w.tileRows(t.Cols).From(done, 0),
				Src: simd.Rows{Addr: w.stage}, Taps: w.table, Count: r.taps, TapStride: r.taps * tapBytes,
			}
			w.level.Window[simd.WindowBlend](&w.window)
		}
		p.Apply(&w.epilogue, t, w.tileRows(t.Cols).Plane())
	})
}

// stage copies what up to n elements along the axis read, from the given one, and lists their taps. It
// returns how many elements it had room for.
func (r *resampling) stage(w *worker, data view.Plane, first, n, cols int) int {
	taps, staged := w.taps(), simd.Rows{Addr: w.stage, Stride: 4 * cols}
	positions, weights := r.positions.From(first, 0), r.weights.From(first, 0)
	low, high := r.extent, 0
	data.Row = r.stride
	for i := range n {
		least, greatest := low, high
		for tap := range r.taps {
			position := r.position(positions.From(i, tap).Addr)
			taps[i*r.taps+tap] = simd.Tap{Offset: position, Weights: weights.From(i, tap).Addr}
			least, greatest = min(least, position), max(greatest, position)
		}
		if greatest-least >= stagedRows {
			n = i
			break
		}
		low, high = least, greatest
	}
	if n == 0 { // The taps of one element lie too far apart, so each is copied by itself.
		for i := range taps[:r.taps] {
			w.level.Copy(&w.mapping, staged.From(i, 0).Plane(), data.From(taps[i].Offset, 0), 1, cols, 4)
			taps[i].Offset = i * staged.Stride
		}
		return 1
	}
	w.level.Copy(&w.mapping, staged.Plane(), data.From(low, 0), high+1-low, cols, 4)
	for i := range taps[:n*r.taps] {
		taps[i].Offset = (taps[i].Offset - low) * staged.Stride
	}
	return n
}

// listTaps lists the taps of n elements along the axis, from the given one.
func (r *resampling) listTaps(taps []simd.Tap, first, n int) {
	positions, weights := r.positions.From(first, 0), r.weights.From(first, 0)
	for i := range n {
		for tap := range r.taps {
			taps[i*r.taps+tap] = simd.Tap{Offset: r.offset(positions.From(i, tap).Addr), Weights: weights.From(i, tap).Addr}
		}
	}
}
