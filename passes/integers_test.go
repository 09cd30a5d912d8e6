package passes_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/interp"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// A sketch is a random program under construction, with values for its parameters.
type sketch struct {
	*rand.Rand
	t               *testing.T
	params          []string
	inputs, weights tenon.Values
}

func newSketch(t *testing.T, seed int) *sketch {
	return &sketch{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), t: t, inputs: tenon.Values{}, weights: tenon.Values{}}
}

func oneOf[T any](s *sketch, choices ...T) T { return choices[s.IntN(len(choices))] }

// param adds a parameter. Its integers take their whole range, and its floats are from -1 to 1.
func (s *sketch) param(constant bool, d tensor.DType, shape ...int) string {
	value, err := tensor.Zeros(d, shape...)
	require.NoError(s.t, err)
	for i := range value.Len() {
		if value.Set(i, tensor.IntScalar(d, s.Int64())); d.IsFloat() {
			value.Set(i, tensor.FloatScalar(d, 2*s.Float64()-1))
		}
	}
	name, extents := fmt.Sprint("p", len(s.params)), strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	s.params = append(s.params, fmt.Sprintf("%%%s: Tensor[(%s), %v]", name, extents, d))
	if constant {
		s.weights[name] = value
	} else {
		s.inputs[name] = value
	}
	return "%" + name
}

// quantised adds bytes of some shape, and returns what they stand for in dtype d. Their parameters
// are scalars or have the other shape.
func (s *sketch) quantised(constant bool, d tensor.DType, shape, each []int) string {
	bytes := oneOf(s, tensor.Uint8, tensor.Int8)
	widened := func(shape []int, constant bool) string {
		return fmt.Sprintf("cast(%s, dtype=%q)", s.param(constant, bytes, shape...), d)
	}
	x := widened(shape, constant)
	if s.IntN(4) > 0 {
		x = fmt.Sprintf("(%s - %s)", x, widened(oneOf(s, nil, each), constant || s.IntN(2) == 0))
	}
	if d.IsFloat() && s.IntN(4) > 0 {
		x = fmt.Sprintf("(%s * %s)", x, s.param(constant || s.IntN(2) == 0, d, oneOf(s, nil, each)...))
	}
	return x
}

// check runs a function body, and compares it with the evaluator by the norm of the difference.
// It returns the lowered text. No product may run on the general implementation.
func (s *sketch) check(body string, tolerance float64, options ...tenon.Option) string {
	source := fmt.Sprintf("def @main(%s) { %s }", strings.Join(s.params, ", "), body)
	var lowered string
	program, err := tenon.LoadBytes("random.relay", []byte(source), append(options, tenon.WithPoison(), tenon.WithWeights(s.weights), recording(&lowered))...)
	require.NoError(s.t, err, source)
	defer program.Close()
	outputs, err := program.Run(s.t.Context(), s.inputs)
	require.NoError(s.t, err, source)

	runner, err := program.NewRunner()
	require.NoError(s.t, err)
	defer runner.Close()
	samples, err := runner.Profile(s.t.Context(), s.inputs, 1)
	require.NoError(s.t, err)
	for _, sample := range samples {
		require.NotContains(s.t, []string{"matmul", "conv"}, sample.Launch, source)
	}

	m, err := parser.Parse("random.relay", []byte(source))
	require.NoError(s.t, err)
	require.NoError(s.t, passes.Infer(m))
	maps.Copy(s.inputs, s.weights)
	results, err := interp.Run(m, s.inputs)
	require.NoError(s.t, err)
	got, want := outputs["output0"], results[0]
	require.Equal(s.t, want.String(), got.String())
	var difference, size float64
	for i := range want.Len() {
		difference, size = math.Hypot(difference, got.At(i).Float()-want.At(i).Float()), math.Hypot(size, want.At(i).Float())
	}
	require.LessOrEqual(s.t, difference, tolerance*size, source)
	return lowered
}

// recording is the usual pipeline, and then a pass that prints the module.
func recording(text *string) tenon.Option {
	return tenon.WithPasses(append(passes.Pipeline(), passes.Pass{Name: "record", Run: func(m *ir.Module, _ passes.Config) error {
		*text = m.String()
		return nil
	}}))
}

// sums chooses the dtype of a product, which is exact in int32, and whether its weights are constant.
func (s *sketch) sums() (d tensor.DType, tolerance float64, constant bool) {
	if s.IntN(2) == 0 {
		return tensor.Int32, 0, s.IntN(2) == 0
	}
	return tensor.Float32, 1e-6, true
}

func TestQuantisedMatrixProductsRunOnBytes(t *testing.T) {
	for seed := range 60 {
		s := newSketch(t, seed)
		d, tolerance, constant := s.sums()
		batch, m, k, n := 1+s.IntN(2), 2+s.IntN(8), 1+s.IntN(40), 2+s.IntN(40)
		x := s.quantised(false, d, []int{batch, m, k}, []int{m, 1})
		var body string
		if s.IntN(2) == 0 {
			body = fmt.Sprintf("nn.dense(%s, %s)", x, s.quantised(constant, d, []int{n, k}, []int{n, 1}))
		} else {
			body = fmt.Sprintf("nn.matmul(%s, %s)", x, s.quantised(constant, d, []int{batch, k, n}, []int{n}))
		}
		require.Contains(t, s.check(body, tolerance), kernel.Quads, body)
	}
}

func TestQuantisedConvolutionsRunOnBytes(t *testing.T) {
	for seed := range 60 {
		s := newSketch(t, seed)
		d, tolerance, constant := s.sums()
		groups, in, out, taps := oneOf(s, 1, 1, 3), oneOf(s, 1, 3, 4, 8), oneOf(s, 1, 2, 17), oneOf(s, 1, 2, 3)
		x := s.quantised(false, d, []int{1 + s.IntN(2), groups * in, 5, 6}, nil)
		w := s.quantised(constant, d, []int{groups * out, in, taps, 3}, []int{groups * out, 1, 1, 1})
		body := fmt.Sprintf("nn.conv2d(%s, %s, groups=%d, channels=%d, strides=[%d, 1], dilation=[1, %d], padding=[%d, %d, %d, 0])",
			x, w, groups, groups*out, 1+s.IntN(2), 1+s.IntN(2), s.IntN(3), s.IntN(2), s.IntN(2))
		if lowered := s.check(body, tolerance); groups == 1 || in%4 == 0 {
			require.Contains(t, lowered, kernel.Quads, body)
		}
	}
}

func TestQuantisedDepthwiseConvolutionsReadBytes(t *testing.T) {
	for seed := range 30 {
		s := newSketch(t, seed)
		d, tolerance, constant := s.sums()
		channels, taps, stride := 8*(1+s.IntN(5)), oneOf(s, 2, 3, 5, 7), 1+s.IntN(2)
		x := s.quantised(false, d, []int{1 + s.IntN(2), channels, 9, 12}, nil)
		w := fmt.Sprintf("cast(%s, dtype=%q)", s.param(constant, tensor.Int8, channels, 1, taps, taps), d)
		body := fmt.Sprintf("nn.conv2d(%s, %s, groups=%d, channels=%[3]d, strides=[%[4]d, %[4]d], padding=[%d, %d, 1, 0])",
			x, w, channels, stride, s.IntN(3), s.IntN(2))
		require.Regexp(t, `kernel.conv\(.*out_dtype="float32"`, s.check(body, tolerance), body)
	}
}

func TestScalesThatDifferWithinASumStayInFloats(t *testing.T) {
	s := newSketch(t, 0)
	w := fmt.Sprintf(`cast(%s, dtype="float32") * %s`, s.param(true, tensor.Int8, 8, 20), s.param(true, tensor.Float32, 8, 1))
	body := fmt.Sprintf("nn.matmul(%s, %s)", s.quantised(false, tensor.Float32, []int{3, 8}, nil), w)
	require.NotContains(t, s.check(body, 1e-6), kernel.Quads)
}

func TestQuantisedTablesAreGatheredAsBytes(t *testing.T) {
	for seed := range 6 {
		s := newSketch(t, seed)
		table := s.quantised(true, tensor.Float32, []int{1000, 80}, oneOf(s, []int{1000, 1}, []int{80}))
		lowered := s.check(fmt.Sprintf(`take(%s, %s, axis=0, mode="wrap")`, table, s.param(false, tensor.Int32, 7)), 1e-6)
		require.NotContains(t, lowered, "Tensor[(1000, 80), float32]")
	}
}
