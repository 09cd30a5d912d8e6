package simd

import (
	"math"

	"github.com/tenon/tenon/backend/host/internal/view"
)

// Rows places contiguous rows of float32.
type Rows struct {
	Addr   view.Addr
	Stride int
}

// RowsOf returns the rows of p, whose columns are contiguous.
func RowsOf(p view.Plane) Rows { return Rows{p.Addr, p.Row} }

// Plane is the inverse of [RowsOf].
func (r Rows) Plane() view.Plane { return view.Plane{Addr: r.Addr, Row: r.Stride, Col: 4} }

// From returns the part of r that starts at the given row and column.
func (r Rows) From(row, col int) Rows { return Rows{r.Addr.Plus(row*r.Stride + 4*col), r.Stride} }

func (r Rows) row(i, cols int) []float32 { return view.Slice[float32](r.Addr.Plus(i*r.Stride), cols) }

// MaxZeros is the length of the rows of [Zeros].
const MaxZeros = 2048

var zeros [MaxZeros]float32

// Zeros returns read-only rows of zeros.
func Zeros() Rows { return Rows{Addr: view.Of(zeros[:])} }

// Bounds clamp a value from below and then from above. NaN passes through.
type Bounds struct{ Lo, Hi float32 }

// Unbounded returns the bounds that change nothing.
func Unbounded() Bounds { return Bounds{float32(math.Inf(-1)), float32(math.Inf(1))} }

func (b Bounds) clamp(x float32) float32 { return min(max(x, b.Lo), b.Hi) }

// A Fetch asks for the start of each of some rows to be brought into the cache. Like every such
// hint, its addresses need not be valid.
type Fetch struct {
	Rows
	Bytes int
}

// GemmArgs describe Dst = clamp(Start + A * B + Addend).
//
// A row of A comes in segments that may lie anywhere, as the taps of a convolution do.
type GemmArgs struct {
	Rows, Cols int
	// Table holds the address of each segment of each row: first segment 0 of every row, and so on.
	Table Rows
	Base  int // Is added to each of those addresses.
	// Padding, unless it is 0, is an entry of the table whose segment is zeros, and may be skipped.
	Padding         view.Addr
	Segments, Depth int // Both are at least 1. Depth is the length of a segment.
	// B has Segments * Depth rows, and Panel bytes between runs of 16 columns. Unlike anything
	// else, it is read to the end of the last run.
	B     Rows
	Panel int

	Start, Dst Rows
	Addend     Rows // Its address may be 0.
	Bounds

	// Ahead is the B of the next call, which this one fetches into the cache as it goes.
	// Its address need not be valid.
	Ahead view.Addr
	// Fetches are more of what will be wanted soon, with a row for each row of this call.
	Fetches [3]Fetch
	// Spare, unless it is 0, is [SpareBytes] bytes that the loop may overwrite.
	Spare view.Addr
	// SameData says that A and Spare are as the last call left them.
	SameData bool

	aheadStep int
	tiles     int
	// These are for the loops that multiply bytes without VNNI.
	second       int       // The offset of the second vector in a row of the weights.
	peaks        view.Addr // The greatest datum for each term.
	fits         int       // Is 1 if sums of four products fit 16 bits.
	whole, lists view.Addr // Where B is a split copy: the weights themselves, and the lists of what the copy lacks.
	// room is for the arguments of any loops that the microkernel calls in turn.
	room [28]int
}

// SpareBytes is the room that a driver may lend to a microkernel.
const SpareBytes = 32 << 10

// A MapOp is an elementwise operation. A comparison gives 0 or 1.
type MapOp uint8

// The elementwise operations.
const (
	Splat MapOp = iota // Each row of A is one element.
	Copy
	Clamp
	Add
	AddClamp
	Sub
	Mul
	MulAdd // A*B + C, with one rounding or two.
	MulAddClamp
	Affine // clamp(A*Scale + Shift), likewise.
	Gate   // A * clamp(A*Scale + Shift)
	Leak   // A*B where A is negative, and otherwise A.
	Div
	Min
	Max
	Neg
	Abs
	Sign
	Sqrt
	Floor
	Ceil
	Trunc
	Equal
	NotEqual
	Less
	LessEqual
	Select // B where A is not 0, and otherwise C.
	AddInt // These take int32 and give it, as far as ToInt, which takes float32.
	SubInt
	MulInt
	MinInt
	MaxInt
	AndInt
	ShiftRightInt
	ToInt
	FromInt
	ScaleInt    // clamp(A*B + C), where A is int32.
	RoundAdd    // clamp(roundEven(A) + B)
	DivRoundAdd // clamp(roundEven(A / B) + C)
	Quantise    // roundEven(clamp(A) / Divisor) * Scale + Shift, where NaN is clamped to the lower bound.
	Requantise  // Quantise of A*B + C, where A is int32.
	Exp
	Expm1
	Log
	Log1p
	Sin
	Cos
	Asin
	Acos
	Atan
	Sinh
	Cosh
	Asinh
	Acosh
	Atanh
	Sigmoid
	Tanh
	Erf
	SiLU     // x * sigmoid(x)
	GELU     // x * (1 + erf(x / sqrt(2))) / 2
	GELUTanh // x * (1 + tanh(sqrt(2/pi) * (x + 0.044715 * x³))) / 2
	mapOps
)

// The coefficients of x and of x³ within [GELUTanh].
const (
	GELULinear = math.Sqrt2 / math.SqrtPi
	GELUCubic  = 0.044715 * GELULinear
)

// MapArgs describe Dst = op(A, B, C). Dst may be the same as an operand, and an unused one is zero.
type MapArgs struct {
	Rows, Cols   int
	Dst, A, B, C Rows
	Bounds
	Scale, Shift float32
	Divisor      float32 // From 2^-60 to 2^60, with finite bounds.
}

// setMove sets the fields that a copy or a conversion reads. To assign a literal instead would build it on the stack and
// read it back in wider pieces, which must wait for every earlier store to reach the cache.
func (a *MapArgs) setMove(dst, src Rows, rows, cols int) {
	a.Dst, a.A = dst, src
	a.B.Addr, a.C.Addr = 0, 0 // The portable loops make a slice of each operand that has an address.
	a.Rows, a.Cols = rows, cols
}

// Join makes one long row of rows that lie end to end in every operand.
func (a *MapArgs) Join() {
	size := 4 * a.Cols
	if a.Dst.Stride == size && a.A.Stride == size && (a.B.Stride == size || a.B.Addr == 0) && (a.C.Stride == size || a.C.Addr == 0) {
		a.Rows, a.Cols = 1, a.Rows*a.Cols
	}
}

// A RowOp works on each row as a whole.
type RowOp uint8

// The operations on rows. Those that total a row write Totals.
const (
	RowSum     RowOp = iota
	RowMax           // NaN if an element is.
	RowMin           // Likewise.
	RowPeak          // The greatest element, or either that or NaN if an element is NaN.
	RowDot           // The sum of x times the element of Dst, which is only read.
	RowSquares       // The sum of (x - centre)².
	// RowExp writes exp(x - centre) to Dst and totals it, where no x exceeds the centre. Below
	// 2^-126 that may be 0.
	RowExp
	RowScale // Writes (x - centre) * scale to Dst.
	rowOps
)

// RowArgs are the arguments of a [RowOp]. Dst may be the same as Src.
type RowArgs struct {
	Rows, Cols              int
	Dst, Src                Rows
	Centres, Scales, Totals view.Addr // Each has one float32 for every row.
}

// A WindowOp combines the rows under a list of taps, column by column.
type WindowOp uint8

// The operations on windows.
const (
	WindowDot   WindowOp = iota // clamp(Bias + the sum of row * weights), with a weight for each column.
	WindowBlend                 // The sum of row * weight, with one weight for each tap.
	WindowSum                   // Scale * the sum of the rows.
	WindowMax                   // NaN if an element is.
	WindowMin                   // Likewise.
	// WindowBlendBytes is [WindowBlend] for a Src of uint8, whose columns are a multiple of [BlendedBytes].
	WindowBlendBytes
	windowOps
)

// BlendedBytes is a whole number of vectors at every level.
const BlendedBytes = 16

// A Tap is one position in a window.
type Tap struct {
	Offset  int // From the row of Src.
	Weights view.Addr
}

// WindowArgs are the arguments of a [WindowOp]. Each row of Dst has a window in the same row of Src.
type WindowArgs struct {
	Rows, Cols int
	Dst, Src   Rows
	Taps       view.Addr
	Count      int // Of the taps, which may be 0.
	// TapStride, unless it is 0, leads from the taps of each row to those of the next.
	TapStride int
	// Hints is the number of further taps, which are only fetched into the cache. If there are
	// any, so is what lies DstAhead bytes beyond Dst.
	Hints, DstAhead int
	Bias            view.Addr
	Bounds
	Scale float32
	tiles int
}

// DepthwisePixels is the most results in a line of [DepthwiseArgs].
const DepthwisePixels = 8

// A DepthwiseKind says which convolutions a depthwise loop computes.
type DepthwiseKind struct {
	Taps    int  // The taps in one line of the window.
	Stride  int  // The pixels from one window to the next.
	Grouped bool // Whether each channel sums all the channels of its group.
	Bytes   bool // Whether the data is uint8. The channels are then a multiple of [ByteChannels].
}

// ByteChannels divides the channels of a depthwise loop on bytes.
const ByteChannels = 8

// GroupedKinds lists the grouped loops. A level has all of them or none.
var GroupedKinds = []DepthwiseKind{{Taps: 3, Stride: 1, Grouped: true}, {Taps: 3, Stride: 2, Grouped: true}}

// MaxGroup is a multiple of the channels in any group that a grouped loop takes.
const MaxGroup = 8

// DepthwiseArgs describe Dst = clamp(Bias + the sum of pixel * weights), for a few pixels on each
// of some lines. The windows of a line overlap, and so share each load.
type DepthwiseArgs struct {
	Lines, Pixels, Cols int
	// Src has Height lines, of Width bytes each. All else is padding. The first window starts
	// on line Y at byte X, and covers Taps lines. Each next line of Dst is a stride further down.
	Src                       Rows
	Height, Width, Y, X, Taps int
	Dst                       Rows
	// Weights has a row for each line of the window.
	Weights                      Rows
	SrcStep, DstStep, WeightStep int // Along a line. The first is positive.
	// Group is the number of channels in one, and MemberStep leads from the weights for one of
	// them to those for the next.
	Group, MemberStep int
	Bias              view.Addr // If it is 0, what Dst holds takes its place.
	Bounds
}

// The extents of a tile of Winograd's F(4x4, 3x3), which are the greatest.
const (
	WinogradIn     = 6
	WinogradOut    = 4
	WinogradPoints = WinogradIn * WinogradIn
)

// WinogradLoops are the transforms of F(m x m, 3x3), whose tiles of data have a side of m + 2.
type WinogradLoops struct{ In, Out func(*WinogradArgs) }

// WinogradArgs describe the transforms of a run of tiles, for Cols channels. The way in reads a tile
// of Pixels and writes as many Points. The way out reads Points and writes clamp(value + Bias + Addends)
// to m by m Pixels.
type WinogradArgs struct {
	Tiles, Cols int
	// These place the first tile, and the steps lead from each to the next.
	Pixels                           [WinogradPoints]view.Addr
	Points                           Rows
	Addends                          [WinogradOut * WinogradOut]view.Addr
	PixelStep, PointStep, AddendStep int
	// Ahead is the distance from a pixel to one that is fetched into the cache.
	Ahead int
	Bias  view.Addr
	Bounds

	// The way in also writes an [Energy] for each tile. Its cores are four of the Pixels.
	Cores    [4]view.Addr
	Energies view.Addr
}

// An Energy measures how uneven the pixels of a tile are. A pixel's energy is the sum of the
// squares of its channels.
type Energy struct {
	Total float32 // Of all the pixels. It is NaN or infinite if an element is.
	Least float32 // No more than that of any core.
}
