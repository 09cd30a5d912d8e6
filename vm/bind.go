package vm

import (
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// maxBindings is how many sets of symbols a machine remembers for each region.
const maxBindings = 16

// A binding is a region at some values of its symbols.
type binding struct {
	region *region
	key    []int64 // The symbols that it begins with.
	lets   []int64 // Those that it defines.
	items  []boundItem
	track  *track // Nil unless it can advance to other keys.
}

// A boundItem is an item of a region, once it has been evaluated.
type boundItem struct {
	n      int // A size or an offset.
	layout *layout
	data   []byte // itemValues.
	launch *boundLaunch
}

// A boundLaunch is a kernel that the device has prepared for some layouts.
type boundLaunch struct {
	backend.Launch
	resizable backend.Resizable // The same launch, if it is one.
	kernel    *kernel.Kernel
	layouts   []kernel.Layout // Of the operands and the result, before they are broadcast.
	scratch   int             // The bytes that the kernel needs.
	timing    timing
	resizer   *resizer // Nil unless its layouts change along a track.
}

// bind returns the binding of a region of fn, given the frame's symbols.
func (m *Machine) bind(fn *function, r *region, symbols []int64) (*binding, error) {
	key, keep := m.keyOf(r, symbols)
	recent := &m.bindings[r.id]
	b, found := recent.Find(func(b *binding) bool { return b.reaches(key) })
	if !found || !m.advance(fn, b, key) {
		var err error
		b, err = m.newBinding(fn, r, key)
		if err != nil {
			return nil, err
		}
		m.layTrack(fn, b)
		recent.Add(b, keep)
	}
	copy(symbols[len(key):], b.lets)
	return b, nil
}

// expect requires that a shape is that of an item.
func (b *binding) expect(index int32, shape []int) error {
	if want := b.items[index].layout.Shape; !slices.Equal(shape, want) {
		return fmt.Errorf("%w: the shape is %v, but its type says %v, which is %v here",
			ir.ErrShape, types.Ints(shape...), b.region.items[index].layout.shape, types.Ints(want...))
	}
	return nil
}

// A binder evaluates dimensions. After an error it gives zeros.
type binder struct {
	symbols map[string]int64
	err     error
}

func newBinder(r *region, key []int64) *binder {
	e := &binder{symbols: make(map[string]int64, len(key))}
	for i, name := range r.symbols {
		e.symbols[name] = key[i]
	}
	return e
}

func (m *Machine) newBinding(fn *function, r *region, key []int64) (*binding, error) {
	b := &binding{region: r, key: slices.Clone(key), items: make([]boundItem, len(r.items))}
	e := newBinder(r, key)
	// The program's own checks come first, since their errors are the clearest. The verifier's come
	// next, so that the device is asked to bind kernels only to layouts that are known to be sound.
	for i := range r.items {
		e.item(b, i)
		if e.err != nil {
			return nil, b.blame(&r.items[i], e.err)
		}
	}
	if check := m.program.check; check != nil && r.key == nil { // A loop is checked with the region around it.
		if err := check(fn.source, e.symbol); err != nil {
			return nil, err
		}
	}
	for i, it := range r.items {
		if it.kind == itemLaunch && !m.reuseLaunch(b, i) {
			if err := m.bindLaunch(it, b.items[i].launch); err != nil {
				return nil, &ir.Error{Span: it.span, Err: err}
			}
		}
	}
	return b, nil
}

// reuseLaunch gives item i of a new binding the launch that the region's latest binding has, if that is for
// the same layouts, and reports whether it did. A program with state shares none, since a track changes them.
func (m *Machine) reuseLaunch(b *binding, i int) bool {
	recent := m.bindings[b.region.id]
	if len(recent) == 0 || len(m.program.exe.states) > 0 {
		return false
	}
	own, earlier := b.items[i].launch, recent[0].items[i].launch
	if earlier.Launch == nil || earlier.kernel != own.kernel || !slices.EqualFunc(earlier.layouts, own.layouts, kernel.Layout.Equal) {
		return false
	}
	own.Launch = earlier.Launch
	own.scratch = earlier.scratch
	return true
}

func (e *binder) symbol(name string) (int64, bool) {
	n, ok := e.symbols[name]
	return n, ok
}

func (e *binder) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *binder) eval(d types.Dim) int64 {
	n, err := d.Eval(e.symbol)
	e.fail(err)
	return n
}

func (e *binder) ints(dims []types.Dim) []int {
	values := make([]int, len(dims))
	for i, d := range dims {
		values[i] = int(e.eval(d))
	}
	return values
}

func (e *binder) item(b *binding, i int) {
	it, bound := &b.region.items[i], &b.items[i]
	switch it.kind {
	case itemCheck:
		c := *it.check
		c.Left, c.Right = types.Int(e.eval(c.Left)), types.Int(e.eval(c.Right))
		if holds, _ := c.Decide(); !holds {
			e.fail(violationOf(c))
		}
	case itemLet:
		n := e.size(it.dim, "a dimension")
		e.symbols[it.name] = n
		b.lets = append(b.lets, n)
	case itemStorage:
		bound.n = int(e.size(it.dim, "the size"))
	case itemTensor:
		bound.n = int(e.eval(it.dim))
		bound.layout = e.layout(it.layout)
	case itemValues:
		bound.layout = e.layout(it.layout)
		size := it.layout.dtype.Size()
		bound.data = make([]byte, (len(it.values)*size+3)/4*4)
		for j, d := range it.values {
			tensor.IntScalar(it.layout.dtype, e.eval(d)).Store(bound.data[j*size:])
		}
	case itemLaunch:
		bound.launch = &boundLaunch{kernel: it.launch.At(e.ints(it.launch.Band))}
		for _, def := range it.launch.layouts {
			bound.launch.layouts = append(bound.launch.layouts, e.layout(def).Layout)
		}
	}
}

// violationOf returns the error for a check of two numbers that has failed.
func violationOf(c ir.Condition) error {
	if c.Reason == memory.StateFull {
		return fmt.Errorf("%w: the step needs %v rows, and there is room for %v", ErrFull, c.Left, c.Right)
	}
	return c.Violation()
}

func (e *binder) size(d types.Dim, what string) int64 {
	n := e.eval(d)
	if n < 0 {
		e.fail(fmt.Errorf("%w: %s is negative: %d, from %v", ir.ErrShape, what, n, d))
	}
	return n
}

// maxReach bounds a stride times its extent, so that no sum of them overflows.
const maxReach = math.MaxInt / (16 * ir.MaxRank)

func (e *binder) layout(def layoutDef) *layout {
	l, shape := &layout{}, e.ints(def.shape)
	if _, err := tensor.ByteSize(def.dtype, shape); err != nil {
		if slices.Min(shape) < 0 {
			e.fail(fmt.Errorf("%w: %v has a negative extent", ir.ErrShape, types.Ints(shape...)))
		}
		e.fail(fmt.Errorf("%w: %v", types.ErrOverflow, types.Tensor{Shape: types.Ints(shape...), DType: def.dtype}))
		return l
	}
	l.setDense(def.dtype, shape)
	if def.strides == nil {
		return l
	}
	l.Strides = e.ints(def.strides)
	for i, stride := range l.Strides {
		if reach := maxReach / max(shape[i], 1); stride > reach || stride < -reach {
			e.fail(types.ErrOverflow)
		}
	}
	l.measure()
	return l
}

// broadcast returns the call that the layouts of l make.
func (l *boundLaunch) broadcast() (kernel.Call, error) {
	last := len(l.layouts) - 1
	return l.kernel.Broadcast(kernel.Call{Operands: l.layouts[:last], Result: l.layouts[last]})
}

// bindLaunch has the device prepare a kernel for the layouts in l.
func (m *Machine) bindLaunch(it item, l *boundLaunch) error {
	k, device := l.kernel, m.program.devices[it.device]
	call, err := l.broadcast()
	if err != nil {
		return fmt.Errorf("%w: %w", ir.ErrShape, err)
	}
	if l.Launch, err = device.Bind(k, call); err != nil {
		return err
	}
	l.resizable, _ = l.Launch.(backend.Resizable)
	shapes := make([]types.Shape, len(call.Operands))
	for i, operand := range call.Operands {
		shapes[i] = types.Ints(operand.Shape...)
	}
	scratch, err := device.Scratch(k, shapes, types.Ints(call.Result.Shape...)).Eval(func(string) (int64, bool) { return m.program.threads[0], true })
	l.scratch = int(scratch)
	l.timing = timing{}
	return err
}
