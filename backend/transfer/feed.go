package transfer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// An Array is a dense, row-major tensor on a device, in a buffer of exactly its size.
type Array struct {
	Buffer backend.Buffer
	DType  tensor.DType
	Shape  []int
}

// Infeed waits for the next batch in q, and queues its upload to dst. A batch of other dtypes or
// shapes is dropped, with an error. The end of the batches is as for [Queue.Get].
func (m *Manager) Infeed(ctx context.Context, s backend.Stream, q *Queue, dst []Array) error {
	if err := m.checkArrays(dst); err != nil {
		return err
	}
	return q.consume(ctx, m.lifetime(), func(b batch) error {
		err := b.check(len(dst), func(i int) (tensor.DType, []int) { return dst[i].DType, dst[i].Shape })
		for i := 0; err == nil && i < len(b); i++ {
			err = s.Upload(dst[i].Buffer, b[i].Bytes())
		}
		return err
	})
}

// Outfeed waits for room in q, and then for s, and adds what src then holds as one batch. It is
// [backend.Stream.Abort], and not the context, that cuts short the wait for s.
func (m *Manager) Outfeed(ctx context.Context, s backend.Stream, q *Queue, src []Array) error {
	if err := m.checkArrays(src); err != nil {
		return err
	}
	return q.produce(ctx, m.lifetime(), len(src), func(b batch) (err error) {
		for i := 0; err == nil && i < len(b); i++ {
			if err = b.prepare(i, src[i].DType, src[i].Shape); err == nil {
				err = s.Download(b[i].Bytes(), src[i].Buffer)
			}
		}
		return cmp.Or(err, s.Wait()) // Even after an error, since the batch will be used again.
	})
}

func (m *Manager) checkArrays(arrays []Array) error {
	for i, a := range arrays {
		size, err := tensor.ByteSize(a.DType, a.Shape)
		if err == nil {
			err = m.checkBuffer(a.Buffer, size)
		}
		if err != nil {
			return fmt.Errorf("array %d: %w", i, err)
		}
	}
	return nil
}
