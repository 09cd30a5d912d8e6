package cpu

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() { registerFamily(familyDef[kernel.Scatter]{Bind: (*binder).scatter}) }

// A scattering is a [kernel.Scatter] at known shapes. Its frame is that of the updates.
type scattering struct {
	frame
	indexReader
	op                      kernel.Reducer
	target, indices, update view.Matrix
	stride                  int // Of the result, along the axis.

	// These merge a row of updates. They cast the elements to the dtype in which they are computed, and back.
	widen, narrow caster
	combine       simd.ArrayLoop
}

func (b *binder) scatter(f kernel.Scatter) {
	const shortestRow = 8
	u := &b.operands[2]
	if b.result.Bytes > 0 {
		b.copyFirst()
		for i := range b.phases {
			b.phases[i].copies = true
		}
	}
	last := u.Rank() - 1
	for last > 0 && u.Shape[last] == 1 {
		last--
	}
	s := &scattering{op: f.Op, stride: b.result.Strides[f.Axis]}
	s.frame = frame{rowAxes: view.Axes(last), colAxis: last, rows: u.Count(view.Axes(last)), cols: u.Shape[last]}
	for len(s.rowAxes) > 0 && last != f.Axis { // The columns take in the axes that are contiguous with them.
		outer := s.rowAxes[len(s.rowAxes)-1]
		breaks := func(o *view.Operand) bool { return o.Strides[outer] != s.cols*o.Strides[last] }
		if outer == f.Axis || u.Shape[outer] == 0 || breaks(u) || breaks(&b.operands[1]) || breaks(b.result) {
			break
		}
		s.rowAxes = s.rowAxes[:len(s.rowAxes)-1]
		s.rows /= u.Shape[outer]
		s.cols *= u.Shape[outer]
	}
	s.indexReader = b.indexReader(kernel.Strict, b.operands[1].DType, b.result.Shape[f.Axis])
	s.target = s.indexed(b.result, u.Shape, f.Axis)
	s.indices, s.update = s.of(&b.operands[1]), s.of(u)
	computed := simd.Computed(u.DType)
	op, _ := combining(f.Op, computed)
	s.widen, s.narrow = b.caster(u.DType, computed), b.caster(computed, u.DType)
	s.combine = b.level.Operation(op, computed)
	merge := s.elements
	if s.indices.Col == 0 && f.Axis != last && s.cols >= shortestRow {
		b.method = "rows"
		merge = s.row
	}
	// Updates to one element must keep their order, so one thread does them all.
	b.loop(1, 0, func(w *worker, _ int) {
		for row := 0; row < s.rows && s.cols > 0; row++ {
			for col := 0; col < s.cols; col += arrayLength {
				if w.stopped() || !merge(w, row, col, min(arrayLength, s.cols-col)) {
					return
				}
			}
		}
	})
}

// row merges n updates that share an index, and so have distinct targets. It reports whether the index is valid.
func (s *scattering) row(w *worker, row, col, n int) bool {
	position, valid := s.position(s.indices.From(row, 0).Addr, 0)
	if valid {
		dst := s.target.From(row, col)
		dst.Addr = dst.Addr.Plus(position * s.stride)
		s.mergeRun(w, dst, s.update.From(row, col), n)
	}
	return valid
}

func (s *scattering) mergeRun(w *worker, dst, src view.Plane, n int) {
	if s.op == kernel.Replace {
		w.copyRun(dst.Addr, dst.Col, src.Addr, src.Col, n, s.update.DType.Size())
		return
	}
	merged := s.widen.read(w, w.array(1), dst.Addr, dst.Col, n)
	w.apply(s.combine, n, merged, merged, s.widen.read(w, w.array(2), src.Addr, src.Col, n))
	s.narrow.write(w, dst.Addr, dst.Col, merged, n)
}

// elements merges n updates that each have an index. It reports whether those are valid.
func (s *scattering) elements(w *worker, row, col, n int) bool {
	positions := s.positions(w, s.indices.From(row, col), n, 0, 0)
	if positions == nil {
		return false
	}
	dst, src := s.target.From(row, col), s.update.From(row, col)
	dst.Row = s.stride
	switch d := s.update.DType; {
	case s.op == kernel.Replace:
		view.Scatter(dst, positions, src, d.Size())
	case d == tensor.Float32:
		mergeEach[float32](s.op, dst, positions, src)
	case d == tensor.Float64:
		mergeEach[float64](s.op, dst, positions, src)
	case d == tensor.Int32:
		mergeEach[int32](s.op, dst, positions, src)
	case d == tensor.Int64:
		mergeEach[int64](s.op, dst, positions, src)
	default:
		for i, position := range positions {
			s.mergeRun(w, dst.From(int(position), i), src.From(0, i), 1)
		}
	}
	return true
}

// mergeEach merges each element of a row of src into the same column of dst, in the row that its position names.
func mergeEach[T float32 | float64 | int32 | int64](op kernel.Reducer, dst view.Plane, positions []int64, src view.Plane) {
	merging, _ := combining(op, tensor.Int64)
	if merging == kernel.Add {
		addEach[T](dst, positions, src)
		return
	}
	for _, position := range positions {
		total, update := view.At[T](dst.Addr.Plus(int(position)*dst.Row)), *view.At[T](src.Addr)
		switch merging {
		case kernel.Mul:
			*total *= update
		case kernel.Min:
			*total = min(*total, update)
		default:
			*total = max(*total, update)
		}
		dst.Addr, src.Addr = dst.Addr.Plus(dst.Col), src.Addr.Plus(src.Col)
	}
}

// addEach is [mergeEach] for sums, which are by far the commonest.
func addEach[T float32 | float64 | int32 | int64](dst view.Plane, positions []int64, src view.Plane) {
	column, element := dst.Addr, src.Addr
	for _, position := range positions {
		*view.At[T](column.Plus(int(position) * dst.Row)) += *view.At[T](element)
		column, element = column.Plus(dst.Col), element.Plus(src.Col)
	}
}
