package expr

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A step is an instruction of the vector machine, before it has registers.
type step struct {
	kind stepKind
	op   simd.MapOp
	// onBytes, unless it is nil, is a loop that reads or writes bytes, and takes the place of op.
	onBytes func(*simd.MapArgs)
	scalars
	args   []int        // Earlier steps.
	source place        // For a read.
	dtype  tensor.DType // For a conversion.
}

type stepKind uint8

const (
	read    stepKind = iota // Names something in memory, and does no work.
	convert                 // Copies its operand to contiguous rows of a dtype.
	apply
)

// A lowering turns the nodes of an expression into steps.
type lowering struct {
	*Source
	level *simd.Level
	uses  []int
	forms []form
	steps []step
	of    []int // The step that gives each node, in float32.
}

// boolOps gives the loops for the operations that take or give a bool, which is held as 0 or 1.
var boolOps = map[kernel.Op]simd.MapOp{
	kernel.And: simd.Min, kernel.Or: simd.Max, kernel.Xor: simd.NotEqual,
	kernel.Equal: simd.Equal, kernel.NotEqual: simd.NotEqual, kernel.Less: simd.Less, kernel.LessEqual: simd.LessEqual,
	kernel.Select: simd.Select,
}

// fits reports whether float32 holds every value of d, and can stand in for its arithmetic.
func fits(d tensor.DType) bool { return d == tensor.Bool || d.IsFloat() && d != tensor.Float64 }

// vectorisable reports whether float32 serves for every node of s. Other dtypes may only be the
// bytes and the sums of a quantised model. Some node must be arithmetic on floats, because a typed
// machine is faster at anything else.
func vectorisable(s *Source) bool {
	arithmetic := false
	for _, n := range s.Expr {
		arithmetic = arithmetic || n.DType.IsFloat() && n.Op > kernel.Cast && n.Op != kernel.Select
		if isQuantised(s, &n) {
			continue
		}
		readsBytes := (n.Op == kernel.Load || n.Op == kernel.Value) && isByte(n.DType)
		switch {
		case !fits(n.DType) && !readsBytes,
			n.Op == kernel.Value && s.Value != n.DType && s.Value != tensor.Float32,
			slices.ContainsFunc(n.Args[:n.Op.Arity()], func(arg int) bool { return !fits(s.Expr[arg].DType) }):
			return false
		}
	}
	return arithmetic
}

func countUses(e kernel.Expr) []int {
	uses := make([]int, len(e))
	for _, n := range e {
		for _, arg := range n.Args[:n.Op.Arity()] {
			uses[arg]++
		}
	}
	return uses
}

// newVectorMachine compiles s, unless it needs a dtype or an operation that has no vector loop.
func newVectorMachine(level *simd.Level, s *Source) (*vectorMachine, bool) {
	if !vectorisable(s) {
		return nil, false
	}
	l := &lowering{Source: s, level: level, uses: countUses(s.Expr), forms: forms(s.Expr), of: make([]int, len(s.Expr))}
	for i := range s.Expr {
		l.of[i] = l.lower(i)
		if l.of[i] < 0 {
			return nil, false
		}
	}
	return l.assemble(level, l.of[len(s.Expr)-1])
}

func (l *lowering) add(s step) int {
	l.steps = append(l.steps, s)
	return len(l.steps) - 1
}

func (l *lowering) apply(op simd.MapOp, args ...int) int {
	return l.add(step{kind: apply, op: op, args: args, scalars: scalars{bounds: simd.Unbounded()}})
}

func (l *lowering) convert(arg int, d tensor.DType) int {
	return l.add(step{kind: convert, args: []int{arg}, dtype: d})
}

// read returns a step that gives what is in p as contiguous rows of float32.
func (l *lowering) read(p place) int {
	p.dtype = moved(p.dtype)
	s := l.add(step{kind: read, source: p})
	if p.dtype != tensor.Float32 || p.kind == inConstant || p.kind == inMatrix && p.matrix.Col != 4 {
		return l.convert(s, tensor.Float32)
	}
	return s
}

func (l *lowering) constant(x float32) int {
	return l.read(place{kind: inConstant, dtype: tensor.Float32, constant: &x, oneRow: true, uniform: true})
}

// lower returns the step for the i-th node, or -1 if there can be none.
func (l *lowering) lower(i int) int {
	n := &l.Expr[i]
	if s, ok := l.quantised(n, i == len(l.Expr)-1); ok {
		return s
	}
	switch n.Op {
	case kernel.Load:
		m := &l.Operands[n.Args[0]]
		return l.read(place{kind: inMatrix, dtype: n.DType, matrix: m, oneRow: m.Rows.Stride == 0, uniform: m.Col == 0})
	case kernel.Value:
		return l.read(place{kind: inValue, dtype: l.Value})
	case kernel.Const:
		return l.constant(float32(n.Const.Float()))
	}
	if op, ok := l.forms[i].activation(); ok {
		return l.apply(op, l.of[l.forms[i].x])
	}
	if s, ok := l.rewrite(n, i == len(l.Expr)-1); ok {
		return s
	}
	op, ok := simd.FloatOps[n.Op]
	if !ok {
		op, ok = boolOps[n.Op]
	}
	if !ok {
		return -1
	}
	args := make([]int, n.Op.Arity())
	for j := range args {
		args[j] = l.of[n.Args[j]]
	}
	return l.apply(op, args...)
}

// needed returns the steps that the given one depends on, renumbered, with it as the last.
func (l *lowering) needed(result int) []step {
	live := make([]bool, result+1)
	live[result] = true
	for i, s := range slices.Backward(l.steps[:result+1]) {
		for _, arg := range s.args {
			live[arg] = live[arg] || live[i]
		}
	}
	var steps []step
	number := make([]int, result+1)
	for i, s := range l.steps[:result+1] {
		if live[i] {
			s.args = slices.Clone(s.args)
			for j, arg := range s.args {
				s.args[j] = number[arg]
			}
			number[i] = len(steps)
			steps = append(steps, s)
		}
	}
	return steps
}

// assemble gives registers to the steps that lead to the result.
func (l *lowering) assemble(level *simd.Level, result int) (*vectorMachine, bool) {
	stored := moved(l.Result.DType)
	if stored == tensor.Bool { // It is 0 or 1 already.
		stored = tensor.Uint8
	}
	if s, ok := l.storingBytes(result); ok {
		result = s
	} else if l.steps[result].kind != apply || stored != tensor.Float32 || l.Result.Col != 4 {
		result = l.convert(result, stored)
	}
	steps := l.needed(result)
	last := len(steps) - 1
	registers, count := allocate(len(steps), func(i int) ([]int, bool) { return steps[i].args, i < last && steps[i].kind != read })
	v := &vectorMachine{level: level}
	if count > 0 {
		v.chunk = min(MemoryBytes/4/count, 2048) &^ (vectorLanes - 1)
		if v.chunk == 0 {
			return nil, false
		}
	}
	places := make([]place, len(steps))
	for i, s := range steps {
		if s.kind == read {
			places[i] = s.source
			continue
		}
		in := instruction{scalars: s.scalars, dst: place{kind: inMatrix, dtype: stored, matrix: &l.Result}}
		oneRow, uniform := true, true
		for j, arg := range s.args {
			in.src[j] = places[arg]
			oneRow = oneRow && places[arg].oneRow
			uniform = uniform && places[arg].uniform
		}
		switch {
		case s.onBytes != nil:
			in.loop = s.onBytes
			in.hasBytes = true
		case s.kind == apply:
			in.loop, s.dtype = level.Map[s.op], tensor.Float32
		}
		if i < last {
			in.dst = place{kind: inRegister, dtype: s.dtype, register: registers[i], oneRow: oneRow, uniform: uniform}
			v.folds = v.folds || uniform && v.chunk >= 4*foldedCols
		} else if l.Staged {
			in.dst.kind = inValue
		}
		places[i] = in.dst
		v.instructions = append(v.instructions, in)
		v.cycles += 2
		if s.op >= simd.Exp {
			v.cycles += 8
		}
	}
	return v, true
}
