package backendtest

import (
	"github.com/stretchr/testify/assert"

	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
)

// testTransfer checks what the transfer manager asks of a device: streams that wait for each other,
// through events that are closed before they are reached.
func testTransfer(f *fixture) {
	m := transfer.New(f.device)
	s := f.stream()
	want := transfer.Value{Tuple: []transfer.Value{
		{Tensor: tensor.Vector[int8](1, 2, 3)}, {Tuple: []transfer.Value{{Tensor: tensor.Vector(4.5)}}},
	}}
	tree, allocErr := m.Alloc(want.Shape())
	dst, err := want.Shape().Zeros()
	f.ok(allocErr, err)

	release := f.gate(s, nil)
	status := make(chan error, 1)
	f.ok(m.ToDevice(s, tree, want), m.FromDevice(s, dst, tree, func(_ transfer.Value, err error) { status <- err }), s.Fill(tree.Buffers[1], 0))
	release()
	f.ok(<-status, s.Wait())
	assert.Equal(f, want, dst)
	f.ok(m.Reset())
	assert.Zero(f, f.device.Stats().Bytes)
}

func testFeeds(f *fixture) {
	m := transfer.New(f.device)
	s := f.stream()
	l := f.adder()
	buffers := f.adderBuffers()
	q, err := transfer.NewQueue(1)
	f.ok(err)
	array := func(i int) []transfer.Array {
		return []transfer.Array{{Buffer: buffers[i], DType: tensor.Float32, Shape: []int{3}}}
	}
	ctx := f.Context()
	total := tensor.Vector[float32](0, 0, 0)
	for i := range 5 {
		f.ok(q.Put(ctx, tensor.Vector(1, 2, float32(i))), m.Infeed(ctx, s, q, array(0)), s.Launch(l, buffers),
			m.Outfeed(ctx, s, q, array(2)), q.GetInto(ctx, total))
	}
	assert.Equal(f, floats(5, 10, 10), total.Bytes())
}
