package cpu

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The oracle is the direct convolution of the weights as they were before packing. A result whose
// window holds the mark is compared to the mark's precision, and any other to the usual one.
func TestAMarkReachesOnlyTheWindowsThatHoldIt(t *testing.T) {
	all := engines(t)
	marks := []float64{math.NaN(), math.Inf(1), math.Inf(-1), -9999, 1e12, -3e37}
	// oracle returns the Winograd convolution, and the results that it should give.
	oracle := func(seed int, mark float64) (*trial, []float32) {
		packed := newTrial(t, seed)
		packed.awkward = pick(packed, 0, 0.4)
		direct := markedConv(packed, mark)
		_, buffers := direct.bind(all[0])
		result := len(direct.data)
		require.NoError(t, kernel.Reference(&direct.kernel, direct.call, buffers[:result], buffers[result]))
		return packed, packed.results(buffers)
	}
	for seed := range 3 * *trials {
		mark := marks[seed%len(marks)]
		packed, want := oracle(seed, mark)
		_, spoilt := oracle(seed, math.NaN())
		for _, e := range all {
			task, buffers := packed.bind(e)
			require.NoError(t, task.Run(buffers, nil))
			for i, got := range packed.results(buffers) {
				w, g := float64(want[i]), float64(got)
				if w == g || math.IsNaN(w) && math.IsNaN(g) {
					continue
				}
				tolerance := 1e-4
				if holdsMark := math.IsNaN(float64(spoilt[i])); holdsMark && !math.IsInf(mark, 0) {
					tolerance = 1e-5 * math.Abs(mark)
				}
				require.LessOrEqual(t, math.Abs(w-g), tolerance, "seed %d on %s: got %v, want %v: %v", seed, e.Level(), g, w, packed)
			}
		}
	}
}

// results returns the elements of a float32 result, given the buffers that bind made.
func (t *trial) results(buffers [][]byte) (elements []float32) {
	for _, at := range t.resultOffsets() {
		elements = append(elements, float32(tensor.LoadScalar(f32, buffers[len(t.data)][4*at:]).Float()))
	}
	return elements
}

// markedConv makes t a Winograd convolution of data that holds a mark, and returns the direct one.
// A third of the weights are 0, and the others are far from it.
func markedConv(t *trial, mark float64) *trial {
	packing, window := pick(t, kernel.Winograd, kernel.WinogradSmall), []int{3, 3}
	if t.IntN(2) == 0 {
		packing, window, _ = t.line(2)
	}
	space, cells, pads := make([]int, 2), make([]int, 2), make([]int, 4)
	for i, taps := range window {
		space[i] = taps + t.IntN(12)
		if taps > 1 {
			pads[i], pads[2+i] = t.IntN(taps+1), t.IntN(taps+1)
		}
		cells[i] = space[i] + pads[i] + pads[2+i] - taps + 1
	}
	depth, width := 4+t.IntN(26), 1+t.IntN(20)
	f := kernel.Conv{Strides: []int{1, 1}, Dilations: []int{1, 1}, Pads: pads, Groups: 1}
	t.family(f, f32, image(1, cells, width)...)
	data := t.operand(f32, image(1, space, depth)...)
	tensor.FloatScalar(f32, mark).Store(data[4*t.IntN(len(data)/4):])
	shape := slices.Concat(window, []int{depth, width})
	weights := t.place(f32, kernel.Dense(shape...))
	for word := range slices.Chunk(weights, 4) {
		tensor.FloatScalar(f32, pick(t, -1.0, 0, 1)*(0.1+t.Float64())).Store(word)
	}
	t.residual(t.node(kernel.Value, f32))
	direct := *t
	direct.call.Operands, direct.data = slices.Clone(t.call.Operands), slices.Clone(t.data)

	pack := kernel.Pack{Packing: packing, Batch: 1}
	grouped := append([]int{1}, shape...)
	call := kernel.Call{Operands: []kernel.Layout{kernel.Dense(grouped...)}, Result: kernel.Dense(packedShape(pack, grouped)...)}
	t.call.Operands[1], t.data[1] = call.Result, make([]byte, 4*call.Result.Len())
	require.NoError(t.tb, kernel.Reference(&kernel.Kernel{Family: pack, Operands: []tensor.DType{f32}, Value: f32}, call, [][]byte{weights}, t.data[1]))
	f.Packing = packing
	t.kernel.Family = f
	return &direct
}
