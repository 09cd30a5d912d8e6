package onnx

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

var imageOperators = operatorTable{title: "Resampling", converters: map[string]converter{
	"Resize":     single(resize),
	"Upsample":   single(upsample),
	"GridSample": single(gridSample),
	"AffineGrid": single(affineGrid),
	"DeformConv": single(deformConv),
}}

// upsample is also Resize in opset 10.
func upsample(n *node) *ir.Value {
	x := n.in(0)
	scales := n.optional(1)
	if n.has("scales") {
		scales = floatVector(tensor.Float32, n.floats("scales"))
	} else if scales == nil {
		n.Failf("the scales must be given")
	}
	in := ops.Interpolation{Method: n.choice("mode", "nearest", "linear"), Coordinates: "asymmetric", Rounding: "floor"}
	var growing []ops.ResizeAxis
	for _, change := range n.byScales(x, interval(0, x.Rank()), scales) {
		if in.Method != "nearest" || !n.shrinks(x, change) {
			growing = append(growing, change)
			continue
		}
		up := in // These opsets do not say how to round. ONNX Runtime rounds up when it shrinks.
		up.Rounding = "ceil"
		x = ops.Resized(n.Builder, x, up, change)
	}
	return ops.Resized(n.Builder, x, in, growing...)
}

func (n *node) shrinks(x *ir.Value, change ops.ResizeAxis) bool {
	switch extent := x.Shape()[change.Axis]; {
	case n.Op == "Upsample":
		return false
	case change.Scale != nil:
		return n.fixedScalar(change.Scale, "the scales").Float() < 1
	case n.static.Natural(change.Size.Sub(extent)):
		return false
	default:
		return n.fixedDim(change.Size.Sub(extent), "the scales") < 0
	}
}

func resize(n *node) *ir.Value {
	if n.opset < 11 {
		return upsample(n)
	}
	in := ops.Interpolation{
		Method:         n.text("mode", "nearest"),
		Coordinates:    n.text("coordinate_transformation_mode", "half_pixel"),
		Rounding:       n.choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
		CubicAlpha:     n.float("cubic_coeff_a", -0.75),
		Extrapolation:  n.float("extrapolation_value", 0),
		ExcludeOutside: n.flag("exclude_outside", false),
		Antialias:      n.flag("antialias", false),
	}
	x := n.in(0)
	scales := n.nilIfEmpty(n.optional(2))
	sizes := n.nilIfEmpty(n.optional(3))
	axes := n.axesOrAll(4, x.Rank())
	policy := n.choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")
	var changes []ops.ResizeAxis
	switch {
	case sizes != nil:
		changes = n.bySizes(x, axes, sizes, policy)
	case scales != nil:
		changes = n.byScales(x, axes, scales)
	default:
		n.Failf("the scales or the sizes must be given")
	}
	if in.Coordinates == "align_corners" {
		for i := range changes {
			changes[i].Scale = nil // The corners of the result, at its whole size, are those of the data.
		}
	}
	if region := n.nilIfEmpty(n.optional(1)); region != nil && in.Coordinates == "tf_crop_and_resize" {
		region = n.reshape(region, types.Int(2*len(axes)))
		for i := range changes {
			changes[i].Start = n.pick(region, 0, types.Int(i))
			changes[i].End = n.pick(region, 0, types.Int(len(axes)+i))
		}
	}
	return ops.Resized(n.Builder, x, in, changes...)
}

func (n *node) byScales(x *ir.Value, axes []int, scales *ir.Value) []ops.ResizeAxis {
	const what = "the scales"
	scales = n.requireShape(n.cast(n.wholeShape(scales, what), tensor.Float32), what, types.Int(len(axes)))
	changes := make([]ops.ResizeAxis, len(axes))
	for i, axis := range axes {
		scale := n.pick(scales, 0, types.Int(i))
		extent := x.Shape()[axis]
		if c := n.static.Constant(scale); c != nil {
			scale = ir.NewConst(c)
			if !(c.At(0).Float() > 0) {
				n.Failf("a scale must be positive, but is %v", c.At(0).Float())
			}
		}
		changes[i] = ops.ResizeAxis{Axis: axis, Scale: scale}
		if size, ok := n.wholeProduct(scale, extent); ok {
			changes[i] = ops.ResizeAxis{Axis: axis, Size: size}
		} else {
			changes[i].Size = n.extent(n.cast(n.mul(n.dimLike(scale, extent), scale), tensor.Int64), "a scaled extent")
		}
	}
	return changes
}

// wholeProduct returns scale * extent if that is exactly a dimension, as it is when an exporter
// has divided the size that it wants by the extent.
func (im *importer) wholeProduct(scale *ir.Value, extent types.Dim) (types.Dim, bool) {
	if elements := im.static.Elements(scale); elements != nil {
		if num, den, ok := elements[0].Ratio(); ok {
			return num.Mul(extent).Quotient(den)
		}
	}
	return zero, false
}

func (n *node) bySizes(x *ir.Value, axes []int, given *ir.Value, policy string) []ops.ResizeAxis {
	const what = "the sizes"
	sizes := n.extents(n.wholeShape(given, what), what)
	if len(sizes) != len(axes) {
		n.Failf("want a size for each of %d axes, got %v", len(axes), sizes)
	}
	changes := make([]ops.ResizeAxis, len(axes))
	for i, axis := range axes {
		changes[i] = ops.ResizeAxis{Axis: axis, Size: sizes[i]}
	}
	if policy == "stretch" {
		return changes
	}
	from := ops.Extents(n.Builder, tensor.Float32, x.Shape().Permute(axes))
	choose := map[string]kernel.Reducer{"not_larger": kernel.Minimum, "not_smaller": kernel.Maximum}[policy]
	scale := n.total(choose, n.div(n.cast(given, tensor.Float32), from))
	for i, size := range n.extents(n.cast(n.shifted(n.mul(from, scale), 0.5), tensor.Int64), what) {
		changes[i].Size, changes[i].Scale = size, scale
	}
	return changes
}
