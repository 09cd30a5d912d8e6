package expr

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A typedMachine evaluates any epilogue, with the loops over arrays of package simd. Each value keeps
// its dtype, except that 16-bit floats are computed in float32. A chunk is part of one row, or several
// short rows end to end. An operand that lies so already is read where it is, and any other is copied
// to a register first.
type typedMachine struct {
	*Source
	level *simd.Level
	// constants are the steps whose registers are filled once for each tile. Nothing else uses those registers.
	constants []*typedStep
	steps     []*typedStep // The last gives the result.
	chunk     int          // The elements in a register.
	size      int          // Of a register, in bytes.
	cycles    int
}

// A typedStep gives one value: by a loop on earlier values, or by reading it.
type typedStep struct {
	dtype    tensor.DType
	loop     simd.ArrayLoop // It is nil if the step reads.
	args     []int          // Earlier steps.
	matrix   *view.Matrix   // What it reads. If this is nil too, it reads its constant or the family's value.
	constant []byte
	register int
	operands [3]int // The registers of args.
}

// isUniform reports whether every element of the value is the same.
func (s *typedStep) isUniform() bool {
	return s.constant != nil || s.matrix != nil && s.matrix.Bytes == s.dtype.Size()
}

// A typedLowering turns the nodes of an expression into steps.
type typedLowering struct {
	*Source
	level *simd.Level
	steps []*typedStep
}

func (l *typedLowering) add(s typedStep) int {
	l.steps = append(l.steps, &s)
	return len(l.steps) - 1
}

// cast returns the step that gives the value of step x, whose dtype is from, in another dtype.
func (l *typedLowering) cast(x int, from, to tensor.DType) int {
	switch {
	case simd.SameBits(from, to):
		return x
	case from != simd.Computed(from) && to != tensor.Float32:
		return l.cast(l.cast(x, from, tensor.Float32), tensor.Float32, to)
	case to != simd.Computed(to) && from != tensor.Float32:
		if from == tensor.Int64 { // It is rounded to a float64 first.
			x, from = l.cast(x, from, tensor.Float64), tensor.Float64
		}
		return l.cast(l.cast(x, from, tensor.Float32), tensor.Float32, to)
	}
	return l.add(typedStep{dtype: to, loop: l.level.Conversion(from, to), args: []int{x}})
}

// lower returns the step that gives a node, and the dtype in which it does. That is the node's
// own, or the one in which it is computed. The steps of earlier nodes are in the second.
func (l *typedLowering) lower(n *kernel.Node, earlier []int) (int, tensor.DType) {
	computed := simd.Computed(n.DType)
	switch n.Op {
	case kernel.Load:
		return l.add(typedStep{dtype: n.DType, matrix: &l.Operands[n.Args[0]]}), n.DType
	case kernel.Value:
		value := l.add(typedStep{dtype: l.Value})
		if l.Value == computed {
			return value, computed
		}
		return l.cast(value, l.Value, n.DType), n.DType
	case kernel.Const:
		constant := make([]byte, 8)
		n.Const.Cast(computed).Store(constant)
		return l.add(typedStep{dtype: computed, constant: constant}), computed
	case kernel.Cast:
		return l.cast(earlier[n.Args[0]], simd.Computed(l.Expr[n.Args[0]].DType), n.DType), n.DType
	}
	args := make([]int, n.Op.Arity())
	for i := range args {
		args[i] = earlier[n.Args[i]]
	}
	operands := simd.Computed(l.Expr[n.Args[len(args)-1]].DType)
	return l.add(typedStep{dtype: computed, loop: l.level.Operation(n.Op, operands), args: args}), computed
}

func newTypedMachine(level *simd.Level, s *Source) (*typedMachine, error) {
	l := &typedLowering{Source: s, level: level}
	steps := make([]int, len(s.Expr))
	for i := range s.Expr {
		want := simd.Computed(s.Expr[i].DType)
		if i == len(s.Expr)-1 {
			want = s.Result.DType
		}
		step, dtype := l.lower(&s.Expr[i], steps)
		steps[i] = l.cast(step, dtype, want)
	}
	return l.assemble(l.steps[:steps[len(steps)-1]+1])
}

// maxRegisters leaves each register a few elements.
const maxRegisters = 512

// assemble gives each step a register.
func (l *typedLowering) assemble(steps []*typedStep) (*typedMachine, error) {
	t := &typedMachine{Source: l.Source, level: l.level}
	isConstant := func(i int) bool { return i < len(steps)-1 && steps[i].isUniform() }
	registers, count := allocate(len(steps), func(i int) ([]int, bool) { return steps[i].args, !isConstant(i) })
	widest := 1
	for i, s := range steps {
		s.register = registers[i]
		if isConstant(i) {
			s.register = count + len(t.constants)
			t.constants = append(t.constants, s)
		} else {
			t.steps = append(t.steps, s)
		}
		for j, arg := range s.args {
			s.operands[j] = steps[arg].register
		}
		widest = max(widest, s.dtype.Size())
		t.cycles += s.dtype.Size()
	}
	count += len(t.constants)
	if count > maxRegisters {
		return nil, fmt.Errorf("the epilogue keeps %d values alive at once, and the limit is %d", count, maxRegisters)
	}
	t.chunk = MemoryBytes / count / widest
	if t.chunk > chunkMultiple {
		t.chunk -= t.chunk % chunkMultiple
	}
	t.size = t.chunk * widest
	if slices.ContainsFunc(l.Expr, isCostly) {
		t.cycles += 40
	}
	return t, nil
}

// chunkMultiple is a multiple of the elements in any vector.
const chunkMultiple = 32

func isCostly(n kernel.Node) bool {
	return kernel.Sqrt <= n.Op && n.Op <= kernel.Expm1 || kernel.Div <= n.Op && n.Op <= kernel.Pow
}

func (t *typedMachine) cost() int { return t.cycles }

func (t *typedMachine) run(m *Memory, tile view.Tile, value view.Plane) {
	cols, rows := tile.Cols, 1
	if cols > t.chunk {
		cols = t.chunk
	} else if tile.Rows > 1 && cols < longRow {
		rows = min(t.chunk/cols, tile.Rows)
	}
	for _, s := range t.constants {
		src := view.Plane{Addr: t.source(s, tile, value).Addr}
		t.read(m, s, src, 1, rows*cols)
	}
	for r := 0; r < tile.Rows; r += rows {
		for c := 0; c < tile.Cols; c += cols {
			part := view.Tile{Row: tile.Row + r, Col: tile.Col + c, Rows: min(rows, tile.Rows-r), Cols: min(cols, tile.Cols-c)}
			t.evaluate(m, part, value.From(r, c))
		}
	}
}

// longRow is the length from which a row costs less in a chunk of its own than copied beside others.
const longRow = 256

// source returns what a step without a loop reads.
func (t *typedMachine) source(s *typedStep, tile view.Tile, value view.Plane) view.Plane {
	switch {
	case s.matrix != nil:
		return s.matrix.From(tile.Row, tile.Col)
	case s.constant != nil:
		return view.Plane{Addr: view.Of(s.constant)}
	}
	return value
}

// register returns the register of a step, as rows of the given length.
func (t *typedMachine) register(m *Memory, s *typedStep, cols int) view.Plane {
	return view.Plane{Addr: m.Addr.Plus(s.register * t.size), Row: cols * s.dtype.Size(), Col: s.dtype.Size()}
}

// isArray reports whether some rows of p lie end to end, as those of a register do.
func isArray(p, register view.Plane, rows, cols int) bool {
	return (p.Col == register.Col || cols == 1) && (p.Row == register.Row || rows == 1)
}

// read makes src the value of a step.
func (t *typedMachine) read(m *Memory, s *typedStep, src view.Plane, rows, cols int) {
	if register := t.register(m, s, cols); !isArray(src, register, rows, cols) {
		t.level.Copy(&m.args, register, src, rows, cols, register.Col)
		src = register
	}
	m.values[s.register] = src.Addr
}

// evaluate does a tile that fits in a register.
func (t *typedMachine) evaluate(m *Memory, tile view.Tile, value view.Plane) {
	last := t.steps[len(t.steps)-1]
	result, spare := t.target(tile, value), t.register(m, last, tile.Cols)
	for _, s := range t.steps {
		if s.loop == nil {
			t.read(m, s, t.source(s, tile, value), tile.Rows, tile.Cols)
			continue
		}
		var operands [3]view.Addr
		for i := range s.args {
			operands[i] = m.values[s.operands[i]]
		}
		dst := m.Addr.Plus(s.register * t.size)
		if s == last && isArray(result, spare, tile.Rows, tile.Cols) {
			dst = result.Addr
		}
		m.array.Run(s.loop, tile.Rows*tile.Cols, dst, operands[0], operands[1], operands[2])
		m.values[s.register] = dst
	}
	spare.Addr = m.values[last.register]
	if spare.Addr != result.Addr {
		t.level.Copy(&m.args, result, spare, tile.Rows, tile.Cols, spare.Col)
	}
}
