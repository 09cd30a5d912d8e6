package expr

import (
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/tensor"
)

// A vectorMachine evaluates an epilogue in float32, with the loops of a level. A bool is 0 or 1.
type vectorMachine struct {
	level        *simd.Level
	instructions []instruction
	chunk        int // The elements in a register, or 0 if none is needed.
	cycles       int
	folds        bool // Whether a long row is taken as several short ones: see [vectorMachine.runFolded].
}

// A place is where an instruction finds an operand or leaves its result.
type place struct {
	kind     placeKind
	dtype    tensor.DType
	matrix   *view.Matrix
	constant *float32
	register int
	oneRow   bool // Every row of the register would be the same, so only the first is kept.
	uniform  bool // Every element of a row is the same.
}

type placeKind uint8

const (
	nowhere placeKind = iota
	inValue
	inMatrix
	inConstant
	inRegister
)

// An instruction applies a loop to float32 rows or, if it has none, converts to them or from them.
type instruction struct {
	loop     func(*simd.MapArgs)
	hasBytes bool // Some of the rows are of bytes instead.
	scalars
	dst place
	src [3]place
}

// scalars are the constants that a loop takes as arguments.
type scalars struct {
	bounds                simd.Bounds
	scale, shift, divisor float32
}

// vectorLanes is a multiple of the width of every level.
const vectorLanes = 16

func (v *vectorMachine) cost() int { return v.cycles }

// A chunk is the part of a tile that the instructions are working on.
type chunk struct {
	view.Tile
	value     view.Plane
	registers view.Addr
	size      int  // Of a register, in bytes.
	stride    int  // Between the rows of one.
	folded    bool // Whether its rows are consecutive pieces of the first, each as long as the chunk is wide.
}

// isOneRow reports whether all the chunk's rows of p are the same.
func (c *chunk) isOneRow(p *place) bool {
	if c.folded {
		return p.uniform
	}
	return p.oneRow
}

// rowsOf returns the chunk's rows of a plane that starts where it does.
func (c *chunk) rowsOf(p view.Plane) view.Plane {
	if c.folded {
		p.Row = c.Cols * p.Col
	}
	return p
}

func (c *chunk) find(p *place) view.Plane {
	switch p.kind {
	case inValue:
		return c.rowsOf(c.value)
	case inMatrix:
		return c.rowsOf(p.matrix.From(c.Row, c.Col))
	case inConstant:
		return view.Plane{Addr: view.OfPointer(p.constant)}
	case inRegister:
		plane := view.Plane{Addr: c.registers.Plus(p.register * c.size), Row: c.stride, Col: p.dtype.Size()}
		if c.isOneRow(p) {
			plane.Row = 0
		}
		return plane
	}
	return view.Plane{}
}

// foldedCols is the length of the pieces of a folded row.
const foldedCols = 64

func (v *vectorMachine) run(m *Memory, t view.Tile, value view.Plane) {
	if v.folds && t.Cols >= 8*foldedCols {
		whole := t.Cols - t.Cols%foldedCols
		v.runFolded(m, view.Tile{Row: t.Row, Col: t.Col, Rows: t.Rows, Cols: whole}, value)
		t.Col += whole
		t.Cols -= whole
		value = value.From(0, whole)
	}
	if t.Cols > 0 {
		v.runRows(m, t, value)
	}
}

// runFolded takes each row as a stack of short ones. A constant, or any other value that is the same along the row,
// is then repeated over only one of those.
func (v *vectorMachine) runFolded(m *Memory, t view.Tile, value view.Plane) {
	c := chunk{registers: m.Addr, size: 4 * v.chunk, stride: 4 * foldedCols, folded: true}
	pieces := v.chunk / foldedCols
	for row := range t.Rows {
		for col := 0; col < t.Cols; col += pieces * foldedCols {
			c.Tile = view.Tile{Row: t.Row + row, Col: t.Col + col, Rows: min(pieces, (t.Cols-col)/foldedCols), Cols: foldedCols}
			c.value = value.From(row, col)
			v.evaluate(m, &c)
		}
	}
}

func (v *vectorMachine) runRows(m *Memory, t view.Tile, value view.Plane) {
	c := chunk{Tile: t, value: value, registers: m.Addr, size: 4 * v.chunk}
	if v.chunk == 0 {
		v.evaluate(m, &c)
		return
	}
	cols := min(t.Cols, v.chunk)
	rows := 1
	c.stride = 4 * ((cols + vectorLanes - 1) &^ (vectorLanes - 1))
	if t.Rows > 1 {
		rows = c.size / c.stride
	}
	for row := 0; row < t.Rows; row += rows {
		for col := 0; col < t.Cols; col += cols {
			c.Tile = view.Tile{Row: t.Row + row, Col: t.Col + col, Rows: min(rows, t.Rows-row), Cols: min(cols, t.Cols-col)}
			c.value = value.From(row, col)
			v.evaluate(m, &c)
		}
	}
}

func (v *vectorMachine) evaluate(m *Memory, c *chunk) {
	for i := range v.instructions {
		in := &v.instructions[i]
		dst := c.find(&in.dst)
		src := c.find(&in.src[0])
		rows := c.Rows
		if c.isOneRow(&in.dst) {
			rows = 1
		}
		switch {
		case in.loop != nil:
			a := &m.args
			a.Rows = rows
			a.Cols = c.Cols
			a.Bounds = in.bounds
			a.Scale = in.scale
			a.Shift = in.shift
			a.Dst, a.A = simd.RowsOf(dst), simd.RowsOf(src)
			a.B, a.C = simd.RowsOf(c.find(&in.src[1])), simd.RowsOf(c.find(&in.src[2]))
			a.Divisor = in.divisor
			if !in.hasBytes {
				a.Join()
			}
			in.loop(a)
		case in.dst.kind == inRegister && in.dst.dtype == tensor.Float32:
			v.level.Load(&m.args, simd.RowsOf(dst), src, in.src[0].dtype, rows, c.Cols)
		case in.src[0].dtype == tensor.Uint8:
			v.level.Copy(&m.args, dst, src, rows, c.Cols, 1)
		default:
			v.level.Store(&m.args, dst, in.dst.dtype, simd.RowsOf(src), rows, c.Cols)
		}
	}
}
