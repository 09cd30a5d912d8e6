package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/backend/cuda/internal/gen"
	"github.com/tenon/tenon/internal/selftest"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

const f32, i64 = tensor.Float32, tensor.Int64

// open skips the test unless the environment names a driver, real or not.
func open(t testing.TB, name string) *device {
	t.Helper()
	if os.Getenv("TENON_CUDA_DRIVER") == "" {
		t.Skip("TENON_CUDA_DRIVER is not set: run make test-cuda")
	}
	d, err := backend.Open(name, backend.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d.(*device)
}

// A trial is a call that is large enough, or odd enough, to reach code that the self-test does not.
type trial struct {
	kernel *kernel.Kernel
	call   kernel.Call
	launch backend.Launch
	// rounding is the error, relative to the largest result, that is allowed beyond that of float32.
	rounding float64
}

// newTrial takes dense float32 operands, but for those whose layouts say otherwise.
func newTrial(f kernel.Family, value tensor.DType, result kernel.Layout, operands ...kernel.Layout) trial {
	k := &kernel.Kernel{Family: f, Value: value, Operands: slices.Repeat([]tensor.DType{f32}, len(operands))}
	return trial{kernel: k, call: kernel.Call{Operands: operands, Result: result}}
}

// typed changes the dtype of operand i.
func (tr trial) typed(i int, d tensor.DType) trial {
	tr.kernel.Operands[i] = d
	return tr
}

// biased adds a vector to each row.
func (tr trial) biased() trial {
	k, shape := tr.kernel, tr.call.Result.Shape
	k.Epilogue = kernel.Expr{
		{Op: kernel.Value, DType: f32},
		{Op: kernel.Load, DType: f32, Args: [3]int{len(k.Operands)}},
		{Op: kernel.Add, DType: f32, Args: [3]int{0, 1}},
	}
	k.Operands, tr.call.Operands = append(k.Operands, f32), append(tr.call.Operands, dense(shape[len(shape)-1]))
	return tr
}

var dense = kernel.Dense

// spaced leaves a gap of four elements after each row.
func spaced(shape ...int) kernel.Layout {
	wider := slices.Clone(shape)
	wider[len(wider)-1] += 4
	return kernel.Layout{Shape: shape, Strides: dense(wider...).Strides}
}

func matMulTrial(m, k, n int) trial {
	return newTrial(kernel.MatMul{Packing: kernel.Panels}, f32, spaced(m, n), spaced(m, k), dense((n+15)/16, k, 16)).biased()
}

func convTrial(batch, height, width, channels, outputs, size, stride int) trial {
	pad := (size - 1) / 2
	f := kernel.Conv{Strides: []int{stride, stride}, Dilations: []int{1, 1}, Pads: []int{pad, pad, pad, pad}, Groups: 1, Packing: kernel.Panels}
	cells := func(n int) int { return (n+2*pad-size)/stride + 1 }
	return newTrial(f, f32, dense(batch, cells(height), cells(width), outputs),
		dense(batch, height, width, channels), dense(1, (outputs+15)/16, size, size, channels, 16)).biased()
}

func (tr trial) bind(t testing.TB, d *device) trial {
	var err error
	tr.call, err = tr.kernel.Broadcast(tr.call)
	require.NoError(t, err)
	tr.launch, err = d.Bind(tr.kernel, tr.call)
	require.NoError(t, err)
	return tr
}

// noise returns floats between -1 and 1, or integers from 0 to 4.
func noise(d tensor.DType, l kernel.Layout, random *rand.Rand) []byte {
	span, _ := l.Span()
	bytes := make([]byte, span*d.Size())
	for element := range slices.Chunk(bytes, d.Size()) {
		if d.IsFloat() {
			tensor.FloatScalar(d, 2*random.Float64()-1).Store(element)
		} else {
			tensor.IntScalar(d, random.Int64N(5)).Store(element)
		}
	}
	return bytes
}

func upload(t testing.TB, d *device, bytes []byte) backend.Buffer {
	b, err := d.Alloc(len(bytes), backend.Alignment)
	require.NoError(t, err)
	require.NoError(t, d.Upload(b, bytes))
	return b
}

func newStream(t testing.TB, d *device) *stream {
	s, err := d.newStream()
	require.NoError(t, err)
	return s
}

// check compares the whole of the result's buffer, gaps included, with the reference's.
func (tr trial) check(t *testing.T, d *device) {
	random, dtype := rand.New(rand.NewPCG(1, 2)), tr.kernel.Result()
	var memory [][]byte
	var buffers []backend.Buffer
	for i, l := range tr.call.Operands {
		memory = append(memory, noise(tr.kernel.Operands[i], l, random))
	}
	want := noise(dtype, tr.call.Result, random)
	for _, bytes := range append(memory, want, slices.Repeat([]byte{0xff}, tr.launch.(*launch).footprint.Scratch())) {
		buffers = append(buffers, upload(t, d, bytes))
	}
	s, got := newStream(t, d), make([]byte, len(want))
	require.NoError(t, s.Launch(tr.launch, buffers))
	require.NoError(t, s.Download(got, buffers[len(memory)]))
	require.NoError(t, s.Wait())
	require.NoError(t, s.Close())

	require.NoError(t, kernel.Reference(tr.kernel, tr.call, memory, want))
	scale := 0.0
	for element := range slices.Chunk(want, dtype.Size()) {
		scale = max(scale, math.Abs(tensor.LoadScalar(dtype, element).Float()))
	}
	for at := 0; at < len(want); at += dtype.Size() {
		x, y := tensor.LoadScalar(dtype, got[at:]), tensor.LoadScalar(dtype, want[at:])
		if x != y && (!dtype.IsFloat() || !(math.Abs(x.Float()-y.Float()) <= (1e-5+tr.rounding)*scale)) {
			t.Fatalf("element %d of the buffer is %v, want %v", at/dtype.Size(), x.Float(), y.Float())
		}
	}
}

func checkAll(t *testing.T, d *device, trials []trial) {
	for _, tr := range trials {
		t.Run(fmt.Sprint(tr.launch, tr.call.Operands[0].Shape), func(t *testing.T) { tr.check(t, d) })
	}
}

func TestEveryTiling(t *testing.T) {
	d := open(t, "cuda")
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	var trials []trial
	for _, tiling := range gen.Tilings {
		d.options.Tiling = tiling
		trials = append(trials, convTrial(1, 3, tiling.M/3+2, 20, tiling.N+4, 3, 1).bind(t, d))
		d.options.Tiling.Parts = 3
		trials = append(trials, matMulTrial(tiling.M+1, 301, tiling.N+3).bind(t, d))
	}
	checkAll(t, d, trials)
}

func TestLargeCalls(t *testing.T) {
	d := open(t, "cuda")
	if testing.Short() {
		t.Skip("the reference is slow")
	}
	d.options.Processors = 4 // So that a call need not be very large to fill the device.
	sum, mean := kernel.Reduce{Op: kernel.Sum, Axes: []int{1}}, kernel.Reduce{Op: kernel.Mean, Axes: []int{1}}
	attention := func(heads, m, n, depth, width int) trial {
		return newTrial(kernel.Attention{Scale: 0.3, Masked: true}, f32, spaced(heads, m, width),
			spaced(heads, m, depth), spaced(heads, n, depth), spaced(heads, n, width), dense(m, n))
	}
	trials := []trial{
		newTrial(sum, f32, dense(1, 1), dense(1, 100_000)),
		newTrial(sum, f32, dense(3, 1), dense(3, 700)),
		newTrial(mean, f32, dense(1, 1, 9), dense(1, 5000, 9)).biased(),
		newTrial(mean, f32, dense(2, 1, 33), dense(2, 196, 33)),
		newTrial(mean, tensor.Int8, dense(1, 1), dense(1, 50_000)).typed(0, tensor.Int8),
		newTrial(kernel.Reduce{Op: kernel.ArgMax, Axes: []int{1}, Last: true}, i64, dense(2, 1), dense(2, 9000)).typed(0, i64),
		newTrial(kernel.Pool{Op: kernel.Mean}, f32, dense(1, 1, 1, 8), dense(1, 80, 80, 8)),
		newTrial(kernel.Norm{Kind: kernel.Softmax}, f32, spaced(2, 9001), spaced(2, 9001)),
		newTrial(kernel.Norm{Kind: kernel.LayerNorm, Epsilon: 1e-5}, f32, spaced(3, 384), spaced(3, 384)).biased(),
		newTrial(kernel.Norm{Kind: kernel.RMSNorm, Epsilon: 1e-5}, f32, spaced(67, 768), spaced(67, 768)).biased(),
		newTrial(kernel.Scan{Op: kernel.Sum}, f32, dense(2, 5000), dense(2, 5000)),
		newTrial(kernel.Scan{Op: kernel.Sum, Exclusive: true}, f32, dense(19, 300), dense(19, 300)),
		newTrial(kernel.Sort{}, i64, dense(3, 1500), dense(3, 1500)),
		newTrial(kernel.Sort{Descending: true}, i64, dense(2, 50), dense(2, 513)).typed(0, i64),
		newTrial(kernel.Gather{Mode: kernel.Strict}, f32, spaced(7, 384), spaced(5, 384), dense(7, 1)).typed(1, i64).biased(),
		newTrial(kernel.Scatter{Op: kernel.Sum}, f32, dense(9, 2), dense(9, 2), dense(500, 1), dense(500, 2)).typed(1, i64),
		attention(1, 3, 130, 64, 64), attention(2, 13, 70, 32, 32), attention(1, 50, 65, 80, 72), attention(3, 70, 129, 64, 64),
	}
	for i, tr := range trials {
		trials[i] = tr.bind(t, d)
	}
	checkAll(t, d, trials)
}

// A real tensor that needs them would take gigabytes.
func TestWideIndices(t *testing.T) {
	d := open(t, "cuda")
	d.options.Wide = true
	var cases []selftest.Case
	seen := map[string]int{}
	for _, c := range selftest.Cases() {
		name := c.Kernel.Family.Traits().Name
		if seen[name]++; seen[name] == 2 || seen[name] == 9 {
			cases = append(cases, c)
		}
	}
	for r := range selftest.Run(d, cases) {
		assert.NoError(t, r.Err, r.Name)
	}
}

func TestDevice(t *testing.T) {
	open(t, "cuda")
	backendtest.Run(t, "cuda")
}
