package cpu

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
)

// measure times a trial on one thread. Besides the mean it reports the best run, which a busy
// machine disturbs less, as the rate of the given work.
func measure(b *testing.B, name string, work int, unit string, build func(*trial)) {
	b.Run(name, func(b *testing.B) {
		e, err := New(1)
		require.NoError(b, err)
		defer e.Close()
		t := newTrial(b, 0)
		build(t)
		task, buffers := t.bind(e)
		best := time.Duration(math.MaxInt64)
		for b.Loop() {
			start := time.Now()
			err = task.Run(buffers, nil)
			best = min(best, time.Since(start))
		}
		require.NoError(b, err)
		b.ReportMetric(float64(best.Nanoseconds())/1e3, "best-µs")
		b.ReportMetric(float64(work)/float64(best.Nanoseconds()), unit)
	})
}

func BenchmarkMatMul(b *testing.B) {
	for _, s := range [][3]int{
		{197, 384, 1536}, {197, 1536, 384}, {128, 384, 384}, {3136, 64, 256}, {49, 2048, 512}, {1, 768, 3072},
		{12544, 16, 96}, {784, 16, 96}, {12544, 32, 16}, {3136, 24, 144}, {3136, 144, 24}, {784, 32, 192},
	} {
		m, k, n := s[0], s[1], s[2]
		measure(b, fmt.Sprintf("%dx%dx%d", m, k, n), 2*m*k*n, "GFLOP/s", func(t *trial) {
			t.family(kernel.MatMul{Packing: kernel.Panels}, f32, m, n)
			t.operand(f32, m, k)
			t.operand(f32, ceilDiv(n, kernel.PanelWidth), k, kernel.PanelWidth)
			t.relu(t.bias(t.node(kernel.Value, f32)))
		})
	}
}

// convolution sets up a square window over a square image, with a bias and a ReLU.
func (t *trial) convolution(packing kernel.Packing, side, in, out, size, stride int) {
	f := kernel.Conv{Strides: []int{stride, stride}, Dilations: []int{1, 1}, Pads: []int{size / 2, size / 2, size / 2, size / 2}, Groups: 1, Packing: packing}
	t.operand(f32, 1, side, side, in)
	if packing == kernel.Unpacked {
		f.Groups = in
		t.operand(f32, size, size, 1, out)
	} else {
		t.operand(f32, packedShape(kernel.Pack{Packing: packing, Batch: 1}, []int{1, size, size, in, out})...)
	}
	t.family(f, f32, 1, side/stride, side/stride, out)
	t.relu(t.bias(t.node(kernel.Value, f32)))
}

// BenchmarkConv counts the operations of a direct convolution, whatever the algorithm.
func BenchmarkConv(b *testing.B) {
	for _, s := range [][5]int{
		{224, 3, 64, 7, 2}, {224, 3, 32, 3, 2}, {224, 3, 16, 3, 2}, {56, 128, 128, 3, 2}, {256, 16, 16, 3, 1}, {128, 32, 32, 3, 1},
		{56, 64, 64, 3, 1}, {56, 128, 32, 3, 1}, {28, 128, 128, 3, 1}, {14, 256, 256, 3, 1}, {7, 128, 32, 3, 1}, {7, 512, 512, 3, 1},
	} {
		side, in, out, size, stride := s[0], s[1], s[2], s[3], s[4]
		for _, packing := range []kernel.Packing{kernel.Panels, kernel.Winograd, kernel.WinogradSmall}[:5-2*stride] {
			measure(b, fmt.Sprint(s, packing), 2*side*side*in*out*size*size/(stride*stride), "GFLOP/s", func(t *trial) {
				t.convolution(packing, side, in, out, size, stride)
			})
		}
	}
}

func BenchmarkDepthwise(b *testing.B) {
	for _, s := range [][4]int{{112, 32, 3, 1}, {112, 96, 3, 2}, {56, 144, 3, 1}, {28, 240, 5, 1}, {14, 384, 3, 1}, {14, 672, 5, 1}, {7, 1152, 5, 1}} {
		side, channels, size, stride := s[0], s[1], s[2], s[3]
		measure(b, fmt.Sprint(s), 2*side*side*channels*size*size/(stride*stride), "GFLOP/s", func(t *trial) {
			t.convolution(kernel.Unpacked, side, channels, channels, size, stride)
		})
	}
}

func BenchmarkAttention(b *testing.B) {
	for _, s := range [][4]int{{6, 197, 197, 64}, {12, 128, 128, 32}, {192, 49, 49, 32}, {16, 196, 196, 16}, {12, 1, 128, 64}} {
		heads, m, n, d := s[0], s[1], s[2], s[3]
		measure(b, fmt.Sprint(s), 4*heads*m*n*d, "GFLOP/s", func(t *trial) {
			split := func(rows int) kernel.Layout {
				return kernel.Layout{Shape: []int{heads, rows, d}, Strides: []int{d, heads * d, 1}}
			}
			for _, rows := range []int{m, n, n} {
				t.place(f32, split(rows))
			}
			t.kernel.Family, t.kernel.Value, t.call.Result = kernel.Attention{Scale: 0.125}, f32, split(m)
		})
	}
}

// BenchmarkDecoderAttention times one layer of a decoder with grouped heads, on a step and on a chunk of a prompt.
func BenchmarkDecoderAttention(b *testing.B) {
	for _, s := range [][5]int{{2, 7, 1, 576, 64}, {8, 4, 1, 576, 64}, {8, 4, 1, 4096, 128}, {1, 4, 1, 4096, 256}, {2, 7, 128, 512, 64}} {
		groups, heads, m, n, d := s[0], s[1], s[2], s[3], s[4]
		measure(b, fmt.Sprint(s), 4*groups*heads*m*n*d, "GFLOP/s", func(t *trial) {
			queries := kernel.Dense(groups, heads, m, d)
			t.place(f32, queries)
			t.place(f32, kernel.Dense(groups, 1, n, d))
			t.place(f32, kernel.Dense(groups, 1, n, d))
			t.kernel.Family, t.kernel.Value, t.call.Result = kernel.Attention{Scale: 0.125}, f32, queries
		})
	}
}

func BenchmarkElementwise(b *testing.B) {
	const rows, cols = 64, 384
	for name, f := range map[string]func(*trial, int) int{"relu": (*trial).relu, "silu": (*trial).silu, "gelu": (*trial).gelu} {
		measure(b, name, rows*cols, "elements/ns", func(t *trial) {
			t.family(kernel.Map{}, 0, rows, cols)
			f(t, t.load(f32, rows, cols))
		})
	}
	for _, kind := range []kernel.NormKind{kernel.LayerNorm, kernel.Softmax} {
		measure(b, string(kind), rows*cols, "elements/ns", func(t *trial) {
			t.family(kernel.Norm{Kind: kind}, f32, rows, cols)
			t.operand(f32, rows, cols)
		})
	}
}

func BenchmarkScalar(b *testing.B) {
	e, err := New(1)
	require.NoError(b, err)
	defer e.Close()
	t := newTrial(b, 0)
	t.family(kernel.Map{}, 0)
	t.with(kernel.Add, t.load(f32), 1)
	task, buffers := t.bind(e)
	for b.Loop() {
		err = task.Run(buffers, nil)
	}
	require.NoError(b, err)
}
