package cuda

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// A decoderShape gives the sizes of a Llama.
type decoderShape struct{ layers, width, hidden, heads, sharedHeads, vocabulary int }

const (
	decoderBlock     = 32 // The weights that share a scale.
	decoderPositions = 1024
)

// A decoderWriter builds a 4-bit decoder as ONNX Runtime's model builder lays one out. Its weights are
// overlapping windows on two small files, so it is quick to write, and yet no two are equal.
type decoderWriter struct {
	decoderShape
	fields  [][]byte
	windows int
	largest int // The weights in the largest matrix.
	bytes   int // That a step reads.
}

func (w *decoderWriter) nodes(format string, args ...any) {
	w.fields = append(w.fields, ox.Nodes(fmt.Sprintf(format, args...)))
}

// window adds an initializer, whose data is in the file "nibbles" or "floats".
func (w *decoderWriter) window(name, file, typ string, shape ...int) {
	w.windows++
	dims := strings.ReplaceAll(fmt.Sprint(shape), " ", ",")
	w.fields = append(w.fields, ox.External(name, typ+dims, file, strconv.Itoa(64*w.windows)))
}

func (w *decoderWriter) linear(y, x string, rows, columns int) {
	w.window(y+".weights", "nibbles", "uint8", rows, columns/decoderBlock, decoderBlock/2)
	w.window(y+".scales", "floats", "float32", rows*columns/decoderBlock)
	w.nodes("%s = com.microsoft.MatMulNBits(%s, %[1]s.weights, %[1]s.scales) K=%[3]d N=%d bits=4 block_size=%d", y, x, columns, rows, decoderBlock)
	w.largest = max(w.largest, rows*columns)
	w.bytes += rows*columns/2 + 4*rows*columns/decoderBlock
}

func (w *decoderWriter) norm(y, x string) {
	w.window(y+".gain", "floats", "float32", w.width)
	w.nodes("%s = SimplifiedLayerNormalization(%s, %[1]s.gain) axis=-1 epsilon=0.00001", y, x)
}

// layer returns the name of its result, and adds its caches to the states.
func (w *decoderWriter) layer(x, p string, states map[string]string) string {
	head := w.width / w.heads
	for _, cache := range []string{p + "keys", p + "values"} {
		w.fields = append(w.fields, ox.Input("past."+cache, fmt.Sprintf("float32[1,%d,past,%d]", w.sharedHeads, head)), ox.Outputs("present."+cache))
		states["present."+cache] = "past." + cache
	}
	w.norm(p+"normed", x)
	w.linear(p+"q", p+"normed", w.width, w.width)
	w.linear(p+"k", p+"normed", w.sharedHeads*head, w.width)
	w.linear(p+"v", p+"normed", w.sharedHeads*head, w.width)
	w.nodes("%[1]sheard, present.%[1]skeys, present.%[1]svalues = com.microsoft.GroupQueryAttention("+
		"%[1]sq, %[1]sk, %[1]sv, past.%[1]skeys, past.%[1]svalues, last, total, cos, sin) num_heads=%d kv_num_heads=%d do_rotary=1",
		p, w.heads, w.sharedHeads)
	w.linear(p+"mixed", p+"heard", w.width, w.width)
	w.nodes("%ssum = Add(%s, %[1]smixed)", p, x)
	w.norm(p+"renormed", p+"sum")
	w.linear(p+"gate", p+"renormed", w.hidden, w.width)
	w.linear(p+"up", p+"renormed", w.hidden, w.width)
	w.nodes("%sopen = Sigmoid(%[1]sgate)\n%[1]ssilu = Mul(%[1]sgate, %[1]sopen)\n%[1]shidden = Mul(%[1]ssilu, %[1]sup)", p)
	w.linear(p+"down", p+"hidden", w.width, w.hidden)
	w.nodes("%sout = Add(%[1]ssum, %[1]sdown)", p)
	return p + "out"
}

// writeDecoder returns the path of a decoder that takes embeddings, its states, and the bytes of weights that a step reads.
func writeDecoder(t testing.TB, shape decoderShape) (path string, states map[string]string, bytes int) {
	w, states := &decoderWriter{decoderShape: shape}, map[string]string{}
	w.fields = append(w.fields, ox.Input("x", fmt.Sprintf("float32[1,fresh,%d]", w.width)), ox.Input("attention_mask", "int64[1,length]"),
		ox.Weight("axis", "int64[1] 1"), ox.Weight("one", "int64[] 1"))
	w.nodes(`seen = ReduceSum(attention_mask, axis) keepdims=0
		before = Sub(seen, one)
		last = Cast(before) to=6
		extents = Shape(attention_mask)
		extent = Gather(extents, one)
		total = Cast(extent) to=6`)
	table := w.width / w.heads / 2
	w.window("cos", "floats", "float32", decoderPositions, table)
	w.window("sin", "floats", "float32", decoderPositions, table)
	x := "x"
	for i := range w.layers {
		x = w.layer(x, fmt.Sprintf("l%d.", i), states)
	}
	w.norm("final", x)
	w.linear("logits", "final", w.vocabulary, w.width)

	random := rand.NewChaCha8([32]byte{})
	nibbles := make([]byte, w.largest/2+64*w.windows)
	_, _ = random.Read(nibbles)
	floats := make([]float32, max(w.largest/decoderBlock, decoderPositions*table)+16*w.windows)
	for i := range floats {
		floats[i] = float32(int8(random.Uint64())) / 512
	}
	folder := t.TempDir()
	for name, data := range map[string][]byte{"model.onnx": ox.File(21, "logits", w.fields...), "nibbles": nibbles, "floats": tensor.Vector(floats...).Bytes()} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), data, 0o600))
	}
	return filepath.Join(folder, "model.onnx"), states, w.bytes
}

// A stepper feeds a decoder's session.
type stepper struct {
	session *tenon.Session
	width   int
	outputs tenon.Values
}

func newStepper(t testing.TB, path string, states map[string]string, width int, device string) *stepper {
	program, err := tenon.Load(path, tenon.WithState(states), tenon.WithDevice(device))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, program.Close()) })
	session, err := program.NewSession(tenon.Dims{"past": decoderPositions})
	require.NoError(t, err)
	return &stepper{session, width, tenon.Values{}}
}

// step reads some more tokens, and returns their logits.
func (s *stepper) step(t testing.TB, tokens int) *tensor.Tensor {
	length := s.session.Len() + tokens
	x, err := tensor.FromBytes(f32, noise(f32, dense(tokens, s.width), rand.New(rand.NewPCG(1, uint64(length)))), 1, tokens, s.width)
	require.NoError(t, err)
	mask, err := tensor.New(slices.Repeat([]int64{1}, length), 1, length)
	require.NoError(t, err)
	require.NoError(t, s.session.RunInto(t.Context(), tenon.Values{"x": x, "attention_mask": mask}, s.outputs))
	return s.outputs["logits"]
}

var tinyDecoder = decoderShape{layers: 2, width: 64, hidden: 96, heads: 4, sharedHeads: 2, vocabulary: 80}

func TestADecoderMatchesTheHost(t *testing.T) {
	open(t, "cuda")
	path, states, _ := writeDecoder(t, tinyDecoder)
	host, device := newStepper(t, path, states, tinyDecoder.width, "host"), newStepper(t, path, states, tinyDecoder.width, "cuda")
	for _, tokens := range []int{5, 1, 1, 1, 1, 1, 1, 3, 1} {
		requireNear(t, host.step(t, tokens), device.step(t, tokens), "logits")
	}
}

// copyBandwidth returns the bytes a second that a copy within the device reads and writes.
func copyBandwidth(b *testing.B, size int) float64 {
	const copies = 8
	d := open(b, "cuda")
	from, to, s := upload(b, d, make([]byte, size)), upload(b, d, make([]byte, size)), newStream(b, d)
	start := time.Now()
	for range copies {
		require.NoError(b, s.Copy(to, from))
	}
	require.NoError(b, s.Wait())
	bandwidth := 2 * copies * float64(size) / time.Since(start).Seconds()
	require.NoError(b, d.Close())
	return bandwidth
}

// BenchmarkDecoder times the steps of a 4-bit decoder that follow 512 tokens. A step reads every weight once, so
// its rate is also given as a share of the card's bandwidth.
func BenchmarkDecoder(b *testing.B) {
	const prompt = 512
	for name, shape := range map[string]decoderShape{
		"tiny": tinyDecoder,
		"7b":   {layers: 32, width: 4096, hidden: 14336, heads: 32, sharedHeads: 8, vocabulary: 32000},
	} {
		b.Run(name, func(b *testing.B) {
			path, states, bytes := writeDecoder(b, shape)
			bandwidth := copyBandwidth(b, min(bytes, 1<<30))
			s := newStepper(b, path, states, shape.width, "cuda")
			for _, tokens := range []int{prompt / 2, prompt/2 - 8, 1, 1, 1, 1, 1, 1, 1, 1} {
				s.step(b, tokens)
			}
			for b.Loop() {
				if s.session.Len() == decoderPositions {
					require.NoError(b, s.session.Rewind(prompt))
				}
				s.step(b, 1)
			}
			rate := float64(b.N) / b.Elapsed().Seconds()
			b.ReportMetric(rate, "tokens/s")
			b.ReportMetric(bandwidth/1e9, "card-GB/s")
			b.ReportMetric(rate*float64(bytes)/bandwidth, "of-bandwidth")
		})
	}
}
