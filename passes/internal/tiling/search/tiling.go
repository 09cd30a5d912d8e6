// Package search finds the loops that fit a program into a budget of bytes at the least cost in time.
//
// A loop runs several consecutive kernels a slice at a time: some items of a batch, some positions
// of a sequence, or some rows of an image with the borders that its windows need. A tensor that is
// both made and used up inside the loop then needs room for only one slice.
//
// A [Task] is one kernel, and its rows are the positions along whichever axis is sliced. A plan is a
// shortest path over the steps, whose edges are single steps and loops: see [Fit]. Each loop that might
// be an edge is grown backwards from its last task, and priced by a rough model of time.
//
// The package works on numbers, and knows nothing of the IR.
package search

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
)

// A Program is a list of steps over buffers. No element of a buffer that a task touches is written twice.
type Program struct {
	Buffers []Buffer
	Tasks   []Task // By step.
}

// A Buffer is a dense tensor.
type Buffer struct {
	Len          int
	Width        int // The bytes of each element, or 0 if the buffer is not in the arena.
	Lower, Upper int // Its first step, and the one after its last.
}

// A Task is one step. If it has no Kernel, it must stay as it is.
type Task struct {
	ID       int
	Kernel   *kernel.Kernel
	Accesses []Access // The kernel's operands, and then its result.
	// Follows says that the task may be in one loop with the one before.
	Follows bool
	// Overwrites lists the accesses whose bytes the result may take over.
	Overwrites []int
	// Scratch returns the bytes that the kernel needs for accesses of some shapes. It is nil if none.
	Scratch func(shapes [][]int) int64
}

// An Access is a strided view of a buffer. It counts in elements.
type Access struct {
	kernel.Layout
	Buffer, Offset int
}

// A Plan is some loops, which share no task, and the most bytes that are live at once with them.
type Plan struct {
	Loops []Loop
	Peak  int64
}

// A Loop stands where its last part stood. Other tasks between its parts stay where they are.
type Loop struct {
	Count  int
	Parts  []Part
	Temps  []Temp
	Nested []Loop // Over some of the parts, which then have the same shapes at every iteration.
}

// A Temp is a buffer that a loop makes anew at each iteration, with fewer elements.
type Temp struct{ Buffer, Len int }

// A Part is what one iteration does of a task.
type Part struct {
	Task   int     // Its ID.
	Slices []Slice // One for each access.
	// Pads are the whole task's, before and after the axis, if that is one along which a window slides.
	Pads []int
}

// A Slice is what one iteration uses of an access: the rows of its Band along Axis, or everything if Axis is
// [Whole]. If the buffer has a [Temp], the Access is into that. A Temp holds only the current rows, so
// Drift, the elements by which they advance at each iteration, is then taken off the offset.
type Slice struct {
	Access
	Band
	Axis, Drift int
}

// Whole is the axis of what is not sliced.
const Whole = -1

// A Band is a range that moves. At iteration i it is from Pitch*i - Before up to Pitch*(i+1) + After,
// less what lies outside the tensor.
type Band struct{ Pitch, Before, After int }

func (b Band) width() int { return b.Pitch + b.Before + b.After }

func (b Band) union(c Band) Band {
	return Band{b.Pitch, max(b.Before, c.Before), max(b.After, c.After)}
}

// meets reports whether each of count iterations takes at least one of n rows.
func (b Band) meets(n, count int) bool {
	return b.width() > 0 && b.Pitch+b.After > 0 && b.Pitch*(count-1)-b.Before < n
}

// bytes returns the room that some elements of b take in the arena, with their padding.
func (b Buffer) bytes(elements int) int64 {

	return (int64(elements)*int64(b.Width) + backend.Alignment - 1) / backend.Alignment * backend.Alignment
}

func (t *Task) result() Access { return t.Accesses[len(t.Accesses)-1] }

func (t *Task) shapes() [][]int {
	shapes := make([][]int, len(t.Accesses))
	for i, a := range t.Accesses {
		shapes[i] = a.Shape
	}
	return shapes
}
