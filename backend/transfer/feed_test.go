package transfer_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
)

func (f *fixture) oneInt() []transfer.Array {
	return []transfer.Array{{Buffer: must(f.device.Alloc(4, 4)), DType: tensor.Int32, Shape: []int{1}}}
}

func TestAThousandBatchesPassInOrder(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx, in, out, arrays := f.Context(), must(transfer.NewQueue(3)), must(transfer.NewQueue(2)), f.oneInt()
		go func() {
			defer in.Close()
			for i, data := int32(0), []int32{0}; i < 1000; i++ {
				data[0] = i
				assert.NoError(f, in.Put(ctx, tensor.Vector(data...)))
			}
		}()
		go func() {
			var err error
			for err == nil {
				if err = f.Infeed(ctx, f.stream, in, arrays); err == nil {
					err = f.Outfeed(ctx, f.stream, out, arrays)
				}
			}
			out.CloseWithError(err)
		}()
		var kept [][]*tensor.Tensor
		for range 1000 {
			kept = append(kept, must(out.Get(ctx)))
		}
		require.ErrorIs(f, errorOf(out.Get(ctx)), io.EOF)
		for i, batch := range kept {
			require.Equal(f, []*tensor.Tensor{tensor.Vector(int32(i))}, batch)
		}
	})
}

func TestFeedsAllocateNothing(t *testing.T) {
	f := open(t, backendtest.Remote)
	ctx, q, arrays := t.Context(), must(transfer.NewQueue(1)), f.oneInt()
	src, dst := tensor.Vector[int32](7), tensor.Vector[int32](0)
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		require.NoError(t, errors.Join(q.Put(ctx, src), f.Infeed(ctx, f.stream, q, arrays), f.Outfeed(ctx, f.stream, q, arrays), q.GetInto(ctx, dst)))
	}))
	assert.Equal(t, src, dst)
}

func TestBadBatches(t *testing.T) {
	f := open(t, itself)
	ctx, q, arrays, good := t.Context(), must(transfer.NewQueue(1)), f.oneInt(), tensor.Vector[int32](7)
	for _, batch := range [][]*tensor.Tensor{{}, {good, good}, {tensor.Vector[float32](1)}, {must(tensor.Zeros(tensor.Int32))}} {
		require.NoError(t, q.Put(ctx, batch...))
		require.ErrorIs(t, f.Infeed(ctx, f.stream, q, arrays), transfer.ErrShape)
		require.NoError(t, q.Put(ctx, batch...))
		require.ErrorIs(t, q.GetInto(ctx, good), transfer.ErrShape)
	}
	arrays[0].Shape = []int{2}
	require.ErrorIs(t, f.Infeed(ctx, f.stream, q, arrays), backend.ErrBounds)
	require.ErrorIs(t, f.Outfeed(ctx, f.stream, q, arrays), backend.ErrBounds)
	require.ErrorContains(t, errors.Join(q.Put(ctx, nil), q.GetInto(ctx, good, nil)), "tensor 0 is nil\ntensor 1 is nil")
	require.Error(t, errorOf(transfer.NewQueue(0)))
	assert.Zero(t, f.counter.Take().Uploads)

	f.stream.Abort(errFault)
	require.ErrorIs(t, f.Outfeed(ctx, f.stream, q, f.oneInt()), errFault)
	require.NoError(t, q.Put(ctx, good), "the failed outfeed left its room free")
}

func TestBlockedFeedsEnd(t *testing.T) {
	onBoth(t, func(f *fixture) {
		for _, tc := range []struct {
			end           func(cancel func(), queues ...*transfer.Queue)
			taker, putter error
		}{
			{func(cancel func(), _ ...*transfer.Queue) { cancel() }, context.Canceled, context.Canceled},
			{func(_ func(), q ...*transfer.Queue) { q[0].Close(); q[1].Close() }, io.EOF, backend.ErrClosed},
			{func(_ func(), q ...*transfer.Queue) { q[0].CloseWithError(errFault); q[1].CloseWithError(errFault) }, errFault, errFault},
			{func(func(), ...*transfer.Queue) { assert.NoError(f, f.Reset()) }, transfer.ErrReset, transfer.ErrReset},
		} {
			ctx, cancel := context.WithCancel(f.Context())
			empty, full, arrays := must(transfer.NewQueue(1)), must(transfer.NewQueue(1)), f.oneInt()
			require.NoError(f, full.Put(ctx, tensor.Vector[int32](7)))
			taker := blocked(f, func() error { return f.Infeed(ctx, f.stream, empty, arrays) })
			putter := blocked(f, func() error { return f.Outfeed(ctx, f.stream, full, arrays) })
			tc.end(cancel, empty, full)
			require.ErrorIs(f, <-taker, tc.taker)
			require.ErrorIs(f, <-putter, tc.putter)
			assert.Len(f, must(full.Get(f.Context())), 1, "what was queued is still there")
			cancel()
		}
	})
}

func TestReset(t *testing.T) {
	onBoth(t, func(f *fixture) {
		ctx, q, tree := f.Context(), must(transfer.NewQueue(1)), must(f.Alloc(nested().Shape()))
		require.NoError(f, q.Put(ctx, tensor.Vector[int32](1)))
		q.Close()
		f.gate(nil)
		read := blocked(f, func() error { return errorOf(f.Read(ctx, f.stream, nested(), tree)) })

		require.NoError(f, f.Reset(q))
		require.ErrorIs(f, <-read, transfer.ErrReset)
		assert.Zero(f, f.device.Stats().Bytes)
		require.ErrorIs(f, f.Write(ctx, nil, tree, nested()), backend.ErrFreed)

		require.NoError(f, f.Write(ctx, nil, must(f.Alloc(nested().Shape())), nested()))
		require.NoError(f, q.Put(ctx, tensor.Vector[int32](2)))
		assert.Equal(f, tensor.Vector[int32](2), must(q.Get(ctx))[0])
	})
}
