package transfer_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

var errFault = errors.New("a fault")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

type fixture struct {
	*testing.T
	*transfer.Manager
	device  backend.Device
	stream  backend.Stream
	counter *backendtest.Counter
}

func open(t *testing.T, wrap func(backend.Device) backend.Device) *fixture {
	counter := &backendtest.Counter{}
	d := counter.Wrap(wrap(must(backend.Open("host", backend.Options{Threads: 1}))))
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return &fixture{t, transfer.New(d), d, must(d.NewStream()), counter}
}

func itself(d backend.Device) backend.Device { return d }

// onBoth runs a test on the host and on a 32-bit accelerator, in a bubble where a call that blocks
// when it should not is a deadlock.
func onBoth(t *testing.T, test func(f *fixture)) {
	for name, wrap := range map[string]func(backend.Device) backend.Device{"host": itself, "remote": backendtest.Remote} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(open(t, wrap)) }) })
	}
}

func (f *fixture) gate(outcome error) (release func()) {
	opened := make(chan struct{})
	require.NoError(f, f.stream.Callback(func() error { <-opened; return outcome }))
	release = sync.OnceFunc(func() { close(opened) })
	f.Cleanup(release)
	return release
}

func (f *fixture) bytes(b backend.Buffer) []byte {
	data := make([]byte, b.Len())
	require.NoError(f, errors.Join(f.stream.Download(data, b), f.stream.Wait()))
	return data
}

func (f *fixture) read(t *transfer.Tree) transfer.Value {
	return must(f.Read(f.Context(), f.stream, must(t.Shape.Zeros()), t))
}

// blocked starts a call, checks that it blocks, and returns where its result will arrive.
func blocked(t require.TestingT, call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	require.Empty(t, result)
	return result
}

func leaf(data []uint8, shape ...int) transfer.Value {
	return transfer.Value{Tensor: must(tensor.New(data, shape...))}
}

func tuple(elements ...transfer.Value) transfer.Value { return transfer.Value{Tuple: elements} }

// nested has the nodes 0: root, 1: bytes, 2: inner, 3: floats, 4: the empty tuple, 5: no elements.
func nested() transfer.Value {
	return tuple(leaf([]uint8{1, 2, 3}, 3), tuple(transfer.Value{Tensor: tensor.Vector[float32](4, 5)}, tuple()), leaf([]uint8{}, 0, 2))
}

func TestNestedTuplesAndTheirTables(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tree := must(f.Alloc(nested().Shape()))
		assert.Equal(f, "(uint8[3], (float32[2], ()), uint8[0 2])", tree.Shape.String())
		require.NoError(f, f.ToDevice(f.stream, tree, nested()))
		assert.Equal(f, nested(), f.read(tree))
		assert.Equal(f, nested().Tuple[1], f.read(must(tree.Elements())[1]))

		pointer := map[int]tensor.DType{4: tensor.Uint32, 8: tensor.Uint64}[f.device.Describe().PointerSize]
		for node, elements := range map[int][]int{0: {1, 2, 5}, 2: {3, 4}, 4: {}} {
			table := must(tensor.FromBytes(pointer, f.bytes(tree.Buffers[node]), len(elements)))
			for i, element := range elements {
				assert.Equal(f, tree.Buffers[element].Addr(), table.At(i).Bits())
			}
		}
		root := f.bytes(tree.Buffers[0])
		require.NoError(f, errors.Join(f.stream.Fill(tree.Buffers[0], 0), f.WriteTables(f.stream, tree)))
		assert.Equal(f, root, f.bytes(tree.Buffers[0]))

		assert.Equal(f, 1, f.counter.Take().Allocs)
		require.NoError(f, f.Free(tree))
		assert.Zero(f, f.device.Stats().Bytes)
		require.ErrorIs(f, f.Free(tree), backend.ErrFreed)
	})
}

// narrow claims pointers that its addresses do not fit in.
type narrow struct{ backend.Device }

func (narrow) Describe() backend.Description { return backend.Description{PointerSize: 1} }

func TestAnAddressMustFitItsPointer(t *testing.T) {
	f := open(t, func(d backend.Device) backend.Device { return narrow{d} })
	require.ErrorContains(t, f.WriteTables(f.stream, must(f.Alloc(nested().Shape()))), "does not fit in 1 bytes")
}

func TestBadShapes(t *testing.T) {
	f := open(t, itself)
	for _, s := range []transfer.Shape{
		{Extents: []int{2}},
		{DType: tensor.Int8, Extents: []int{-1}},
		{DType: tensor.Int8, Tuple: []transfer.Shape{{}}},
		{DType: tensor.Int8, Extents: []int{2, 2}, Order: []int{1, 1}},
		{DType: tensor.Int8, Extents: []int{2, 2}, Order: []int{0}},
		{DType: tensor.Int8, Extents: []int{1 << 31}, Dynamic: true},
	} {
		require.ErrorIs(t, errorOf(f.Alloc(transfer.Shape{Tuple: []transfer.Shape{s}})), tensor.ErrShape)
	}
	assert.Zero(t, f.counter.Take())
}

func TestRelayout(t *testing.T) {
	f := open(t, backendtest.Remote)
	rapid.Check(t, func(t *rapid.T) {
		extents := rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "extents")
		order := rapid.Permutation([]int{0, 1, 2, 3}[:len(extents)]).Draw(t, "order")
		src := must(tensor.Zeros(tensor.Int16, extents...))
		for i := range src.Len() {
			src.Set(i, tensor.IntScalar(tensor.Int16, int64(257*i)))
		}
		tree := must(f.Alloc(transfer.Shape{DType: tensor.Int16, Extents: extents, Order: order}))
		require.NoError(t, f.ToDevice(f.stream, tree, transfer.Value{Tensor: src}))

		var view kernel.Layout
		for _, axis := range order {
			view.Shape, view.Strides = append(view.Shape, extents[axis]), append(view.Strides, kernel.Dense(extents...).Strides[axis])
		}
		want := make([]byte, len(src.Bytes()))
		copier := &kernel.Kernel{Family: kernel.Map{}, Operands: []tensor.DType{tensor.Int16}, Epilogue: kernel.Expr{{Op: kernel.Load, DType: tensor.Int16}}}
		require.NoError(t, kernel.Reference(copier, kernel.Call{Operands: []kernel.Layout{view}, Result: kernel.Dense(view.Shape...)}, [][]byte{src.Bytes()}, want))
		assert.Equal(t, want, f.bytes(tree.Buffers[0]))
		assert.Equal(t, src.Bytes(), f.read(tree).Tensor.Bytes())
	})
}

func TestDynamicExtents(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tree := must(f.Alloc(transfer.Shape{DType: tensor.Uint8, Extents: []int{3, 2}, Order: []int{1, 0}, Dynamic: true}))
		v := leaf([]uint8{1, 2, 3, 4}, 2, 2)
		require.NoError(f, f.ToDevice(f.stream, tree, v))
		assert.Equal(f, []byte{1, 3, 2, 4, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0}, f.bytes(tree.Buffers[0]))
		assert.Equal(f, v, f.read(tree))

		require.ErrorIs(f, f.ToDevice(f.stream, tree, leaf([]uint8{1, 2, 3}, 1, 3)), transfer.ErrShape)
		require.ErrorIs(f, errorOf(f.Read(f.Context(), nil, v, tree)), transfer.ErrShape, "a destination must have room for the bound")
		for _, garbage := range []byte{0x01, 0xff} {
			require.NoError(f, f.stream.Fill(tree.Buffers[0], garbage))
			require.ErrorContains(f, errorOf(f.Read(f.Context(), f.stream, must(tree.Shape.Zeros()), tree)), "the device gives extents")
		}
	})
}

func TestEverythingIsCheckedFirst(t *testing.T) {
	onBoth(t, func(f *fixture) {
		gone := must(f.device.Alloc(8, 4))
		require.NoError(f, f.device.Free(gone))
		buffer := func(b backend.Buffer) func(*transfer.Tree, *transfer.Value) {
			return func(t *transfer.Tree, _ *transfer.Value) { t.Buffers[3] = b }
		}
		value := func(replacement transfer.Value) func(*transfer.Tree, *transfer.Value) {
			return func(_ *transfer.Tree, v *transfer.Value) { v.Tuple[1].Tuple[0] = replacement }
		}
		for i, tc := range []struct {
			spoil func(*transfer.Tree, *transfer.Value)
			want  error
		}{
			{buffer(must(f.device.Alloc(7, 4))), backend.ErrBounds},
			{buffer(must(f.device.Alloc(9, 4))), backend.ErrBounds},
			{buffer(gone), backend.ErrFreed},
			{buffer(must(open(f.T, itself).device.Alloc(8, 4))), backend.ErrForeign},
			{value(transfer.Value{Tensor: tensor.Vector[int32](4, 5)}), transfer.ErrShape},
			{value(transfer.Value{Tensor: must(tensor.Zeros(tensor.Float32, 1, 2))}), transfer.ErrShape},
			{value(tuple()), transfer.ErrShape},
			{func(t *transfer.Tree, _ *transfer.Value) { t.Buffers = t.Buffers[:5] }, transfer.ErrShape},
			{func(_ *transfer.Tree, v *transfer.Value) { v.Tuple = v.Tuple[:2] }, transfer.ErrShape},
		} {
			tree, v := must(f.Alloc(nested().Shape())), nested()
			tc.spoil(tree, &v)
			f.counter.Take()
			for _, err := range []error{
				f.ToDevice(f.stream, tree, v), f.Write(f.Context(), f.stream, tree, v), errorOf(f.Read(f.Context(), f.stream, v, tree)),
				f.FromDevice(f.stream, v, tree, func(transfer.Value, error) { f.Error("it was called") }),
			} {
				require.ErrorIs(f, err, tc.want, "case %d", i)
			}
			assert.Zero(f, f.counter.Take(), "case %d", i)
		}
	})
}

func TestTransfersDoNotBlockAndKeepTheirOrder(t *testing.T) {
	onBoth(t, func(f *fixture) {
		shape := nested().Shape()
		shape.Tuple[0].Dynamic = true
		tree, src := must(f.Alloc(shape)), nested()
		release := f.gate(nil)
		require.NoError(f, f.ToDevice(f.stream, tree, src))
		for _, t := range src.Leaves() {
			clear(t.Bytes())
		}
		got := make(chan transfer.Value, 1)
		require.NoError(f, f.FromDevice(f.stream, must(shape.Zeros()), tree, func(v transfer.Value, err error) {
			assert.NoError(f, err)
			got <- v
		}))
		require.NoError(f, errors.Join(f.ToDevice(f.stream, tree, src), f.Free(tree)))
		synctest.Wait()
		assert.Empty(f, got)
		release()
		assert.Equal(f, nested(), <-got)
	})
}

func TestTheCallbackGetsAFailure(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tree, status := must(f.Alloc(nested().Shape())), make(chan error)
		release := f.gate(errFault)
		require.NoError(f, f.FromDevice(f.stream, nested(), tree, func(_ transfer.Value, err error) { status <- err }))
		release()
		require.ErrorIs(f, <-status, errFault)
		require.ErrorIs(f, f.FromDevice(f.stream, nested(), tree, func(transfer.Value, error) { f.Error("it was called") }), errFault)
	})
}

func TestBlockingCallsWaitForTheirParent(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tree := must(f.Alloc(nested().Shape()))
		release := f.gate(nil)
		require.NoError(f, f.stream.Fill(tree.Buffers[1], 9))
		ctx, cancel := context.WithCancel(f.Context())
		read := blocked(f, func() error { return errorOf(f.Read(ctx, f.stream, nested(), tree)) })
		cancel()
		require.ErrorIs(f, <-read, context.Canceled)

		write := blocked(f, func() error { return f.Write(f.Context(), f.stream, tree, nested()) })
		release()
		require.NoError(f, <-write)
		assert.Equal(f, nested(), f.read(tree))
	})
}

func TestBlockingCallsRunInsideCallbacks(t *testing.T) {
	onBoth(t, func(f *fixture) {
		tree := must(f.Alloc(nested().Shape()))
		got := must(tree.Shape.Zeros())
		require.NoError(f, errors.Join(f.stream.Callback(func() error {
			return errors.Join(f.Write(f.Context(), nil, tree, nested()), errorOf(f.Read(f.Context(), nil, got, tree)))
		}), f.stream.Wait()))
		assert.Equal(f, nested(), got)
	})
}

func TestFlatLists(t *testing.T) {
	for _, f := range []*fixture{open(t, itself), open(t, backendtest.Remote)} {
		src, dst := nested().Leaves(), must(nested().Shape().Zeros()).Leaves()
		buffers := []backend.Buffer{must(f.device.Alloc(3, 1)), must(f.device.Alloc(8, 4)), {}}
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			require.NoError(t, errors.Join(f.Upload(f.stream, buffers, src), f.Download(f.stream, dst, buffers), f.stream.Wait()))
		}))
		assert.Equal(t, src, dst)

		f.counter.Take()
		require.ErrorIs(t, f.Upload(f.stream, buffers[:2], src), transfer.ErrShape)
		require.ErrorContains(t, f.Upload(f.stream, buffers, slices.Concat(src[:2], src[:1])), "tensor 2, uint8[3]: out of bounds")
		require.ErrorContains(t, f.Download(f.stream, append(dst[:2], nil), buffers), "tensor 2 is nil")
		assert.Zero(t, f.counter.Take())
	}
}

func Example() {
	device := must(backend.Open("host", backend.Options{}))
	defer device.Close()
	m, stream := transfer.New(device), must(device.NewStream())

	matrix := transfer.Value{Tensor: must(tensor.New([]uint8{1, 2, 3, 4, 5, 6}, 2, 3))}
	columnMajor := matrix.Shape()
	columnMajor.Order = []int{1, 0}
	tree := must(m.Alloc(transfer.Shape{Tuple: []transfer.Shape{matrix.Shape(), columnMajor}}))
	err := errors.Join(m.ToDevice(stream, tree, transfer.Value{Tuple: []transfer.Value{matrix, matrix}}), stream.Wait())
	fmt.Printf("%d %d %v\n", tree.Buffers[1].Bytes(), tree.Buffers[2].Bytes(), err)
	// Output: [1 2 3 4 5 6] [1 4 2 5 3 6] <nil>
}
