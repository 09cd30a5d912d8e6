package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var arrayDTypes = []tensor.DType{
	tensor.Bool, tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64,
	tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64, tensor.Float32, tensor.Float64,
}

// Arrays of this length end in a partial vector at any width.
const testLength = 613

// newArray returns an array that ends at a guard page. Most of it is ordinary numbers, which a vector
// loop does not leave to Go. The rest has every magnitude, and the values at which loops give up.
func newArray(t *testing.T, random *rand.Rand, d tensor.DType) []byte {
	edges := []float64{
		0, math.Copysign(0, -1), 1, -1, 2, 0.5, 63, 64, 699, 709.7, -745, 0x1p30, 0x1p31, -0x1p31, 0x1p51 - 1, 0x1p51, -0x1p51,
		0x1p63, -0x1p63, 0x1p64, 0x1p-1022, 0x1p-1040, math.Pi, math.Pi / 2, math.Inf(1), math.Inf(-1), math.NaN(),
	}
	array := guarded[byte](t, testLength*d.Size())
	for i := range testLength {
		x := tensor.FloatScalar(d, random.NormFloat64()*20)
		switch i / 64 % 5 {
		case 1:
			x = tensor.FloatScalar(d, random.Float64()*4)
		case 2:
			x = tensor.FloatScalar(d, math.Ldexp(random.NormFloat64(), random.IntN(70)-15))
		case 3:
			x = tensor.BitsScalar(d, random.Uint64())
		case 4:
			x = tensor.FloatScalar(d, edges[random.IntN(len(edges))])
		}
		x.Store(array[i*d.Size():])
	}
	return array
}

// checkLoop compares the loop of one node, at each level, with the reference. It skips a node that is not valid.
func checkLoop(t *testing.T, node kernel.Node, operands []tensor.DType, loop func(*Level) ArrayLoop) {
	k := &kernel.Kernel{Family: kernel.Map{}, Operands: operands}
	call := kernel.Call{Result: kernel.Dense(testLength)}
	for i, d := range operands {
		k.Epilogue = append(k.Epilogue, kernel.Node{Op: kernel.Load, DType: d, Args: [3]int{i}})
		call.Operands = append(call.Operands, call.Result)
		node.Args[i] = i
	}
	k.Epilogue = append(k.Epilogue, node)
	if k.Check(call) != nil {
		return
	}
	t.Run(fmt.Sprint(k), func(t *testing.T) {
		random := rand.New(rand.NewPCG(uint64(node.Op), 1))
		var data [][]byte
		var addresses [3]view.Addr
		for i, d := range operands {
			data = append(data, newArray(t, random, d))
			addresses[i] = view.Of(data[i])
		}
		d := node.DType
		want, got := make([]byte, testLength*d.Size()), guarded[byte](t, testLength*d.Size())
		require.NoError(t, kernel.Reference(k, call, data, want))
		for _, l := range Levels() {
			clear(got)
			new(ArrayArgs).Run(loop(l), testLength, view.Of(got), addresses[0], addresses[1], addresses[2])
			for i := range testLength {
				w, g := tensor.LoadScalar(d, want[i*d.Size():]), tensor.LoadScalar(d, got[i*d.Size():])
				if x := tensor.LoadScalar(operands[0], data[0][i*operands[0].Size():]); !agrees(node.Op, x, w, g) {
					require.Failf(t, "wrong element", "on %s, element %d of %v is %v, want %v", l.Name, i, x.Float(), g.Float(), w.Float())
				}
			}
		}
	})
}

// agrees allows the functions of float64 the error that docs/kernels.md states, and that of package math.
func agrees(op kernel.Op, x, want, got tensor.Scalar) bool {
	w, g := want.Float(), got.Float()
	if want == got || math.IsNaN(w) && math.IsNaN(g) {
		return true
	}
	isFunction := kernel.Exp <= op && op <= kernel.Expm1 || op == kernel.Pow
	allowed := map[tensor.DType]float64{tensor.Float32: 1e-6*math.Abs(w) + 0x1p-126, tensor.Float64: 7e-16 * math.Abs(w)}[want.DType()]
	if op == kernel.Sin || op == kernel.Cos { // Near a zero, package math keeps fewer digits.
		allowed += 1e-23 * math.Abs(x.Float())
	}
	return isFunction && want.DType().IsFloat() && !math.IsInf(w, 0) && math.Abs(w-g) <= allowed
}

func TestEveryOperationOnArrays(t *testing.T) {
	for op := kernel.Neg; op <= kernel.Select; op++ {
		for _, d := range arrayDTypes {
			node, operands := kernel.Node{Op: op, DType: d}, slices.Repeat([]tensor.DType{d}, op.Arity())
			if op == kernel.Select {
				operands[0] = tensor.Bool
			} else if op == kernel.IsNaN || op >= kernel.Equal {
				node.DType = tensor.Bool
			}
			checkLoop(t, node, operands, func(l *Level) ArrayLoop { return l.Operation(op, d) })
		}
	}
}

func TestEveryConversionOfArrays(t *testing.T) {
	for _, from := range arrayDTypes {
		for _, to := range arrayDTypes {
			checkLoop(t, kernel.Node{Op: kernel.Cast, DType: to}, []tensor.DType{from}, func(l *Level) ArrayLoop { return l.Conversion(from, to) })
		}
	}
}

func TestEveryFoldAgreesWithItsOperation(t *testing.T) {
	random, args := rand.New(rand.NewPCG(1, 1)), new(ArrayArgs)
	for _, d := range arrayDTypes[1:] {
		array, totals := guarded[byte](t, testLength*d.Size()), guarded[uint64](t, 2)
		for _, op := range []kernel.Op{kernel.Add, kernel.Mul, kernel.Min, kernel.Max} {
			for i := range testLength {
				x := tensor.BitsScalar(d, random.Uint64()|1)
				if d.IsFloat() { // No order of these sums or products rounds.
					x = tensor.FloatScalar(d, math.Ldexp(float64(1-2*random.IntN(2)), random.IntN(3)-1))
				}
				x.Store(array[i*d.Size():])
			}
			for _, l := range Levels() {
				for _, n := range []int{1, 15, 16, 37, 128, 300, testLength} {
					elements := view.Of(array[(testLength-n)*d.Size():])
					totals[0], totals[1] = tensor.IntScalar(d, 1).Bits(), tensor.IntScalar(d, 1).Bits()
					want, got := view.Of(totals), view.Of(totals[1:])
					for i := range n {
						args.Run(Exact.Operation(op, d), 1, want, want, elements.Plus(i*d.Size()), 0)
					}
					args.Run(l.Fold(op, d), n, got, elements, 0, 0)
					require.Equal(t, totals[0], totals[1], "operation %d on %d of %v on %s", op, n, d, l.Name)
				}
			}
		}
	}
}

func TestCopiesOfEverySize(t *testing.T) {
	random, a := rand.New(rand.NewPCG(1, 1)), new(MapArgs)
	src, got := guarded[byte](t, 1<<14), guarded[byte](t, 1<<14)
	for i := range src {
		src[i] = byte(random.Uint32())
	}
	for _, l := range Levels() {
		for _, size := range []int{1, 2, 4, 8} {
			for n, cols := range widths[:len(widths)-1] {
				rows := 1 + n*7%20
				length := rows * cols * size
				dst := view.Plane{Addr: view.Of(got[len(got)-length:]), Row: cols * size, Col: size}
				for _, col := range []int{0, rows * size} { // A splat, and a transposition.
					from := src[len(src)-length:]
					l.Copy(a, dst, view.Plane{Addr: view.Of(from), Row: size, Col: col}, rows, cols, size)
					var want []byte
					for i := range rows * cols {
						want = append(want, from[i/cols*size+i%cols*col:][:size]...)
					}
					require.Equal(t, want, got[len(got)-length:], "%d by %d of size %d on %s", rows, cols, size, l.Name)
				}
			}
		}
	}
}
