package expr

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A bandMachine evaluates an epilogue that compares an integer for each column with one for each row, and
// then only chooses by the outcome. Triangles, one-hot rows and masks of lengths are such. The columns' integers
// are nearly always their positions. If they do ascend, the outcome is true on one range of each row, its band. The row
// is then three copies. A tile that is otherwise goes to another machine.
type bandMachine struct {
	*Source
	machine // The other.
	level   *simd.Level

	op              kernel.Op
	byColumn, byRow *view.Matrix
	columnFirst     bool // Whether the columns' integers are on the left of the comparison.
	inside, outside choice
}

// A choice is what the result copies on one side of a band's edge: an operand, or else a constant.
type choice struct {
	matrix   *view.Matrix
	constant []byte
}

// shortestBanded is the fewest columns for which bands are worth finding.
const shortestBanded = 128

// withBands returns a machine that finds the bands of s where it can, or just the other one if s has none.
func withBands(level *simd.Level, s *Source, other machine) machine {
	b := &bandMachine{Source: s, machine: other, level: level}
	last := s.Expr[len(s.Expr)-1]
	condition := s.Expr[last.Args[0]]
	chooses := true
	switch {
	case last.Op == kernel.Select:
		b.inside, chooses = choiceOf(s, s.Expr[last.Args[1]])
		if chooses {
			b.outside, chooses = choiceOf(s, s.Expr[last.Args[2]])
		}
	case last.Op == kernel.Cast && condition.DType == tensor.Bool:
		b.inside, b.outside = constantChoice(tensor.IntScalar(last.DType, 1)), constantChoice(tensor.IntScalar(last.DType, 0))
	case last.DType == tensor.Bool:
		condition = last
		b.inside, b.outside = constantChoice(tensor.IntScalar(tensor.Uint8, 1)), constantChoice(tensor.IntScalar(tensor.Uint8, 0))
	default:
		chooses = false
	}
	if !chooses || s.Staged || last.DType != s.Result.DType || !b.takeCondition(condition) {
		return other
	}
	return b
}

func choiceOf(s *Source, n kernel.Node) (choice, bool) {
	switch n.Op {
	case kernel.Load:
		return choice{matrix: &s.Operands[n.Args[0]]}, true
	case kernel.Const:
		return constantChoice(n.Const), true
	}
	return choice{}, false
}

func constantChoice(s tensor.Scalar) choice {
	return choice{constant: tensor.FromScalar(s).Bytes()}
}

func (c choice) from(row, col int) view.Plane {
	if c.matrix == nil {
		return view.Plane{Addr: view.Of(c.constant)}
	}
	return c.matrix.From(row, col)
}

// takeCondition reports whether n compares two operands of which one is the same along each row.
func (b *bandMachine) takeCondition(n kernel.Node) bool {
	if n.Op != kernel.Less && n.Op != kernel.LessEqual && n.Op != kernel.Equal {
		return false
	}
	left, right := b.Expr[n.Args[0]], b.Expr[n.Args[1]]
	if left.Op != kernel.Load || right.Op != kernel.Load || left.DType != tensor.Int32 && left.DType != tensor.Int64 {
		return false
	}
	b.op = n.Op
	b.byColumn, b.byRow = &b.Operands[left.Args[0]], &b.Operands[right.Args[0]]
	b.columnFirst = b.byRow.Col == 0
	if !b.columnFirst {
		b.byColumn, b.byRow = b.byRow, b.byColumn
	}
	return b.byRow.Col == 0 && b.byColumn.Col == left.DType.Size()
}

func (b *bandMachine) run(m *Memory, t view.Tile, value view.Plane) {
	done := false
	switch {
	case t.Cols < shortestBanded || t.Rows < 2 || b.byColumn.Rows.Stride != 0:
	case b.byColumn.DType == tensor.Int32:
		done = copyBands[int32](b, m, t)
	default:
		done = copyBands[int64](b, m, t)
	}
	if !done {
		b.machine.run(m, t, value)
	}
}

// copyBands writes a tile whose rows share the integers of their columns, unless those do not ascend.
func copyBands[T int32 | int64](b *bandMachine, m *Memory, t view.Tile) bool {
	columns := view.Slice[T](b.byColumn.From(t.Row, t.Col).Addr, t.Cols)
	if !ascends(columns) {
		return false
	}
	limits, result := b.byRow.From(t.Row, t.Col), b.Result.From(t.Row, t.Col)
	inside, outside := b.inside.from(t.Row, t.Col), b.outside.from(t.Row, t.Col)
	for r := range t.Rows {
		below, found := slices.BinarySearch(columns, *view.At[T](limits.From(r, 0).Addr))
		upTo := below
		if found {
			upTo++
		}
		begin, end := b.band(below, upTo, t.Cols)
		b.copyRun(m, result.From(r, 0), outside.From(r, 0), begin)
		b.copyRun(m, result.From(r, begin), inside.From(r, begin), end-begin)
		b.copyRun(m, result.From(r, end), outside.From(r, end), t.Cols-end)
	}
	return true
}

// ascends reports whether each integer is greater than the last.
func ascends[T int32 | int64](integers []T) bool {
	for ; len(integers) > 4; integers = integers[4:] {
		if x := integers[:5]; x[0] >= x[1] || x[1] >= x[2] || x[2] >= x[3] || x[3] >= x[4] {
			return false
		}
	}
	for i := 1; i < len(integers); i++ {
		if integers[i-1] >= integers[i] {
			return false
		}
	}
	return true
}

// band returns a row's band, given how many of its columns are below the row's integer, and how many are not above it.
func (b *bandMachine) band(below, upTo, cols int) (begin, end int) {
	switch {
	case b.op == kernel.Equal:
		return below, upTo
	case b.columnFirst && b.op == kernel.Less:
		return 0, below
	case b.columnFirst:
		return 0, upTo
	case b.op == kernel.Less:
		return upTo, cols
	}
	return below, cols
}

func (b *bandMachine) copyRun(m *Memory, dst, src view.Plane, n int) {
	dst.Row, src.Row = 0, 0
	if n > 0 && dst != src {
		b.level.Copy(&m.args, dst, src, 1, n, b.Result.DType.Size())
	}
}
