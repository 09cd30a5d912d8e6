package vision

// This file builds the program that computes one tile. Resizing is two passes of weighted sums, one along
// each axis. A pass is fast when it sums whole rows, so the tile is transposed for the pass across.

import (
	"fmt"
	"math"
	"sync"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A recipe is all that a program depends on. Sizes, taps and the normalisation are its inputs.
type recipe struct {
	model        colourModel
	transposed   bool // Whether the image's rows are the tensor's columns.
	overshoots   bool
	channels     Channels
	channelsLast bool
	dtype        tensor.DType
}

// The names of a program's inputs and its output.
const (
	factorsName = "factors"
	termsName   = "terms"
	tileName    = "output0"
)

// planeNames are those of the inputs for one plane: its samples, and its taps down and across.
type planeNames struct {
	samples                        string
	rowPositions, rowWeights       string
	columnPositions, columnWeights string
}

func namesOfPlane(i int) planeNames {
	name := func(base string) string { return fmt.Sprint(base, i) }
	return planeNames{name("samples"), name("row_positions"), name("row_weights"), name("column_positions"), name("column_weights")}
}

// A tiler is a compiled recipe, with the workers that are not in use.
type tiler struct {
	program *tenon.Program
	idle    sync.Pool
}

// tilers holds one for each recipe that has been needed. There are few, and each is small.
var tilers struct {
	sync.Mutex
	byRecipe map[recipe]*tiler
}

func (r recipe) tiler() (*tiler, error) {
	tilers.Lock()
	defer tilers.Unlock()
	if t := tilers.byRecipe[r]; t != nil {
		return t, nil
	}
	module, err := r.module()
	if err != nil {
		return nil, err
	}
	program, err := tenon.LoadModule(module, tenon.WithThreads(1)) // The threads take a tile each.
	if err != nil {
		return nil, err
	}
	if tilers.byRecipe == nil {
		tilers.byRecipe = map[recipe]*tiler{}
	}
	tilers.byRecipe[r] = &tiler{program: program}
	return tilers.byRecipe[r], nil
}

// A tileBuilder builds the function @main of a recipe.
type tileBuilder struct {
	*ir.Builder
	recipe
	main *ir.Function
}

func (r recipe) module() (m *ir.Module, err error) {
	main := &ir.Function{}
	m = &ir.Module{Defs: []*ir.Def{{Name: ir.Main, Fn: main}}}
	main.Body, err = ir.Build(m, func(builder *ir.Builder) *ir.Value {
		b := tileBuilder{builder, r, main}
		var components []*ir.Value
		planes, _ := r.model.planes()
		for i := range planes {
			components = append(components, ops.Unstacked(builder, b.resized(i), 0)...)
		}
		return b.normalised(b.colours(components))
	})
	return m, err
}

func (b tileBuilder) param(name string, dtype tensor.DType, shape ...types.Dim) *ir.Value {
	p := ir.NewParam(name, types.Tensor{Shape: shape, DType: dtype})
	b.main.Params = append(b.main.Params, p)
	return p
}

// pass declares the inputs that hold some taps, and returns a function that applies them along an axis.
func (b tileBuilder) pass(positions, weights, length string) func(x *ir.Value, axis int) *ir.Value {
	shape := []types.Dim{types.Sym(length), b.Fresh()}
	p, w := b.param(positions, tensor.Int64, shape...), b.param(weights, tensor.Float32, shape...)
	return func(x *ir.Value, axis int) *ir.Value {
		return ops.KernelResample.Call(b.Builder, kernel.Resample{Axis: axis}, x, p, w)
	}
}

// rearranged moves the elements of x in memory. A mere transposition would be left as strides.
func (b tileBuilder) rearranged(x *ir.Value, axes ...int) *ir.Value {
	return ops.TensorSnapshot.Of(b.Builder, ops.Permuted(b.Builder, x, axes...))
}

// resized returns the tile of plane i as (components, height, width), in the tensor's orientation.
//
// Pillow goes across the upright image first, and then rounds to bytes, which cuts off any overshoot. With
// a filter that has none the order does not matter, and going down first leaves less to transpose.
func (b tileBuilder) resized(i int) *ir.Value {
	names := namesOfPlane(i)
	_, depth := b.model.planes()
	x := b.param(names.samples, tensor.Uint8, b.Fresh(), b.Fresh(), types.Int(depth))
	down := b.pass(names.rowPositions, names.rowWeights, "rows")
	across := b.pass(names.columnPositions, names.columnWeights, "columns")
	byColumns := func(x *ir.Value) *ir.Value { // It gives (columns, components, rows), without alpha.
		return ops.Sliced(b.Builder, b.rearranged(x, 1, 2, 0), 1, types.Int(0), types.Int(min(depth, 3)))
	}
	if b.overshoots && !b.transposed {
		x = ops.Converted(b.Builder, x, tensor.Float32)
		return down(b.rearranged(b.pixel(across(byColumns(x), 0)), 1, 2, 0), 1)
	}
	x = down(x, 0)
	if b.overshoots {
		x = b.pixel(x)
	}
	x = across(byColumns(x), 0)
	if b.transposed {
		return b.rearranged(x, 1, 0, 2)
	}
	return b.rearranged(x, 1, 2, 0)
}

func constant(x float64) *ir.Value { return ops.Float(tensor.Float32, x) }

// affine returns x * factor + term.
func (b tileBuilder) affine(x, factor, term *ir.Value) *ir.Value {
	return ops.Add.Of(b.Builder, ops.Multiply.Of(b.Builder, x, factor), term)
}

func (b tileBuilder) rounded(x *ir.Value) *ir.Value {
	return ops.Floor.Of(b.Builder, ops.Add.Of(b.Builder, x, constant(0.5)))
}

// pixel returns the nearest whole number from 0 to 255.
func (b tileBuilder) pixel(x *ir.Value) *ir.Value {
	return b.rounded(ops.Minimum.Of(b.Builder, ops.Maximum.Of(b.Builder, x, constant(0)), constant(math.MaxUint8)))
}

// colours returns the tensor's channels, given the image's components. The weights are those of JFIF.
func (b tileBuilder) colours(components []*ir.Value) []*ir.Value {
	plus := func(sum, x *ir.Value, weight float64) *ir.Value { return b.affine(x, constant(weight), sum) }
	rgb := components
	switch {
	case b.channels == Gray && b.model == packedRGB:
		return []*ir.Value{plus(plus(ops.Multiply.Of(b.Builder, rgb[0], constant(0.299)), rgb[1], 0.587), rgb[2], 0.114)}
	case b.channels == Gray:
		return components[:1]
	case b.model == onlyLuma:
		rgb = []*ir.Value{components[0], components[0], components[0]}
	case b.model == lumaAndChroma:
		y, cb, cr := components[0], components[1], components[2]
		withChroma := func(sum, chroma *ir.Value, weight float64) *ir.Value {
			return ops.Add.Of(b.Builder, b.affine(chroma, constant(weight), constant(-128*weight)), sum)
		}
		rgb = []*ir.Value{withChroma(y, cr, 1.402), withChroma(withChroma(y, cb, -0.344136), cr, -0.714136), withChroma(y, cb, 1.772)}
	}
	if b.channels == BGR {
		return []*ir.Value{rgb[2], rgb[1], rgb[0]}
	}
	return rgb
}

// normalised returns the tile as it lies in the tensor.
func (b tileBuilder) normalised(channels []*ir.Value) *ir.Value {
	count := types.Int(len(channels))
	factors := ops.Unstacked(b.Builder, b.param(factorsName, tensor.Float32, count), 0)
	terms := ops.Unstacked(b.Builder, b.param(termsName, tensor.Float32, count), 0)
	for c, x := range channels {
		x = b.affine(b.pixel(x), factors[c], terms[c])
		if b.dtype.IsInteger() {
			x = b.rounded(x)
		}
		channels[c] = ops.Expanded(b.Builder, x, 0)
	}
	tile := ops.Joined(b.Builder, 0, channels...)
	if b.channelsLast {
		tile = b.rearranged(tile, 1, 2, 0)
	}
	return ops.Converted(b.Builder, tile, b.dtype)
}
