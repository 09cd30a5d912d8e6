package vm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
)

// minChunk is the least that a heap asks of its device, so that scalars share an allocation.
// A workspace that must reserve its bytes asks for no more than it needs.
const minChunk = 16 << 10

// A heap is a best-fit allocator of one device's memory, for one machine at a time. It takes memory from
// the device in chunks, and keeps them. So a run like an earlier one asks the device for nothing, and
// finds its tensors at the same addresses.
//
// Work that is queued may still use bytes that have come back. That is safe because their next
// user is queued on the same stream.
type heap struct {
	workspace *Workspace
	device    backend.Device
	chunks    []*chunk
	held      int
	limit     int64 // The device's memory. A system may promise more, and then fail to give it.
	// generation changes whenever the chunks do.
	generation int
}

type chunk struct {
	buffer backend.Buffer
	align  int
	free   []extent // In order, and never adjacent.
}

type extent struct{ begin, end int }

// A lease is bytes taken from a chunk. The zero lease is none.
type lease struct {
	chunk *chunk
	extent
}

// alloc takes the smallest free extent that is large enough.
func (h *heap) alloc(size, align int) (backend.Buffer, lease, error) {
	if size == 0 {
		return backend.Buffer{}, lease{}, nil
	}
	padded := (size + backend.Alignment - 1) / backend.Alignment * backend.Alignment
	if padded < size {
		return backend.Buffer{}, lease{}, backend.ErrOutOfMemory
	}
	var best *chunk
	var at, room int
	for _, c := range h.chunks {
		for i, e := range c.free {
			aligned := align <= c.align && e.begin%align == 0
			if n := e.end - e.begin; n >= padded && aligned && (best == nil || n < room) {
				best, at = c, i
				room = n
			}
		}
	}
	if best == nil {
		var err error
		if best, err = h.grow(padded, max(align, backend.Alignment)); err != nil {
			return backend.Buffer{}, lease{}, err
		}
	}
	l := lease{best, extent{best.free[at].begin, best.free[at].begin + padded}}
	best.free[at].begin = l.extent.end
	if l.extent.end == best.free[at].end {
		best.free = slices.Delete(best.free, at, at+1)
	}
	buffer, err := best.buffer.Sub(l.begin, size)
	return buffer, l, err
}

// grow adds a chunk. It first frees those that are idle, since they have proved too small.
func (h *heap) grow(size, align int) (*chunk, error) {
	if err := h.shrink(); err != nil {
		return nil, err
	}
	if int64(size) > h.limit-int64(h.held) {
		return nil, fmt.Errorf("%w: %d bytes are needed, beyond the %d that the run holds, and the device has %d", backend.ErrOutOfMemory, size, h.held, h.limit)
	}
	// Many small leases make chunks that grow, so that there are few to search.
	const manyChunks = 8
	if len(h.chunks) >= manyChunks {
		size = max(size, h.held/4/backend.Alignment*backend.Alignment)
	}
	if h.workspace.Reserve == nil {
		size = max(size, minChunk)
	} else if err := h.workspace.Reserve(h.workspace.HeldBytes() + int64(size)); err != nil {
		return nil, err
	}
	buffer, err := h.device.Alloc(size, align)
	if err != nil {
		return nil, err
	}
	c := &chunk{buffer, align, []extent{{0, size}}}
	h.chunks = append(h.chunks, c)
	h.held += size
	h.workspace.held.Add(int64(size))
	h.generation++
	return c, nil
}

// shrink gives the idle chunks back to the device.
func (h *heap) shrink() (err error) {
	h.chunks = slices.DeleteFunc(h.chunks, func(c *chunk) bool {
		if len(c.free) != 1 || c.free[0] != (extent{0, c.buffer.Len()}) {
			return false
		}
		err = errors.Join(err, h.device.Free(c.buffer))
		h.held -= c.buffer.Len()
		h.workspace.held.Add(-int64(c.buffer.Len()))
		h.generation++
		return true
	})
	return err
}

// reset ends every lease, even one that a cycle of references holds.
func (h *heap) reset() {
	for _, c := range h.chunks {
		c.free = append(c.free[:0], extent{0, c.buffer.Len()})
	}
}

// end gives the bytes back to their chunk, joined with any free extent on either side.
func (l lease) end() {
	c, e := l.chunk, l.extent
	if c == nil {
		return
	}
	from, _ := slices.BinarySearchFunc(c.free, e, func(a, b extent) int { return cmp.Compare(a.begin, b.begin) })
	to := from
	if to < len(c.free) && c.free[to].begin == e.end {
		e.end = c.free[to].end
		to++
	}
	if from > 0 && c.free[from-1].end == e.begin {
		from--
		e.begin = c.free[from].begin
	}
	c.free = slices.Replace(c.free, from, to, e)
}
