package passes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// layers returns a convolution, a depthwise one, a pool and a dense layer.
func (s *sketch) layers(d tensor.DType) string {
	c := oneOf(s, 8, 18, 32)
	x := fmt.Sprintf("nn.relu(nn.conv2d(%s, %s, padding=[1, 1]))", s.param(false, d, 2, 16, 8, 8), s.param(true, d, c, 16, 3, 3))
	x = fmt.Sprintf("nn.max_pool2d(nn.conv2d(%s, %s, groups=%d), pool_size=[2, 2], strides=[2, 2])", x, s.param(true, d, c, 1, 3, 3), c)
	return fmt.Sprintf("nn.dense(nn.batch_flatten(%s), %s) + %s", x, s.param(true, d, 40, 9*c), s.param(true, d, 40))
}

func TestBFloat16RoundsOnlyTheFactors(t *testing.T) {
	for seed := range 4 {
		s := newSketch(t, seed)
		require.Contains(t, s.check(s.layers(tensor.Float32), 0x1p-7, tenon.WithPrecision(tensor.BFloat16)), kernel.Pairs)
	}
}

func TestFloat16RoundsOnlyTheWeightsOnTheHost(t *testing.T) {
	for seed := range 4 {
		s := newSketch(t, seed)
		lowered := s.check(s.layers(tensor.Float32), 0x1p-10, tenon.WithPrecision(tensor.Float16))
		require.Regexp(t, `Tensor\[\(3, \d+, 16\), float16\]`, lowered)
	}
}

func TestFloat16TakesNarrowGroups(t *testing.T) {
	s := newSketch(t, 0)
	body := fmt.Sprintf("nn.conv2d(%s, %s, groups=4)", s.param(false, tensor.Float32, 1, 32, 6, 6), s.param(true, tensor.Float32, 32, 8, 3, 3))
	s.check(body, 0x1p-10, tenon.WithPrecision(tensor.Float16))
}

func TestTF32ChangesNothingOnTheHost(t *testing.T) {
	s := newSketch(t, 0)
	require.NotContains(t, s.check(s.layers(tensor.Float32), 1e-5, tenon.WithTF32()), "round_factors")
}

func TestBFloat16HalvesALargeTable(t *testing.T) {
	s := newSketch(t, 0)
	body := fmt.Sprintf(`take(%s, %s, axis=0, mode="wrap")`, s.param(true, tensor.Float32, 1000, 80), s.param(false, tensor.Int32, 7))
	require.Contains(t, s.check(body, 0x1p-8, tenon.WithPrecision(tensor.BFloat16)), "Tensor[(1000, 80), bfloat16]")
}

func TestOtherPrecisionsAreRefused(t *testing.T) {
	_, err := tenon.LoadBytes("one.relay", []byte("def @main() { 1 }"), tenon.WithPrecision(tensor.Int16))
	require.ErrorContains(t, err, "the precision must be float32, tf32, bfloat16, float16, int8 or int4, not int16")
	_, err = tenon.LoadBytes("one.relay", []byte("def @main() { 1 }"), tenon.WithWeightBits(3))
	require.ErrorContains(t, err, "not int3")
}

// Rounding uniform weights to steps of 2 / 2^bits leaves an error of 2^-bits of their norm. Rounding the data adds 2^-8.
func TestQuantisedWeightsHaveTheErrorOfTheirBits(t *testing.T) {
	for _, d := range []tensor.DType{tensor.Float32, tensor.Float16} {
		for bits, tolerance := range map[int]float64{8: 0.008, 4: 0.08} {
			s := newSketch(t, bits)
			body := fmt.Sprintf("nn.relu(nn.dense(%s, %s))", s.param(false, d, 2, 3, 70), s.param(true, d, 65, 70))
			require.Contains(t, s.check(body, tolerance, tenon.WithWeightBits(bits)), fmt.Sprintf("Tensor[(5, 3, %d), uint8]", 32+64*bits))
		}
	}
}

func TestTiedEmbeddingsAreQuantisedOnce(t *testing.T) {
	s := newSketch(t, 0)
	table := s.param(true, tensor.Float32, 1000, 80)
	body := fmt.Sprintf(`nn.dense(take(%s, %s, axis=0, mode="wrap"), %[1]s)`, table, s.param(false, tensor.Int32, 2))
	lowered := s.check(body, 0.12, tenon.WithWeightBits(4))
	require.Equal(t, 1, strings.Count(lowered, "kernel.quantise_blocks("))
	require.Contains(t, lowered, "kernel.block_gather(")
}

func TestATableOfItsOwnIsQuantisedToBytesOrNotAtAll(t *testing.T) {
	lookUp := func(rows, length int, tolerance float64) string {
		s := newSketch(t, 0)
		body := fmt.Sprintf(`take(%s, %s, axis=0, mode="wrap")`, s.param(true, tensor.Float32, rows, length), s.param(false, tensor.Int32, 7))
		return s.check(body, tolerance, tenon.WithWeightBits(4))
	}
	require.Contains(t, lookUp(250, 300, 0.006), "bits=8")
	require.NotContains(t, lookUp(1100, 64, 0), "blocks")
}

func TestFloat16WeightsStayNarrow(t *testing.T) {
	for seed := range 4 {
		s := newSketch(t, seed)
		require.Regexp(t, `Tensor\[\(3, \d+, 16\), float16\]`, s.check(s.layers(tensor.Float16), 0x1p-9))
	}
}

func TestFloat16WeightsThatAreCastStayNarrow(t *testing.T) {
	s := newSketch(t, 0)
	body := fmt.Sprintf(`nn.dense(%s, cast(%s, dtype="float32"))`, s.param(false, tensor.Float32, 5, 30), s.param(true, tensor.Float16, 40, 30))
	require.Contains(t, s.check(body, 1e-6), "Tensor[(3, 30, 16), float16]")
}

func TestLoweredTextKeepsItsPrecision(t *testing.T) {
	lower := func(options ...tenon.Option) (text []byte) {
		const source = `def @main(%x: Tensor[(n), float32]) { exp(%x) }`
		require.NoError(t, tenon.InspectBytes("in.relay", []byte(source), []string{passes.Lower}, func(m *ir.Module) error {
			text = []byte(m.String())
			return nil
		}, options...))
		return text
	}
	load := func(text []byte, options ...tenon.Option) error {
		program, err := tenon.LoadBytes("lowered.relay", text, options...)
		if err != nil {
			return err
		}
		return program.Close()
	}
	narrow, wide := tenon.WithPrecision(tensor.BFloat16), tenon.WithPrecision(tensor.Float32)
	require.NoError(t, load(lower(), wide))
	require.NoError(t, load(lower(narrow), narrow))
	require.NoError(t, load(lower(narrow)))
	require.ErrorContains(t, load(lower(), narrow), "lowered.relay:1:1: the program was lowered for the precision float32, and cannot run in bfloat16")
	require.ErrorContains(t, load(lower(narrow), wide), "lowered for the precision bfloat16, and cannot run in float32")
	require.ErrorContains(t, load(lower(tenon.WithWeightBits(4)), tenon.WithWeightBits(8)), "lowered for the precision int4, and cannot run in int8")
}
