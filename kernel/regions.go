package kernel

import (
	"math"
	"slices"

	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Regions divides each of some rectangles of an image into Rows by Columns cells, and pools each cell.
// Its operands are float32 images (n, height, width, c), float32 regions (r, 4) and the int64 image of each
// region (r), which clamps to the batch. A region is the x and the y of one corner and then of the other,
// in pixels. The value is (r, Rows, Columns, c). It is 0 for a cell that has no sample or no pixel.
type Regions struct {
	Pooling       RegionPooling
	Rows, Columns int
	// Samples is how many points are evenly spaced along each side of a cell. For 0 it is the length of
	// that side, rounded up, and at most [MaxSamples].
	Samples int
	// Thin lets the side of a region that is sampled be less than a pixel. Otherwise it is lengthened to one.
	Thin bool
}

// MaxSamples is the most samples along the side of a cell of [Regions].
const MaxSamples = 1 << 16

// A RegionPooling says what [Regions] makes of a cell.
//
// A sample has four terms, which are the pixels around it times their weights in a bilinear interpolation.
// One that is up to a pixel outside the image moves to the edge, and the terms of one further out are 0.
type RegionPooling string

// The poolings of a region.
const (
	MeanOfSamples RegionPooling = "mean"
	GreatestTerm  RegionPooling = "max_term"
	// GreatestPixel takes no samples. The corners are rounded to whole pixels, which the region includes,
	// and a cell has every pixel that it touches.
	GreatestPixel RegionPooling = "max_pixel"
)

// Traits implements [Family].
func (Regions) Traits() Traits {
	return Traits{Name: "regions", Operands: 3, Epilogue: true, UnitStride: true}
}

func init() {
	Define(FamilyDef[Regions]{
		Rule:      Regions.rule,
		Reference: Regions.reference,
		Axis: func(_ Regions, axis, _ int, _ []types.Shape) (Axis, bool) {
			return Axis{Operands: []int{Whole, 0, 0}}, axis == 0
		},
	})
}

func (f Regions) rule(c Checker, in []types.Tensor, _ Open) types.Tensor {
	x, regions := in[0], in[1]
	requireOneOf(c, "pooling", f.Pooling, MeanOfSamples, GreatestTerm, GreatestPixel)
	if f.Rows < 1 || f.Columns < 1 {
		c.Failf("a region cannot have %d by %d cells", f.Rows, f.Columns)
	}
	if f.Samples < 0 || f.Samples > MaxSamples {
		c.Failf("the samples must be from 0 to %d, but are %d", MaxSamples, f.Samples)
	}
	requireDType(c, "the data", x, tensor.Float32)
	requireDType(c, "the regions", regions, tensor.Float32)
	requireDType(c, "the list of images", in[2], tensor.Int64)
	requireRank(c, "the data", x, 4, 4)
	requireRank(c, "the regions", regions, 2, 2)
	requireRank(c, "the list of images", in[2], 1, 1)
	c.Equal(regions.Shape[1], types.Int(4), "a region must have 4 coordinates")
	c.Equal(regions.Shape[0], in[2].Shape[0], "each region must have an image")
	return types.Tensor{Shape: types.Shape{regions.Shape[0], types.Int(f.Rows), types.Int(f.Columns), x.Shape[3]}, DType: x.DType}
}

// A regionTap is a pixel along one axis, and its weight. The pixel is -1 for a sample that is too far outside.
type regionTap struct {
	pixel  int
	weight float32
}

// taps lists those of one cell of so many along an axis, between two coordinates. Each sample has two.
// The conversions round each product, so that no processor fuses it with a sum.
func (f Regions) taps(start, end float32, cell, cells, extent int) (taps []regionTap) {
	if f.Pooling == GreatestPixel {
		start, end = float32(math.Round(float64(start))), float32(math.Round(float64(end)))
		side := max(end-start+1, 1) / float32(cells)
		first, beyond := math.Floor(float64(float32(cell)*side)), math.Ceil(float64(float32(cell+1)*side))
		for pixel := range extent {
			if at := float64(pixel) - float64(start); first <= at && at < beyond {
				taps = append(taps, regionTap{pixel, 1})
			}
		}
		return taps
	}
	length := end - start
	if !f.Thin {
		length = max(length, 1)
	}
	side := length / float32(cells)
	samples := f.Samples
	if samples == 0 && side > 0 {
		samples = int(min(math.Ceil(float64(side)), MaxSamples))
	}
	for i := range samples {
		at := start + float32(float32(cell)*side) + (float32(i)+0.5)*side/float32(samples)
		if !(-1 <= at && at <= float32(extent)) {
			taps = append(taps, regionTap{pixel: -1}, regionTap{pixel: -1})
			continue
		}
		at = max(at, 0)
		low := min(int(at), extent-1)
		fraction := min(at, float32(extent-1)) - float32(low)
		taps = append(taps, regionTap{low, 1 - fraction}, regionTap{min(low+1, extent-1), fraction})
	}
	return taps
}

func (f Regions) reference(in []View, value View) error {
	x := in[0]
	for at := range value.Coordinates() {
		corner := func(i int) float32 { return float32(in[1].At([]int{at[0], i}).Float()) }
		image, _ := Clamp.resolve(in[2].At(at[:1]), x.Shape[0]) // It fails only if there is no pixel to read.
		var terms []float64
		for _, row := range f.taps(corner(1), corner(3), at[1], f.Rows, x.Shape[1]) {
			for _, column := range f.taps(corner(0), corner(2), at[2], f.Columns, x.Shape[2]) {
				term := 0.0
				if row.pixel >= 0 && column.pixel >= 0 && x.Len() > 0 {
					term = float64(row.weight*column.weight) * x.At([]int{image, row.pixel, column.pixel, at[3]}).Float()
				}
				terms = append(terms, term)
			}
		}
		value.Set(at, tensor.FloatScalar(value.DType, f.pooled(terms)))
	}
	return nil
}

func (f Regions) pooled(terms []float64) (result float64) {
	const termsOfASample = 4
	if f.Pooling != MeanOfSamples && len(terms) > 0 {
		return slices.Max(terms)
	}
	for _, term := range terms {
		result += term / float64(len(terms)/termsOfASample)
	}
	return result
}
