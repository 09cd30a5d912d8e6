package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/guard"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// guarded returns n elements that end at a guard page.
func guarded[T any](t *testing.T, n int) []T {
	placed, release := guard.Copy(t, make([]byte, n*int(unsafe.Sizeof(*new(T)))), true, false)
	t.Cleanup(release)
	return unsafe.Slice((*T)(unsafe.Pointer(&placed[0])), n)
}

// A bench holds arrays of noise that each end at a guard page.
type bench struct {
	t      *testing.T
	arrays [6][]float32
	noise  []float32
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, noise: make([]float32, 4096)}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range b.noise {
		b.noise[i] = 2*random.Float32() - 1
	}
	for i := range b.arrays {
		b.arrays[i] = guarded[float32](t, len(b.noise))
		random.Shuffle(len(b.noise), func(i, j int) { b.noise[i], b.noise[j] = b.noise[j], b.noise[i] })
		copy(b.arrays[i], b.noise)
	}
	return b
}

// rows returns rows, with gaps between them, whose last element ends the i-th array.
func (b *bench) rows(i, rows, cols int) Rows {
	stride := cols + 1
	return Rows{view.Of(b.arrays[i][len(b.noise)-(rows*stride-1):]), 4 * stride}
}

// agree checks that f does the same to the given rows of array 0 at every level, and keeps out
// of the gaps between them.
func (b *bench) agree(what string, rows, cols int, f func(l *Level, dst Rows)) {
	var want []float32
	got := b.arrays[0][len(b.noise)-rows*(cols+1):]
	for _, l := range Levels() {
		copy(got, b.noise)
		if f(l, b.rows(0, rows, cols)); want == nil {
			want = slices.Clone(got)
		}
		for i, x := range want {
			if !same(x, got[i]) && !(math.Abs(float64(x-got[i])) <= 1e-5*(1+math.Abs(float64(x)))) {
				require.Failf(b.t, "levels differ", "%s of %d by %d on %s: element %d is %v, want %v", what, rows, cols, l.Name, i-1, got[i], x)
			}
		}
	}
}

// widths has each remainder of the widest vector, and either side of each unrolled loop.
var widths = []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 24, 31, 32, 33, 47, 48, 49, 63, 64, 65, 83, 147}

func TestEveryGemmTile(t *testing.T) {
	b, a, table := newBench(t), new(GemmArgs), guarded[view.Addr](t, 64)
	for _, rows := range []int{1, 2, 3, 4, 5, 6, 7, 17} {
		for n, cols := range widths[:slices.Index(widths, 64)+1] {
			const segments = 2
			depth := 1 + (n+rows)%9
			for i := range segments * rows {
				table[i] = b.rows(1, segments*rows, depth).From(i, 0).Addr
			}
			panel := 16 * segments * depth
			weights := view.Of(b.arrays[2][len(b.noise)-(cols+15)/16*panel:])
			b.agree("gemm", rows, cols, func(l *Level, dst Rows) {
				m := l.Microkernel(Floats)
				for c, step := 0, 0; c < cols; c += step {
					step = m.Strip(rows)
					if step > cols-c {
						step = min(cols-c, m.Strip(m.TileRows))
					}
					*a = GemmArgs{
						Rows: rows, Cols: step, Table: Rows{view.Of(table), 8 * rows}, Segments: segments, Depth: depth,
						B: Rows{weights.Plus(c / 16 * 4 * panel), 64}, Panel: 4 * panel,
						Start: b.rows(3, rows, cols).From(0, c), Dst: dst.From(0, c), Bounds: Unbounded(),
					}
					if n%2 == 0 {
						a.Addend, a.Bounds = b.rows(4, rows, cols).From(0, c), Bounds{-2, 1.5}
					}
					m.Loop(a)
				}
			})
		}
	}
}

func TestEveryTail(t *testing.T) {
	b, taps := newBench(t), guarded[Tap](t, 3)
	m, r, w, g := new(MapArgs), new(RowArgs), new(WindowArgs), new(WinogradArgs)
	for n, cols := range widths {
		for op := range mapOps {
			b.agree("map", 2, cols, func(l *Level, dst Rows) {
				*m = MapArgs{Rows: 2, Cols: cols, Dst: dst, A: b.rows(1, 2, cols), B: b.rows(2, 2, cols), C: b.rows(3, 2, cols), Bounds: Bounds{-0.5, 0.7}, Scale: 0.9, Shift: 0.1, Divisor: 0.003}
				l.Map[op](m)
			})
		}
		for op := range rowOps {
			b.agree("row", 3, max(cols, 2), func(l *Level, dst Rows) {
				*r = RowArgs{Rows: 2, Cols: cols, Dst: dst.From(1, 0), Src: b.rows(1, 2, cols), Centres: b.rows(2, 1, 2).Addr, Scales: b.rows(3, 1, 2).Addr, Totals: dst.Addr}
				l.Row[op](r)
			})
		}
		for op := range WindowBlendBytes { // That one reads bytes, and the kernels that use it test it.
			rows := 1 + n%9
			src := b.rows(1, rows+len(taps)-1, cols)
			for i := range taps {
				taps[i] = Tap{i * src.Stride, b.rows(2, len(taps), cols).From(i, 0).Addr}
			}
			b.agree("window", rows, cols, func(l *Level, dst Rows) {
				*w = WindowArgs{Rows: rows, Cols: cols, Dst: dst, Src: src, Taps: view.Of(taps), Count: len(taps), Bias: b.rows(3, 1, cols).Addr, Bounds: Bounds{-1, 1}, Scale: 0.3}
				l.Window[op](w)
			})
		}
		if cols < 100 {
			b.winograd(g, cols)
		}
	}
}

func (b *bench) winograd(a *WinogradArgs, cols int) {
	src := b.rows(1, WinogradPoints, cols)
	b.agree("winograd in", WinogradPoints+1, max(cols, 2), func(l *Level, dst Rows) {
		*a = WinogradArgs{Tiles: 1, Cols: cols, Points: dst, Energies: dst.From(WinogradPoints, 0).Addr}
		for i := range a.Pixels {
			a.Pixels[i] = src.From(i, 0).Addr
		}
		for i := range a.Cores { // With equal cores, every level gives the same bound.
			a.Cores[i] = a.Pixels[14]
		}
		l.Winograd[WinogradOut].In(a)
	})
	b.agree("winograd out", len(a.Addends), cols, func(l *Level, dst Rows) {
		*a = WinogradArgs{Tiles: 1, Cols: cols, Points: src, Bias: b.rows(2, 1, cols).Addr, Bounds: Bounds{-20, 30}}
		for i := range a.Addends {
			a.Pixels[i], a.Addends[i] = dst.From(i, 0).Addr, b.rows(3, len(a.Addends), cols).From(i, 0).Addr
		}
		l.Winograd[WinogradOut].Out(a)
	})
}

func TestMoves(t *testing.T) {
	b, a := newBench(t), new(MapArgs)
	for n, cols := range widths {
		rows := 1 + n%20
		b.agree("transpose", rows, cols, func(l *Level, dst Rows) {
			l.Copy(a, dst.Plane(), b.rows(1, cols, rows).Plane().Transposed(), rows, cols, 4)
		})
		strands := 1 + n%5
		b.agree("weave", 1, strands*cols, func(l *Level, dst Rows) {
			l.Copy(a, view.Plane{Addr: dst.Addr, Row: 4 * strands, Col: 4}, b.rows(1, strands, cols).Plane().Transposed(), cols, strands, 4)
		})
		b.agree("unweave", strands, cols, func(l *Level, dst Rows) {
			l.Copy(a, dst.Plane(), view.Plane{Addr: b.rows(1, 1, strands*cols).Addr, Row: 4, Col: 4 * strands}, strands, cols, 4)
		})
		for _, d := range []tensor.DType{tensor.Float16, tensor.BFloat16} {
			halves := view.Plane{Addr: b.rows(5, 1, rows*cols).Addr.Plus(2 * rows * cols), Row: 2 * cols, Col: 2}
			b.agree("conversion", rows, cols, func(l *Level, dst Rows) {
				l.Store(a, halves, d, b.rows(1, rows, cols), rows, cols)
				l.Load(a, dst, halves, d, rows, cols)
			})
		}
	}
}
