package cpu

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/internal/winograd"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Scratch returns the bytes of working memory that k needs at these shapes, at any level and
// for any strides. It is a multiple of 64 and of the symbol [backend.Threads].
func Scratch(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	return scratchPerThread(k, operands, result).Mul(types.Sym(backend.Threads))
}

func scratchPerThread(k *kernel.Kernel, operands []types.Shape, result types.Shape) types.Dim {
	var bytes types.Dim
	switch f := k.Family.(type) {
	case kernel.Sort:
		bytes = sortScratch(operands[0], result)
	case kernel.Attention:
		bytes = attentionScratch(operands[1], operands[2])
	case kernel.Conv:
		if t := winograd.Of(f.Packing); t != nil {
			bytes = winogradScratch(t, operands[1], result)
		}
	}
	return bytes.CeilDiv(types.Int(cacheLine)).Mul(types.Int(cacheLine))
}

// A binder builds a task.
type binder struct {
	*Task
	kernel  *kernel.Kernel
	level   *simd.Level
	threads int
	result  *view.Operand
	method  string // What the task's name adds to its family's.
	err     error
}

// Bind chooses how to run k on the layouts of c, which have been through [kernel.Kernel.Broadcast].
func (e *Engine) Bind(k *kernel.Kernel, c kernel.Call) (*Task, error) {
	traits := k.Family.Traits()
	if len(c.Operands) != len(k.Operands) || len(c.Operands) < traits.Operands {
		return nil, fmt.Errorf("%s: got %d operands, want %d", traits.Name, len(c.Operands), max(len(k.Operands), traits.Operands))
	}
	t := &Task{engine: e, operands: make([]view.Operand, len(c.Operands)+1)}
	for i, l := range c.Operands {
		t.operands[i] = view.NewOperand(k.Operands[i], l)
	}
	t.operands[len(c.Operands)] = view.NewOperand(k.Result(), c.Result)
	b := &binder{Task: t, kernel: k, level: e.level, threads: len(e.helpers), result: &t.operands[len(c.Operands)]}
	if traits.RunsEmpty || c.Result.Len() > 0 {
		b.family()
	}
	if b.err != nil {
		return nil, fmt.Errorf("%s: %w", traits.Name, b.err)
	}
	t.name = traits.Name
	if b.method != "" {
		t.name += "/" + b.method
	}
	t.buffers = make([][]byte, len(t.operands)+min(t.scratch, 1))
	return t, nil
}

func (b *binder) family() {
	switch f := b.kernel.Family.(type) {
	case kernel.Map:
		b.mapping(b.kernel.Epilogue, 0)
	case kernel.Iota:
		b.iota()
	case kernel.Reduce:
		b.reduce(f)
	case kernel.MatMul:
		b.matMul(f)
	case kernel.Conv:
		b.conv(f)
	case kernel.Pool:
		b.pool(f)
	case kernel.Norm:
		b.norm(f)
	case kernel.Attention:
		b.attention(f)
	case kernel.Resample:
		b.resample(f)
	case kernel.Gather:
		b.gather(f)
	case kernel.Scatter:
		b.scatter(f)
	case kernel.Sort:
		b.sort(f)
	case kernel.Scan:
		b.scan(f)
	case kernel.Pack:
		b.pack(f)
	default:
		b.err = fmt.Errorf("the host has no implementation of %T", f)
	}
}

// claimScratch makes the task expect the scratch that [Scratch] asks for.
func (b *binder) claimScratch() {
	shapes := make([]types.Shape, len(b.operands))
	for i := range b.operands {
		shapes[i] = types.Ints(b.operands[i].Shape...)
	}
	last := len(shapes) - 1
	bytes, _ := scratchPerThread(b.kernel, shapes[:last], shapes[last]).Const()
	b.scratch = int(bytes)
}

// tileCycles is the least work, in cycles, that is worth handing to another thread.
const tileCycles = 10_000

// loop adds a phase, each of whose units takes about the given number of cycles.
func (b *binder) loop(units, cycles int, body func(w *worker, unit int)) {
	const tilesPerThread = 32 // More would balance the threads no better.
	tiles := min(units/ceilDiv(tileCycles, max(cycles, 1)), tilesPerThread*b.threads)
	if b.threads == 1 || tiles < 2 {
		tiles = 1
	} else if tiles > b.threads && tiles < units {
		tiles -= tiles % b.threads
	}
	b.phases = append(b.phases, phase{task: b.Task, units: units, tiles: tiles, body: body})
}

// A frame sees the result as a matrix.
type frame struct {
	rowAxes    []int
	colAxis    int // May be [view.NoAxis].
	rows, cols int
	// If passes is set, the rows come in runs of span, and that many runs interleave in memory.
	passes, span int
}

func (b *binder) frame(rowAxes []int, colAxis int) frame {
	return frame{rowAxes: rowAxes, colAxis: colAxis, rows: b.result.Count(rowAxes), cols: b.result.Extent(colAxis)}
}

// lastAxis returns the frame whose rows lie along the result's last axis, in their natural order.
func (b *binder) lastAxis() frame {
	last := b.result.Rank() - 1
	return b.frame(view.Axes(last), last)
}

// memoryOrder returns those axes of the result that have several elements, by falling stride in o.
func (b *binder) memoryOrder(o *view.Operand, except ...int) []int {
	axes := slices.DeleteFunc(view.Axes(o.Rank(), except...), func(axis int) bool { return b.result.Shape[axis] == 1 })
	slices.SortStableFunc(axes, func(i, j int) int { return cmp.Compare(abs(o.Strides[j]), abs(o.Strides[i])) })
	return axes
}

// innermost returns the frame whose columns are the last of the given axes.
func (b *binder) innermost(axes []int) frame {
	if len(axes) == 0 {
		return b.frame(nil, view.NoAxis)
	}
	return b.frame(axes[:len(axes)-1], axes[len(axes)-1])
}

func (f frame) of(o *view.Operand) view.Matrix { return o.Matrix(f.rowAxes, f.colAxis) }

// source places the kernel's epilogue in a frame. The family's value arrives in the given dtype.
func (b *binder) source(f frame, value tensor.DType) expr.Source {
	s := expr.Source{Expr: b.kernel.Epilogue, Result: f.of(b.result), Value: value}
	s.Operands = make([]view.Matrix, len(b.kernel.Operands))
	for i := b.kernel.Family.Traits().Operands; i < len(s.Operands); i++ {
		s.Operands[i] = f.of(&b.operands[i])
	}
	return s
}

// prologue compiles the kernel's prologue, if it has one, for the data of a product in a frame.
func (b *binder) prologue(f frame) *expr.Program {
	if len(b.kernel.Prologue) == 0 {
		return nil
	}
	staged := view.NewOperand(tensor.Float32, kernel.Dense(b.operands[0].Shape...))
	s := expr.Source{Expr: b.kernel.Prologue, Result: f.of(&staged), Operands: make([]view.Matrix, len(b.operands)), Staged: true}
	for _, n := range s.Expr {
		if n.Op == kernel.Load {
			s.Operands[n.Args[0]] = f.of(&b.operands[n.Args[0]])
		}
	}
	return b.compile(s)
}

func (b *binder) compile(s expr.Source) *expr.Program {
	p, err := expr.Compile(b.level, s)
	b.err = cmp.Or(b.err, err)
	return p
}

func (b *binder) epilogue(f frame, value tensor.DType) *expr.Program {
	return b.compile(b.source(f, value))
}

// tiles adds a phase that visits f in tiles of at most rows by cols, where one element takes
// about the given number of cycles.
func (b *binder) tiles(f frame, rows, cols int, cycles float64, body func(w *worker, t view.Tile)) {
	rows, cols = max(1, min(rows, f.rows)), min(cols, f.cols)
	across := ceilDiv(f.cols, cols)
	if f.passes > 0 {
		rows = min(rows, f.span)
		down := ceilDiv(f.span, rows)
		b.loop(f.rows/f.span/f.passes*down*across, int(min(cycles*float64(f.passes*rows*cols), tileCycles)), func(w *worker, unit int) {
			col, row, first := unit%across*cols, unit/across%down*rows, unit/across/down*f.passes
			for pass := first; pass < first+f.passes; pass++ {
				body(w, view.Tile{Row: pass*f.span + row, Col: col, Rows: min(rows, f.span-row), Cols: min(cols, f.cols-col)})
			}
		})
		return
	}
	b.loop(ceilDiv(f.rows, rows)*across, int(min(cycles*float64(rows*cols), tileCycles)), func(w *worker, unit int) {
		t := view.Tile{Row: unit * rows}
		if across > 1 {
			t.Row, t.Col = unit/across*rows, unit%across*cols
		}
		t.Rows, t.Cols = min(rows, f.rows-t.Row), min(cols, f.cols-t.Col)
		body(w, t)
	})
}

// lengthened returns f with a long axis as the last of its rows, if the strides of the operands
// would otherwise break them into short runs. It is for [binder.tiles].
func (b *binder) lengthened(f frame, operands []view.Operand) frame {
	const fewest, mostPasses = 8, 64
	run := f.rows
	for i := range operands {
		run = min(run, operands[i].Walk(f.rowAxes).Run)
	}
	if run >= fewest || run*f.cols > laneCount {
		return f
	}
	for i, passes := len(f.rowAxes)-1, 1; i >= 0 && passes <= mostPasses; i-- {
		span := b.result.Shape[f.rowAxes[i]]
		if span >= 2*fewest {
			f.rowAxes, f.passes, f.span = slices.Concat(f.rowAxes[:i], f.rowAxes[i+1:], f.rowAxes[i:i+1]), passes, span
			break
		}
		passes *= span
	}
	return f
}

func abs(n int) int { return max(n, -n) }
