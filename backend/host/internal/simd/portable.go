package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
)

// gemm works in tiles of two rows by four columns, which fit in any processor's registers.
func gemm(a *GemmArgs) {
	for r := 0; r < a.Rows; r += 2 {
		rows := min(2, a.Rows-r)
		for c := 0; c < a.Cols; c += 4 {
			sums := gemmTile(a, r, r+rows-1, a.B.From(0, c))
			cols := min(4, a.Cols-c)
			for i := range rows {
				dst := a.Dst.From(0, c).row(r+i, cols)
				for j, x := range a.Start.From(0, c).row(r+i, cols) {
					x += sums[i][j]
					if a.Addend.Addr != 0 {
						x += a.Addend.From(0, c).row(r+i, cols)[j]
					}
					dst[j] = a.clamp(x)
				}
			}
		}
	}
}

func gemmTile(a *GemmArgs, first, second int, b Rows) [2][4]float32 {
	var s0, s1, s2, s3, t0, t1, t2, t3 float32
	for segment := range a.Segments {
		table := view.Slice[view.Addr](a.Table.From(segment, 0).Addr, a.Rows)
		xs, ys := view.Slice[float32](table[first].Plus(a.Base), a.Depth), view.Slice[float32](table[second].Plus(a.Base), a.Depth)
		for k, x := range xs {
			w := view.At[[4]float32](b.Addr)
			y := ys[k]
			s0 += x * w[0]
			s1 += x * w[1]
			s2 += x * w[2]
			s3 += x * w[3]
			t0 += y * w[0]
			t1 += y * w[1]
			t2 += y * w[2]
			t3 += y * w[3]
			b = b.From(1, 0)
		}
	}
	return [2][4]float32{{s0, s1, s2, s3}, {t0, t1, t2, t3}}
}

func element(a view.Addr, i int) *float32 { return view.At[float32](a.Plus(4 * i)) }

func totalling(identity float64, f func(total, x float64) float64) func(*RowArgs) {
	return func(a *RowArgs) {
		for r := range a.Rows {
			total := identity
			for _, x := range a.Src.row(r, a.Cols) {
				total = f(total, float64(x))
			}
			*element(a.Totals, r) = float32(total)
		}
	}
}

func rowDot(a *RowArgs) {
	for r := range a.Rows {
		other := a.Dst.row(r, a.Cols)
		total := 0.0
		for i, x := range a.Src.row(r, a.Cols) {
			total += float64(x * other[i])
		}
		*element(a.Totals, r) = float32(total)
	}
}

func rowSquares(a *RowArgs) {
	for r := range a.Rows {
		centre := *element(a.Centres, r)
		total := 0.0
		for _, x := range a.Src.row(r, a.Cols) {
			total += float64((x - centre) * (x - centre))
		}
		*element(a.Totals, r) = float32(total)
	}
}

func rowExp(a *RowArgs) {
	for r := range a.Rows {
		centre := *element(a.Centres, r)
		total := 0.0
		dst := a.Dst.row(r, a.Cols)
		for i, x := range a.Src.row(r, a.Cols) {
			dst[i] = float32(math.Exp(float64(x - centre)))
			total += float64(dst[i])
		}
		*element(a.Totals, r) = float32(total)
	}
}

func rowScale(a *RowArgs) {
	for r := range a.Rows {
		centre := *element(a.Centres, r)
		scale := *element(a.Scales, r)
		dst := a.Dst.row(r, a.Cols)
		for i, x := range a.Src.row(r, a.Cols) {
			dst[i] = (x - centre) * scale
		}
	}
}

func combineWindows(a *WindowArgs, op WindowOp) {
	var buffer [64]float32 // Apart from Dst, which may be under a tap.
	for r := range a.Rows {
		for c := 0; c < a.Cols; c += len(buffer) {
			totals := buffer[:min(len(buffer), a.Cols-c)]
			for i := range totals {
				totals[i] = windowIdentities[op]
			}
			for _, tap := range view.Slice[Tap](a.Taps.Plus(r*a.TapStride), a.Count) {
				addTap(op, totals, view.Slice[float32](a.Src.From(r, c).Addr.Plus(tap.Offset), len(totals)), tap.Weights, c)
			}
			dst := a.Dst.From(0, c).row(r, len(totals))
			for i, x := range totals {
				switch op {
				case WindowDot:
					x = a.clamp(x + *element(a.Bias, c+i))
				case WindowSum:
					x *= a.Scale
				}
				dst[i] = x
			}
		}
	}
}

func blendBytes(a *WindowArgs) {
	for r := range a.Rows {
		totals := a.Dst.row(r, a.Cols)
		clear(totals)
		for _, tap := range view.Slice[Tap](a.Taps.Plus(r*a.TapStride), a.Count) {
			weight := *element(tap.Weights, 0)
			for i, x := range view.Slice[uint8](a.Src.From(r, 0).Addr.Plus(tap.Offset), a.Cols) {
				totals[i] += float32(x) * weight
			}
		}
	}
}

var windowIdentities = [windowOps]float32{WindowMax: Unbounded().Lo, WindowMin: Unbounded().Hi}

func addTap(op WindowOp, totals, row []float32, weights view.Addr, col int) {
	switch op {
	case WindowDot:
		for i, w := range view.Slice[float32](weights.Plus(4*col), len(row)) {
			totals[i] += row[i] * w
		}
	case WindowBlend:
		w := *element(weights, 0)
		for i, x := range row {
			totals[i] += x * w
		}
	case WindowSum:
		for i, x := range row {
			totals[i] += x
		}
	case WindowMax:
		for i, x := range row {
			totals[i] = max(totals[i], x)
		}
	default:
		for i, x := range row {
			totals[i] = min(totals[i], x)
		}
	}
}
