package simd

import (
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/tensor"
)

// block is the side of the squares that are transposed in registers.
const block = 8

// mostStrands is the most rows, fewer than a block, that are transposed in registers.
const mostStrands = 4

// Copy is [view.Copy], with vectors where the strides allow them. It overwrites a.
func (l *Level) Copy(a *MapArgs, dst, src view.Plane, rows, cols, size int) {
	if dst.Col != size && dst.Row == size {
		dst, src = dst.Transposed(), src.Transposed()
		rows, cols = cols, rows
	}
	if bytes := cols * size; dst.Col == size && src.Col == size && bytes%4 == 0 && rows > 1 { // Short rows are copied faster as words.
		dst.Col, src.Col = 4, 4
		cols, size = bytes/4, 4
	}
	transposes := size == 4 && dst.Col == 4 && src.Row == 4
	switch {
	case transposes && cols <= mostStrands && rows >= block && dst.Row == 4*cols && l.weave[cols] != nil:
		a.setMove(RowsOf(dst), RowsOf(src.Transposed()), 1, rows)
		l.weave[cols](a)
	case transposes && rows <= mostStrands && cols >= block && src.Col == 4*rows && l.unweave[rows] != nil:
		a.setMove(RowsOf(dst), RowsOf(src), 1, cols)
		l.unweave[rows](a)
	case src.Col == 0 && dst.Col == size && cols*size >= splatBytes && rows > 0 && l.arrays.splats[size] != nil:
		a.setMove(RowsOf(dst), RowsOf(src), rows, cols)
		l.arrays.splats[size](a)
	case size != 4 || dst.Col != 4 || cols < block || rows == 0:
		view.Copy(dst, src, rows, cols, size)
	case src.Col == 4 || src.Col == 0:
		a.setMove(RowsOf(dst), RowsOf(src), rows, cols)
		if src.Col == 0 {
			l.Map[Splat](a)
		} else {
			l.Map[Copy](a)
		}
	case src.Row == 4 && rows >= block && l.transpose != nil:
		// The ragged edges are covered by squares that overlap the others.
		for r, down := range blocks(rows) {
			for c, across := range blocks(cols) {
				a.setMove(RowsOf(dst.From(r, c)), RowsOf(src.From(r, c).Transposed()), down, across)
				l.transpose(a)
			}
		}
	case src.Col == 8 && l.fromAlternate != nil:
		for c, across := range blocks(cols) {
			a.setMove(RowsOf(dst.From(0, c)), RowsOf(src.From(0, c)), rows, across)
			l.fromAlternate(a)
		}
	default:
		view.Copy(dst, src, rows, cols, size)
	}
}

// blocks yields the starts and lengths of one or two runs of whole blocks that cover n elements.
func blocks(n int) func(yield func(start, length int) bool) {
	return func(yield func(int, int) bool) {
		if yield(0, n-n%block) && n%block != 0 {
			yield(n-block, block)
		}
	}
}

// Load converts elements of dtype d to float32. It overwrites a.
func (l *Level) Load(a *MapArgs, dst Rows, src view.Plane, d tensor.DType, rows, cols int) {
	if src.Col == 0 && cols > block && d != tensor.Float32 { // Each row repeats one element, which is converted once.
		cast(dst.Plane(), tensor.Float32, src, d, rows, 1)
		l.Copy(a, dst.From(0, 1).Plane(), view.Plane{Addr: dst.Addr, Row: dst.Stride}, rows, cols-1, 4)
		return
	}
	var convert func(*MapArgs)
	switch d {
	case tensor.Float32:
		l.Copy(a, dst.Plane(), src, rows, cols, 4)
		return
	case tensor.Bool, tensor.Uint8, tensor.Int8:
		l.loadBytes(a, dst, src, d, rows, cols)
		return
	case tensor.Float16:
		convert = l.fromFloat16
	case tensor.BFloat16:
		convert = l.fromBFloat16
	}
	if convert == nil || src.Col != 2 || cols < block {
		cast(dst.Plane(), tensor.Float32, src, d, rows, cols)
		return
	}
	for c, across := range blocks(cols) {
		a.setMove(dst.From(0, c), RowsOf(src.From(0, c)), rows, across)
		convert(a)
	}
}

// Store converts float32 elements to dtype d. It overwrites a.
func (l *Level) Store(a *MapArgs, dst view.Plane, d tensor.DType, src Rows, rows, cols int) {
	switch {
	case d == tensor.Float32:
		l.Copy(a, dst, src.Plane(), rows, cols, 4)
	case d == tensor.Uint8 || d == tensor.Int8 || d == tensor.BFloat16:
		l.storeNarrow(a, dst, d, src, rows, cols)
	case d == tensor.Float16 && l.toFloat16 != nil && dst.Col == 2 && cols >= block:
		for c, across := range blocks(cols) {
			a.setMove(RowsOf(dst.From(0, c)), src.From(0, c), rows, across)
			l.toFloat16(a)
		}
	default:
		cast(dst, d, src.Plane(), tensor.Float32, rows, cols)
	}
}

func cast(dst view.Plane, to tensor.DType, src view.Plane, from tensor.DType, rows, cols int) {
	var buffer [64]uint64
	for r := range rows {
		for c := 0; c < cols; c += len(buffer) {
			lanes := wide.Lanes(buffer[:min(len(buffer), cols-c)])
			lanes.Load(from, src.From(r, c).Addr, src.Col)
			if !from.IsFloat() || !to.IsFloat() { // Between floats, the store rounds.
				lanes.Cast(from, to)
			}
			lanes.Store(to, dst.From(r, c).Addr, dst.Col)
		}
	}
}
