package expr

import (
	"math"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// The vector machine also runs the epilogues of quantised models. A byte is held as the float32 of
// the same value, and may only be cast. An int32 is held as its own bits.

var intOps = map[kernel.Op]simd.MapOp{
	kernel.Add: simd.AddInt, kernel.Sub: simd.SubInt, kernel.Mul: simd.MulInt, kernel.Min: simd.MinInt,
	kernel.Max: simd.MaxInt, kernel.And: simd.AndInt, kernel.ShiftRight: simd.ShiftRightInt,
}

func isByte(d tensor.DType) bool { return d == tensor.Uint8 || d == tensor.Int8 }

// moved returns the dtype as which elements of d are copied to a register and back.
func moved(d tensor.DType) tensor.DType {
	if d == tensor.Int32 {
		return tensor.Float32
	}
	return d
}

// isQuantised reports whether n is a step on int32 or on bytes that the vector machine can take.
func isQuantised(s *Source, n *kernel.Node) bool {
	switch n.Op {
	case kernel.Cast:
		from := s.Expr[n.Args[0]].DType
		held := func(d tensor.DType) bool { return fits(d) || isByte(d) || d == tensor.Int32 }
		return held(from) && held(n.DType) && (!fits(from) || !fits(n.DType))
	case kernel.Load, kernel.Const:
		return n.DType == tensor.Int32
	case kernel.Value:
		return n.DType == tensor.Int32 && s.Value == tensor.Int32 || isByte(n.DType) && s.Value == tensor.Float32
	case kernel.Equal, kernel.NotEqual, kernel.Less, kernel.LessEqual:
		return s.Expr[n.Args[0]].DType == tensor.Int32
	}
	_, ok := intOps[n.Op]
	return ok && n.DType == tensor.Int32
}

func (l *lowering) integer(n int32) int { return l.constant(math.Float32frombits(uint32(n))) }

// neutral returns the step for -0, the only number that changes no float when it is added.
func (l *lowering) neutral() int { return l.constant(noShift) }

// quantised lowers the nodes on int32, and the steps of a requantisation that share a loop.
func (l *lowering) quantised(n *kernel.Node, last bool) (int, bool) {
	isInt := n.DType == tensor.Int32
	x := n.Args[0]
	y := n.Args[1]
	switch {
	case n.Op == kernel.Const && isInt:
		return l.integer(int32(n.Const.Int())), true
	case n.Op.Arity() == 0:
		return 0, false
	case n.Op == kernel.Cast && n.DType == tensor.Uint8 && l.saturates(x):
		return l.quantise(x), true
	case n.Op == kernel.Cast:
		return l.castInteger(n, last)
	case isInt:
		return l.apply(intOps[n.Op], l.of[x], l.of[y]), true
	case l.Expr[x].DType == tensor.Int32:
		return l.compareIntegers(n.Op, l.of[x], l.of[y]), true
	case n.Op == kernel.RoundEven:
		if args, ok := l.only(x, kernel.Div, simd.Div); ok {
			return l.apply(simd.DivRoundAdd, args[0], args[1], l.neutral()), true
		}
		return l.apply(simd.RoundAdd, l.of[x], l.neutral()), true
	case n.Op == kernel.Sub:
		return l.dequantise(n)
	case n.Op == kernel.Add || n.Op == kernel.Mul:
		if s, ok := l.dequantise(n); ok {
			return s, true
		}
		if s, ok := l.addingBytes(n); ok {
			return s, true
		}
		if s, ok := l.join(n.Op, x, y); ok {
			return s, true
		}
		return l.join(n.Op, y, x)
	}
	return 0, false
}

// compareIntegers asks whether a difference is 0, which its conversion to float32 does not change.
func (l *lowering) compareIntegers(op kernel.Op, x, y int) int {
	test := simd.Equal
	if op == kernel.NotEqual || op == kernel.Less {
		test = simd.NotEqual
	}
	switch op {
	case kernel.Less:
		x = l.apply(simd.MinInt, x, y)
	case kernel.LessEqual:
		x = l.apply(simd.MaxInt, x, y)
	}
	return l.apply(test, l.apply(simd.FromInt, l.apply(simd.SubInt, x, y)), l.constant(0))
}

// only returns the operands of the step for node i. It reports whether the node applies op and has a
// single user, and whether the step is one of the given loops.
func (l *lowering) only(i int, op kernel.Op, loops ...simd.MapOp) ([]int, bool) {
	s := l.steps[l.of[i]]
	return s.args, l.Expr[i].Op == op && l.uses[i] == 1 && s.kind == apply && slices.Contains(loops, s.op)
}

// join makes the loop of node x go on to add node y, or to multiply by it.
func (l *lowering) join(op kernel.Op, x, y int) (int, bool) {
	if op == kernel.Mul {
		if args, ok := l.only(x, kernel.Cast, simd.FromInt); ok {
			return l.apply(simd.ScaleInt, args[0], l.of[y], l.neutral()), true
		}
		return 0, false
	}
	args, ok := l.only(x, kernel.Mul, simd.ScaleInt)
	if !ok {
		args, ok = l.only(x, kernel.RoundEven, simd.RoundAdd, simd.DivRoundAdd)
	}
	if !ok {
		return 0, false
	}
	return l.apply(l.steps[l.of[x]].op, append(slices.Clone(args[:len(args)-1]), l.of[y])...), true
}

// literal returns the constant that a step gives, if it does.
func (l *lowering) literal(i int) (float32, bool) {
	if s := l.steps[i]; s.kind == convert && l.steps[s.args[0]].source.kind == inConstant && s.dtype == tensor.Float32 {
		return *l.steps[s.args[0]].source.constant, true
	}
	return 0, false
}

func isSmallWhole(x float32) bool { return x == float32(int16(x)) }

// saturates reports whether node i rounds, adds a constant zero point, and clamps to all of uint8.
func (l *lowering) saturates(i int) bool {
	s := l.steps[l.of[i]]
	if s.kind != apply || s.op != simd.RoundAdd && s.op != simd.DivRoundAdd || s.bounds != (simd.Bounds{Hi: math.MaxUint8}) {
		return false
	}
	zero, ok := l.literal(s.args[len(s.args)-1])
	return ok && isSmallWhole(zero)
}

// quantise returns the step for node i, which saturates, cast to uint8. It takes over the loops
// that divide by a constant and that scale sums.
func (l *lowering) quantise(i int) int {
	rounded := l.steps[l.of[i]]
	x := rounded.args[0]
	zero, _ := l.literal(rounded.args[len(rounded.args)-1])
	if zero == 0 {
		zero = 0 // A byte has no -0.
	}
	divisor := float32(1)
	if rounded.op == simd.DivRoundAdd {
		if c, _ := l.literal(rounded.args[1]); 0x1p-60 <= c && c <= 0x1p60 {
			divisor = c
		} else {
			x = l.apply(simd.Div, x, rounded.args[1])
		}
	}
	s := step{kind: apply, op: simd.Quantise}
	s.bounds = byteBounds(zero, divisor)
	s.scale = 1
	s.shift = zero
	s.divisor = divisor
	s.args = []int{x}
	if l.steps[x].kind == apply && l.steps[x].op == simd.ScaleInt && l.steps[x].bounds == simd.Unbounded() {
		s.op, s.args = simd.Requantise, l.steps[x].args
	}
	return l.add(s)
}

// dequantise makes the loop that has just quantised go on to subtract a zero point, or to scale.
func (l *lowering) dequantise(n *kernel.Node) (int, bool) {
	s := l.steps[l.of[n.Args[0]]]
	c, ok := numberOf(l.Expr[n.Args[1]])
	switch {
	case !ok || l.uses[n.Args[0]] != 1 || s.kind != apply || s.op != simd.Quantise && s.op != simd.Requantise || s.scale != 1:
		return 0, false
	case n.Op == kernel.Sub && isSmallWhole(c):
		s.shift -= c
	case n.Op == kernel.Mul && s.shift == 0 && c > 0:
		s.scale = c
	default:
		return 0, false
	}
	return l.add(s), true
}

// storingBytes returns a step that does what the given one does and stores the result as bytes, if the
// step quantises and the level has such a loop.
func (l *lowering) storingBytes(result int) (int, bool) {
	s := l.steps[result]
	switch s.op {
	case simd.Quantise:
		s.onBytes = l.level.QuantiseBytes
		if x := l.steps[s.args[0]]; x.kind == apply && x.op == simd.MulAdd {
			s.onBytes = l.level.RescaleBytes
			s.args = x.args
		}
	case simd.Requantise:
		s.onBytes = l.level.RequantiseBytes
	default:
		return 0, false
	}
	spansBytes := s.scale == 1 && s.bounds == byteBounds(s.shift, s.divisor) && 0 <= s.shift && s.shift <= math.MaxUint8
	if s.onBytes == nil || !spansBytes || l.Result.DType != tensor.Uint8 {
		return 0, false
	}
	s.dtype = tensor.Uint8
	if l.Result.Col != 1 { // They go by way of a register.
		return l.convert(l.add(s), tensor.Uint8), true
	}
	return l.add(s), true
}

// byteBounds returns the values that quantise to the ends of uint8.
func byteBounds(zero, scale float32) simd.Bounds {
	return simd.Bounds{Lo: -zero * scale, Hi: (math.MaxUint8 - zero) * scale}
}

// addingBytes lowers a sum with a dequantised operand, such as a residual, to one loop.
func (l *lowering) addingBytes(n *kernel.Node) (int, bool) {
	if n.Op != kernel.Add || l.level.AddBytes == nil {
		return 0, false
	}
	for side, arg := range n.Args[:2] {
		if bytes, zero, scale := l.dequantisedOperand(arg); bytes != nil {
			b := l.add(step{kind: read, source: place{kind: inMatrix, dtype: tensor.Uint8, matrix: bytes}})
			// No other rule fuses a Copy, so none mistakes this step for one of its own.
			s := step{kind: apply, op: simd.Copy, onBytes: l.level.AddBytes, args: []int{l.of[n.Args[1-side]], b}}
			s.dtype = tensor.Float32
			s.scale = scale
			s.shift = -zero
			return l.add(s), true
		}
	}
	return 0, false
}

// dequantisedOperand matches node i as (bytes - zero) * scale, where the bytes are an operand of uint8
// with contiguous rows. If it is not that, the bytes are nil.
func (l *lowering) dequantisedOperand(i int) (bytes *view.Matrix, zero, scale float32) {
	if l.Expr[i].Op != kernel.Mul {
		return nil, 0, 0
	}
	i, scale, ok := withNumber(l.Expr, &l.Expr[i])
	if n := l.Expr[i]; ok && n.Op == kernel.Sub {
		zero, ok = numberOf(l.Expr[n.Args[1]])
		i = n.Args[0]
	}
	if !ok || l.Expr[i].Op != kernel.Cast || l.Expr[i].DType != tensor.Float32 {
		return nil, 0, 0
	}
	load := l.Expr[l.Expr[i].Args[0]]
	if load.Op != kernel.Load || load.DType != tensor.Uint8 || l.Operands[load.Args[0]].Col != 1 {
		return nil, 0, 0
	}
	return &l.Operands[load.Args[0]], zero, scale
}

// castInteger lowers a cast to int32 or from it.
func (l *lowering) castInteger(n *kernel.Node, last bool) (int, bool) {
	x, from := l.of[n.Args[0]], l.Expr[n.Args[0]].DType
	switch {
	case n.DType == from && from == tensor.Int32:
		return x, true
	case n.DType == tensor.Int32:
		return l.apply(simd.ToInt, x), true
	case from != tensor.Int32:
		return 0, false
	case isByte(n.DType):
		x = l.apply(simd.AndInt, x, l.integer(math.MaxUint8))
	}
	return l.cast(l.apply(simd.FromInt, x), tensor.Float32, n.DType, last), true
}
