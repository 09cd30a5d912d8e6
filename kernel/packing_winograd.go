package kernel

import (
	"slices"

	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const (
	// Winograd prepares the float32 weights (1, 3, 3, c, o) of a [Conv] for the algorithm
	// F(4x4, 3x3), with c at least 1, one group, and strides and dilations of 1. Each window g
	// becomes the 6 by 6 matrix G * g * transpose(G), and those go into Panels:
	// (1, ceil(o/16), 6, 6, c, 16). The rows of G are (1/4, 0, 0), (-1/6, ∓1/6, -1/6),
	// (1/24, ±1/12, 1/6) and (0, 0, 1).
	//
	// Such a convolution does a quarter of the multiplications. It rounds about ten times worse,
	// but a NaN, an infinity or a huge element must reach only the results whose windows hold it.
	Winograd Packing = "winograd4x3.v1"
	// WinogradSmall is the same for F(2x2, 3x3), whose matrices are 4 by 4. The rows of G are
	// (-1, 0, 0), (1/2, ±1/2, 1/2) and (0, 0, 1). It does 4/9 of the multiplications, with weights
	// that are less than twice the size, which suits small images.
	WinogradSmall Packing = "winograd2x3.v1"
	// WinogradLine3 is like Winograd, for a window of 3 taps along one axis, and of 1 along any
	// other, which has no padding. The taps become 8 points. Seven are the polynomial that they
	// form, at each of 0, ±1, ±2 and ±1/2, over the product of that number's differences from the
	// other six. The eighth is the last tap.
	WinogradLine3 Packing = "winograd6x3.line.v1"
	// WinogradLine5 is the same for 5 taps.
	WinogradLine5 Packing = "winograd4x5.line.v1"
	// WinogradLine7 is the same for 7 taps.
	WinogradLine7 Packing = "winograd2x7.line.v1"
)

func init() {
	for _, name := range []Packing{Winograd, WinogradSmall, WinogradLine3, WinogradLine5, WinogradLine7} {
		t := transformed{name, winograd.Of(name)}
		DefinePacking(PackingDef{
			Name: name, Rows: 1, Columns: PanelWidth, DType: tensor.Float32,
			PackedType: t.packedType, UnpackedType: t.unpackedType, Pack: t.pack, Unpack: t.unpack,
			Slides: t.Slides, Window: t.window, Tile: t.Results,
		})
	}
}

// transformed is the arrangement in which each window is transformed, and then put in [Panels].
type transformed struct {
	name Packing
	*winograd.Transform
}

// plainPanels is the arrangement of [Panels].
var plainPanels = panels{rows: 1}

// resized returns the type of weights (1, window..., c, o) with their window resized.
func (t transformed) resized(c Checker, w types.Tensor, batch int, resize func([]int) ([]int, bool)) types.Tensor {
	end := w.Rank() - 2
	if batch == 1 && end > 1 && w.Shape[0].Is(1) && !w.Shape[end].Is(0) && w.DType == tensor.Float32 {
		window, static := w.Shape[1:end].Const()
		window, fits := resize(window)
		if static && fits {
			w.Shape = slices.Concat(w.Shape[:1], types.Ints(window...), w.Shape[end:])
			return w
		}
	}
	c.Failf("weights of type %v do not suit the packing %s", w, t.name)
	return w
}

func (t transformed) packedType(c Checker, w types.Tensor, batch int) types.Tensor {
	return plainPanels.packedType(c, t.resized(c, w, batch, t.Packed), batch)
}

func (t transformed) unpackedType(c Checker, packed []types.Tensor, batch int, columns types.Dim) types.Tensor {
	return t.resized(c, plainPanels.unpackedType(c, packed, batch, columns), batch, t.Unpacked)
}

func (t transformed) window(points []int) []int {
	window, _ := t.Unpacked(points)
	return window
}

// pointsFor returns room for the transformed windows of some weights.
func (t transformed) pointsFor(weights View) View {
	w := types.Tensor{Shape: types.Ints(weights.Shape...), DType: weights.DType}
	return newDenseView(t.resized(callChecker{}, w, 1, t.Packed))
}

func (t transformed) pack(packed, weights View, batch int) {
	points := t.pointsFor(weights)
	mixWindows(points, weights, t.Whole(t.Weights))
	plainPanels.pack(packed, points, batch)
}

func (t transformed) unpack(weights View, packed []View, batch int) {
	points := t.pointsFor(weights)
	plainPanels.unpack(points, packed, batch)
	mixWindows(weights, points, t.Whole(t.Inverse()))
}

// mixWindows sets each window of dst to m times that of src, with both taken in row-major order.
func mixWindows(dst, src View, m [][]float64) {
	end := len(dst.Shape) - 2
	strides := Dense(dst.Shape[1:end]...).Strides
	from := make([]int, len(src.Shape))
	for at := range dst.Coordinates() {
		cell := 0
		for i, stride := range strides {
			cell += at[1+i] * stride
		}
		copy(from, at)
		clear(from[1:end])
		sum := 0.0
		for _, factor := range m[cell] {
			if factor != 0 {
				sum += factor * src.At(from).Float()
			}
			nextCoordinate(from[1:end], src.Shape[1:end])
		}
		dst.Set(at, tensor.FloatScalar(dst.DType, sum))
	}
}
