package scoped_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/backend/scoped"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

const f32 = tensor.Float32

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// dirty is a device whose fresh memory is not zero.
type dirty struct{ backend.Device }

func (d dirty) Alloc(size, align int) (backend.Buffer, error) {
	b, err := d.Device.Alloc(size, align)
	if err != nil {
		return b, err
	}
	return b, d.Fill(b, 0xff)
}

func open(t *testing.T) backend.Device {
	d := must(backend.Open("host", backend.Options{Threads: 1, Quota: 1 << 20}))
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return dirty{d}
}

// three has fields of 12, 64 and 68 bytes.
func three() scoped.Layout {
	return must(scoped.Padded(f32, []types.Shape{types.Ints(3), types.Ints(4, 4), types.Ints(17)}))
}

func claimThree(s *scoped.Step, id int) []scoped.Tensor {
	return []scoped.Tensor{must(s.Claim(id+1, 12)), must(s.Claim(id+2, 64)), must(s.Claim(id+3, 68))}
}

func TestSymbolicLayouts(t *testing.T) {
	n, c := types.Sym("n"), types.Sym("c")
	assert.Equal(t, "{Tensor[(n, c + 3, 5), float32] [{0 (n, 3, 5) (5 * c + 15, 5, 1)} {15 (n, c, 5) (5 * c + 15, 5, 1)}] []}",
		fmt.Sprint(must(scoped.Sliced(f32, []types.Shape{{n, types.Int(3), types.Int(5)}, {n, c, types.Int(5)}}, 1))))
	assert.Equal(t, "{Tensor[(32 * n + 16), float32] [{0 (n, 32) (32, 1)} {32 * n () ()}] [{32 * n + 1 (15) (1)}]}",
		fmt.Sprint(must(scoped.Padded(f32, []types.Shape{{n, types.Int(32)}, {}}))))
}

func TestFieldsAndPaddingTileTheBacking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := map[string]int64{}
		symbol := func(name string) types.Dim {
			values[name] = rapid.Int64Range(0, 9).Draw(t, name)
			return types.Sym(name)
		}
		eval := func(d types.Dim) int64 {
			return must(d.Eval(func(name string) (int64, bool) { return values[name], true }))
		}
		axis, d := rapid.IntRange(0, 1).Draw(t, "axis"), tensor.DType(rapid.IntRange(1, 13).Draw(t, "dtype"))
		common := types.Shape{symbol("rows"), symbol("columns")}
		shapes := []types.Shape{common, common.With(axis, symbol("a")), common.With(axis, symbol("b"))}
		padded := must(scoped.Padded(d, shapes))
		for _, f := range padded.Fields {
			assert.Zero(t, eval(f.Offset)*int64(d.Size())%64)
		}
		for _, l := range []scoped.Layout{padded, must(scoped.Sliced(d, shapes, axis))} {
			uses := make([]int, eval(l.Backing.Shape.Len()))
			for _, f := range slices.Concat(l.Fields, l.Padding) {
				last := len(f.Shape) - 1
				for i := range eval(f.Shape.Len()) {
					uses[eval(f.Offset)+i/eval(f.Shape[last])*eval(f.Strides[0])+i%eval(f.Shape[last])]++
				}
			}
			assert.Equal(t, slices.Repeat([]int{1}, len(uses)), uses)
		}
	})
}

func TestBadLayouts(t *testing.T) {
	square := types.Ints(2, 2)
	for message, err := range map[string]error{
		"at least one field": errorOf(scoped.Padded(f32, nil)),
		"unsupported dtype":  errorOf(scoped.Padded(0, []types.Shape{square})),
		"negative extent":    errorOf(scoped.Padded(f32, []types.Shape{types.Ints(-1)})),
		"overflows":          errorOf(scoped.Padded(f32, []types.Shape{types.Ints(math.MaxInt64 / 2)})),
		"no axis 2":          errorOf(scoped.Sliced(f32, []types.Shape{square}, 2)),
		"shape (2), which":   errorOf(scoped.Sliced(f32, []types.Shape{square, types.Ints(2)}, 1)),
		"shape (3, 2)":       errorOf(scoped.Sliced(f32, []types.Shape{square, types.Ints(3, 2)}, 1)),
	} {
		assert.ErrorContains(t, err, message)
	}
}

func TestBadAllocations(t *testing.T) {
	d := open(t)
	s := scoped.NewStep(d)
	must(s.Allocate("first", 10, three(), 3))
	outside := three()
	outside.Fields[2].Offset = types.Int(60)
	for message, err := range map[string]error{
		`in use: backing "first" has 10`: errorOf(s.Allocate("x", 7, three(), 3)),
		`in use: backing "first" has 13`: errorOf(s.Allocate("x", 13, three(), 3)),
		"out of range":                   errorOf(s.Allocate("x", math.MaxInt, three(), 3)),
		"expect 0 claims":                errorOf(s.Allocate("x", 0, three(), 0)),
		"expect 4 claims":                errorOf(s.Allocate("x", 0, three(), 4)),
		"0 fields":                       errorOf(s.Allocate("x", 0, scoped.Layout{}, 1)),
		"not constant":                   errorOf(s.Allocate("x", 0, must(scoped.Padded(f32, []types.Shape{{types.Sym("n")}})), 1)),
		"out of device memory":           errorOf(s.Allocate("x", 0, must(scoped.Padded(f32, []types.Shape{types.Ints(1 << 20)})), 1)),
		"field 2: out of bounds":         errorOf(s.Allocate("x", 0, outside, 3)),
	} {
		require.ErrorContains(t, err, message)
	}
	assert.EqualValues(t, 256, d.Stats().Bytes)
	require.NoError(t, errorOf(s.Allocate("x", 0, three(), 3)), "a failure leaves its ids free")
}

func TestPaddingIsZeroed(t *testing.T) {
	b := must(scoped.NewStep(open(t)).Allocate("b", 0, three(), 3))
	dirt := func(n int) []byte { return slices.Repeat([]byte{0xff}, n) }
	assert.Equal(t, slices.Concat(dirt(12), make([]byte, 52), dirt(64+68), make([]byte, 60)), b.Tensor().Buffer.Bytes())
}

func TestClaims(t *testing.T) {
	d := open(t)
	s := scoped.NewStep(d)
	b := must(s.Allocate("b", 10, three(), 2))
	require.ErrorIs(t, errorOf(s.Claim(10, 256)), scoped.ErrUnknownID)
	require.ErrorIs(t, errorOf(s.Claim(14, 12)), scoped.ErrUnknownID)
	require.ErrorIs(t, errorOf(s.Claim(11, 64)), scoped.ErrMismatch)

	first := must(s.Claim(11, 12))
	require.ErrorIs(t, errorOf(s.Claim(11, 12)), scoped.ErrClaimed)
	require.NoError(t, s.Release(first))
	require.ErrorIs(t, errorOf(s.Claim(11, 12)), scoped.ErrClaimed)
	require.ErrorIs(t, s.Release(first), backend.ErrFreed)

	last := must(s.Claim(13, 68))
	assert.Equal(t, b.Tensor().Buffer.Addr()+128, last.Buffer.Addr())
	require.ErrorIs(t, errorOf(s.Claim(12, 64)), scoped.ErrUnknownID, "the claims are used up")
	require.ErrorIs(t, s.Release(b.Tensor()), backend.ErrForeign)
	require.ErrorIs(t, scoped.NewStep(d).Release(last), backend.ErrForeign)
	assert.EqualValues(t, 256, d.Stats().Bytes)
	require.NoError(t, s.Release(last))
	assert.Zero(t, d.Stats().Bytes)
	require.NoError(t, errorOf(s.Allocate("again", 10, three(), 2)))
}

func TestCloseDropsLeftovers(t *testing.T) {
	d := open(t)
	s := scoped.NewStep(d)
	must(s.Allocate("unclaimed", 0, three(), 3))
	b := must(s.Allocate("unreleased", 4, three(), 3))
	fields := claimThree(s, 4)
	require.NoError(t, s.Close())
	require.NoError(t, s.Close())
	assert.Zero(t, d.Stats().Bytes)
	for _, err := range []error{errorOf(s.Claim(1, 12)), s.Release(fields[0]), errorOf(s.Allocate("late", 9, three(), 1))} {
		require.ErrorIs(t, err, backend.ErrClosed)
	}
	require.ErrorIs(t, errorOf(b.Concat(f32, nil, fields)), backend.ErrFreed)
}

func TestConcatAndSplitCopyNothing(t *testing.T) {
	var counter backendtest.Counter
	d := counter.Wrap(open(t))
	s, stream := scoped.NewStep(d), must(d.NewStream())
	b := must(s.Allocate("b", 0, must(scoped.Sliced(tensor.Int64, []types.Shape{types.Ints(2, 1), types.Ints(2, 0), types.Ints(2, 2)}, 1)), 3))
	fields := []scoped.Tensor{must(s.Claim(1, 16)), must(s.Claim(2, 0)), must(s.Claim(3, 32))}
	for _, f := range fields {
		producer := must(d.Bind(&kernel.Kernel{Family: kernel.Iota{}, Value: tensor.Int64}, kernel.Call{Result: f.Layout}))
		require.NoError(t, stream.Launch(producer, []backend.Buffer{f.Buffer}))
	}
	require.NoError(t, stream.Wait())
	counter.Take()

	whole := must(b.Concat(tensor.Int64, nil, fields))
	assert.Equal(t, kernel.Dense(2, 3), whole.Layout)
	assert.Equal(t, tensor.Vector[int64](0, 0, 1, 1, 2, 3).Bytes(), whole.Buffer.Bytes())
	flat := must(b.Concat(tensor.Int64, []int{6}, fields))
	assert.Equal(t, kernel.Dense(6), flat.Layout)
	assert.Equal(t, fields, must(b.Split(flat, fields)))
	assert.Zero(t, counter.Take())
}

func TestConcatAndSplitCheckEverything(t *testing.T) {
	s := scoped.NewStep(open(t))
	b, other := must(s.Allocate("b", 0, three(), 3)), must(s.Allocate("other", 4, three(), 3))
	fields, others := claimThree(s, 0), claimThree(s, 4)
	for name, tc := range map[string]struct {
		spoil func(inputs []scoped.Tensor) []scoped.Tensor
		want  error
	}{
		"too few":   {func(in []scoped.Tensor) []scoped.Tensor { return in[:2] }, scoped.ErrMismatch},
		"dtype":     {func(in []scoped.Tensor) []scoped.Tensor { in[2].DType = tensor.Int32; return in }, scoped.ErrMismatch},
		"shape":     {func(in []scoped.Tensor) []scoped.Tensor { in[1].Layout = kernel.Dense(16); return in }, scoped.ErrMismatch},
		"swapped":   {func(in []scoped.Tensor) []scoped.Tensor { in[0], in[1] = in[1], in[0]; return in }, scoped.ErrMismatch},
		"elsewhere": {func(in []scoped.Tensor) []scoped.Tensor { in[2] = others[2]; return in }, backend.ErrBounds},
		"within an element": {func(in []scoped.Tensor) []scoped.Tensor {
			in[1].Buffer = must(b.Tensor().Buffer.Sub(65, 64))
			return in
		}, scoped.ErrMismatch},
		"strides": {func(in []scoped.Tensor) []scoped.Tensor { in[1].Layout.Strides = []int{1, 4}; return in }, scoped.ErrMismatch},
		"overlap": {func(in []scoped.Tensor) []scoped.Tensor {
			in[1].Buffer = must(b.Tensor().Buffer.Sub(8, 64))
			return in
		}, scoped.ErrMismatch},
	} {
		inputs := tc.spoil(slices.Clone(fields))
		whole, err := b.Concat(f32, nil, inputs)
		require.ErrorIs(t, err, tc.want, name)
		assert.Zero(t, whole, name)
		parts, err := b.Split(b.Tensor(), inputs)
		require.ErrorIs(t, err, tc.want, name)
		assert.Nil(t, parts, name)
	}
	// One of two backings lies before the other.
	both := fmt.Sprint(errorOf(b.Concat(f32, nil, others)), errorOf(other.Concat(f32, nil, fields)))
	assert.Contains(t, both, "starts before")
	assert.Contains(t, both, "ends after")

	retyped := b.Tensor()
	retyped.DType = tensor.Int32
	for _, err := range []error{
		errorOf(b.Concat(tensor.Int32, nil, fields)), errorOf(b.Concat(f32, []int{65}, fields)), errorOf(b.Concat(f32, []int{63}, fields)),
		errorOf(b.Split(retyped, fields)), errorOf(b.Split(other.Tensor(), fields)),
	} {
		require.ErrorIs(t, err, scoped.ErrMismatch)
	}
}
