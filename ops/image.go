package ops

import (
	"cmp"
	"math"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

type (
	resizeAttrs struct {
		Size                         []types.Dim
		ROI                          []float64 `attr:"roi"`
		Layout, Method               string
		CoordinateTransformationMode string
		RoundingMethod               string
		CubicAlpha                   float64
		CubicExclude                 int
		ExtrapolationValue           float64
		OutDType                     tensor.DType
	}
	upsamplingAttrs struct {
		ScaleH, ScaleW float64 `attr:",required"`
		Layout, Method string
		AlignCorners   bool
	}
)

const tvmNearest = "nearest_neighbor"

var resizeDefaults = resizeAttrs{
	Layout: "NCHW", Method: linear, CoordinateTransformationMode: halfPixel, RoundingMethod: roundHalfAway, CubicAlpha: -0.5,
}

var (
	_ = composite("image.resize2d(data)", `Resizes by the method "nearest_neighbor", "linear" or "cubic". The other modes have `+
		`the names that ONNX gives them. Only "tf_crop_and_resize" reads roi.`, resizeDefaults,
		func(b *ir.Builder, a resizeAttrs, args []*ir.Value) *ir.Value {
			return a.apply(b, args[0], requireDims(b, "size", a.Size), a.region())
		})
	_ = composite("dyn.image.resize2d(data, size, roi?)", "image.resize2d, with the size and the region as vectors.", resizeDefaults,
		func(b *ir.Builder, a resizeAttrs, args []*ir.Value) *ir.Value {
			region := a.region()
			if len(args) > 2 && a.CoordinateTransformationMode == cropAndResize {
				region = Unstacked(b, args[2], 0)
			}
			// TVM's importers compute the size in floats, and leave it so.
			return a.apply(b, args[0], dimsOf(b, Converted(b, args[1], tensor.Int64)), region)
		})
	_ = composite("nn.upsampling(data)", `Scales an image by "nearest_neighbor", "bilinear" or "bicubic", from its first corner `+
		"or between aligned corners.", upsamplingAttrs{Layout: "NCHW", Method: tvmNearest}, lowerUpsampling)
)

func (a resizeAttrs) region() (scalars []*ir.Value) {
	for _, x := range a.ROI {
		scalars = append(scalars, Float(tensor.Float32, x))
	}
	return scalars
}

// apply resizes to a height and a width. The region is (top, left, bottom, right).
func (a resizeAttrs) apply(b *ir.Builder, x *ir.Value, size types.Shape, region []*ir.Value) *ir.Value {
	in := Interpolation{
		Method:      lookUpAttr(b, "method", a.Method, map[string]string{tvmNearest: nearest, linear: linear, cubic: cubic}),
		Coordinates: a.CoordinateTransformationMode, Rounding: a.RoundingMethod,
		CubicAlpha: a.CubicAlpha, Extrapolation: a.ExtrapolationValue, ExcludeOutside: a.CubicExclude != 0 && a.Method == cubic,
	}
	if len(size) != 2 {
		b.Failf("the size must be a height and a width, but is %v", size)
	}
	axes := []ResizeAxis{{Axis: 2, Size: size[0]}, {Axis: 3, Size: size[1]}}
	if in.Coordinates == cropAndResize {
		if len(region) != 4 {
			b.Failf("roi must have 4 elements, but has %d", len(region))
		}
		axes[0].Start = region[0]
		axes[1].Start = region[1]
		axes[0].End = region[2]
		axes[1].End = region[3]
	}
	return imageLayouts{Layout: a.Layout}.inChannelsFirst(b, x, 2, func(x *ir.Value) *ir.Value {
		out := cmp.Or(a.OutDType, x.DType())
		if in.Method != nearest {
			x = Converted(b, x, workingDType(x.DType()))
		}
		in.Rounding = a.rounding(x.Shape()[2:], size)
		return Converted(b, Resized(b, x, in, axes...), out)
	})
}

// rounding applies TVM's rules for the nearest element.
func (a resizeAttrs) rounding(from, to types.Shape) string {
	whole := func(i int) bool {
		_, constant := from[i].Const()
		_, divides := to[i].Quotient(from[i])
		return constant && divides
	}
	switch mode := a.CoordinateTransformationMode; {
	case mode == asymmetric && whole(0) && whole(1):
		return roundDown
	case mode == alignCorners:
		return cmp.Or(a.RoundingMethod, roundHalfAway)
	}
	return cmp.Or(a.RoundingMethod, roundDown)
}

func lowerUpsampling(b *ir.Builder, a upsamplingAttrs, args []*ir.Value) *ir.Value {
	resize := resizeDefaults
	resize.Method = lookUpAttr(b, "method", a.Method, map[string]string{tvmNearest: tvmNearest, "bilinear": linear, "bicubic": cubic})
	resize.CoordinateTransformationMode = asymmetric
	resize.RoundingMethod = ""
	if a.AlignCorners {
		resize.CoordinateTransformationMode = alignCorners
	}
	return imageLayouts{Layout: a.Layout}.inChannelsFirst(b, args[0], 2, func(x *ir.Value) *ir.Value {
		return resize.apply(b, x, types.Shape{scaledExtent(b, x.Shape()[2], a.ScaleH), scaledExtent(b, x.Shape()[3], a.ScaleW)}, nil)
	})
}

// scaledExtent returns n * scale, rounded. It reads the scale to nine decimal places, so that
// the product is a dimension even if n is symbolic.
func scaledExtent(b *ir.Builder, n types.Dim, scale float64) types.Dim {
	const unit = 1_000_000_000
	if !(scale > 0 && scale <= unit) {
		b.Failf("a scale must be above 0 and at most %d, but is %v", unit, scale)
	}
	whole, fraction := math.Modf(scale)
	part := n.Mul(types.Int(int64(math.Round(fraction * unit)))).Add(types.Int(unit / 2)).FloorDiv(types.Int(unit))
	return n.Mul(types.Int(int64(whole))).Add(part)
}
