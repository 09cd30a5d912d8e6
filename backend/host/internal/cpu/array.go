package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The families that take any dtype work on arrays: contiguous runs of elements, which the loops of
// package simd take. This file moves elements between those and an operand's own dtype and stride.

// arrayLength is the most elements in an array.
const arrayLength = 1024

// array returns the i-th of the four arrays that w's stage has room for, in any dtype.
func (w *worker) array(i int) view.Addr { return w.stage.Plus(8 * arrayLength * i) }

// apply runs a loop of up to two operands.
func (w *worker) apply(loop simd.ArrayLoop, n int, dst, a, b view.Addr) {
	w.arrays.Run(loop, n, dst, a, b, 0)
}

// copyRun copies n elements of the given size, each a stride from the last.
func (w *worker) copyRun(dst view.Addr, dstStride int, src view.Addr, srcStride, n, size int) {
	w.level.Copy(&w.mapping, view.Plane{Addr: dst, Col: dstStride}, view.Plane{Addr: src, Col: srcStride}, 1, n, size)
}

// fill sets an array to one value.
func (w *worker) fill(dst view.Addr, n int, value tensor.Scalar) {
	size := value.DType().Size()
	value.Store(view.Slice[byte](dst, size))
	w.copyRun(dst, size, dst, 0, n, size)
}

// A caster casts arrays from one dtype to another. It overwrites the last two arrays of a worker's strip.
type caster struct {
	from, to tensor.DType
	loops    []simd.ArrayLoop // None if no bit changes, and two if it goes by way of float32.
}

func (b *binder) caster(from, to tensor.DType) caster {
	c := caster{from: from, to: to}
	isHalf := func(d tensor.DType) bool { return d != simd.Computed(d) }
	switch {
	case simd.SameBits(from, to):
	case isHalf(from) && to != tensor.Float32, isHalf(to) && from != tensor.Float32:
		c.loops = []simd.ArrayLoop{b.level.Conversion(from, tensor.Float32), b.level.Conversion(tensor.Float32, to)}
	default:
		c.loops = []simd.ArrayLoop{b.level.Conversion(from, to)}
	}
	return c
}

// castRoom returns room for an array before or after a cast, and for one in the middle of it.
func (w *worker) castRoom() (outer, middle view.Addr) {
	return w.strip.Plus(2 * 8 * arrayLength), w.strip.Plus(3 * 8 * arrayLength)
}

func (c *caster) cast(w *worker, dst, src view.Addr, n int) {
	if len(c.loops) == 2 {
		_, middle := w.castRoom()
		w.apply(c.loops[0], n, middle, src, 0)
		src = middle
	}
	w.apply(c.loops[len(c.loops)-1], n, dst, src, 0)
}

// read returns n elements of an operand, cast, as an array. That is the operand itself if it can be,
// and otherwise spare.
func (c *caster) read(w *worker, spare, src view.Addr, stride, n int) view.Addr {
	if size := c.from.Size(); stride != size && n > 1 {
		packed, _ := w.castRoom()
		if len(c.loops) == 0 {
			packed = spare
		}
		w.copyRun(packed, size, src, stride, n, size)
		src = packed
	}
	if len(c.loops) == 0 {
		return src
	}
	c.cast(w, spare, src, n)
	return spare
}

// write casts an array, and stores it in an operand.
func (c *caster) write(w *worker, dst view.Addr, stride int, src view.Addr, n int) {
	size := c.to.Size()
	if len(c.loops) > 0 && stride == size {
		c.cast(w, dst, src, n)
		return
	}
	if len(c.loops) > 0 {
		packed, _ := w.castRoom()
		c.cast(w, packed, src, n)
		src = packed
	}
	if dst != src {
		w.copyRun(dst, stride, src, size, n, size)
	}
}

// A keyReader reads elements as keys, which are int64s. Once its flip has been applied to each by an
// exclusive or, they are in the order of the elements or in its reverse. The two zeros have one key.
type keyReader struct {
	caster
	floatLoops []simd.ArrayLoop
	flip       int64
}

// keyReader returns the reader whose keys rise with the elements, and are greatest for NaN.
func (b *binder) keyReader(d tensor.DType) keyReader {
	k := keyReader{caster: b.caster(d, wide.Carrier(d))}
	if d.IsFloat() {
		k.floatLoops = []simd.ArrayLoop{b.level.FloatKeys()}
	} else if d == tensor.Uint64 {
		k.flip = math.MinInt64
	}
	return k
}

// fallingKeyReader returns the reader whose keys fall as the elements rise, but are still greatest for NaN.
func (b *binder) fallingKeyReader(d tensor.DType) keyReader {
	k := b.keyReader(d)
	if d.IsFloat() {
		k.floatLoops = []simd.ArrayLoop{b.level.Operation(kernel.Neg, tensor.Float64), b.level.FloatKeys()}
	} else {
		k.flip = ^k.flip
	}
	return k
}

func (k *keyReader) keys(w *worker, spare, src view.Addr, stride, n int) []int64 {
	array := k.read(w, spare, src, stride, n)
	for _, loop := range k.floatLoops {
		w.apply(loop, n, spare, array, 0)
		array = spare
	}
	return view.Slice[int64](array, n)
}
