package expr

import (
	"fmt"

	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/backend/host/internal/wide"
	"github.com/tenon/tenon/kernel"
)

// A wideMachine evaluates any epilogue, on elements widened to 64 bits.
type wideMachine struct {
	*Source
	registers []int // For each node.
	chunk     int   // The lanes in a register.
}

func newWideMachine(s *Source) (*wideMachine, error) {
	registers, count := allocate(len(s.Expr), func(i int) ([]int, bool) { return s.Expr[i].Args[:s.Expr[i].Op.Arity()], true })
	const lanes = MemoryBytes / 8
	if count > lanes {
		return nil, fmt.Errorf("the epilogue keeps %d values alive at once, and the limit is %d", count, lanes)
	}
	return &wideMachine{s, registers, min(lanes/count, 256)}, nil
}

func (w *wideMachine) cost() int { return 24 * len(w.Expr) }

func (w *wideMachine) run(m *Memory, t view.Tile, value view.Plane) {
	cols, rows := t.Cols, 1
	if cols > w.chunk {
		cols = w.chunk
	} else if t.Rows > 1 {
		rows = w.chunk / cols
	}
	for r := 0; r < t.Rows; r += rows {
		for c := 0; c < t.Cols; c += cols {
			part := view.Tile{Row: t.Row + r, Col: t.Col + c, Rows: min(rows, t.Rows-r), Cols: min(cols, t.Cols-c)}
			w.evaluate(m, part, value.From(r, c))
		}
	}
}

// evaluate does a tile that fits in a register.
func (w *wideMachine) evaluate(m *Memory, t view.Tile, value view.Plane) {
	lanes := func(node int) wide.Lanes {
		return view.Slice[uint64](m.Addr.Plus(8*w.chunk*w.registers[node]), t.Rows*t.Cols)
	}
	for i := range w.Expr {
		n, dst := &w.Expr[i], lanes(i)
		switch n.Op {
		case kernel.Load:
			dst.LoadPlane(n.DType, w.Operands[n.Args[0]].From(t.Row, t.Col), t.Rows, t.Cols)
		case kernel.Value:
			dst.LoadPlane(w.Value, value, t.Rows, t.Cols)
			dst.Cast(w.Value, n.DType)
		case kernel.Const:
			dst.Fill(wide.Word(n.Const))
		case kernel.Cast:
			copy(dst, lanes(n.Args[0]))
			dst.Cast(w.Expr[n.Args[0]].DType, n.DType)
		case kernel.Select:
			wide.Select(dst, lanes(n.Args[0]), lanes(n.Args[1]), lanes(n.Args[2]))
		default:
			wide.Apply(n.Op, w.Expr[n.Args[0]].DType, dst, lanes(n.Args[0]), lanes(n.Args[n.Op.Arity()-1]))
			dst.Round(n.DType)
		}
	}
	lanes(len(w.Expr)-1).StorePlane(w.Result.DType, w.target(t, value), t.Rows, t.Cols)
}
