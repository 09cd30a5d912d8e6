package tenon_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/testing/allocs"
	"github.com/tenon/tenon/internal/testing/testdevice"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vm"
)

func TestCompilesOnceForEveryShape(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		weights := encoderWeights(t)
		program := load(t, encoder, tenon.WithWeights(weights), tenon.WithDevice(device))
		for _, size := range [][2]int{{1, 1}, {1, 33}, {4, 7}, {0, 5}, {3, 64}, {1, 33}} {
			inputs := tokens(t, size[0], size[1])
			want := evaluate(t, encoder, weights, inputs)
			for range 4 { // Enough for a device to capture the run, and to replay it.
				got, err := program.Run(t.Context(), inputs)
				require.NoError(t, err)
				assertClose(t, want, got["output0"])
			}
		}
		assert.Equal(t, 1, program.Compilations())
	})
}

func TestRunIntoAllocatesNothing(t *testing.T) {
	runner := newRunner(t, load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithThreads(2)))
	inputs, outputs := []tenon.Values{tokens(t, 2, 9), tokens(t, 8, 200)}, []tenon.Values{{}, {}}
	ctx := t.Context()
	var failure error
	both := func() {
		for i := range inputs {
			if err := runner.RunInto(ctx, inputs[i], outputs[i]); err != nil {
				failure = err
			}
		}
	}
	both()
	first := outputs[0]["output0"]
	assert.Zero(t, allocs.PerRun(10, both))
	require.NoError(t, failure)
	assert.Same(t, first, outputs[0]["output0"])
}

func TestRunIntoNeverWritesOverAnInput(t *testing.T) {
	runner := newRunner(t, load(t, `def @main(%x: Tensor[(n), float32]) { (reverse(%x, axis=0), %x + 1f) }`))
	x := tensor.Vector[float32](1, 2, 3)
	outputs := tenon.Values{"output0": x, "output1": tensor.Vector[float32](0)}
	require.NoError(t, runner.RunInto(t.Context(), tenon.Values{"x": x}, outputs))
	assert.Equal(t, []float32{1, 2, 3}, floats(t, x))
	assert.Equal(t, []float32{3, 2, 1}, floats(t, outputs["output0"]))
	assert.Equal(t, []float32{2, 3, 4}, floats(t, outputs["output1"]))
}

func TestBadInputsShowTheSignature(t *testing.T) {
	program := load(t, `def @main(%left: Tensor[(n, 2), float32], %right: Tensor[(n), float32]) { sum(%left, axis=[1]) + %right }`)
	const signature = "\nthe program takes:\n  left: Tensor[(n, 2), float32]\n  right: Tensor[(n), float32]"
	for want, inputs := range map[string]tenon.Values{
		`input "right" is missing`: {"left": wave(t, 3, 2)},
		"there is no input \"rihgt\"; did you mean right?\ninput \"right\" is missing": {"left": wave(t, 3, 2), "rihgt": wave(t, 3)},
		`there is no input "more"`:                                   {"left": wave(t, 3, 2), "right": wave(t, 3), "more": wave(t, 3)},
		`input "left" is Tensor[(2, 3), float32]`:                    {"left": wave(t, 2, 3), "right": wave(t, 2)},
		`input "right" is int32`:                                     {"left": wave(t, 3, 2), "right": scalar(1)},
		`axis 0 of "right" has extent 1, but axis 0 of "left" has 3`: {"left": wave(t, 3, 2), "right": wave(t, 1)},
	} {
		_, err := program.Run(t.Context(), inputs)
		require.ErrorIs(t, err, tenon.ErrInput)
		assert.EqualError(t, err, "bad input: "+want+signature)
	}
}

func TestAFailedRunNamesItsPlaceAndTheNextOneWorks(t *testing.T) {
	const source = `def @main(%x: Tensor[(n), float32], %y: Tensor[(?), float32], %i: Tensor[(1), int32]) {
  let %sum = %x + %y;
  scatter_elements(%sum, %i, take(%x, %i, axis=0))
}`
	testdevice.Each(t, func(t *testing.T, device string) {
		runner := newRunner(t, load(t, source, tenon.WithDevice(device)))
		run := func(y int, i int32) error {
			_, err := runner.Run(t.Context(), tenon.Values{"x": wave(t, 3), "y": wave(t, y), "i": tensor.Vector(i)})
			return err
		}
		for range 3 {
			err := run(2, 0)
			require.ErrorIs(t, err, ir.ErrShape)
			require.ErrorContains(t, err, "test.relay:2:")
			for range 3 {
				require.NoError(t, run(1, 2))
			}
			err = run(1, 3)
			_, ok := errors.AsType[*kernel.IndexError](err)
			require.True(t, ok, "%v", err)
			require.ErrorContains(t, err, "test.relay:3:3: index 3 is out of range")
		}
	})
}

const countdown = `
def @down(%i: int32, %x: Tensor[(64), float32]) -> Tensor[(64), float32] {
  if (%i == 0) { %x } else { @down(%i - 1, %x + 1f) }
}
def @main(%steps: int32) { @down(%steps, zeros(shape=[64], dtype="float32")) }`

func TestALongLoopTakesTheMemoryOfAShortOne(t *testing.T) {
	runner := newRunner(t, load(t, countdown))
	held := func(steps int32) int64 {
		inputs, outputs := tenon.Values{"steps": scalar(steps)}, tenon.Values{}
		require.NoError(t, runner.RunInto(t.Context(), inputs, outputs))
		assert.InDelta(t, steps, floats(t, outputs["output0"])[63], 0)
		return runner.HeldBytes()
	}
	short := held(10)
	assert.Equal(t, short, held(longLoop))

	inputs, outputs, ctx := tenon.Values{"steps": scalar(1000)}, tenon.Values{}, t.Context()
	assert.Zero(t, allocs.PerRun(3, func() { _ = runner.RunInto(ctx, inputs, outputs) }))
}

// filling sets element i to i, from the last down. With %keep, each old value is read afterwards.
const filling = `
def @fill(%i: int32, %x: Tensor[(n), float32], %kept: Tensor[(n), float32], %keep: bool) -> (Tensor[(n), float32], Tensor[(n), float32]) {
  if (%i < 0) { (%x, %kept) } else {
    let %at = reshape(%i, newshape=[1]);
    let %next = if (%keep) { (%x,) } else { (%kept,) };
    @fill(%i - 1, scatter_elements(%x, %at, cast(%at, dtype="float32")), %next.0, %keep)
  }
}
def @main(%x: Tensor[(n), float32], %last: int32, %keep: bool) { @fill(%last, %x, %x, %keep) }`

func TestAScatterTakesOverOnlyWhatNothingElseHolds(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		program, x := load(t, filling, tenon.WithDevice(device), tenon.WithPoison()), tensor.Vector[float32](9, 9, 9, 9)
		for keep, kept := range [][]float32{{9, 9, 9, 9}, {9, 1, 2, 3}} {
			flag := tensor.FromScalar(tensor.IntScalar(tensor.Bool, int64(keep)))
			out, err := program.Run(t.Context(), tenon.Values{"x": x, "last": scalar(3), "keep": flag})
			require.NoError(t, err)
			assert.Equal(t, []float32{0, 1, 2, 3}, floats(t, out["output0"]))
			assert.Equal(t, kept, floats(t, out["output1"]))
			assert.Equal(t, []float32{9, 9, 9, 9}, floats(t, x))
		}
	})
}

func TestAFailureInThePreludeNamesItsCall(t *testing.T) {
	_, err := load(t, `def @main() { @hd(@tl(Cons(1, Nil))) + 1 }`).Run(t.Context(), nil)
	require.ErrorIs(t, err, vm.ErrNoMatch)
	assert.ErrorContains(t, err, "test.relay:1:15: in @hd: ")
}

func TestCancellation(t *testing.T) {
	testdevice.Each(t, func(t *testing.T, device string) {
		runner := newRunner(t, load(t, countdown, tenon.WithDevice(device)))
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		defer cancel()
		_, err := runner.Run(ctx, tenon.Values{"steps": scalar(-1)})
		require.ErrorIs(t, err, context.DeadlineExceeded)

		out, err := runner.Run(t.Context(), tenon.Values{"steps": scalar(3)})
		require.NoError(t, err)
		assert.InDelta(t, 3, floats(t, out["output0"])[0], 0)
	})
}

func TestManyGoroutinesAndClose(t *testing.T) {
	weights := encoderWeights(t)
	program := load(t, encoder, tenon.WithWeights(weights))
	runner := newRunner(t, program)
	var started, stopped sync.WaitGroup
	for seq := 1; seq <= 6; seq++ {
		inputs := tokens(t, 2, seq)
		want := evaluate(t, encoder, weights, inputs)
		started.Add(1)
		stopped.Go(func() {
			for i := 0; ; i++ {
				got, err := program.Run(t.Context(), inputs)
				if i == 5 || i < 5 && err != nil {
					started.Done()
				}
				if err != nil {
					assert.ErrorIs(t, err, tenon.ErrClosed)
					return
				}
				assert.InDeltaSlice(t, floats(t, want), floats(t, got["output0"]), 1e-5)
			}
		})
	}
	started.Wait()
	require.NoError(t, program.Close())
	stopped.Wait()

	_, err := runner.Run(t.Context(), tokens(t, 1, 1))
	require.ErrorIs(t, err, tenon.ErrClosed)
	_, err = program.Memory(tenon.Dims{"batch": 1, "seq": 1})
	require.ErrorIs(t, err, tenon.ErrClosed)
	assert.NoError(t, runner.Close())
}

func TestLoadFS(t *testing.T) {
	files := fstest.MapFS{"a/count.relay": {Data: []byte("\ufeffdef @main() {\r\n  @length(Cons(1f, Cons(2f, Nil)))\r\n}\r\n")}}
	program, err := tenon.LoadFS(files, "a/count.relay")
	require.NoError(t, err)
	defer program.Close()
	out, err := program.Run(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, int64(2), out["output0"].At(0).Int())
}

func TestProgramsThatCannotRun(t *testing.T) {
	for source, want := range map[string]string{
		`def @other() { 1 }`:                     "test.relay: the module has no @main",
		`def @main(%p: fn () -> int32) { %p() }`: "an input of @main must be a tensor or a tuple of them",
		`def @main() { ref(1) }`:                 "the result of @main must be a tensor or a tuple of them",
	} {
		_, err := tenon.LoadBytes("test.relay", []byte(source))
		assert.ErrorContains(t, err, want)
	}
}
