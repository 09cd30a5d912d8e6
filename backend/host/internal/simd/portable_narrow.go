package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// segment returns a segment of a row of A, as words of type T, and the four columns of B that go with it.
func segment[T any](a *GemmArgs, i, row, col int) ([]T, Rows) {
	start := *view.At[view.Addr](a.Table.Addr.Plus(i*a.Table.Stride + 8*row))
	return view.Slice[T](start.Plus(a.Base), a.Depth), Rows{a.B.From(i*a.Depth, col%16).Addr.Plus(col / 16 * a.Panel), a.B.Stride}
}

func gemmPairs(a *GemmArgs) {
	low, high := func(w uint32) float32 { return math.Float32frombits(w << 16) }, func(w uint32) float32 { return math.Float32frombits(w &^ 0xffff) }
	for r := range a.Rows {
		for c := 0; c < a.Cols; c += 4 {
			var s0, s1, s2, s3 float32
			for i := range a.Segments {
				words, b := segment[uint32](a, i, r, c)
				for _, word := range words {
					x := low(word)
					y := high(word)
					w := view.At[[4]uint32](b.Addr)
					s0, s1 = s0+(x*low(w[0])+y*high(w[0])), s1+(x*low(w[1])+y*high(w[1]))
					s2, s3 = s2+(x*low(w[2])+y*high(w[2])), s3+(x*low(w[3])+y*high(w[3]))
					b = b.From(1, 0)
				}
			}
			for j, sum := range []float32{s0, s1, s2, s3}[:min(4, a.Cols-c)] {
				sum += *element(a.Start.From(r, c).Addr, j)
				if a.Addend.Addr != 0 {
					sum += *element(a.Addend.From(r, c).Addr, j)
				}
				*element(a.Dst.From(r, c).Addr, j) = a.clamp(sum)
			}
		}
	}
}

// gemmQuads multiplies two rows at once, in the halves of 64 bits. The lower half may borrow from
// the upper, but cannot overflow into it within one segment.
func gemmQuads(a *GemmArgs) {
	for r := 0; r < a.Rows; r += 2 {
		rows := min(2, a.Rows-r)
		for c := 0; c < a.Cols; c += 4 {
			var sums [2][4]int32
			for i := range a.Segments {
				first, b := segment[[4]uint8](a, i, r, c)
				second, _ := segment[[4]uint8](a, i, r+rows-1, c)
				for j, both := range dotQuads(first, second, b) {
					sums[0][j] += int32(both)
					sums[1][j] += int32((both - int64(int32(both))) >> 32)
				}
			}
			for i := range rows {
				dst := integers(a.Dst.From(r+i, c), min(4, a.Cols-c))
				for j, start := range integers(a.Start.From(r+i, c), len(dst)) {
					dst[j] = start + sums[i][j]
				}
			}
		}
	}
}

func dotQuads(first, second [][4]uint8, b Rows) [4]int64 {
	var s0, s1, s2, s3 int64
	for k := range first {
		w := view.At[[16]int8](b.Addr)
		for i := range 4 {
			x := int64(first[k][i]) | int64(second[k][i])<<32
			s0 += x * int64(w[i])
			s1 += x * int64(w[4+i])
			s2 += x * int64(w[8+i])
			s3 += x * int64(w[12+i])
		}
		b = b.From(1, 0)
	}
	return [4]int64{s0, s1, s2, s3}
}

func integers(r Rows, n int) []int32 { return view.Slice[int32](r.Addr, n) }

func fromIntegers[T uint8 | int8](dst Rows, src view.Plane, rows, cols int) {
	for r := range rows {
		row := dst.row(r, cols)
		for c := range row {
			row[c] = float32(*view.At[T](src.From(r, c).Addr))
		}
	}
}

// truncated casts x to int32.
func truncated(x float32) int32 {
	if -0x1p31 <= x && x < 0x1p31 {
		return int32(x)
	}
	return int32(tensor.FloatScalar(tensor.Int32, float64(x)).Bits())
}

func toBytes(dst view.Plane, src Rows, rows, cols int) {
	for r := range rows {
		addr := dst.From(r, 0).Addr
		for _, x := range src.row(r, cols) {
			n := int32(x)
			if !(-0x1p31 <= x && x < 0x1p31) {
				n = truncated(x)
			}
			*view.At[uint8](addr), addr = uint8(n), addr.Plus(dst.Col)
		}
	}
}

func toBFloat16(dst view.Plane, src Rows, rows, cols int) {
	for r := range rows {
		for c, x := range src.row(r, cols) {
			*view.At[uint16](dst.From(r, c).Addr) = uint16(tensor.FloatScalar(tensor.BFloat16, float64(x)).Bits())
		}
	}
}

// withQuantised adds the operations on int32, and the steps of a requantisation.
func withQuantised(maps [mapOps]func(*MapArgs)) [mapOps]func(*MapArgs) {
	asInt := func(x float32) int32 { return int32(math.Float32bits(x)) }
	asFloat := func(n int32) float32 { return math.Float32frombits(uint32(n)) }
	ofIntegers := func(f func(x, y int32) int32) func(*MapArgs) {
		return binary(func(x, y float32) float32 { return asFloat(f(asInt(x), asInt(y))) })
	}
	round := func(x float32) float32 { return float32(math.RoundToEven(float64(x))) }
	maps[AddInt] = ofIntegers(func(x, y int32) int32 { return x + y })
	maps[SubInt] = ofIntegers(func(x, y int32) int32 { return x - y })
	maps[MulInt] = ofIntegers(func(x, y int32) int32 { return x * y })
	maps[MinInt] = ofIntegers(func(x, y int32) int32 { return min(x, y) })
	maps[MaxInt] = ofIntegers(func(x, y int32) int32 { return max(x, y) })
	maps[AndInt] = ofIntegers(func(x, y int32) int32 { return x & y })
	maps[ShiftRightInt] = ofIntegers(func(x, y int32) int32 { return x >> uint32(y) })
	maps[ToInt] = rowwise(func(dst, a, _, _ []float32) {
		for i := range dst {
			dst[i] = asFloat(truncated(a[i]))
		}
	})
	maps[FromInt] = rowwise(func(dst, a, _, _ []float32) {
		for i := range dst {
			dst[i] = float32(asInt(a[i]))
		}
	})
	maps[RoundAdd] = thenClamp(binary(func(x, y float32) float32 { return round(x) + y }))
	maps[DivRoundAdd] = thenClamp(ternary(func(x, y, z float32) float32 { return round(x/y) + z }))
	maps[Quantise] = quantise
	scale := ternary(func(x, y, z float32) float32 { return float32(asInt(x))*y + z })
	maps[ScaleInt] = thenClamp(scale)
	maps[Requantise] = func(a *MapArgs) {
		scale(a)
		a.A = a.Dst
		quantise(a)
	}
	return maps
}

func quantise(a *MapArgs) {
	for r := range a.Rows {
		dst := a.Dst.row(r, a.Cols)
		for i, x := range a.A.row(r, a.Cols) {
			if !(x > a.Lo) {
				x = a.Lo
			}
			dst[i] = float32(math.RoundToEven(float64(min(x, a.Hi)/a.Divisor)))*a.Scale + a.Shift
		}
	}
}

func ternary(f func(x, y, z float32) float32) func(*MapArgs) {
	return rowwise(func(dst, a, b, c []float32) {
		for i := range dst {
			dst[i] = f(a[i], b[i], c[i])
		}
	})
}
