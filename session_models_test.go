package tenon_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// A stateful is a small model that carries something, in one of the ways that people spell it. Each has
// an input "pick", which indexes its last result, so that a step can be made to fail at its very end.
type stateful struct {
	file   string
	source []byte
	pairs  map[string]string
	// dims gives a session a batch of 2, and a capacity.
	dims func(capacity int) tenon.Dims
	// inputs returns the other inputs of a step that adds some rows after the given number.
	inputs func(t testing.TB, done, rows int) tenon.Values
	// places is how many places its states have: 1 if they are updated in place, and otherwise 2.
	places  int
	rewinds bool
}

func growing(name string) func(int) tenon.Dims {
	return func(capacity int) tenon.Dims { return tenon.Dims{"b": 2, name: capacity} }
}

func fixed(int) tenon.Dims { return tenon.Dims{"b": 2} }

// noise returns floats between -1 and 1 that differ with the seed.
func noise(t testing.TB, seed int, shape ...int) *tensor.Tensor {
	x := wave(t, shape...)
	data := floats(t, x)
	for i := range data {
		data[i] = float32(math.Sin(float64(31*seed + i*i + len(data))))
	}
	return x
}

func filled[T int32 | int64](t testing.TB, value T, shape ...int) *tensor.Tensor {
	n := 1
	for _, extent := range shape {
		n *= extent
	}
	x, err := tensor.New(slices.Repeat([]T{value}, n), shape...)
	require.NoError(t, err)
	return x
}

func rowsOf(width int) func(testing.TB, int, int) tenon.Values {
	return func(t testing.TB, done, rows int) tenon.Values {
		return tenon.Values{"x": noise(t, done, 2, rows, width)}
	}
}

func projections(t testing.TB, done, rows int) tenon.Values {
	return tenon.Values{"q": noise(t, done, 2, rows, 32), "k": noise(t, done+1, 2, rows, 16), "v": noise(t, done+2, 2, rows, 16)}
}

// withMask adds a mask for all the rows. The second sequence of a ragged batch is two rows shorter, once
// it is long enough.
func withMask(ragged bool) func(testing.TB, int, int) tenon.Values {
	return func(t testing.TB, done, rows int) tenon.Values {
		inputs := projections(t, done, rows)
		inputs["mask"] = filled[int64](t, 1, 2, done+rows)
		for i := 0; ragged && done > 3 && i < 2; i++ {
			inputs["mask"].Set(done+rows+i, tensor.IntScalar(tensor.Int64, 0))
		}
		return inputs
	}
}

func decoder(cacheType, nodes string, inputs ...[]byte) []byte {
	return ox.File(24, "out,present_k,present_v", slices.Concat(inputs...),
		ox.Input("q", "float32[b,n,32]"), ox.Input("k", "float32[b,n,16]"), ox.Input("v", "float32[b,n,16]"),
		ox.Input("past_k", cacheType), ox.Input("past_v", cacheType), ox.Input("pick", "int64[1]"),
		ox.Weight("one", "int64[1] 1"), ox.Weight("second", "int64[] 1"), ox.Weight("heads", "int64[4] 0 0 -1 8"),
		ox.Nodes(nodes+"\n out = Gather(y, pick) axis=2"))
}

// lengthNodes find the lengths that GroupQueryAttention takes, as ONNX Runtime's builder does.
const lengthNodes = `
	sum = ReduceSum(mask, one) keepdims=0
	less = Sub(sum, one)
	last = Cast(less) to=6
	shape = Shape(mask)
	width = Gather(shape, second)
	total = Cast(width) to=6`

const groupQueryNodes = lengthNodes + `
	y,present_k,present_v = com.microsoft.GroupQueryAttention(q, k, v, past_k, past_v, last, total) num_heads=4 kv_num_heads=2`

const splitHeadsNodes = `
	k4 = Reshape(k, heads)
	v4 = Reshape(v, heads)
	q4 = Reshape(q, heads)
	qh = Transpose(q4) perm=0,2,1,3
	kh = Transpose(k4) perm=0,2,1,3
	vh = Transpose(v4) perm=0,2,1,3`

var cachePairs = map[string]string{"present_k": "past_k", "present_v": "past_v"}

var statefuls = map[string]stateful{
	"GroupQueryAttention": {
		"m.onnx", decoder("float32[b,2,past,8]", groupQueryNodes, ox.Input("mask", "int64[b,total]")),
		cachePairs, growing("past"), withMask(false), 1, true,
	},
	"GroupQueryAttention on a ragged batch": {
		"m.onnx", decoder("float32[b,2,past,8]", groupQueryNodes, ox.Input("mask", "int64[b,total]")),
		cachePairs, growing("past"), withMask(true), 1, false,
	},
	"GroupQueryAttention whose total is data": {
		"m.onnx", decoder("float32[b,2,past,8]", `
			y,present_k,present_v = com.microsoft.GroupQueryAttention(q, k, v, past_k, past_v, last, total) num_heads=4 kv_num_heads=2`,
			ox.Input("last", "int32[b]"), ox.Input("total", "int32[]")),
		cachePairs, growing("past"), func(t testing.TB, done, rows int) tenon.Values {
			inputs := projections(t, done, rows)
			inputs["last"] = filled(t, int32(done+rows-1), 2)
			inputs["total"] = scalar(int32(done + rows))
			return inputs
		}, 1, true,
	},
	"an append before a branch": {
		"m.relay", []byte(`
		def @main(%x: Tensor[(b, n, 4), float32], %past: Tensor[(b, past, 4), float32], %pick: Tensor[(1), int64]) {
		  let %all = concatenate((%past, %x), axis=1);
		  let %squares = %all * %all;
		  let %y = if (sum(%x) < 0f) { max(exp(%squares), axis=1) } else { max(sin(%squares), axis=1) * min(%squares, axis=1) };
		  (take(%y + max(cos(%squares), axis=1), %pick, axis=1, mode="fast"), %all)
		}`),
		map[string]string{"output1": "past"}, growing("past"), rowsOf(4), 1, true,
	},
	"Attention": {
		"m.onnx", decoder("float32[b,2,past,8]", "y,present_k,present_v = Attention(q, k, v, , past_k, past_v) q_num_heads=4 kv_num_heads=2 is_causal=1"),
		cachePairs, growing("past"), projections, 1, true,
	},
	"Concat with no labels": {
		"m.onnx", decoder("float32[?,2,?,8]", splitHeadsNodes+`
			present_k = Concat(past_k, kh) axis=2
			present_v = Concat(past_v, vh) axis=2
			y = Attention(qh, present_k, present_v)`),
		cachePairs, func(capacity int) tenon.Dims {
			return tenon.Dims{"past_k.0": 2, "past_v.0": 2, "past_k.2": capacity, "past_v.2": capacity}
		}, projections, 1, true,
	},
	"TensorScatter": {
		"m.onnx", decoder("float32[b,2,12,8]", splitHeadsNodes+`
			present_k = TensorScatter(past_k, kh, at) mode=circular
			present_v = TensorScatter(past_v, vh, at) mode=circular
			y = Attention(qh, present_k, present_v)`, ox.Input("at", "int64[b]")),
		cachePairs, fixed, func(t testing.TB, done, rows int) tenon.Values {
			inputs := projections(t, done, rows)
			inputs["at"] = tensor.Vector(int64(done), int64(done+5))
			return inputs
		}, 1, false,
	},
	"ScatterND between transposes": {
		"m.onnx", ox.File(18, "out,present", ox.Input("x", "float32[b,n,4]"), ox.Input("at", "int64[n,1]"), ox.Input("past", "float32[b,12,4]"),
			ox.Input("pick", "int64[1]"), ox.Weight("one", "int64[1] 1"), ox.Nodes(`
			rows = Transpose(x) perm=1,0,2
			before = Transpose(past) perm=1,0,2
			after = ScatterND(before, at, rows)
			present = Transpose(after) perm=1,0,2
			y = ReduceSum(present, one)
			out = Gather(y, pick) axis=2`)),
		map[string]string{"present": "past"}, fixed, func(t testing.TB, done, rows int) tenon.Values {
			inputs := rowsOf(4)(t, done, rows)
			inputs["at"] = filled[int64](t, 0, rows, 1)
			for i := range rows {
				inputs["at"].Set(i, tensor.IntScalar(tensor.Int64, int64((done+i)%12-12)))
			}
			return inputs
		}, 1, false,
	},
	"an append between transposes": {
		"m.relay", []byte(`
		def @main(%x: Tensor[(b, n, 4), float32], %past: Tensor[(b, 4, past), float32], %pick: Tensor[(1), int64]) {
		  let %all = concatenate((transpose(%past, axes=[0, 2, 1]), tanh(%x)), axis=1);
		  (take(sum(%all, axis=1) - sum(%past, axis=2) * 0.5f, %pick, axis=1, mode="fast"), transpose(%all, axes=[0, 2, 1]))
		}`),
		map[string]string{"output1": "past"}, growing("past"), rowsOf(4), 1, true,
	},
	"a sliding window": {
		"m.onnx", ox.File(18, "out,present", ox.Input("x", "float32[b,n,4]"), ox.Input("past", "float32[b,past,4]"), ox.Input("pick", "int64[1]"),
			ox.Weight("from", "int64[1] -5"), ox.Weight("to", "int64[1] 9223372036854775807"), ox.Weight("one", "int64[1] 1"), ox.Nodes(`
			all = Concat(past, x) axis=1
			present = Slice(all, from, to, one)
			y = ReduceSum(all, one)
			out = Gather(y, pick) axis=2`)),
		map[string]string{"present": "past"}, growing("past"), rowsOf(4), 2, false,
	},
	"a recurrent pair": {
		"m.relay", []byte(`
		def @main(%x: Tensor[(b, n, 4), float32], %s: (Tensor[(b, 4), float32], Tensor[(b, 4), float32]), %pick: Tensor[(1), int64]) {
		  let %h = tanh(%s.0 * 0.5f + sum(%x, axis=1) + %s.1);
		  (take(%h, %pick, axis=1, mode="fast"), (%h, %s.0))
		}`),
		map[string]string{"output1": "s.0", "output2": "s.1"}, fixed, rowsOf(4), 2, false,
	},
}

// load returns the model with its states or, if carries is false, as it is.
func (m stateful) load(t testing.TB, carries bool, options ...tenon.Option) *tenon.Program {
	if carries {
		options = append(options, tenon.WithState(m.pairs))
	}
	program, err := tenon.LoadBytes(m.file, m.source, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, program.Close()) })
	return program
}

// step returns all the inputs of a step.
func (m stateful) step(t testing.TB, done, rows int) tenon.Values {
	inputs := m.inputs(t, done, rows)
	inputs["pick"] = tensor.Vector[int64](0)
	return inputs
}

// firstStep returns the inputs of a first step, together with the states that it finds.
func (m stateful) firstStep(t testing.TB) tenon.Values {
	inputs := stateOf(t, newSession(t, m.load(t, true), m.dims(8)))
	maps.Copy(inputs, m.step(t, 0, 3))
	return inputs
}

// byHand runs a step of the plain program, and returns its other outputs and the next state.
func (m stateful) byHand(t testing.TB, plain *tenon.Program, state, inputs tenon.Values) (outputs, next tenon.Values) {
	all := maps.Clone(inputs)
	maps.Copy(all, state)
	outputs, err := plain.Run(t.Context(), all)
	require.NoError(t, err)
	next = tenon.Values{}
	for output, input := range m.pairs {
		next[input] = outputs[output]
		delete(outputs, output)
	}
	return outputs, next
}

func newSession(t testing.TB, program *tenon.Program, dims tenon.Dims) *tenon.Session {
	s, err := program.NewSession(dims)
	require.NoError(t, err)
	return s
}

func stateOf(t require.TestingT, s *tenon.Session) tenon.Values {
	state, err := s.State()
	require.NoError(t, err)
	return state
}

// requireSame allows only the rounding by which two ways to tile one kernel differ.
func requireSame(t require.TestingT, want, got tenon.Values) {
	require.ElementsMatch(t, slices.Collect(maps.Keys(want)), slices.Collect(maps.Keys(got)))
	for name, x := range want {
		require.Equal(t, x.String(), got[name].String(), name)
		for i := range x.Len() {
			if a, b := x.At(i).Float(), got[name].At(i).Float(); a != b {
				require.InDelta(t, a, b, 1e-5, "element %d of %s", i, name)
			}
		}
	}
}
