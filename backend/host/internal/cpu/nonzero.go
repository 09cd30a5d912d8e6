package cpu

import (
	"bytes"
	"math/bits"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func init() {
	registerFamily(familyDef[kernel.Count]{Bind: (*binder).count})
	registerFamily(familyDef[kernel.Nonzero]{Bind: (*binder).nonzero})
}

// A flagReader reads all of an operand of bools, in row-major order.
type flagReader struct {
	caster
	*view.Operand
	walk   view.Walk
	length int
}

func (b *binder) flagReader() *flagReader {
	x := &b.operands[0]
	axes := view.Axes(x.Rank())
	return &flagReader{b.caster(tensor.Bool, tensor.Bool), x, x.Walk(axes), x.Count(axes)}
}

// from returns up to the given number of the flags, from the i-th. It overwrites the first of w's arrays.
func (r *flagReader) from(w *worker, i, most int) []byte {
	n := min(most, r.length-i, view.Left(r.walk.Run, i))
	return view.Slice[byte](r.read(w, w.array(0), r.Addr.Plus(r.walk.Offset(i)), r.walk.Stride, n), n)
}

func (b *binder) count(kernel.Count) {
	r := b.flagReader()
	b.loop(1, 0, func(w *worker, _ int) {
		count := 0
		for i := 0; i < r.length && !w.stopped(); {
			flags := r.from(w, i, 8*arrayLength)
			count += bytes.Count(flags, []byte{1})
			i += len(flags)
		}
		*view.At[int64](b.result.Addr) = int64(count)
	})
}

// nonzero finds the positions of a run of flags at a time, and then takes their coordinates off from the last axis.
func (b *binder) nonzero(kernel.Nonzero) {
	r := b.flagReader()
	out := b.result.Matrix([]int{0}, 1)
	room := out.Shape[1]
	b.loop(1, 0, func(w *worker, _ int) {
		found := 0
		for i := 0; i < r.length && found < room && !w.stopped(); {
			flags := r.from(w, i, tileBytes/8)
			positions := truePositions(view.Slice[int64](w.tile, len(flags)), flags, i)
			positions = positions[:min(len(positions), room-found)]
			for axis := r.Rank() - 1; axis >= 0; axis-- {
				takeCoordinates(out.From(axis, found), positions, int64(r.Shape[axis]))
			}
			found += len(positions)
			i += len(flags)
		}
		w.level.Copy(&w.mapping, out.From(0, found), view.Zeros(), r.Rank(), room-found, 8)
	})
}

// truePositions fills the start of dst with the positions of the flags that are true, counted from first,
// and returns that part.
func truePositions(dst []int64, flags []byte, first int) []int64 {
	const (
		word       = 64
		gatherBits = 0x0102040810204080 // It moves the low bit of each byte of a word to the top byte.
	)
	found := 0
	for ; len(flags) >= word; flags, first = flags[word:], first+word {
		var mask uint64
		for _, eight := range view.At[[8]uint64](view.Of(flags)) {
			mask = mask>>8 | (eight*gatherBits)&(0xff<<56)
		}
		for ; mask != 0; mask &= mask - 1 {
			dst[found] = int64(first + bits.TrailingZeros64(mask))
			found++
		}
	}
	for i, flag := range flags {
		if flag != 0 {
			dst[found] = int64(first + i)
			found++
		}
	}
	return dst[:found]
}

// takeCoordinates divides each of some rising positions by the extent of an axis, and writes the remainders to a row.
func takeCoordinates(dst view.Plane, positions []int64, extent int64) {
	var quotient, start int64
	for i, position := range positions {
		if position-start >= extent {
			quotient = position / extent
			start = quotient * extent
		}
		*view.At[int64](dst.From(0, i).Addr) = position - start
		positions[i] = quotient
	}
}
