package selftest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// edges returns the values of a dtype that operations most often get wrong. The floats are
// multiples of a power of two, so that a quotient is never a hair away from a whole number.
func edges(d tensor.DType) []tensor.Scalar {
	var values []tensor.Scalar
	switch bits := int64(8 * d.Size()); {
	case d == b8:
		return []tensor.Scalar{tensor.IntScalar(d, 0), tensor.IntScalar(d, 1)}
	case d.IsFloat():
		for _, v := range []float64{0, math.Copysign(0, -1), 0x1p-12, 0.5, -0.5, -0.75, 1, -1, 1.5, 2, 2.5, -2.5, 3, -7, 100, -100, inf, -inf, nan} {
			values = append(values, tensor.FloatScalar(d, v))
		}
	default:
		for _, v := range []int64{0, 1, -1, 2, -2, 3, 7, -7, 100, bits - 1, bits, 1 << (bits - 1), 1<<(bits-1) - 1} {
			values = append(values, tensor.IntScalar(d, v))
		}
	}
	return values
}

// edge returns the value of one operand in combination i. As i counts up, the
// operands go through every combination of the values, with operand 0 changing
// fastest.
func edge(values []tensor.Scalar, operand, i int) tensor.Scalar {
	for range operand {
		i /= len(values)
	}
	return values[i%len(values)]
}

func edgeOperand(d tensor.DType, position, n int) operand {
	values := edges(d)
	return of(d, n).holding(func(_ tensor.DType, i int, _ *rand.Rand) tensor.Scalar { return edge(values, position, i) })
}

// scalarCases has each operation alone on float32, where back ends have their fast paths. For
// every dtype it has all the operations in a few kernels, since each may take long to compile.
func scalarCases() []spec {
	var specs []spec
	for _, d := range dtypes {
		var unary, binary []kernel.Op
		for op := kernel.Neg; op < kernel.Select; op++ {
			alone := operations(d, op).build()
			switch {
			case alone.Kernel.Check(alone.Call) != nil: // It does not take this dtype.
			case d == f32:
				specs = append(specs, alone.spec)
			case op.Arity() == 1:
				unary = append(unary, op)
			default:
				binary = append(binary, op)
			}
		}
		if d != f32 {
			specs = append(specs, operations(d, unary...), operations(d, binary...))
		}
		specs = append(specs, casts(d))
	}
	return specs
}

// operations applies one operation in each row of the result, to every combination of edges.
func operations(d tensor.DType, ops ...kernel.Op) spec {
	values := edges(d)
	arity := ops[0].Arity()
	n := int(math.Pow(float64(len(values)), float64(arity)))
	s := call(kernel.Map{}, 0, ints{len(ops), n})
	s.scale = 0.1
	args := make([]int, arity)
	for i := range args {
		args[i] = s.load(edgeOperand(d, i, n))
	}
	rows := make([]int, len(ops))
	for i, op := range ops {
		if op != kernel.IsNaN && op < kernel.Equal {
			rows[i] = s.node(op, d, args...)
			continue
		}
		rows[i] = s.node(op, b8, args...)
		if len(ops) > 1 {
			rows[i] = s.node(kernel.Cast, d, rows[i])
		}
	}
	s.explain = func(i int) string {
		texts := make([]string, arity)
		for j := range texts {
			texts[j] = format(edge(values, j, i%n))
		}
		return fmt.Sprint(ops[i/n], " of ", texts)
	}
	if len(ops) == 1 {
		return s.noted(fmt.Sprint(ops[0], " of ", d))
	}
	return s.byRow(rows).noted(fmt.Sprintf("every operation on %d of %v", arity, d))
}

// casts converts the edges of one dtype in each row of the result.
func casts(to tensor.DType) spec {
	n := len(edges(f32))
	s := call(kernel.Map{}, 0, ints{len(dtypes), n}).exactly()
	rows := make([]int, len(dtypes))
	for i, from := range dtypes {
		rows[i] = s.load(edgeOperand(from, 0, n))
		if from != to {
			rows[i] = s.node(kernel.Cast, to, rows[i])
		}
	}
	s.explain = func(i int) string { return fmt.Sprint(dtypes[i/n], " ", format(edge(edges(dtypes[i/n]), 0, i%n))) }
	return s.byRow(rows).noted("every cast to " + to.String())
}

// byRow makes row i of the result the value of node rows[i].
func (s spec) byRow(rows []int) spec {
	row := s.load(of(i32, len(rows), 1).holding(func(d tensor.DType, i int, _ *rand.Rand) tensor.Scalar {
		return tensor.IntScalar(d, int64(i))
	}))
	chosen := rows[0]
	for i, node := range rows[1:] {
		here := s.node(kernel.Equal, b8, row, s.constant(i32, float64(i+1)))
		chosen = s.node(kernel.Select, s.epilogue[node].DType, here, node, chosen)
	}
	return s
}

// copyOf is the map whose result is x, broadcast.
func copyOf(x operand, result ...int) spec {
	s := call(kernel.Map{}, 0, result)
	s.load(x)
	return s
}

func mapCases() []spec {
	fill := call(kernel.Map{}, 0, ints{3, 21})
	fill.constant(f32, 1.5)
	chain := copyOf(of(f32, 2, 5, 37), 2, 5, 37).then(kernel.Mul, 5, 1).biased().gelu()
	where := copyOf(of(b8, 67), 3, 67)
	where.node(kernel.Select, f32, 0, where.load(of(f32, 3, 67)), where.constant(f32, -inf))
	positions := call(kernel.Iota{}, i64, ints{3, 5, 7})
	return slices.Concat(chain.inEveryStyle(), chain.residual().inEveryStyle(), []spec{
		fill, fill.laid(padded), chain, where.exactly(),
		copyOf(of(f32)).then(kernel.Add),
		copyOf(of(f32, 0, 3), 0, 3).biased(),
		copyOf(of(f32, 40003), 40003).then(kernel.Mul).residual().relu(),
		copyOf(of(f32, 300, 3), 300, 3).biased(),
		copyOf(of(f32, 2, 1, 3, 1, 2, 1, 3), 2, 2, 3, 2, 2, 2, 3).then(kernel.Sub, 2, 1, 2, 1, 2, 1),
		copyOf(of(f32, 67, 35).laid(transposed), 67, 35).exactly().noted("from transposed"),
		copyOf(of(f32, 3, 18, 17).laid(transposed), 3, 18, 17).biased().noted("from transposed"),
		copyOf(of(u8, 33, 35).laid(transposed), 33, 35).noted("from transposed"),
		copyOf(of(f16, 5, 33).laid(reversed), 5, 33).exactly().noted("from reversed"),
		copyOf(of(i64, 33), 4, 33).laid(padded),
		copyOf(of(u8, 5, 33), 5, 33).cast(f32).biased().cast(bf16),
		positions, positions.laid(transposed), positions.cast(f32).biased().laid(reversed),
		call(kernel.Iota{}, i64, ints{20001}).cast(i32),
	})
}
