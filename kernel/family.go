package kernel

// A Family is one of the kinds of kernel in this file, with its static parameters.
//
// Unless a family says otherwise, its data operands and its value share any one dtype, indices
// are of any integer dtype, and sums of float16 or bfloat16 are kept in float32.
type Family interface {
	Traits() Traits
}

// Traits is what the compiler needs to know about a family.
type Traits struct {
	Name     string
	Operands int
	// Epilogue says whether a kernel of the family may have one.
	Epilogue bool
	// UnitStride says that back ends are fast only if the last axis of the result and of the
	// first operand has stride 1, so that the compiler copies to arrange it.
	UnitStride bool
}

// A Reducer names a way to combine elements.
type Reducer string

// The reducers. Each family lists those that it takes. On bool, Minimum is "all" and Maximum
// is "any". Minimum and Maximum are NaN if an element is, and ArgMin and ArgMax then give the
// position of a NaN. Over no elements each gives its identity: the greatest or least value for
// Minimum and Maximum (infinite for floats), 0 / 0 for Mean, and 0 for ArgMin and ArgMax.
const (
	Sum     Reducer = "sum"
	Product Reducer = "product"
	Mean    Reducer = "mean"
	Minimum Reducer = "min"
	Maximum Reducer = "max"
	ArgMin  Reducer = "argmin"
	ArgMax  Reducer = "argmax"
	Replace Reducer = "replace"
)

// A Packing names an arrangement of weights. The names are stored in files, so the meaning of
// one never changes.
type Packing string

const (
	// Unpacked weights are an ordinary tensor.
	Unpacked Packing = ""
	// Panels cuts the last axis, of n columns, into panels of [PanelWidth], the last padded with
	// zeros: (batch..., rows..., n) becomes (batch..., ceil(n/16), rows..., 16).
	Panels Packing = "panel16.v1"
	// Winograd prepares the float32 weights (1, 3, 3, c, o) of a [Conv] for the algorithm
	// F(4x4, 3x3), with c at least 1, one group, and strides and dilations of 1. Each window g
	// becomes the 6 by 6 matrix G * g * transpose(G), and those go into Panels:
	// (1, ceil(o/16), 6, 6, c, 16). The rows of G are (1/4, 0, 0), (-1/6, ∓1/6, -1/6),
	// (1/24, ±1/12, 1/6) and (0, 0, 1).
	//
	// Such a convolution does a quarter of the multiplications. It rounds about ten times worse,
	// but a NaN, an infinity or a huge element must reach only the results whose windows hold it.
	Winograd Packing = "winograd4x3.v1"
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

// PanelWidth is the number of columns in each of the [Panels].
const PanelWidth = 16

// Map has no operands and no value: the epilogue does all the work.
type Map struct{}

// Iota has no operands. Its value is the int64 position of the element in row-major order.
type Iota struct{}

// Reduce combines its operand along Axes, which are in increasing order, and have extent 1 in
// the result. It takes any [Reducer] but Replace. ArgMin and ArgMax take one axis and give the
// int64 position of the first such element, or with Last that of the last.
type Reduce struct {
	Op   Reducer
	Axes []int
	Last bool
}

// MatMul multiplies (batch..., m, k) by (batch..., k, n). The batch axes broadcast.
//
// The operands are floats of one dtype, float32 and float16 in that order, or integers of any two
// dtypes. Each element is converted to the dtype of the value before it is multiplied.
type MatMul struct {
	Packing Packing // Of the second operand.
}

// Conv slides weights (window..., c/groups, o) over data (n, space..., c) and gives
// (n, space..., o), with 1 to 3 spatial axes. Dtypes are as for [MatMul].
//
// Packed weights have the group as their batch axis: in [Panels] they are
// (groups, panels, window..., c/groups, 16). The compiler packs all but depthwise weights,
// where groups = c = o, and for the host those of narrow groups. These it makes dense.
type Conv struct {
	Strides, Dilations []int
	Pads               []int // The zeros before each spatial axis, then those after each.
	Groups             int
	Packing            Packing
}

// Pool combines windows of (n, space..., c), with 1 to 3 spatial axes, by Maximum, Sum, Mean
// or ArgMax. Padding is no part of a window, except that with CountPads it adds to the divisor
// of a mean; what a window overhangs beyond the padding never does. ArgMax gives an int64
// position in the flattened spatial axes.
//
// If Size is empty, the windows adapt to the result: along an axis of n elements, cell i of m
// covers floor(i*n/m) up to ceil((i+1)*n/m).
type Pool struct {
	Op                       Reducer
	Size, Strides, Dilations []int
	Pads                     []int // As for [Conv].
	CountPads                bool
}

// A NormKind names a way to normalise a row.
type NormKind string

// The kinds of [Norm].
const (
	Softmax    NormKind = "softmax"
	LogSoftmax NormKind = "log_softmax"
	LayerNorm  NormKind = "layer" // (x - mean) / sqrt(variance + epsilon)
	RMSNorm    NormKind = "rms"   // x / sqrt(mean(x*x) + epsilon)
)

// Norm normalises floats along the last axis. A scale and a bias belong in the epilogue.
type Norm struct {
	Kind    NormKind
	Epsilon float64
}

// Attention is softmax(scores) * v, on floats, where the scores are Scale * q * transpose(k). The
// operands are q (batch..., m, d), k (batch..., n, d) and v (batch..., n, e). The batch axes
// broadcast, which is how heads share keys. Any further operands broadcast to the scores.
type Attention struct {
	Scale float64
	// Masked adds an operand, the mask, which is added to the scores.
	Masked bool
	// Selects adds two more, keep and fill. Where keep, a bool, is false, fill takes the place of
	// the masked score. Nothing is left of that score, even if it is NaN.
	Selects bool
	// ZeroNaN makes a row whose softmax is NaN, as when all of it is masked, weigh every value by 0.
	ZeroNaN bool
}

// Resample takes weighted sums along Axis. Its operands are the data, which is float, int64
// positions (m, taps) and weights (m, taps) of the data's dtype. Element i of m along the axis
// is the sum over t of weights[i, t] * data[positions[i, t]]. Positions clamp to the axis.
type Resample struct {
	Axis int
}

// An IndexMode says what an index outside its axis means. Along an empty axis, every index is
// an [IndexError].
type IndexMode string

// The index modes.
const (
	Strict IndexMode = "strict" // From -n to -1 it counts from the end; otherwise an [IndexError].
	Clamp  IndexMode = "clip"
	Wrap   IndexMode = "wrap"
)

// Gather takes data and indices of one rank, which broadcast on every axis but Axis. Each
// element is that of the data at the same coordinates, with the index as the one along Axis.
// A lookup in a table is the case where the indices have stride 0 along the rows' length.
type Gather struct {
	Axis int
	Mode IndexMode
}

// Scatter takes data, indices and updates of one rank, and gives a copy of the data into which
// each update is merged in row-major order, at its own coordinates with the [Strict] index as
// the one along Axis. The indices broadcast to the updates. Op is Replace, Sum, Product, Minimum
// or Maximum.
type Scatter struct {
	Axis int
	Op   Reducer
}

// Sort gives the int64 positions that put the last axis in order, as many as the result has
// room for. Equal elements keep their order, and NaN is the greatest.
type Sort struct {
	Descending bool
}

// Scan gives the running Sum or Product along the last axis. Exclusive leaves each element out
// of its own total.
type Scan struct {
	Op        Reducer
	Exclusive bool
}

// Pack rearranges weights whose first Batch axes are batch axes.
type Pack struct {
	Packing Packing
	Batch   int
}
