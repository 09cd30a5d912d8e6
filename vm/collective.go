package vm

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
)

// collective compiles v if it needs the group. The fields of a fused all-reduce are the items that
// follow its own, so that their shapes are worked out when the region is bound.
func (c *compiler) collective(v *ir.Value) bool {
	if a, ok := comm.RankInto.Match(v); ok {
		c.emit(opRank, c.operand(v.Args[0]), int32(max(a.Ranks, 1)), 0)
		return true
	}
	a, ok := comm.Into.Match(v)
	if !ok {
		return false
	}
	index := c.add(item{kind: itemCollective, collective: &a})
	for _, shape := range a.Fields {
		c.add(item{kind: itemTensor, layout: layoutDef{dtype: v.Args[0].DType(), shape: shape}})
	}
	c.emit(opCollective, index, int32(max(a.Ranks, 1)), 0, c.operands(v.Args)...)
	return true
}

// place returns this machine's rank, in a group that must have the size that the program was lowered for.
func (m *Machine) place(ranks int32) (int, error) {
	rank, size := 0, 1
	if e := m.call.Group; e != nil {
		rank, size = e.Rank(), e.Size()
	}
	if size != int(ranks) {
		return 0, fmt.Errorf("the program is for a group of %d ranks, but this run has %d", ranks, size)
	}
	return rank, nil
}

func (m *Machine) rank(f *frame, in *instruction) error {
	rank, err := m.place(in.b)
	if err != nil {
		return err
	}
	result, err := m.bytes(m.get(f, in.a), 0)
	if err != nil {
		return err
	}
	return m.lanes[0].stream.Fill32(result, uint32(rank))
}

func (m *Machine) collective(ctx context.Context, f *frame, in *instruction) error {
	if _, err := m.place(in.b); err != nil {
		return err
	}
	if err := m.batch(f, in.args); err != nil {
		return err
	}
	if err := m.checkFilesSoFar(); err != nil {
		return err
	}
	a, data := f.binding.region.items[in.a].collective, m.arrays[0]
	m.fields = m.fields[:0]
	for _, field := range f.binding.items[in.a+1:][:len(a.Fields)] {
		m.fields = append(m.fields, field.layout.Shape)
	}
	call := collective.Call{
		Op:     collective.Op{Kind: collective.Kind(a.Kind), Reducer: a.Op, Root: a.Root, DType: data.DType, Shape: data.Shape, Fields: m.fields},
		Device: m.program.devices[0], Stream: m.lanes[0].stream, In: data.Buffer, Out: m.arrays[1].Buffer,
	}
	if len(m.arrays) > 2 {
		call.Temp = m.arrays[2].Buffer
	}
	if e := m.call.Group; e != nil {
		return e.Run(ctx, e.NextKey(), call)
	}
	return alone(call.Stream, call.Out, call.In)
}

// alone carries out any collective in a group of one.
func alone(s backend.Stream, result, data backend.Buffer) error {
	if result == data {
		return nil
	}
	return s.Copy(result, data)
}
