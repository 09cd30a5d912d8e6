package vm

import (
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// A value is what a register holds: a tensor, a storage (which has no layout), or an object.
type value struct {
	layout  *layout
	storage *storage
	offset  int // The bytes in the storage before the tensor's lowest element.
	object  *object
}

type layout struct {
	kernel.Layout
	dtype  tensor.DType
	bytes  int // From the lowest element to the end of the highest.
	origin int // The bytes before the first element.
	dense  bool
}

// setDense makes l the layout of a dense tensor, in the slices that it has if they will do.
func (l *layout) setDense(dtype tensor.DType, shape []int) {
	l.Shape = append(l.Shape[:0], shape...)
	l.Strides = append(l.Strides[:0], shape...) // For its length.
	length := 1
	for i, extent := range slices.Backward(shape) {
		l.Strides[i] = length
		length *= extent
	}
	l.dtype = dtype
	l.bytes = length * dtype.Size()
	l.origin = 0
	l.dense = true
}

// measure works out the rest of l from its shape and its strides.
func (l *layout) measure() {
	length, origin := l.Span()
	l.bytes = length * l.dtype.Size()
	l.origin = origin * l.dtype.Size()
	l.dense = l.IsDense()
}

// A storage is bytes on one device, or a constant, which is on any device that asks for it.
type storage struct {
	buffer   backend.Buffer
	device   int
	refs     int // Not counted for a constant, which machines share.
	lease    lease
	charge   int // What it counts toward the arena limit.
	constant *constant
	state    *stateTensor // Nil unless the bytes are the current place of one.
}

// An object is a tuple, a constructed value, a closure or a reference.
type object struct {
	tag      int32
	refs     int // Not counted if it is shared.
	shared   bool
	fields   []value
	function *function
	symbols  []int64
}

func (v value) retain() value {
	if v.storage != nil && v.storage.constant == nil {
		v.storage.refs++
	} else if v.object != nil && !v.object.shared {
		v.object.refs++
	}
	return v
}

// A recycler frees values whose last reference has gone, and keeps their structs for new ones.
type recycler struct {
	storages []*storage
	objects  []*object
	dead     []*object // A list, not recursion, since a data structure may be very deep.
	charged  int64     // The sum of the live storages' charges.
}

// maxSpare bounds the structs that a recycler keeps between runs.
const maxSpare = 4096

func (r *recycler) newStorage(buffer backend.Buffer, device int, l lease) *storage {
	s := pop(&r.storages)
	*s = storage{buffer: buffer, device: device, refs: 1, lease: l}
	return s
}

func (r *recycler) newObject(tag int32) *object {
	o := pop(&r.objects)
	o.tag, o.refs = tag, 1
	return o
}

func pop[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	x := (*spare)[last]
	(*spare)[last] = nil
	*spare = (*spare)[:last]
	return x
}

func (r *recycler) release(v value) {
	r.drop(v)
	for len(r.dead) > 0 {
		o := pop(&r.dead)
		for _, field := range o.fields {
			r.drop(field)
		}
		clear(o.fields)
		o.fields = o.fields[:0]
		o.symbols = o.symbols[:0]
		o.function = nil
		r.objects = append(r.objects, o)
	}
}

func (r *recycler) drop(v value) {
	if s := v.storage; s != nil && s.constant == nil {
		s.refs--
		if s.refs == 0 {
			s.lease.end()
			r.charged -= int64(s.charge)
			*s = storage{}
			r.storages = append(r.storages, s)
		}
	} else if o := v.object; o != nil && !o.shared {
		o.refs--
		if o.refs == 0 {
			r.dead = append(r.dead, o)
		}
	}
}

func (r *recycler) trim() {
	if len(r.storages)+len(r.objects) > maxSpare {
		*r = recycler{}
	}
}
