package cpu

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func init() {
	registerFamily(familyDef[kernel.Regions]{Bind: (*binder).regions, Scratch: regionsScratch})
}

// A sampledPixel is a pixel along one axis, with the weights that the samples of a cell give it.
type sampledPixel struct {
	pixel                int32
	sum, least, greatest float32
}

const sampledPixelBytes = 16

// regionsScratch has room for every pixel along each axis.
func regionsScratch(_ kernel.Regions, operands []types.Shape, _ types.Shape) types.Dim {
	return operands[0][1].Add(operands[0][2]).Mul(types.Int(sampledPixelBytes))
}

// A cellSide is what one cell reads along one axis. The weight of a term is the product of one from each
// axis. So a cell need read each pixel only once, however many of its samples lie next to that.
type cellSide struct {
	pixels  []sampledPixel // In order.
	samples int
	outside bool // Whether a sample is too far outside the image to read it.
}

// A regionPool is a [kernel.Regions] at known shapes. Its unit of work is one cell, across the channels.
type regionPool struct {
	kernel.Regions
	*Task
	data, regions, images *view.Operand
	reader                caster
}

func (b *binder) regions(f kernel.Regions) {
	b.claimScratch()
	r := &regionPool{f, b.Task, &b.operands[0], &b.operands[1], &b.operands[2], b.caster(tensor.Float32, tensor.Float32)}
	fr := b.lastAxis()
	p := b.epilogue(fr, tensor.Float32)
	b.tiles(fr, 1, arrayLength, 4, func(w *worker, t view.Tile) {
		r.pool(w, t)
		p.Apply(&w.epilogue, t, w.tileRows(t.Cols).Plane())
	})
}

// pool leaves the value of a tile in w's own.
func (r *regionPool) pool(w *worker, t view.Tile) {
	x, region := r.data, t.Row/(r.Rows*r.Columns)
	corner := func(i int) float32 {
		return *view.At[float32](r.regions.Addr.Plus(region*r.regions.Strides[0] + i*r.regions.Strides[1]))
	}
	height, width := x.Shape[1], x.Shape[2]
	room := view.Slice[sampledPixel](r.scratchOf(w), height+width)
	down := r.side(room[:height], corner(1), corner(3), t.Row/r.Columns%r.Rows, r.Rows)
	across := r.side(room[height:], corner(0), corner(2), t.Row%r.Columns, r.Columns)
	isEmpty := len(down.pixels) == 0 || len(across.pixels) == 0 || x.Shape[0] == 0
	start := math.Inf(-1)
	if isEmpty || r.Pooling == kernel.MeanOfSamples || down.outside || across.outside {
		start = 0
	}
	w.fill(w.tile, t.Cols, tensor.FloatScalar(tensor.Float32, start))
	if isEmpty {
		return
	}
	image := max(0, min(int(*view.At[int64](r.images.Addr.Plus(region * r.images.Strides[0]))), x.Shape[0]-1))
	src := x.Addr.Plus(image*x.Strides[0] + t.Col*x.Strides[3])
	if r.Pooling == kernel.MeanOfSamples && x.Stride(3) == 4 {
		r.blend(w, src, t.Cols, down, across)
	} else {
		r.mergeTerms(w, src, t.Cols, down, across)
	}
}

// side finds what one cell of so many reads between two coordinates. The room is as long as the axis.
func (r *regionPool) side(room []sampledPixel, start, end float32, cell, cells int) cellSide {
	s, extent := cellSide{pixels: room[:0], samples: r.Samples}, len(room)
	if r.Pooling == kernel.GreatestPixel {
		start, end = float32(math.Round(float64(start))), float32(math.Round(float64(end)))
		side := max(end-start+1, 1) / float32(cells)
		first := float64(start) + math.Floor(float64(float32(cell)*side))
		beyond := float64(start) + math.Ceil(float64(float32(cell+1)*side))
		for pixel := max(first, 0); pixel < min(beyond, float64(extent)); pixel++ {
			s.add(int(pixel), 1)
		}
		return s
	}
	length := end - start
	if !r.Thin {
		length = max(length, 1)
	}
	side := length / float32(cells)
	if s.samples == 0 && side > 0 {
		s.samples = int(min(math.Ceil(float64(side)), kernel.MaxSamples))
	}
	for i := range s.samples {
		if side < 0 { // Then the last sample is the lowest.
			i = s.samples - 1 - i
		}
		at := start + float32(float32(cell)*side) + (float32(i)+0.5)*side/float32(s.samples)
		if !(-1 <= at && at <= float32(extent)) || extent == 0 {
			s.outside = true
			continue
		}
		at = max(at, 0)
		low := min(int(at), extent-1)
		fraction := min(at, float32(extent-1)) - float32(low)
		s.add(low, 1-fraction)
		s.add(min(low+1, extent-1), fraction)
	}
	return s
}

// add gives a weight to a pixel, which is one of the last two or comes after them.
func (s *cellSide) add(pixel int, weight float32) {
	for i := max(len(s.pixels)-2, 0); i < len(s.pixels); i++ {
		if p := &s.pixels[i]; int(p.pixel) == pixel {
			*p = sampledPixel{p.pixel, p.sum + weight, min(p.least, weight), max(p.greatest, weight)}
			return
		}
	}
	s.pixels = append(s.pixels, sampledPixel{int32(pixel), weight, weight, weight})
}

func (r *regionPool) offset(row, column sampledPixel) int {
	return int(row.pixel)*r.data.Strides[1] + int(column.pixel)*r.data.Strides[2]
}

// blend adds the mean of the samples to w's tile, as the taps of windows. The first tap of each is the tile itself.
func (r *regionPool) blend(w *worker, src view.Addr, cols int, down, across cellSide) {
	taps, weights := w.taps()[:1], view.Slice[float32](w.stage, maxTaps)
	taps[0], weights[0] = simd.Tap{Offset: int(w.tile - src), Weights: w.stage}, 1
	scale := 1 / (float32(down.samples) * float32(across.samples))
	left := len(down.pixels) * len(across.pixels)
	for _, row := range down.pixels {
		for _, column := range across.pixels {
			weights[len(taps)] = row.sum * column.sum * scale
			taps = append(taps, simd.Tap{Offset: r.offset(row, column), Weights: w.stage.Plus(4 * len(taps))})
			left--
			if left == 0 || len(taps) == maxTaps {
				w.window = simd.WindowArgs{Rows: 1, Cols: cols, Dst: w.tileRows(cols), Src: simd.Rows{Addr: src}, Taps: w.table, Count: len(taps)}
				w.level.Window[simd.WindowBlend](&w.window)
				taps = taps[:1]
			}
		}
	}
}

// mergeTerms takes the terms into w's tile one at a time. Of those of one pixel, the greatest has
// its greatest weight or, if the pixel is negative, its least.
func (r *regionPool) mergeTerms(w *worker, src view.Addr, cols int, down, across cellSide) {
	m := &w.mapping
	merge := func(op simd.MapOp, pixel view.Addr, weight float32) {
		*m = simd.MapArgs{Rows: 1, Cols: cols, Dst: simd.Rows{Addr: w.array(1)}, A: simd.Rows{Addr: pixel}, Scale: weight, Bounds: simd.Unbounded()}
		if weight != 1 {
			w.level.Map[simd.Affine](m)
			m.A = m.Dst
		}
		m.Dst, m.B = w.tileRows(cols), w.tileRows(cols)
		w.level.Map[op](m)
	}
	for _, row := range down.pixels {
		for _, column := range across.pixels {
			pixel := r.reader.read(w, w.array(0), src.Plus(r.offset(row, column)), r.data.Stride(3), cols)
			if r.Pooling == kernel.MeanOfSamples {
				merge(simd.Add, pixel, row.sum*column.sum/(float32(down.samples)*float32(across.samples)))
				continue
			}
			merge(simd.Max, pixel, row.greatest*column.greatest)
			if row.least != row.greatest || column.least != column.greatest {
				merge(simd.Max, pixel, row.least*column.least)
			}
		}
	}
}
