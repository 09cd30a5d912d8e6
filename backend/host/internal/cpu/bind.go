package cpu

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/host/internal/expr"
	"github.com/tenon/tenon/backend/host/internal/pool"
	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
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
	bytes := implementations.Scratch(k, operands, result)
	return bytes.CeilDiv(types.Int(cacheLine)).Mul(types.Int(cacheLine))
}

// A binder builds a task. It keeps the first error in err, so that its methods return none.
type binder struct {
	*Task
	kernel  *kernel.Kernel
	level   *simd.Level
	threads int
	result  *view.Operand
	shapes  []types.Shape // Those of the operands, once scratch has been claimed.
	err     error
}

// Bind chooses how to run k on the layouts of c, which have been through [kernel.Kernel.Broadcast].
func (e *Engine) Bind(k *kernel.Kernel, c kernel.Call) (*Task, error) {
	traits := k.Family.Traits()
	if err := implementations.Check(k); err != nil {
		return nil, fmt.Errorf("the host cannot run %s: %w", traits.Name, err)
	}
	if len(c.Operands) != len(k.Operands) || len(c.Operands) < traits.Operands {
		return nil, fmt.Errorf("%s: got %d operands, want %d", traits.Name, len(c.Operands), max(len(k.Operands), traits.Operands))
	}
	t := &Task{engine: e, family: traits.Name, operands: make([]view.Operand, len(c.Operands)+1)}
	for i, l := range c.Operands {
		t.operands[i] = view.NewOperand(k.Operands[i], l)
	}
	t.operands[len(c.Operands)] = view.NewOperand(k.Result(), c.Result)
	b := &binder{Task: t, kernel: k, level: e.level, threads: len(e.helpers), result: &t.operands[len(c.Operands)]}
	if traits.RunsEmpty || c.Result.Len() > 0 {
		implementations.Bind(b, k)
	}
	if b.err != nil {
		return nil, fmt.Errorf("%s: %w", traits.Name, b.err)
	}
	t.buffers = make([][]byte, len(t.operands)+min(t.scratch, 1), len(t.operands)+1)
	return t, nil
}

// claimScratch makes the task expect the scratch that [Scratch] asks for.
func (b *binder) claimScratch() {
	b.noteShapes()
	last := len(b.shapes) - 1
	threads := func(string) (int64, bool) { return int64(b.threads), true } // No other symbol is left.
	bytes, err := scratchPerThread(b.kernel, b.shapes[:last], b.shapes[last]).Eval(threads)
	b.err = cmp.Or(b.err, err)
	b.scratch = int(bytes)
}

// noteShapes sets b.shapes. It allocates only the first time.
func (b *binder) noteShapes() {
	if b.shapes == nil {
		b.shapes = make([]types.Shape, len(b.operands))
	}
	for i := range b.operands {
		shape := slices.Grow(b.shapes[i][:0], b.operands[i].Rank())
		for _, extent := range b.operands[i].Shape {
			shape = append(shape, types.Int(extent))
		}
		b.shapes[i] = shape
	}
}

// tileCycles is the least work, in cycles, that is worth handing to another thread.
const tileCycles = 10_000

// loop adds a phase, each of whose units takes about the given number of cycles. It groups the units
// into ranges, which are the tiles that the pool hands to threads.
func (b *binder) loop(units, cycles int, body func(w *worker, unit int)) {
	const tilesPerThread = 32 // More would balance the threads no better.
	tiles := min(units/ceilDiv(tileCycles, max(cycles, 1)), tilesPerThread*b.threads)
	if b.threads == 1 || tiles < 2 {
		tiles = 1
	} else if tiles > b.threads && tiles < units {
		tiles -= tiles % b.threads
	}
	const cyclesPerNanosecond = 3
	var history pool.History
	if n := len(b.phases); n < cap(b.phases) { // A task that is resized keeps what it has learnt of each phase.
		history = b.phases[:n+1][n].history
	}
	history.Estimate = time.Duration(units) * time.Duration(cycles) / cyclesPerNanosecond
	b.phases = append(b.phases, phase{task: b.Task, rounds: 1, units: units, tiles: tiles, history: history, body: body})
}

// productLoop is [binder.loop] for a body that multiplies. The body finds m in its worker.
func (b *binder) productLoop(m *simd.Microkernel, units, cycles int, body func(w *worker, unit int)) {
	b.loop(units, cycles, body)
	b.phases[len(b.phases)-1].microkernel = m
}

// source describes the kernel's epilogue, with its operands seen through a frame. The family's
// value arrives in the given dtype.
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
