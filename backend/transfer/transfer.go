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
	nodes, err := m.inspect(t)
	if err != nil {
		return err
	}
	return upload(s, nodes)
}

// ToDevice queues the writing of src, and of the index tables, to dst. It does not wait, and the
// caller may change src as soon as it returns.
func (m *Manager) ToDevice(s backend.Stream, dst *Tree, src Value) error {
	nodes, err := m.pair(dst, src, false)
	if err != nil {
		return err
	}
	return upload(s, nodes)
}

func upload(s backend.Stream, nodes []node) error {
	for _, n := range nodes {
		data := n.table
		if n.host != nil {
			data = n.shape.encode(n.host, n.buffer.Len())
		}
		if len(data) == 0 {
			continue
		}
		if err := s.Upload(n.buffer, data); err != nil {
			return err
		}
	}
	return nil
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
	nodes, err := m.pair(dst, src, false)
	if err != nil {
		return err
	}
	sub, err := m.substream(ctx, parent)
	if err != nil {
		return err
	}
	return sub.finish(upload(sub, nodes))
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
	arrays []node
	staged [][]byte // For each array: where its bytes arrive.
}

func (m *Manager) beginRead(ctx context.Context, parent backend.Stream, dst Value, src *Tree) (*substream, *read, error) {
	nodes, err := m.pair(src, dst, true)
	if err != nil {
		return nil, nil, err
	}
	sub, err := m.substream(ctx, parent)
	if err != nil {
		return nil, nil, err
	}
	r := &read{dst: dst}
	for _, n := range nodes {
		if n.host == nil {
			continue
		}
		data := n.host.Bytes()
		if !n.shape.plain() {
			data = make([]byte, n.buffer.Len())
		}
		r.arrays, r.staged = append(r.arrays, n), append(r.staged, data)
		if err := sub.Download(data, n.buffer); err != nil {
			return nil, nil, sub.finish(err)
		}
	}
	return sub, r, nil
}

// result finishes a read whose downloads ended with the given error.
func (r *read) result(err error) (Value, error) {
	leaves := r.dst.Leaves()
	for i, n := range r.arrays {
		if err == nil && !n.shape.plain() {
			leaves[i], err = n.shape.decode(n.host, r.staged[i])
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
