package transfer

import (
	"cmp"
	"context"
	"errors"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/tensor"
)

// WriteTables queues the writing of every index table in t, for a tree whose arrays a kernel fills.
func (m *Manager) WriteTables(s backend.Stream, t *Tree) error {
	if err := m.checkTree(t); err != nil {
		return err
	}
	return m.upload(s, t, t.Shape, t.Buffers, nil)
}

// ToDevice queues the writing of src, and of the index tables, to dst. It does not wait, and the
// caller may change src as soon as it returns. Writing static, row-major arrays to a tree that has
// been written before allocates nothing.
func (m *Manager) ToDevice(s backend.Stream, dst *Tree, src Value) error {
	if err := m.checkPair(dst, src, false); err != nil {
		return err
	}
	return m.upload(s, dst, dst.Shape, dst.Buffers, &src)
}

// FromDevice queues the reading of src into dst, in order with the rest of s, and does not wait.
// If it returns nil, done is called once, on another goroutine, even if the stream fails. The value
// that done gets shares the memory of dst, with each dynamic array cut to its true extents.
func (m *Manager) FromDevice(s backend.Stream, dst Value, src *Tree, done func(Value, error)) error {
	if done == nil {
		return errors.New("the callback is nil")
	}
	sub, r, err := m.beginRead(context.Background(), s, dst, src)
	if err != nil {
		return err
	}
	// Later work on s may write to src.
	if err := m.chain(sub.Stream, s); err != nil {
		return sub.finish(err)
	}
	go func() { done(r.result(sub.finish(nil))) }()
	return nil
}

// Write is [Manager.ToDevice], but returns when it is done. It runs on a stream of its own, after
// the work queued so far on parent, which ending the context does not harm. Inside a stream's
// callback, where that work is done and the stream may not be used, parent must be nil.
func (m *Manager) Write(ctx context.Context, parent backend.Stream, dst *Tree, src Value) error {
	if err := m.checkPair(dst, src, false); err != nil {
		return err
	}
	sub, err := m.substream(ctx, parent)
	if err != nil {
		return err
	}
	return sub.finish(m.upload(sub, dst, dst.Shape, dst.Buffers, &src))
}

// Read is to [Manager.FromDevice] as [Manager.Write] is to [Manager.ToDevice].
func (m *Manager) Read(ctx context.Context, parent backend.Stream, dst Value, src *Tree) (Value, error) {
	sub, r, err := m.beginRead(ctx, parent, dst, src)
	if err != nil {
		return Value{}, err
	}
	return r.result(sub.finish(nil))
}

// A read is a download that has been queued.
type read struct {
	dst    Value
	arrays []Shape  // Those of the tree, depth first.
	staged [][]byte // For each array: where its bytes arrive.
}

func (m *Manager) beginRead(ctx context.Context, parent backend.Stream, dst Value, src *Tree) (*substream, *read, error) {
	if err := m.checkPair(src, dst, true); err != nil {
		return nil, nil, err
	}
	sub, err := m.substream(ctx, parent)
	if err != nil {
		return nil, nil, err
	}
	r := &read{dst: dst}
	leaves := dst.Leaves()
	for i, node := range src.Shape.nodes(nil) {
		if node.isTuple() {
			continue
		}
		data := leaves[len(r.arrays)].Bytes()
		if !node.plain() {
			data = make([]byte, src.Buffers[i].Len())
		}
		r.arrays = append(r.arrays, node)
		r.staged = append(r.staged, data)
		if err := sub.Download(data, src.Buffers[i]); err != nil {
			return nil, nil, sub.finish(err)
		}
	}
	return sub, r, nil
}

// result finishes a read whose downloads ended with the given error.
func (r *read) result(err error) (Value, error) {
	leaves := r.dst.Leaves()
	for i, array := range r.arrays {
		if err == nil && !array.plain() {
			leaves[i], err = array.decode(leaves[i], r.staged[i])
		}
	}
	if err != nil {
		return Value{}, err
	}
	v, _ := withLeaves(r.dst, leaves)
	return v, nil
}

// withLeaves returns a value of the same structure as v, and the leaves that are left over.
func withLeaves(v Value, leaves []*tensor.Tensor) (Value, []*tensor.Tensor) {
	if v.Tensor != nil {
		return Value{Tensor: leaves[0]}, leaves[1:]
	}
	var tuple Value
	for _, element := range v.Tuple {
		element, leaves = withLeaves(element, leaves)
		tuple.Tuple = append(tuple.Tuple, element)
	}
	return tuple, leaves
}

// A substream carries one transfer, which a context or a reset can abort.
type substream struct {
	backend.Stream
	epoch   *epoch
	unwatch [2]func() bool
}

func (m *Manager) substream(ctx context.Context, parent backend.Stream) (*substream, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	s, err := m.device.NewStream()
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	sub := &substream{Stream: s, epoch: m.epoch}
	sub.epoch.transfers.Add(1)
	m.mu.Unlock()
	for i, watched := range []context.Context{ctx, sub.epoch.ctx} {
		sub.unwatch[i] = context.AfterFunc(watched, func() { s.Abort(context.Cause(watched)) })
	}
	if parent != nil {
		if err := m.chain(parent, s); err != nil {
			return nil, sub.finish(err)
		}
	}
	return sub, nil
}

// finish waits for the stream and releases it. It returns the first error, starting with err.
func (s *substream) finish(err error) error {
	defer s.epoch.transfers.Done()
	err = cmp.Or(err, s.Wait())
	for _, unwatch := range s.unwatch {
		unwatch()
	}
	return cmp.Or(err, s.Close())
}

// chain holds what is queued on then from now on, until what is now queued on first is done.
func (m *Manager) chain(first, then backend.Stream) error {
	e, err := m.device.NewEvent()
	if err != nil {
		return err
	}
	if err = first.Record(e); err == nil {
		err = then.After(e)
	}
	return cmp.Or(err, e.Close())
}
