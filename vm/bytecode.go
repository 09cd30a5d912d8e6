package vm

import (
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// An opcode says what an instruction does. Below, r is a register (a negative one is a constant),
// s is a slot for a symbol, and item is an entry of the current region, once bound.
type opcode uint8

const (
	opBind    opcode = iota // bind region a
	opExtent                // s[a] = the extent of r[b] along axis c
	opExpect                // stop unless r[a] has the shape of item b
	opScalar                // s[a] = the integer in r[b]
	opStorage               // r[a] = a new storage, of the size of item b
	opTensor                // r[a] = item b, in the storage r[c]
	opView                  // r[a] = item b, in the tensor r[c]; in a loop, at the offset that formula args[0] gives
	opResult                // r[a] = item b, in the caller's buffer c
	opValues                // r[a] = a new tensor of the dimensions in item b
	opInvoke                // launch item a on args: operands, result, scratch
	opCopy                  // r[b] = the elements of r[a], between any devices
	opInfeed                // args = whether there is another batch, then that batch
	opOutfeed               // emit the tensors args
	opKill                  // clear r[a] up to r[b]
	opMove                  // r[a] = r[b]
	opObject                // r[a] = an object with tag b and fields args
	opClosure               // r[a] = function b, with captures args and the first c symbols
	opField                 // r[a] = field c of r[b]
	opSet                   // the field of the reference r[a] = r[b]
	opOnce                  // r[a] = the result that function b gave at load
	opCall                  // r[a] = r[b](args)
	opTail                  // return r[b](args), in this frame's place
	opReturn                // return r[a]
	opJump                  // go to a
	opUnless                // go to a if r[b] is false
	opCase                  // go to a unless r[b] has tag c
	opLet                   // s[a] = formula b, which must not be negative if c is 1
	opNext                  // add 1 to s[b], and go to a unless it is less than formula c
	opFail                  // stop: no arm matches

	opCollective // carry out item a, in a group of b ranks, on args: data, result, scratch
	opRank       // the scalar r[a] = this rank, in a group of b

	opClear   // write zeros to the state r[a] wherever r[b] is false
	opScatter // write args[1] to the state r[a], at the indices args[0] along axis b
	opKeep    // the state r[a] is to hold these rows if the run succeeds
)

type instruction struct {
	op      opcode
	a, b, c int32
	args    []int32
}

// An executable is the bytecode of a module. It knows devices only by name.
type executable struct {
	functions []*function
	main      *function
	constants []constantDef
	devices   []string // The first is "", the program's own.
	regions   int      // In all functions.
	inputs    []leaf   // Those of @main that the caller gives.
	infeeds   bool     // Whether any function takes batches from an infeed queue.

	states      []states.State
	paramStates []int       // For each parameter of @main, the state that it belongs to, or -1.
	given       []*ir.Value // The parameters that belong to none.
}

// A constantDef is a tensor or, if that is nil, an object with no fields.
type constantDef struct {
	tensor   *tensor.Tensor
	function *function // If the object is a global function or a constructor.
}

// A function is called with its closure in register 0 and its arguments in those that follow. Its
// first symbols are those of the closure.
type function struct {
	name      string
	source    *ir.Function // Nil for a constructor.
	code      []instruction
	spans     []ir.Span // By instruction.
	regions   []*region
	formulas  []formula
	registers int
	symbols   int
	once      bool
}

// A region is a stretch of a function within which no symbol gets a new value.
type region struct {
	id      int      // Among those of the executable.
	symbols []string // The names of the slots that have values when it begins.
	key     *formula // In a loop, which of them it mentions. Only those are among symbols.
	items   []item
	// definitions has, by slot, the dimension that an earlier region computes a symbol from, or nil.
	definitions []*types.Dim
}

// An item is something that a region works out from its symbols.
type item struct {
	kind itemKind
	span ir.Span

	dim    types.Dim     // itemLet: its value. itemStorage: its size. A tensor: its offset.
	name   string        // itemLet.
	check  *ir.Condition // itemCheck.
	layout layoutDef     // A tensor.
	values []types.Dim   // itemValues.
	align  int           // itemStorage.
	device int           // itemStorage, itemLaunch.
	launch *launchDef    // itemLaunch.
	// assumesDense marks a view of a tensor that the function did not place itself.
	assumesDense bool
	inStorage    bool            // Whether it is a tensor that is allocated at an offset in a storage.
	collective   *comm.IntoAttrs // itemCollective.
}

type itemKind uint8

const (
	itemLet itemKind = iota
	itemCheck
	itemStorage
	itemTensor
	itemValues
	itemLaunch
	itemCollective
)

// A layoutDef is the layout of a tensor, in symbols.
type layoutDef struct {
	dtype   tensor.DType
	shape   types.Shape
	strides types.Shape // Nil if it is dense.
}

// A launchDef is a kernel, with the layouts that it is expected to be launched on.
type launchDef struct {
	*fused.Kernel
	operators string      // The operators in it, for people.
	layouts   []layoutDef // Those expected of the operands and the result.
}

// liveConstants returns the tensors of the module that are still read once it has been loaded.
func (e *executable) liveConstants() []*tensor.Tensor {
	var live []*tensor.Tensor
	seen := map[*tensor.Tensor]bool{}
	for _, fn := range e.functions {
		if fn.once || fn.source == nil {
			continue
		}
		for use := range fn.source.Body.Uses() {
			if c, ok := use.Expr.(ir.Const); ok && !seen[c.Tensor] {
				seen[c.Tensor] = true
				live = append(live, c.Tensor)
			}
		}
	}
	return live
}
