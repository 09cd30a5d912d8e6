package collective

import (
	"errors"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Errors that those of this package wrap.
var (
	ErrMismatch  = errors.New("the ranks disagree")
	ErrTimeout   = errors.New("it has not arrived")
	ErrLeft      = errors.New("it has left the group")
	ErrDuplicate = errors.New("already in progress")
)

// A RankError says which rank is the cause of its group's failure.
type RankError struct {
	Rank int
	Err  error
}

func (e *RankError) Error() string { return fmt.Sprintf("rank %d: %v", e.Rank, e.Err) }

func (e *RankError) Unwrap() error { return e.Err }

// A Kind is one of the collective operations.
type Kind string

// The kinds. A block is one of as many equal runs of elements as there are ranks.
const (
	AllReduce     Kind = "all_reduce"     // Every output is the reduction of all inputs.
	AllGather     Kind = "all_gather"     // Block i of every output is rank i's input.
	ReduceScatter Kind = "reduce_scatter" // Rank i's output is the reduction of block i of all inputs.
	Broadcast     Kind = "broadcast"      // Every output is the root's input.
)

func (k Kind) reduces() bool { return k == AllReduce || k == ReduceScatter }

// An Op describes a collective operation. Every rank must ask for the same one.
type Op struct {
	Kind Kind
	// Reducer is Sum, Product, Minimum, Maximum or Mean, for a kind that reduces. A mean is the sum,
	// taken in the dtype, divided by the number of ranks.
	Reducer kernel.Reducer
	Root    int // Of a broadcast.
	DType   tensor.DType
	Shape   []int // Of the input.
	// Fields are the shapes of the tensors that the input is made of, if several
	// have been fused. They serve only to check that the ranks agree.
	Fields [][]int
}

// A Call is one rank's part in an [Op].
type Call struct {
	Op
	Device backend.Device
	// Stream orders the operation after the work that is queued on it. It must not be used until
	// the operation is done.
	Stream backend.Stream
	// In and Out are dense. They are disjoint or, in an all-reduce or a broadcast, the very same.
	In, Out backend.Buffer
	// Temp has at least [TempBytes], and overlaps neither.
	Temp backend.Buffer
}

// maxChunk bounds a chunk, so that temporaries stay small, and a chunk that has just been merged
// is still in the cache when it is sent on.
const maxChunk = 1 << 20

// TempBytes returns the working memory of an operation whose input has so many bytes. It is at
// most 1 MiB.
func TempBytes(kind Kind, ranks int, input types.Dim, inPlace bool) types.Dim {
	if kind == AllReduce && inPlace && ranks > 1 || kind == ReduceScatter && ranks > 2 {
		return types.Min(input.CeilDiv(types.Int(ranks*backend.Alignment)).Mul(types.Int(backend.Alignment)), types.Int(maxChunk))
	}
	return types.Int(0)
}

func (c *Call) inPlace() bool { return c.In.Addr() == c.Out.Addr() && c.In.Len() == c.Out.Len() }

// check refuses a call that a group of so many ranks could not carry out.
func (c *Call) check(ranks int) error {
	in, err := tensor.ByteSize(c.DType, c.Shape)
	if err != nil {
		return err
	}
	out := in
	switch c.Kind {
	case AllReduce:
	case AllGather:
		out *= ranks
	case ReduceScatter:
		out /= ranks
		if in/c.DType.Size()%ranks != 0 {
			return fmt.Errorf("%v%v cannot be shared equally among %d ranks", c.DType, c.Shape, ranks)
		}
	case Broadcast:
		if c.Root < 0 || c.Root >= ranks {
			return fmt.Errorf("the root is rank %d, but the group has %d", c.Root, ranks)
		}
	default:
		return errors.New("there is no such collective")
	}
	switch {
	case c.Kind.reduces() && (scalarOp(c.Reducer) == 0 || c.DType == tensor.Bool):
		return fmt.Errorf("cannot reduce %v by %q", c.DType, c.Reducer)
	case c.In.Len() != in || c.Out.Len() != out:
		return fmt.Errorf("%w: the input and the output have %d and %d bytes, and need %d and %d", backend.ErrBounds, c.In.Len(), c.Out.Len(), in, out)
	case overlap(c.In, c.Out) && !c.inPlace(), overlap(c.In, c.Temp), overlap(c.Out, c.Temp):
		return errors.New("the buffers overlap")
	}
	return errors.Join(backend.CheckBuffer(c.Device, c.In), backend.CheckBuffer(c.Device, c.Out), backend.CheckBuffer(c.Device, c.Temp))
}

func overlap(a, b backend.Buffer) bool {
	return max(a.Addr(), b.Addr()) < min(a.Addr()+uint64(a.Len()), b.Addr()+uint64(b.Len()))
}
