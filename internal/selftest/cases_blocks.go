package selftest

import (
	"math"
	"math/rand/v2"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// In the products here every scale is a power of two, so that bfloat16 holds the factors exactly.

// byteOf returns byte i of a little-endian number.
func byteOf(d tensor.DType, x float64, i int) tensor.Scalar {
	return tensor.BitsScalar(u8, tensor.FloatScalar(d, x).Bits()>>(8*(i%d.Size())))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// inBlocks returns packed weights whose size is about 1. They have a leading axis for any experts.
func inBlocks(f kernel.Blocks, columns, blocks int, experts ...int) operand {
	scales := kernel.PanelWidth * f.ScaleDType.Size()
	zeros := scales + kernel.PanelWidth*f.ZeroDType.Size()
	shape := append(experts, ceilDiv(columns, kernel.PanelWidth), blocks, f.RecordBytes()) //nolint:gocritic // The argument is not used again.
	return of(u8, shape...).holding(func(_ tensor.DType, i int, r *rand.Rand) tensor.Scalar {
		switch offset := i % f.RecordBytes(); {
		case offset < scales:
			return byteOf(f.ScaleDType, math.Ldexp(1, -f.Bits-i/f.ScaleDType.Size()%3), offset)
		case offset < zeros:
			return byteOf(f.ZeroDType, float64(i/f.ZeroDType.Size()*7%(1<<f.Bits)), offset)
		}
		return noise(u8, i, r)
	})
}

// rounded returns rows of data as [kernel.RoundRows] gives them.
func rounded(f kernel.Blocks, rows, blocks int) operand {
	rounding := f.Rounding()
	integer := func(i int) float64 { return float64(i*i%255 - 127) }
	return of(u8, rows, blocks*f.BlockSize/rounding.Group*rounding.GroupBytes()).holding(func(_ tensor.DType, i int, _ *rand.Rand) tensor.Scalar {
		offset := i % rounding.GroupBytes()
		first := i - offset
		scale := math.Ldexp(1, -7-first%3)
		switch {
		case offset < rounding.Group:
			return byteOf(i8, integer(i), 0)
		case offset < rounding.Group+4:
			return byteOf(f32, scale, offset)
		}
		var sum float64
		for j := range rounding.Group {
			sum += integer(first + j)
		}
		return byteOf(f32, scale*sum, offset)
	})
}

func packBlocks(f kernel.PackBlocks, columns, terms int) spec {
	blocks := ceilDiv(terms, f.BlockSize)
	operands := []operand{of(u8, columns, ceilDiv(terms*f.Bits, 8)), of(f32, columns, blocks)}
	if f.Across {
		operands[0] = of(u8, ceilDiv(columns*f.Bits, 8), terms)
	}
	if f.ZeroDType != 0 {
		operands = append(operands, of(f.ZeroDType, columns, blocks))
	}
	return call(f, u8, inBlocks(f.Blocks, columns, blocks).shape, operands...)
}

func quantiseBlocks(f kernel.Blocks, d tensor.DType, columns, terms int) spec {
	return call(kernel.QuantiseBlocks{Blocks: f}, u8, inBlocks(f, columns, ceilDiv(terms, f.BlockSize)).shape, of(d, columns, terms))
}

func blockMatMul(f kernel.Blocks, data operand, columns, blocks int) spec {
	family := kernel.BlockMatMul{Blocks: f, Columns: columns}
	return call(family, f32, ints{data.shape[0], columns}, data, inBlocks(f, columns, blocks)).summing(blocks * f.BlockSize)
}

func blockCases() []spec {
	usual := kernel.Blocks{Bits: 4, BlockSize: 32, ScaleDType: f16}
	twoBits := kernel.Blocks{Bits: 2, BlockSize: 16, ScaleDType: f32, ZeroDType: f32}
	eightBits := kernel.Blocks{Bits: 8, BlockSize: 64, ScaleDType: bf16, ZeroDType: u8}
	roundRows := func(f kernel.Blocks) spec {
		return call(f.Rounding(), u8, rounded(f, 3, 5).shape, of(f32, 3, 5*f.BlockSize))
	}
	lookup := func(f kernel.Blocks) spec {
		family := kernel.BlockGather{Blocks: f, Columns: 19, Mode: kernel.Strict}
		return call(family, f32, ints{5, 2 * f.BlockSize}, inBlocks(f, 19, 2), indices(i64, 19, 5, 1)).exactly()
	}
	routed := func(f kernel.Blocks, data, weights operand) spec {
		return call(kernel.RoutedMatMul{Blocks: f, Columns: 19}, f32, ints{7, 19}, data, weights, indices(i64, 4, 7, 1)).summing(64)
	}
	specs := []spec{
		packBlocks(kernel.PackBlocks{Blocks: usual}, 19, 70),
		packBlocks(kernel.PackBlocks{Blocks: twoBits, Across: true, Signed: true}, 19, 37).laid(transposed),
		packBlocks(kernel.PackBlocks{Blocks: eightBits, Signed: true}, 5, 64),
		quantiseBlocks(usual, f32, 19, 70), quantiseBlocks(usual, f32, 2, 32).holding(0, cycle(0), "zeros"),
		quantiseBlocks(kernel.Blocks{Bits: 8, BlockSize: 32, ScaleDType: bf16}, f16, 19, 64).laid(transposed),
		roundRows(usual), roundRows(twoBits).laid(padded),
		lookup(usual), lookup(twoBits), lookup(eightBits).laid(padded), lookup(usual).holding(1, cycle(0, 1, 19), "past the end"),
		routed(usual, of(f32, 7, 64), inBlocks(usual, 19, 2, 3)).biased(),
		routed(eightBits, rounded(eightBits, 7, 1), inBlocks(eightBits, 19, 1, 3)),
		routed(kernel.Blocks{}, of(f32, 7, 37), of(f16, 3, 19, 37)).biased(),
		blockMatMul(usual, rounded(usual, 1, 9), 35, 9).biased(), blockMatMul(usual, of(f32, 1, 9*32), 35, 9),
		blockMatMul(usual, rounded(usual, 34, 2), 19, 2).residual(), blockMatMul(usual, rounded(usual, 2, 2), 3, 2).laid(reversed),
	}
	for _, f := range []kernel.Blocks{twoBits, eightBits} {
		specs = append(specs, blockMatMul(f, rounded(f, 5, 3), 19, 3), blockMatMul(f, of(f32, 5, 3*f.BlockSize), 19, 3).laid(padded))
	}
	return specs
}
