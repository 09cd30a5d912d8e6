// Package gen writes the CUDA C that runs a kernel on operands of given shapes and strides.
//
// A source is a body from the folder cu, after a generated head that holds its parameters, a
// function to reach each operand, and the epilogue. Extents and strides are parameters. What is
// written into the text is only their kind (which axes merge, which strides are 0 or 1, whether
// four elements move at once) and a choice from a short list of tiles. So a kernel that runs at
// any number of sizes has a bounded number of sources.
//
// A [Plan] is the launches that compute one result, and each of its steps has a source. A planner
// makes it, by the function that the kernel's family or packing has registered: see table.go.
package gen

import (
	"fmt"

	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Options say what a plan may assume about the device and the buffers.
type Options struct {
	Processors int // The device's multiprocessors.
	// Capability is the device's compute capability, such as 80 for sm_80.
	Capability int
	// Disabled lists the fast paths that a plan must not take.
	Disabled []FastPath
	// Forced, unless it is empty, is the only fast path that a plan may take. It is taken wherever it
	// can compute the call and is not disabled, however small the call is.
	Forced FastPath
	// Unaligned says that buffers are aligned only to their elements.
	Unaligned bool
	// Wide asks for 64-bit indices even where 32 bits would do.
	Wide bool
	// Method is used for products wherever it can be.
	Method
	// Library returns the version of cuBLASLt, or 0 if there is none. Nil means that there is none.
	Library func() int
}

// A Plan is the launches that compute one result. An empty result needs none.
type Plan struct {
	Name    string
	Steps   []Step
	Scratch int // Bytes.
	// FastPaths lists those that the steps take.
	FastPaths []FastPath
	// Checks says that a step writes to [Fault] if an index lies outside an axis of Extent elements.
	Checks bool
	Extent int
}

// A Step is one launch of a grid. Its only argument is a struct of Pointers, then Scalars.
type Step struct {
	Name, Source    string
	Blocks, Threads int
	Pointers        []Pointer
	Scalars         []byte
	// Copies says that the step only copies between its two pointers, and is needless if they are equal.
	Copies bool
	// Library, unless it is nil, makes the step a call of cuBLASLt, which its Source then only describes.
	// Only the first step of a plan may be one.
	Library *LibraryCall
}

// A Pointer is an offset in bytes from a buffer, whose address must be a multiple of Align.
// The buffers are numbered from 0: the operands, the result and the scratch.
type Pointer struct {
	Buffer, Offset, Align int
}

// Fault is the buffer of two int64s where a bad index is reported: a flag, and the index.
const Fault = -1

// The limits of a launch, on every device that CUDA 12 supports.
const (
	maxBlocks     = 1<<31 - 1
	maxParamBytes = 4096
)

// A planner makes the plan for one call.
type planner struct {
	Options
	plan   Plan
	kernel *kernel.Kernel
	call   kernel.Call
	survey *Survey // If it is not nil, a product is surveyed and not planned.
}

// New plans a call that has been checked and broadcast.
func New(k *kernel.Kernel, c kernel.Call, o Options) (Plan, error) {
	p := &planner{Options: o, kernel: k, call: c, plan: Plan{Name: k.Family.Traits().Name}}
	if err := check(k); err != nil {
		return Plan{}, fmt.Errorf("CUDA cannot run %s: %w", p.plan.Name, err)
	}
	if c.Result.Len() == 0 && !k.Family.Traits().RunsEmpty {
		return p.plan, nil
	}
	implementations.Bind(p, k)
	for _, s := range p.plan.Steps {
		if s.Blocks > maxBlocks {
			return Plan{}, fmt.Errorf("%s: a result of shape %v is too large for one grid", p.plan.Name, c.Result.Shape)
		}
		if size := 8*len(s.Pointers) + len(s.Scalars); size > maxParamBytes {
			return Plan{}, fmt.Errorf("%s: its %d operands need %d bytes of parameters, and the limit is %d",
				p.plan.Name, len(c.Operands), size, maxParamBytes)
		}
	}
	return p.plan, nil
}

// budget returns the bytes of scratch that the plan may use.
func (p *planner) budget() int {
	operands := make([]types.Shape, len(p.call.Operands))
	for i, operand := range p.call.Operands {
		operands[i] = types.Ints(operand.Shape...)
	}
	bytes, _ := Scratch(p.kernel, operands, types.Ints(p.call.Result.Shape...)).Const()
	return int(bytes)
}

func (p *planner) operand(i int) array {
	return array{buffer: i, dtype: p.kernel.Operands[i], Layout: p.call.Operands[i]}
}

func (p *planner) result() array {
	return array{buffer: len(p.call.Operands), dtype: p.kernel.Result(), Layout: p.call.Result}
}

// temporary sets aside scratch for a dense array.
func (p *planner) temporary(d tensor.DType, shape ...int) array {
	a := array{buffer: len(p.call.Operands) + 1, offset: p.plan.Scratch, dtype: d, Layout: kernel.Dense(shape...)}
	p.plan.Scratch += a.Len() * d.Size()
	return a
}

// Move plans a copy of size bytes to buffer 0 from buffer 1, which may overlap.
func Move(size int) Plan {
	p := &planner{Options: Options{Wide: true}, plan: Plan{Name: "move"}}
	s := p.begin("move", 1024)
	s.pointer("from", tensor.Uint8, Pointer{Buffer: 1, Align: 1})
	s.pointer("to", tensor.Uint8, Pointer{Buffer: 0, Align: 1})
	s.param("count", size)
	s.end(1, "move")
	return p.plan
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
