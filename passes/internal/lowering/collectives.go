package lowering

import (
	"slices"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/strided"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// This file is the part of manifest-alloc that lowers collectives.

// An exchange is a collective as vm.collective takes it. That operator gathers and scatters only along
// the first axis, so the collective's own axis has to be the outermost in memory.
type exchange struct {
	comm.IntoAttrs
	axis int
}

func exchangeOf(v *ir.Value) (x exchange, ok bool) {
	x.IntoAttrs = comm.Into.Defaults()
	if a, ok := comm.AllReduce.Match(v); ok {
		x.Kind = string(collective.AllReduce)
		x.Op = a.Op
		x.Ranks = a.Ranks
	} else if a, ok := comm.AllGather.Match(v); ok {
		x.Kind = string(collective.AllGather)
		x.axis = a.Axis
		x.Ranks = a.Ranks
	} else if a, ok := comm.ReduceScatter.Match(v); ok {
		x.Kind = string(collective.ReduceScatter)
		x.Op = a.Op
		x.axis = a.Axis
		x.Ranks = a.Ranks
	} else if a, ok := comm.Broadcast.Match(v); ok {
		x.Kind = string(collective.Broadcast)
		x.Root = a.Root
		x.Ranks = a.Ranks
	}
	if x.axis < 0 {
		x.axis += v.Rank()
	}
	return x, x.Kind != ""
}

func isCollective(v *ir.Value) bool {
	return comm.AllReduce.Is(v) || comm.AllGather.Is(v) || comm.ReduceScatter.Is(v) || comm.Broadcast.Is(v)
}

// axisFirst returns the order of axes that moves the exchange's to the front.
func (x exchange) axisFirst(rank int) []int {
	axes := make([]int, rank)
	for i := range axes {
		axes[i] = i
	}
	if x.axis > 0 {
		axes = slices.Insert(slices.Delete(axes, x.axis, x.axis+1), 0, x.axis)
	}
	return axes
}

// canWriteAt reports whether the collective v can put its result straight into a destination.
func canWriteAt(v *ir.Value, destination *location) bool {
	x, _ := exchangeOf(v)
	return destination.Transpose(x.axisFirst(v.Rank())).IsDense()
}

// axisFirstDestination returns a new destination for v, in which the exchange's axis is the outermost.
func (x exchange) axisFirstDestination(v *ir.Value) *location {
	axes := x.axisFirst(v.Rank())
	buf := &buffer{Tensor: types.Tensor{Shape: v.Shape().Permute(axes), DType: v.DType()}, name: v.Name}
	return &location{buffer: buf, Layout: strided.Dense(buf.Shape).Transpose(strided.Inverse(axes))}
}

// collective gives v a destination. If it can work in place, the producers of its operands are asked to
// write there too. An operand that has another reader is not, since that reader would find it overwritten.
func (s destinationSweep) collective(v *ir.Value) {
	x, _ := exchangeOf(v)
	if v.DType() == 0 {
		s.fusedCollective(v)
		return
	}
	if s.of[v] == nil {
		s.of[v] = x.axisFirstDestination(v)
	}
	switch data := v.Args[0]; {
	case x.axis > 0:
		s.request(data, x.axisFirstDestination(data), s.epoch[data])
	case (comm.AllReduce.Is(v) || comm.Broadcast.Is(v)) && s.readOnce(data):
		s.request(data, s.of[v], s.epoch[v])
	}
}

// fusedCollective gives the all-reduce of a tuple a backing vector as its destination.
func (s destinationSweep) fusedCollective(v *ir.Value) {
	dtype, shapes := fusedFields(v)
	length := memory.PaddedOffsets(dtype, shapes, dialect.Alignment)[len(shapes)]
	s.of[v] = (&buffer{Tensor: types.Tensor{Shape: types.Shape{length}, DType: dtype}, name: v.Name}).whole()
	if _, static := length.Const(); !static || v.Args[0].Expr != (ir.Tuple{}) {
		return // A producer might come before a symbol that the backing needs.
	}
	for i, field := range paddedFields(s.of[v], shapes) {
		if data := v.Args[0].Args[i]; s.readOnce(data) {
			s.request(data, field, s.epoch[data])
		}
	}
}

func fusedFields(v *ir.Value) (dtype tensor.DType, shapes []types.Shape) {
	for _, t := range v.Type.(types.Tuple) {
		dtype = t.(types.Tensor).DType
		shapes = append(shapes, t.(types.Tensor).Shape)
	}
	return dtype, shapes
}

func paddedFields(backing *location, shapes []types.Shape) []*location {
	offsets := memory.PaddedOffsets(backing.DType, shapes, dialect.Alignment)
	fields := make([]*location, len(shapes))
	for i, shape := range shapes {
		fields[i] = &location{buffer: backing.buffer, Layout: strided.Layout{Offset: offsets[i], Shape: shape, Strides: shape.Strides()}}
	}
	return fields
}

// readOnce reports whether v, and all that would share a destination with it, has just one reader.
func (s destinationSweep) readOnce(v *ir.Value) bool {
	if s.uses()[v] != 1 {
		return false
	}
	if ops.ViewReshape.Is(v) || ops.ViewTranspose.Is(v) || ops.TensorConcat.Is(v) {
		return !slices.ContainsFunc(slices.Collect(v.Operands()), func(part *ir.Value) bool { return !s.readOnce(part) })
	}
	return match.IsKernelCall(v)
}

func (l *lowerer) collective(v *ir.Value) lowered {
	x, _ := exchangeOf(v)
	destination := l.of[v]
	if v.DType() == 0 {
		return l.fusedCollective(v, x, destination)
	}
	axes := x.axisFirst(v.Rank())
	data := l.on(l.lookup(v.Args[0]).location, "")
	arranged := func(s *location) *location { return &location{buffer: s.buffer, Layout: s.Transpose(axes)} }
	if destination.holds(data) {
		result := l.tensor(arranged(destination))
		l.exchange(x, result, result)
	} else {
		l.exchange(x, l.tensor(l.dense(arranged(data))), l.tensor(arranged(destination)))
	}
	// If the destination has a named tensor, that one stands for the operand, so the result leaves it out.
	return lowered{location: &location{buffer: destination.buffer, Layout: destination.Layout}}
}

// fusedCollective copies the tensors that are not in their fields yet, and reduces the backing in place.
func (l *lowerer) fusedCollective(v *ir.Value, x exchange, backing *location) lowered {
	_, x.Fields = fusedFields(v)
	data := l.unpack(l.lookup(v.Args[0])).fields
	placed, results := make([]*ir.Value, len(data)), make([]lowered, len(data))
	for i, field := range paddedFields(backing, x.Fields) {
		placed[i] = l.tensor(l.put(data[i].location, field))
		results[i] = lowered{location: field}
	}
	whole := memory.PaddedConcat.Of(l.Builder, l.tensor(backing), ir.NewTuple(placed...))
	l.exchange(x, whole, whole)
	return lowered{fields: results}
}

// exchange adds the vm.collective, with its temporaries as a tensor that plan-memory will place.
func (l *lowerer) exchange(x exchange, data, result *ir.Value) {
	args := []*ir.Value{data, result}
	if size := collective.TempBytes(collective.Kind(x.Kind), x.Ranks, data.Type.(types.Tensor).Bytes(), data == result); !size.Is(0) {
		args = append(args, l.tensor((&buffer{Tensor: dialect.ScratchType(size), name: "scratch"}).whole()))
	}
	comm.Into.Call(l.Builder, x.IntoAttrs, args...)
}

func (l *lowerer) rank(v *ir.Value) *location {
	a, _ := comm.Rank.Match(v)
	result := l.fresh(v)
	comm.RankInto.Call(l.Builder, a, l.tensor(result))
	return result
}
