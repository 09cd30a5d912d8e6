// Package expr evaluates a kernel's epilogue on tiles of its result.
//
// It interprets one operation at a time over a chunk that stays in the first-level cache, so
// that the cost of dispatch is shared by hundreds of elements.
//
// [Split] first takes off the epilogue's head, which is what an inner loop can do in its registers.
// [Compile] then gives the rest to one of three machines:
//
//   - A copier serves an epilogue that only moves elements.
//   - A vector machine computes in float32, with the loops of package simd. Its compiler lowers each
//     node to steps, fuses the steps that share a loop, and gives each step a register. A register
//     here is room for one chunk in the thread's [Memory].
//   - A typed machine computes anything else. It keeps each value in its own dtype, and has a loop
//     for each operation on each dtype. If the epilogue is a triangle or the like, a band machine comes first.
package expr

import (
	"slices"

	"github.com/tenon/tenon/backend/host/internal/simd"
	"github.com/tenon/tenon/backend/host/internal/view"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// MemoryBytes is the room that one thread needs for the values between operations.
const MemoryBytes = 16 << 10

// Memory is one thread's working state.
type Memory struct {
	Addr  view.Addr // Of [MemoryBytes] bytes, aligned to a cache line.
	args  simd.MapArgs
	array simd.ArrayArgs
	// values says where the value of each register of a typed machine is: in it, or in an operand.
	values [maxRegisters]view.Addr
}

// A Source is an epilogue, with the places of what it reads and writes.
type Source struct {
	Expr     kernel.Expr   // If it is empty, the result is the value.
	Operands []view.Matrix // By their index in the kernel.
	Result   view.Matrix
	// Value is the dtype in which the family's value arrives, in contiguous rows. It may be wider
	// than the kernel's.
	Value tensor.DType
	// Staged says that there is no value, and that the result goes where that would be, in
	// contiguous rows. Result then gives only the dtype.
	Staged bool
}

// target returns where a tile of the result goes.
func (s *Source) target(t view.Tile, value view.Plane) view.Plane {
	if s.Staged {
		return value
	}
	return s.Result.From(t.Row, t.Col)
}

// A Program is a compiled epilogue. Any number of threads may run it at once.
type Program struct {
	Source
	// Run is the number of rows over which every operand keeps one stride: see [view.Walk].
	Run     int
	machine machine
}

// A machine evaluates an epilogue on a tile whose rows lie in one run.
type machine interface {
	run(m *Memory, t view.Tile, value view.Plane)
	// cost estimates the cycles that eight elements take.
	cost() int
}

// Compile prepares s for a level.
func Compile(level *simd.Level, s Source) (*Program, error) {
	if len(s.Expr) == 0 {
		s.Expr = kernel.Expr{{Op: kernel.Value, DType: s.Result.DType}}
	}
	p := &Program{Source: s}
	p.findRun()
	if last := s.Expr[len(s.Expr)-1]; last.Op == kernel.Load || last.Op == kernel.Value && s.Value == last.DType {
		p.machine = copier{&p.Source, level, last}
		return p, nil
	}
	if s.Result.Bytes == s.Result.DType.Size() { // One element gains nothing from a vector, or from an approximation.
		level = simd.Exact
	} else {
		p.Expr = expand(s.Expr)
		if v, ok := newVectorMachine(level, &p.Source); ok {
			p.machine = v
			return p, nil
		}
	}
	typed, err := newTypedMachine(level, &p.Source)
	if err != nil {
		return nil, err
	}
	p.machine = withBands(level, &p.Source, typed)
	return p, nil
}

func (p *Program) findRun() {
	p.Run = p.Result.Rows.Run
	for _, n := range p.Expr {
		if n.Op == kernel.Load {
			p.Run = min(p.Run, p.Operands[n.Args[0]].Rows.Run)
		}
	}
}

// Reframe updates p after [view.Operand.Resize], given the axes that its matrices were made with.
func (p *Program) Reframe(rows []int, col int) {
	p.Result.Reframe(rows, col)
	for i := range p.Operands {
		if m := &p.Operands[i]; m.Operand != nil {
			m.Reframe(rows, col)
		}
	}
	p.findRun()
}

// Cost estimates the cycles that n elements take.
func (p *Program) Cost(n int) int { return n * p.machine.cost() / 8 }

// Apply writes one tile of the result, given the family's value for that tile.
func (p *Program) Apply(m *Memory, t view.Tile, value view.Plane) {
	for end := t.Row + t.Rows; t.Row < end; t.Row += t.Rows {
		t.Rows = min(end-t.Row, view.Left(p.Run, t.Row))
		p.machine.run(m, t, value)
		value = value.From(t.Rows, 0)
	}
}

// Direct reports whether the result is just the value, in float32 or int32 and in contiguous rows,
// so that the family may write it in place and need not call [Program.Apply].
func (p *Program) Direct() bool {
	c, ok := p.machine.(copier)
	return ok && c.node.Op == kernel.Value && moved(c.node.DType) == tensor.Float32 && p.Result.Col == 4
}

// A copier is the machine for an epilogue that changes no bit.
type copier struct {
	*Source
	level *simd.Level
	node  kernel.Node
}

func (c copier) cost() int { return 4 }

func (c copier) run(m *Memory, t view.Tile, value view.Plane) {
	dst := c.target(t, value)
	if c.node.Op == kernel.Load {
		value = c.Operands[c.node.Args[0]].From(t.Row, t.Col)
	}
	if dst != value {
		c.level.Copy(&m.args, dst, value, t.Rows, t.Cols, c.node.DType.Size())
	}
}

// allocate gives a register to each of n steps that wants one, and returns how many it used.
// A register can be used again once the last step that reads it is over.
func allocate(n int, step func(i int) (operands []int, wants bool)) (registers []int, count int) {
	lastUse := make([]int, n)
	for i := range n {
		operands, _ := step(i)
		for _, operand := range operands {
			lastUse[operand] = i
		}
	}
	registers = slices.Repeat([]int{-1}, n)
	var free []int
	for i := range n {
		operands, wants := step(i)
		if wants && len(free) == 0 {
			registers[i] = count
			count++
		} else if wants {
			registers[i] = free[len(free)-1]
			free = free[:len(free)-1]
		}
		for _, operand := range operands {
			if lastUse[operand] == i && registers[operand] >= 0 {
				free = append(free, registers[operand])
				lastUse[operand] = 0
			}
		}
	}
	return registers, count
}
