package selftest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// Short names, for the tables.
const (
	b8   = tensor.Bool
	i8   = tensor.Int8
	i16  = tensor.Int16
	i32  = tensor.Int32
	i64  = tensor.Int64
	u8   = tensor.Uint8
	u16  = tensor.Uint16
	u32  = tensor.Uint32
	u64  = tensor.Uint64
	f16  = tensor.Float16
	bf16 = tensor.BFloat16
	f32  = tensor.Float32
	f64  = tensor.Float64
)

type ints = []int

var (
	dtypes      = []tensor.DType{b8, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64}
	otherFloats = []tensor.DType{f16, bf16, f64}
	nan, inf    = math.NaN(), math.Inf(1)
)

// A style is a way to lay a shape out in memory.
type style string

const (
	dense      style = ""
	padded     style = "padded"     // Unit stride, with gaps between the rows, as in a concatenation.
	transposed style = "transposed" // Column-major.
	reversed   style = "reversed"   // Every stride negative, and a gap after each element.
)

var awkward = []style{padded, transposed, reversed}

func (s style) layout(shape []int) kernel.Layout {
	l := kernel.Dense(shape...)
	step := 1
	for i := range shape {
		switch back := len(shape) - 1 - i; s {
		case padded:
			l.Strides[back] = step
			step *= shape[back]
			if i == 0 {
				step += 3
			}
		case transposed:
			l.Strides[i] = step
			step *= shape[i]
		case reversed:
			l.Strides[i] *= -2
		case dense:
		}
	}
	return l
}

// A filler gives element i, in row-major order, of an operand.
type filler func(d tensor.DType, i int, r *rand.Rand) tensor.Scalar

// between fills with numbers from low up to high, rounded down for an integer.
func between(low, high float64) filler {
	return func(d tensor.DType, _ int, r *rand.Rand) tensor.Scalar {
		v := low + (high-low)*r.Float64()
		if !d.IsFloat() {
			v = math.Floor(v)
		}
		return tensor.FloatScalar(d, v)
	}
}

// noise fills with floats around 1 in size, and with integers of any size.
func noise(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
	switch {
	case d.IsFloat():
		return between(-1, 1)(d, i, r)
	case d == b8:
		return tensor.BitsScalar(d, r.Uint64()&1)
	}
	return tensor.BitsScalar(d, r.Uint64())
}

// cycle fills with the values, over and over.
func cycle(values ...float64) filler {
	return func(d tensor.DType, i int, _ *rand.Rand) tensor.Scalar {
		return tensor.FloatScalar(d, values[i%len(values)])
	}
}

// but puts one value at the given positions.
func (f filler) but(value float64, positions ...int) filler {
	return func(d tensor.DType, i int, r *rand.Rand) tensor.Scalar {
		if slices.Contains(positions, i) {
			return tensor.FloatScalar(d, value)
		}
		return f(d, i, r)
	}
}

type operand struct {
	dtype   tensor.DType
	shape   []int
	style   style
	data    filler
	inPlace bool // Whether it is the same memory as the result.
}

func of(d tensor.DType, shape ...int) operand { return operand{dtype: d, shape: shape, data: noise} }

func (o operand) holding(data filler) operand {
	o.data = data
	return o
}

func (o operand) laid(s style) operand {
	o.style = s
	return o
}

// A spec is a case as the tables write it.
type spec struct {
	family   kernel.Family
	value    tensor.DType
	epilogue kernel.Expr
	operands []operand
	result   []int
	style    style // Of the result.

	note    string
	exact   bool                     // Whether floats must be equal.
	scale   float64                  // The size of the terms that an element is a sum of.
	explain func(element int) string // Optional.
	// roundedTo, unless it is 0, is a dtype to whose precision the factors may be rounded.
	roundedTo tensor.DType
}

func call(f kernel.Family, value tensor.DType, result []int, operands ...operand) spec {
	return spec{family: f, value: value, operands: operands, result: result, scale: 1}
}

// summing allows for the rounding in a sum of n terms.
func (s spec) summing(n int) spec {
	s.scale = math.Sqrt(float64(n))
	return s
}

func (s spec) exactly() spec {
	s.exact = true
	return s
}

func (s spec) noted(note string) spec {
	s.note = strings.TrimSpace(s.note + " " + note)
	return s
}

// laid gives one style to the result and every operand.
func (s spec) laid(style style) spec {
	s.style = style
	s.operands = slices.Clone(s.operands)
	for i := range s.operands {
		s.operands[i].style = style
	}
	return s.noted(string(style))
}

// holding replaces the data of operand i.
func (s spec) holding(i int, data filler, note string) spec {
	s.operands = slices.Clone(s.operands)
	s.operands[i].data = data
	return s.noted(note)
}

// inEveryStyle returns s in each of the awkward styles.
func (s spec) inEveryStyle() []spec {
	specs := make([]spec, len(awkward))
	for i, style := range awkward {
		specs[i] = s.laid(style)
	}
	return specs
}

// node appends to the epilogue, and returns the node's index.
func (s *spec) node(op kernel.Op, d tensor.DType, args ...int) int {
	n := kernel.Node{Op: op, DType: d}
	copy(n.Args[:], args)
	s.epilogue = append(slices.Clip(s.epilogue), n)
	return len(s.epilogue) - 1
}

func (s *spec) load(o operand) int {
	s.operands = append(slices.Clip(s.operands), o)
	return s.node(kernel.Load, o.dtype, len(s.operands)-1)
}

func (s *spec) constant(d tensor.DType, v float64) int {
	i := s.node(kernel.Const, d)
	s.epilogue[i].Const = tensor.FloatScalar(d, v)
	return i
}

// last returns the node that is the result so far, and its dtype.
func (s *spec) last() (int, tensor.DType) {
	if len(s.epilogue) == 0 {
		s.node(kernel.Value, s.value)
	}
	return len(s.epilogue) - 1, s.epilogue[len(s.epilogue)-1].DType
}

// then combines the result so far with an operand of the given shape.
func (s spec) then(op kernel.Op, shape ...int) spec {
	x, d := s.last()
	s.node(op, d, x, s.load(of(d, shape...)))
	return s
}

func (s spec) biased() spec { return s.then(kernel.Add, s.result[len(s.result)-1]) }

// residual adds the result's old contents.
func (s spec) residual() spec {
	s = s.then(kernel.Add, s.result...).noted("in place")
	s.operands[len(s.operands)-1].inPlace = true
	return s
}

func (s spec) relu() spec {
	x, d := s.last()
	s.node(kernel.Max, d, x, s.constant(d, 0))
	return s
}

func (s spec) gelu() spec {
	x, d := s.last()
	erf := s.node(kernel.Erf, d, s.node(kernel.Mul, d, x, s.constant(d, math.Sqrt2/2)))
	s.node(kernel.Mul, d, s.node(kernel.Mul, d, x, s.constant(d, 0.5)), s.node(kernel.Add, d, erf, s.constant(d, 1)))
	return s
}

func (s spec) cast(d tensor.DType) spec {
	x, _ := s.last()
	s.node(kernel.Cast, d, x)
	return s
}

func (s spec) build() Case {
	k := &kernel.Kernel{Family: s.family, Value: s.value, Epilogue: s.epilogue}
	c := kernel.Call{Result: s.style.layout(s.result)}
	var shapes []string
	for _, o := range s.operands {
		k.Operands = append(k.Operands, o.dtype)
		c.Operands = append(c.Operands, o.style.layout(o.shape))
		shapes = append(shapes, fmt.Sprint(o.shape))
	}
	name := fmt.Sprintf("%v %s->%v %s", k, strings.Join(shapes, ""), s.result, s.note)
	if s.explain != nil { // Its epilogue and operands are too many to list.
		name = "map " + s.note
	}
	c, err := k.Broadcast(c)
	if err != nil {
		panic(fmt.Sprintf("selftest: %s: %v", name, err))
	}
	return Case{Name: strings.TrimSpace(name), Kernel: k, Call: c, spec: s}
}
