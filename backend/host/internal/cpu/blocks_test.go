package cpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func (t *trial) narrowFloat() tensor.DType { return pick(t, f32, tensor.Float16, tensor.BFloat16) }

func (t *trial) blocks() kernel.Blocks {
	return kernel.Blocks{
		Bits: pick(t, 2, 4, 8), BlockSize: pick(t, 16, 32, 32, 96),
		ScaleDType: t.narrowFloat(), ZeroDType: pick(t, 0, tensor.Uint8, f32),
	}
}

// bytes adds an operand of random bytes, of which many are the greatest that a sum can meet.
func (t *trial) bytes(shape ...int) {
	data := t.operand(tensor.Uint8, shape...)
	extreme := t.IntN(4) == 0
	for i := range data {
		data[i] = byte(t.Uint32())
		if extreme && t.IntN(16) > 0 {
			data[i] = 0xff
		}
	}
}

// inferred sets a family whose result has the type that its rule gives.
func (t *trial) inferred(f kernel.Family) {
	var in []types.Tensor
	for i, l := range t.call.Operands {
		in = append(in, types.Tensor{Shape: types.Ints(l.Shape...), DType: t.kernel.Operands[i]})
	}
	value := kernel.Infer(f, trusting{}, in, kernel.Open{})
	shape, _ := value.Shape.Const()
	t.family(f, value.DType, shape...)
}

// trusting is a checker that leaves the checks to [kernel.Kernel.Check].
type trusting struct{ kernel.Checker }

func (trusting) Equal(_, _ types.Dim, _ string)  {}
func (trusting) AtMost(_, _ types.Dim, _ string) {}

// computed adds an operand that the reference computes from a trial that build makes. It has the given
// shape, which may cut the first axis of that trial's result in two.
func (t *trial) computed(build func(*trial), shape ...int) {
	p := &trial{Rand: t.Rand, tb: t.tb}
	build(p)
	dense := make([]byte, p.call.Result.Len())
	require.NoError(t.tb, kernel.Reference(&p.kernel, p.call, p.data, dense))
	copier := kernel.Kernel{Family: kernel.Map{}, Operands: []tensor.DType{tensor.Uint8}, Epilogue: kernel.Expr{{Op: kernel.Load, DType: tensor.Uint8}}}
	data := t.operand(tensor.Uint8, shape...)
	call := kernel.Call{Operands: []kernel.Layout{kernel.Dense(shape...)}, Result: t.call.Operands[len(t.data)-1]}
	require.NoError(t.tb, kernel.Reference(&copier, call, [][]byte{dense}, data))
}

func (t *trial) packBlocks(f kernel.PackBlocks, columns, terms int) {
	blocks := ceilDiv(terms, f.BlockSize)
	if f.Across {
		t.bytes(ceilDiv(columns*f.Bits, 8), terms)
	} else {
		t.bytes(columns, ceilDiv(terms*f.Bits, 8))
	}
	t.operand(t.narrowFloat(), columns, blocks)
	switch f.ZeroDType {
	case tensor.Uint8:
		t.bytes(columns, blocks)
	case f32:
		t.operand(f32, columns, blocks)
	}
	t.inferred(f)
}

// refill replaces the elements of a float operand.
func (t *trial) refill(operand int, element func(i int) float64) {
	d := t.kernel.Operands[operand]
	for i := range len(t.data[operand]) / d.Size() {
		tensor.FloatScalar(d, element(i)).Store(t.data[operand][i*d.Size():])
	}
}

func (t *trial) powerOfTwo() float64 { return pick(t, 1, -1, 0.5, -0.25, 0.125) }

// mayPair reports whether the data, which is the first operand, may be multiplied in bfloat16.
func (t *trial) mayPair() bool {
	if len(t.data) == 0 || t.kernel.Operands[0] != tensor.Uint8 {
		return false
	}
	shape := t.call.Operands[0].Shape
	return kernel.Dense(shape[:len(shape)-1]...).Len() >= fewestPairedRows
}

// blockWeights adds packed weights, which have a leading axis for each of experts. If they may be
// multiplied in bfloat16, that holds them exactly, so the same tolerance serves.
func (t *trial) blockWeights(f kernel.Blocks, columns, blocks int, experts ...int) {
	panels := ceilDiv(columns, kernel.PanelWidth)
	total := columns
	if len(experts) > 0 {
		total = experts[0] * panels * kernel.PanelWidth
	}
	exact := t.mayPair()
	t.computed(func(p *trial) {
		p.packBlocks(kernel.PackBlocks{Blocks: f}, total, blocks*f.BlockSize)
		if exact {
			p.refill(1, func(int) float64 { return t.powerOfTwo() })
		}
		if exact && f.ZeroDType == f32 {
			p.refill(2, func(int) float64 { return float64(t.IntN(16)) })
		}
	}, slices.Concat(experts, []int{panels, blocks, f.RecordBytes()})...)
	t.terms = max(blocks*f.BlockSize, 1) << 16 // Codes and zero points reach 255.
}

// blockData adds rows of data, in float32 or rounded.
func (t *trial) blockData(f kernel.Blocks, rounded bool, blocks int, rows ...int) {
	terms := blocks * f.BlockSize
	if !rounded {
		t.operand(f32, append(rows, terms)...)
		return
	}
	rounding := f.Rounding()
	extreme := t.IntN(4) == 0
	t.computed(func(p *trial) {
		p.operand(f32, append(rows, terms)...)
		var peak float64
		p.refill(0, func(i int) float64 { // The scales are powers of two, so bfloat16 holds the rounded data.
			if i%rounding.Group == 0 {
				peak = 127.0 / 128 * t.powerOfTwo()
			}
			if i%rounding.Group == 0 || extreme {
				return peak
			}
			return peak * (2*t.Float64() - 1)
		})
		p.inferred(rounding)
	}, append(rows, terms/rounding.Group*rounding.GroupBytes())...)
}

func (t *trial) rowIndices(limit int, rows ...int) {
	d := pick(t, tensor.Int32, tensor.Int64)
	data := t.operand(d, append(rows, 1)...)
	for i := 0; i < len(data); i += d.Size() {
		tensor.IntScalar(d, int64(t.IntN(2*limit)-limit)).Store(data[i:])
	}
}

// linearEpilogue adds steps that do not magnify the error of a large sum.
func (t *trial) linearEpilogue() {
	x := t.node(kernel.Value, f32)
	for range t.IntN(3) {
		x = pick(t, t.bias, t.relu)(x)
	}
	if t.IntN(3) == 0 {
		t.residual(x)
	}
}

var blockGenerators = map[string]func(*trial){
	"pack": func(t *trial) {
		t.packBlocks(kernel.PackBlocks{Blocks: t.blocks(), Across: t.IntN(2) == 0, Signed: t.IntN(2) == 0}, t.size(50), t.size(200))
	},
	"quantise": func(t *trial) {
		f := t.blocks()
		f.ZeroDType = 0
		t.operand(t.narrowFloat(), t.size(50), t.size(200))
		t.inferred(kernel.QuantiseBlocks{Blocks: f})
	},
	"round": func(t *trial) {
		f := t.blocks().Rounding()
		t.operand(f32, t.size(3), t.size(4), f.Group*t.size(300))
		t.inferred(f)
	},
	"matmul": func(t *trial) {
		f := kernel.BlockMatMul{Blocks: t.blocks(), Columns: t.size(100)}
		blocks := t.size(4) - t.IntN(12)/11
		t.blockData(f.Blocks, t.IntN(3) > 0, blocks, t.size(2), t.size(min(150, 600/f.Columns+20)))
		t.blockWeights(f.Blocks, f.Columns, blocks)
		t.inferred(f)
		t.linearEpilogue()
	},
	"routed": func(t *trial) {
		f := kernel.RoutedMatMul{Columns: t.size(90)}
		rows := []int{t.size(20), t.size(3)}
		experts, blocks := t.size(4), t.size(2)
		if t.IntN(2) == 0 {
			t.terms = t.size(300)
			t.operand(f32, append(rows, t.terms)...)
			t.operand(t.narrowFloat(), experts, f.Columns, t.terms)
		} else {
			f.Blocks = t.blocks()
			t.blockData(f.Blocks, t.IntN(2) == 0, blocks, rows...)
			t.blockWeights(f.Blocks, f.Columns, blocks, experts)
		}
		t.rowIndices(experts+1, rows...)
		t.inferred(f)
		t.linearEpilogue()
	},
	"gather": func(t *trial) {
		f := kernel.BlockGather{Blocks: t.blocks(), Columns: t.size(50), Mode: pick(t, kernel.Strict, kernel.Clamp, kernel.Wrap)}
		t.blockWeights(f.Blocks, f.Columns, t.size(4))
		t.terms = 1 << 8
		t.rowIndices(f.Columns, t.size(3), t.size(9))
		t.inferred(f)
		t.linearEpilogue()
	},
}

// variantEngines returns an engine for every variant of every level. They alternate between one thread and three.
func variantEngines(tb testing.TB) []*Engine {
	var all []*Engine
	for _, level := range simd.Levels() {
		for _, variant := range level.Variants() {
			e := newEngine(variant, 1+2*(len(all)%2))
			tb.Cleanup(e.Close)
			all = append(all, e)
		}
	}
	return all
}

func TestBlockFamiliesMatchTheirReferences(t *testing.T) {
	all := variantEngines(t)
	for name, build := range blockGenerators {
		t.Run(name, func(t *testing.T) {
			for seed := range *trials {
				trial := newTrial(t, seed)
				trial.awkward = 0.1
				build(trial)
				trial.check(all)
			}
		})
	}
}

// Random calls would reach some generated loops too rarely. These numbers of rows take tiles of every height.
func TestEveryTileOfABlockProduct(t *testing.T) {
	all := variantEngines(t)
	seed := 0
	for _, bits := range []int{2, 4, 8} {
		for _, rows := range []int{35, 23, 15, 4, 1} {
			for _, size := range []int{16, 64} {
				for _, rounded := range []bool{false, true} {
					seed++
					trial := newTrial(t, seed)
					f := kernel.BlockMatMul{Blocks: trial.blocks(), Columns: 35}
					f.Bits, f.BlockSize = bits, size
					trial.blockData(f.Blocks, rounded, 2, rows)
					trial.blockWeights(f.Blocks, f.Columns, 2)
					trial.inferred(f)
					trial.check(all)
				}
			}
		}
	}
}

// These are cut into several units and slabs, some of which begin within a block.
func TestLargeBlockProducts(t *testing.T) {
	all := variantEngines(t)
	for seed, c := range []struct{ rows, columns, blockSize, blocks int }{
		{300, 20, 32, 2}, {33, 600, 16, 3}, {33, 18, 96, 7}, {32, 3, 1120, 2}, {130, 70, 32, 1},
	} {
		for _, rounded := range []bool{false, true} {
			trial := newTrial(t, seed)
			f := kernel.BlockMatMul{Blocks: trial.blocks(), Columns: c.columns}
			f.BlockSize = c.blockSize
			trial.blockData(f.Blocks, rounded, c.blocks, c.rows)
			trial.blockWeights(f.Blocks, f.Columns, c.blocks)
			trial.inferred(f)
			trial.residual(trial.node(kernel.Value, f32))
			trial.check(all)
		}
	}
}

func TestRoundingKeepsWhatIsNotFinite(t *testing.T) {
	for _, e := range variantEngines(t) {
		for i, x := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			trial := newTrial(t, i)
			tensor.FloatScalar(f32, x).Store(trial.operand(f32, 32)[4*11*i:])
			trial.inferred(kernel.RoundRows{Group: 32})
			task, buffers := trial.bind(e)
			require.NoError(t, task.Run(buffers, nil))
			scale := tensor.LoadScalar(f32, buffers[1][32:]).Float()
			assert.True(t, math.IsNaN(scale) || math.IsInf(scale, 0), "%v has the scale %v on %s", x, scale, e.Level())
		}
	}
}

// BenchmarkBlocks times products with 4-bit weights on one thread. Those of one row are too large for the caches.
func BenchmarkBlocks(b *testing.B) {
	f := kernel.Blocks{Bits: 4, BlockSize: 32, ScaleDType: tensor.Float16}
	for _, size := range [][3]int{{1, 896, 800_000}, {4, 896, 800_000}, {32, 896, 4864}, {128, 896, 4864}, {128, 4864, 896}, {512, 2048, 2048}} {
		rows, terms := size[0], size[1]
		columns := size[2]
		record := slices.Repeat([]byte{0x3c}, f.RecordBytes())
		weights := kernel.Dense(columns/kernel.PanelWidth, terms/f.BlockSize, len(record))
		packed := slices.Repeat(record, weights.Len()/len(record))
		for _, e := range variantEngines(b)[1:] {
			for _, rounded := range []bool{true, false} {
				b.Run(fmt.Sprintf("%dx%dx%d/%s/rounded=%t", rows, terms, columns, e.Level(), rounded), func(b *testing.B) {
					trial := newTrial(b, 0)
					trial.blockData(f, rounded, terms/f.BlockSize, rows)
					trial.kernel.Operands = append(trial.kernel.Operands, tensor.Uint8)
					trial.call.Operands = append(trial.call.Operands, weights)
					trial.data = append(trial.data, packed)
					trial.inferred(kernel.BlockMatMul{Blocks: f, Columns: columns})
					single := newEngine(e.level, 1)
					defer single.Close()
					task, buffers := trial.bind(single)
					b.SetBytes(int64(len(packed)))
					for b.Loop() {
						require.NoError(b, task.Run(buffers, nil))
					}
					b.ReportMetric(float64(rows*terms*columns)*float64(b.N)/float64(b.Elapsed()), "GMAC/s")
				})
			}
		}
	}
}
