package cpu

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/guard"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const f32 = tensor.Float32

// A trial builds one call of a kernel, with data.
type trial struct {
	*rand.Rand
	tb      testing.TB
	kernel  kernel.Kernel
	call    kernel.Call
	data    [][]byte
	inPlace int     // The operand that is the result's memory, or -1.
	terms   int     // The length of the sums, for the tolerance.
	awkward float64 // The chance that a layout is one that the compiler would not choose.
}

func newTrial(tb testing.TB, seed int) *trial {
	return &trial{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), tb: tb, inPlace: -1, terms: 1}
}

func pick[T any](t *trial, choices ...T) T { return choices[t.IntN(len(choices))] }

// size returns a number from 1 to most, with each magnitude as likely as the next.
func (t *trial) size(most int) int { return int(math.Pow(float64(most)+1, t.Float64())) }

func (t *trial) float() tensor.DType {
	return pick(t, f32, f32, f32, f32, f32, f32, f32, f32, tensor.Float16, tensor.BFloat16, tensor.Float64)
}

// layout is mostly dense or has gaps between its rows, and now and then is anything.
func (t *trial) layout(shape []int) kernel.Layout {
	l, order, wild := kernel.Dense(shape...), view.Axes(len(shape)), t.Float64() < t.awkward
	if wild {
		order = t.Perm(len(shape))
	}
	step := 1
	for _, axis := range slices.Backward(order) {
		if wild {
			step *= pick(t, 1, 1, 1, -1, 2)
		}
		l.Strides[axis] = step
		if step = abs(step) * shape[axis]; t.Float64() < t.awkward {
			step += t.size(5)
		}
	}
	return l
}

func noise(t *trial, d tensor.DType) tensor.Scalar {
	if d.IsFloat() {
		return tensor.FloatScalar(d, 2*t.Float64()-1)
	}
	return tensor.IntScalar(d, int64(t.IntN(3)-1))
}

// place adds an operand whose whole span is noise, and returns its bytes.
func (t *trial) place(d tensor.DType, l kernel.Layout) []byte {
	span, _ := l.Span()
	data := make([]byte, span*d.Size())
	for i := range span {
		noise(t, d).Store(data[i*d.Size():])
	}
	t.kernel.Operands, t.call.Operands, t.data = append(t.kernel.Operands, d), append(t.call.Operands, l), append(t.data, data)
	return data
}

func (t *trial) operand(d tensor.DType, shape ...int) []byte { return t.place(d, t.layout(shape)) }

func (t *trial) family(f kernel.Family, value tensor.DType, result ...int) {
	t.kernel.Family, t.kernel.Value, t.call.Result = f, value, t.layout(result)
}

// packed adds an operand that is the packing of weights of the given shape.
func (t *trial) packed(d tensor.DType, f kernel.Pack, shape ...int) {
	p := &trial{Rand: t.Rand, tb: t.tb}
	p.operand(d, shape...)
	p.family(f, d, packedShape(f, shape)...)
	data := t.operand(d, p.call.Result.Shape...)
	p.call.Result = t.call.Operands[len(t.data)-1]
	require.NoError(t.tb, kernel.Reference(&p.kernel, p.call, p.data, data))
}

func packedShape(f kernel.Pack, shape []int) []int {
	last := len(shape) - 1
	packed := slices.Concat(shape[:f.Batch], []int{ceilDiv(shape[last], kernel.PanelWidth)}, shape[f.Batch:last], []int{kernel.PanelWidth})
	if t := winograd.Of(f.Packing); t != nil {
		window, _ := t.Packed(shape[1 : last-1])
		copy(packed[2:], window)
	}
	return packed
}

func (t *trial) node(op kernel.Op, d tensor.DType, args ...int) int {
	n := kernel.Node{Op: op, DType: d}
	copy(n.Args[:], args)
	t.kernel.Epilogue = append(t.kernel.Epilogue, n)
	return len(t.kernel.Epilogue) - 1
}

// apply adds a node of its operands' dtype.
func (t *trial) apply(op kernel.Op, args ...int) int {
	return t.node(op, t.kernel.Epilogue[args[len(args)-1]].DType, args...)
}

// with applies op to x and a constant.
func (t *trial) with(op kernel.Op, x int, constant float64) int {
	d := t.kernel.Epilogue[x].DType
	c := t.node(kernel.Const, d)
	t.kernel.Epilogue[c].Const = tensor.FloatScalar(d, constant)
	return t.apply(op, x, c)
}

func (t *trial) load(d tensor.DType, shape ...int) int {
	t.operand(d, shape...)
	return t.node(kernel.Load, d, len(t.data)-1)
}

// loadSome loads an operand that is stretched along some of the result's axes.
func (t *trial) loadSome(d tensor.DType) int {
	shape := slices.Clone(t.call.Result.Shape)
	for i := range shape {
		shape[i] = pick(t, shape[i], shape[i], 1)
	}
	return t.load(d, shape...)
}

func (t *trial) bias(x int) int {
	shape := t.call.Result.Shape
	return t.apply(kernel.Add, x, t.load(t.kernel.Epilogue[x].DType, shape[max(len(shape)-1, 0):]...))
}

func (t *trial) residual(x int) int {
	d := t.kernel.Epilogue[x].DType
	t.inPlace = len(t.data)
	t.place(d, t.call.Result)
	return t.apply(kernel.Add, t.node(kernel.Load, d, t.inPlace), x)
}

func (t *trial) relu(x int) int { return t.with(kernel.Max, x, 0) }

func (t *trial) silu(x int) int { return t.apply(kernel.Mul, t.apply(kernel.Sigmoid, x), x) }

func (t *trial) gelu(x int) int {
	erf := t.apply(kernel.Erf, t.with(kernel.Div, x, math.Sqrt2))
	return t.with(kernel.Mul, t.apply(kernel.Mul, x, t.with(kernel.Add, erf, 1)), 0.5)
}

func (t *trial) geluTanh(x int) int {
	inner := t.apply(kernel.Add, x, t.with(kernel.Mul, t.with(kernel.Pow, x, 3), 0.044715))
	tanh := t.apply(kernel.Tanh, t.with(kernel.Mul, inner, math.Sqrt(2/math.Pi)))
	return t.apply(kernel.Mul, t.with(kernel.Mul, x, 0.5), t.with(kernel.Add, tanh, 1))
}

func (t *trial) hardSwish(x int) int {
	return t.apply(kernel.Mul, x, t.with(kernel.Min, t.relu(t.with(kernel.Add, t.with(kernel.Mul, x, 0.125), 0.5)), 1))
}

func (t *trial) leaky(x int) int {
	negative := t.with(kernel.Less, x, 0)
	t.kernel.Epilogue[negative].DType = tensor.Bool
	return t.apply(kernel.Select, negative, t.apply(kernel.Mul, t.loadSome(t.kernel.Epilogue[x].DType), x), x)
}

// chain adds a few steps, none of which magnifies an error, to x.
func (t *trial) chain(x int) {
	d := t.kernel.Epilogue[x].DType
	if t.IntN(2) == 0 {
		x = t.bias(x)
	}
	if t.IntN(3) == 0 {
		x = t.residual(x)
	}
	for range t.size(6) - 1 {
		x = pick(t, t.relu, t.relu, t.silu, t.gelu, t.geluTanh, t.hardSwish, t.leaky, t.bias,
			func(x int) int {
				return t.with(pick(t, kernel.Min, kernel.Max, kernel.Add, kernel.Sub, kernel.Mul), x, 2*t.Float64()-1)
			},
			func(x int) int {
				return t.apply(pick(t, kernel.Add, kernel.Sub, kernel.Min, kernel.Max), t.loadSome(d), x)
			},
			func(x int) int { return t.apply(kernel.Add, t.apply(kernel.Mul, x, t.loadSome(d)), t.loadSome(d)) },
			func(x int) int {
				return t.apply(pick(t, kernel.Tanh, kernel.Erf, kernel.Neg, kernel.Abs, kernel.Sin), x)
			},
			func(x int) int { return t.apply(kernel.Select, t.loadSome(tensor.Bool), t.loadSome(d), x) },
			func(x int) int { return t.apply(kernel.Mul, x, t.node(kernel.Cast, d, t.loadSome(tensor.Int64))) },
		)(x)
	}
	if t.inPlace < 0 && t.IntN(8) == 0 {
		t.node(kernel.Cast, t.float(), x)
	}
}

func (t *trial) epilogue() { t.chain(t.node(kernel.Value, t.kernel.Value)) }

func (t *trial) String() string { return fmt.Sprintf("%v %v", &t.kernel, t.call) }

// bind returns the task, and the buffers for it. The result and the scratch are garbage.
func (t *trial) bind(e *Engine) (*Task, [][]byte) {
	var shapes []types.Shape
	for _, l := range t.call.Operands {
		shapes = append(shapes, types.Ints(l.Shape...))
	}
	scratch, err := Scratch(&t.kernel, shapes, types.Ints(t.call.Result.Shape...)).Eval(func(string) (int64, bool) {
		return int64(len(e.helpers)), true
	})
	require.NoError(t.tb, err)
	t.call, err = t.kernel.Broadcast(t.call)
	require.NoError(t.tb, err)
	require.NoError(t.tb, t.kernel.Check(t.call))
	task, err := e.Bind(&t.kernel, t.call)
	require.NoError(t.tb, err)
	span, _ := t.call.Result.Span()
	buffers := append(slices.Clone(t.data), bytes.Repeat([]byte{0xff}, span*t.kernel.Result().Size()), bytes.Repeat([]byte{0xff}, int(scratch)))
	if t.inPlace >= 0 {
		copy(buffers[len(t.data)], t.data[t.inPlace])
		buffers[t.inPlace] = buffers[len(t.data)]
	}
	return task, buffers
}

var precision = map[tensor.DType]float64{tensor.Float64: 1e-12, f32: 1e-5, tensor.Float16: 0x1p-8, tensor.BFloat16: 0x1p-5}

// check compares each engine with the reference, with every buffer against a guard page.
// It returns the name of the last one's task.
func (t *trial) check(engines []*Engine) string {
	task, want := t.bind(engines[0])
	result := len(t.data)
	require.NoError(t.tb, kernel.Reference(&t.kernel, t.call, want[:result], want[result]))
	for _, e := range engines {
		var buffers [][]byte
		task, buffers = t.bind(e)
		var releases []func()
		for i := range buffers {
			placed, release := guard.Copy(t.tb, buffers[i], t.IntN(4) > 0, i < result)
			buffers[i], releases = placed, append(releases, release)
		}
		if t.inPlace >= 0 {
			buffers[t.inPlace] = buffers[result]
		}
		task.runs = t.IntN(2) // Some tasks go backwards in every other run.
		require.NoError(t.tb, task.Run(buffers, nil))
		if err := t.compare(want[result], buffers[result]); err != nil {
			t.tb.Errorf("%s on %s with %d threads: %v: %v", task, e.Level(), len(e.helpers), t, err)
		}
		for _, release := range releases {
			release()
		}
	}
	return task.String()
}

// resultOffsets returns where the result's elements lie in its buffer, counted in elements.
func (t *trial) resultOffsets() []int {
	l := t.call.Result
	_, origin := l.Span()
	offsets := []int{origin}
	for axis, n := range l.Shape {
		next := make([]int, 0, n*len(offsets))
		for _, at := range offsets {
			for i := range n {
				next = append(next, at+i*l.Strides[axis])
			}
		}
		offsets = next
	}
	return offsets
}

// compare takes in the gaps too, which hold NaN or an operand and must not change.
func (t *trial) compare(want, got []byte) error {
	d := t.kernel.Result()
	tolerance := precision[t.kernel.Value]
	for _, n := range t.kernel.Epilogue {
		tolerance = max(tolerance, precision[n.DType])
	}
	written := make([]bool, len(want)/d.Size())
	for _, at := range t.resultOffsets() {
		written[at] = true
	}
	for at := 0; at < len(want); at += d.Size() {
		w, g := tensor.LoadScalar(d, want[at:]), tensor.LoadScalar(d, got[at:])
		isGap := !written[at/d.Size()]
		near := math.Abs(w.Float()-g.Float()) <= tolerance*(math.Abs(w.Float())+math.Sqrt(float64(t.terms))) && !math.IsInf(w.Float(), 0)
		if w != g && (!d.IsFloat() || isGap || !near && (!math.IsNaN(w.Float()) || !math.IsNaN(g.Float()))) {
			return fmt.Errorf("element %d is %v, want %v", at/d.Size(), g.Float(), w.Float())
		}
	}
	return nil
}
