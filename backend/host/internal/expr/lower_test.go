package expr

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// source reads an expression in postfix, over the value x, a bias b and a residual r.
// Equal subexpressions share a node.
func source(t *testing.T, text string) Source {
	ops := map[string]kernel.Op{
		"+": kernel.Add, "*": kernel.Mul, "/": kernel.Div, "pow": kernel.Pow, "min": kernel.Min, "max": kernel.Max,
		"erf": kernel.Erf, "tanh": kernel.Tanh, "sigmoid": kernel.Sigmoid, "x": kernel.Value, "b": kernel.Load, "r": kernel.Load,
	}
	matrix := func(rowStride int) view.Matrix {
		o := view.NewOperand(tensor.Float32, kernel.Layout{Shape: []int{4, 8}, Strides: []int{rowStride, 1}})
		return o.Matrix([]int{0}, 1)
	}
	s := Source{Operands: []view.Matrix{matrix(0), matrix(8)}, Result: matrix(8), Value: tensor.Float32}
	var stack []int
	known := map[kernel.Node]int{}
	for word := range strings.FieldsSeq(text) {
		n := kernel.Node{Op: ops[word], DType: tensor.Float32, Args: [3]int{strings.Count(word, "r")}}
		if n.Op == 0 {
			c, err := strconv.ParseFloat(word, 64)
			require.NoError(t, err)
			n.Op, n.Const = kernel.Const, tensor.FloatScalar(tensor.Float32, c)
		}
		rest := len(stack) - n.Op.Arity()
		copy(n.Args[:], stack[rest:])
		if _, ok := known[n]; !ok {
			known[n], s.Expr = len(s.Expr), append(s.Expr, n)
		}
		stack = append(stack[:rest], known[n])
	}
	return s
}

func TestActivationsAreFoundHoweverTheyAreSpelled(t *testing.T) {
	for text, want := range map[string]simd.MapOp{
		"x x sigmoid *":                                                    simd.SiLU,
		"x b + sigmoid x b + *":                                            simd.SiLU,
		"x x 1.4142135 / erf 1 + * 0.5 *":                                  simd.GELU,
		"x 0.5 * 1 x 0.70710677 * erf + *":                                 simd.GELU,
		"x 0.5 x 0.70710677 * erf 0.5 * + *":                               simd.GELU,
		"x 0.5 * x x 3 pow 0.044715 * + 0.7978846 * tanh 1 + *":            simd.GELUTanh,
		"x 0.5 1 x 0.7978846 * 1 0.044715 x * x * + * tanh + * *":          simd.GELUTanh,
		"x x 1.702 * sigmoid *":                                            0,
		"x b sigmoid *":                                                    0,
		"x x 1.414 / erf 1 + * 0.5 *":                                      0,
		"x 0.5 * x x 3 pow 0.044715 * + 0.7978846 * tanh 1 + * 0.000001 +": 0,
	} {
		all := forms(source(t, text).Expr)
		got, _ := all[len(all)-1].activation()
		assert.Equal(t, want, got, text)
	}
}

func TestCommonChainsTakeOneLoop(t *testing.T) {
	for _, text := range []string{
		"x b * r +", "b x r * + 0 max", "x r + 0 max 6 min", "6 x min 0 max", "x x sigmoid *",
		"x 2 * 3 +", "x x 0.2 * 0.5 + 0 max 1 min *",
	} {
		s := source(t, text)
		v, ok := newVectorMachine(simd.Levels()[0], &s)
		require.True(t, ok, text)
		assert.Len(t, v.instructions, 1, text)
	}
}

func TestSplit(t *testing.T) {
	inf := float32(math.Inf(1))
	type split struct {
		bias, addend bool
		lo, hi       float32
		nodesLeft    int
	}
	for text, want := range map[string]split{
		"x b + r + 0 max":       {true, true, 0, inf, 1},
		"r x + b + 6 min 0 max": {true, true, 0, 6, 1},
		"x 1 min 2 max":         {false, false, 2, 2, 1},
		"x b + 0 max r +":       {true, false, 0, inf, 3},
		"x b + x b + sigmoid *": {true, false, -inf, inf, 3},
		"x b + x *":             {false, false, -inf, inf, 4},
		"x NaN max":             {false, false, -inf, inf, 3},
	} {
		h, rest := Split(source(t, text), true)
		assert.Equal(t, want, split{h.Bias != nil, h.Addend != nil, h.Lo, h.Hi, len(rest.Expr)}, text)
	}
}
