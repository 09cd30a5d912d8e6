package tenon_test

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/internal/testing/allocs"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

func arenaBytes(t *testing.T, program *tenon.Program, inputs tenon.Values) int64 {
	need, err := program.MemoryFor(inputs)
	require.NoError(t, err)
	return need.ArenaBytes
}

func TestTheCapAdmitsExactlyTheReportedArena(t *testing.T) {
	weights, inputs := tenon.WithWeights(encoderWeights(t)), tokens(t, 1, 5)
	need := arenaBytes(t, load(t, encoder, weights), inputs)

	runner, outputs := newRunner(t, load(t, encoder, weights, tenon.WithMemoryCap(need))), tenon.Values{}
	require.NoError(t, runner.RunInto(t.Context(), inputs, outputs))
	assert.Equal(t, need, runner.HeldBytes())
	ctx := t.Context()
	assert.Zero(t, allocs.PerRun(10, func() { _ = runner.RunInto(ctx, inputs, outputs) }))

	program := load(t, encoder, weights, tenon.WithMemoryCap(need-1))
	_, err := program.Run(t.Context(), inputs)
	require.ErrorIs(t, err, tenon.ErrOutOfMemory)
	assert.Zero(t, program.HeldBytes(), "it is refused before it starts")
}

// doubling takes memory that no plan knows of: each call doubles a vector, and keeps its own.
const doubling = `
def @double(%i: int32, %v: Tensor[(?), float32]) -> float32 {
  if (%i == 0) { sum(%v) } else { @double(%i - 1, concatenate((%v, %v))) + max(%v) }
}
def @main(%i: int32) { @double(%i, ones(shape=[16], dtype="float32")) }`

func TestABurstStaysWithinTheCap(t *testing.T) {
	const limit = 700 << 10
	weights := encoderWeights(t)
	for name, c := range map[string]struct {
		source  string
		weights tenon.Values
		inputs  func(i int) tenon.Values
	}{
		"planned": {encoder, weights, func(i int) tenon.Values { return tokens(t, 1+i%3, 20+5*i) }},
		"growing": {doubling, nil, func(i int) tenon.Values { return tenon.Values{"i": scalar(int32(12 - i%3))} }},
	} {
		t.Run(name, func(t *testing.T) {
			free := load(t, c.source, tenon.WithWeights(c.weights))
			capped := load(t, c.source, tenon.WithWeights(c.weights), tenon.WithMemoryCap(limit))
			var burst sync.WaitGroup
			for i := range 24 {
				inputs, run := c.inputs(i), capped.Run
				want, err := free.Run(t.Context(), inputs)
				require.NoError(t, err)
				if i%2 == 0 {
					run = newRunner(t, capped).Run // Its arena stays, idle, until another run needs the room.
				}
				burst.Go(func() {
					for range 5 {
						got, err := run(t.Context(), inputs)
						if assert.NoError(t, err) {
							assert.Equal(t, want, got)
						}
						assert.LessOrEqual(t, capped.HeldBytes(), int64(limit))
					}
				})
			}
			burst.Wait()
			require.NoError(t, capped.Trim())
			assert.Zero(t, capped.HeldBytes())
		})
	}
}

func TestARunThatOutgrowsTheCapFails(t *testing.T) {
	program := load(t, doubling, tenon.WithMemoryCap(64<<10))
	for range 2 {
		_, err := program.Run(t.Context(), tenon.Values{"i": scalar(14)})
		require.ErrorIs(t, err, tenon.ErrOutOfMemory)
		_, err = program.Run(t.Context(), tenon.Values{"i": scalar(3)})
		require.NoError(t, err)
	}
}

// gated holds an arena of a little more than its input until its queue gives it a batch.
const gated = `
def @main(%x: Tensor[(n), float32]) {
  let %held = cumsum(%x, axis=0);
  let %batch = device.infeed(shapes=[[1]], dtypes=["float32"]);
  sum(%held * %batch.1.0)
}`

// A visitor is a run of gated.
type visitor struct {
	runner *tenon.Runner
	queue  *transfer.Queue
	cancel func()
	err    chan error
}

func visit(t *testing.T, program *tenon.Program, kibibytes int) *visitor {
	ctx, cancel := context.WithCancel(t.Context())
	queue, err := transfer.NewQueue(1)
	require.NoError(t, err)
	v := &visitor{newRunner(t, program), queue, cancel, make(chan error, 1)}
	go func() {
		_, err := v.runner.Stream(ctx, tenon.Values{"x": tensor.Vector(make([]float32, kibibytes<<8)...)}, v.queue, nil)
		v.err <- err
	}()
	synctest.Wait()
	return v
}

func (v *visitor) running() bool {
	synctest.Wait()
	return v.runner.HeldBytes() > 0 && len(v.err) == 0
}

func (v *visitor) finish() error {
	v.queue.Close()
	return <-v.err
}

func TestWaitersGoInOrderAndCanLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		program := load(t, gated, tenon.WithThreads(1), tenon.WithMemoryCap(100<<10))
		first, large, small := visit(t, program, 60), visit(t, program, 80), visit(t, program, 1)
		require.True(t, first.running())
		require.False(t, large.running())
		require.False(t, small.running(), "it would fit, but the large one came before it")

		large.cancel()
		require.ErrorIs(t, <-large.err, context.Canceled)
		require.True(t, small.running())

		large = visit(t, program, 80)
		require.NoError(t, first.finish())
		require.True(t, large.running())
		assert.Zero(t, first.runner.HeldBytes(), "its idle arena has made room")

		late := visit(t, program, 80)
		require.NoError(t, program.Close())
		for _, v := range []*visitor{small, large, late} {
			assert.ErrorIs(t, <-v.err, tenon.ErrClosed)
		}
	})
}

// endless is one kernel that would take minutes, on no memory to speak of.
const endless = `
def @main(%x: Tensor[(n, 16), float32]) {
  let %q = expand_dims(%x, axis=0);
  nn.batch_matmul(nn.softmax(nn.batch_matmul(%q, %q, transpose_b=True)), %q, transpose_b=False)
}`

func endlessInputs() tenon.Values {
	x, _ := tensor.Zeros(tensor.Float32, 1<<20, 16) // The size is a constant.
	return tenon.Values{"x": x}
}

func TestCancellationReachesInsideAKernel(t *testing.T) {
	runner := newRunner(t, load(t, endless, tenon.WithThreads(1)))
	cause := errors.New("the client has gone")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, cause)
	defer cancel()
	_, err := runner.Run(ctx, endlessInputs())
	require.Equal(t, cause, err)

	_, err = runner.Run(t.Context(), tenon.Values{"x": wave(t, 3, 16)})
	assert.NoError(t, err)
}

func TestALargeResultIsWholeOrCancelled(t *testing.T) {
	program := load(t, `def @main(%x: Tensor[(2048, 1024), float32]) { copy(%x) }`)
	x, cause := wave(t, 2048, 1024), errors.New("the client has gone")
	for patience := time.Microsecond; ; patience *= 2 {
		ctx, cancel := context.WithTimeoutCause(t.Context(), patience, cause)
		outputs, err := program.Run(ctx, tenon.Values{"x": x})
		cancel()
		if err == nil {
			assert.True(t, bytes.Equal(x.Bytes(), outputs["output0"].Bytes()))
			return
		}
		require.Equal(t, cause, err)
	}
}

func TestCloseStopsARun(t *testing.T) {
	for source, inputs := range map[string]tenon.Values{endless: endlessInputs(), countdown: {"steps": scalar(-1)}} {
		program := load(t, source, tenon.WithThreads(1))
		runner := newRunner(t, program)
		time.AfterFunc(20*time.Millisecond, func() { _ = runner.Close() })
		_, err := runner.Run(t.Context(), inputs)
		require.ErrorIs(t, err, tenon.ErrClosed)

		time.AfterFunc(20*time.Millisecond, func() { _ = program.Close() })
		_, err = program.Run(t.Context(), inputs)
		require.ErrorIs(t, err, tenon.ErrClosed)
	}
}

func TestNothingIsWrittenAfterACancelledRunReturns(t *testing.T) {
	runner, inputs := newRunner(t, load(t, endless, tenon.WithThreads(4))), endlessInputs()
	outputs := tenon.Values{}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, runner.RunInto(ctx, inputs, outputs), context.DeadlineExceeded)

	require.NoError(t, runner.Trim()) // The arena is unmapped, so that a worker which touched it would crash.
	var written []byte
	if y := outputs["output0"]; y != nil {
		written = y.Bytes()
	}
	for i := range written {
		written[i] = 0xff
	}
	time.Sleep(20 * time.Millisecond)
	assert.Equal(t, len(written), bytes.Count(written, []byte{0xff}))
}

func TestARunNeedNotWaitForItsCompilation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := passes.Pass{Name: "slow", Run: func(*ir.Module, passes.Config) error {
			time.Sleep(time.Hour)
			return nil
		}}
		program := loadONNX(t, summing, tenon.WithThreads(1), tenon.WithPasses(append(passes.Pipeline(), slow)))
		impatient := func(axis string) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			inputs, start := literals(program, "int32[1,2] 3 4", axis), time.Now()
			_, err := program.Run(ctx, inputs)
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Equal(t, time.Second, time.Since(start))
			clear(inputs["axes"].Bytes())
		}
		impatient("int64[1] 1")
		impatient("int64[1] 1")
		assertGives(t, "int32[1] 7")(program.Run(t.Context(), literals(program, "int32[1,2] 3 4", "int64[1] 1")))
		assert.Equal(t, 1, program.Compilations())

		impatient("int64[1] 0")
		require.NoError(t, program.Close(), "it waits for the compilation, which reads the model")
	})
}

func TestAFaultInTheDataNamesItsNode(t *testing.T) {
	const huge = "4611686018427387904"
	table, x, n := ox.Weight("table", "float32[3] 1 2 3"), ox.Input("x", "float32[a]"), ox.Input("n", "int64[]")
	list := ox.Weight("one", "int64[1] 1")
	for name, c := range map[string]struct {
		model []byte
		bad   []string
		is    error // Nil for a bad index.
	}{
		"Gather":          {ox.File(18, "y", table, ox.Input("i", "int64[a]"), ox.Op("y = Gather(table, i)")), []string{"int64[2] 0 3"}, nil},
		"GatherElements":  {ox.File(18, "y", table, ox.Input("i", "int32[a]"), ox.Op("y = GatherElements(table, i)")), []string{"int32[1] -4"}, nil},
		"GatherND":        {ox.File(18, "y", table, ox.Input("i", "int64[a,1]"), ox.Op("y = GatherND(table, i)")), []string{"int64[1,1] " + huge}, nil},
		"ScatterElements": {ox.File(18, "y", table, x, ox.Input("i", "int64[a]"), ox.Op("y = ScatterElements(table, i, x)")), []string{"float32[1] 0", "int64[1] 3"}, nil},
		"ConstantOfShape": {ox.File(18, "y", n, list, ox.Nodes("s = Mul(n, one)\n y = ConstantOfShape(s)")), []string{"int64[] " + huge}, tenon.ErrOverflow},
		"Tile":            {ox.File(18, "y", x, n, list, ox.Nodes("s = Mul(n, one)\n y = Tile(x, s)")), []string{"float32[4] 1 2 3 4", "int64[] " + huge}, tenon.ErrOverflow},
		"Expand":          {ox.File(18, "y", x, n, list, ox.Nodes("s = Mul(n, one)\n y = Expand(x, s)")), []string{"float32[1] 1", "int64[] 1000000000000000"}, tenon.ErrOutOfMemory},
		"Range":           {ox.File(18, "y", n, ox.Weight("z", "int64[] 0"), ox.Weight("step", "int64[] 1"), ox.Op("y = Range(z, n, step)")), []string{"int64[] " + huge}, tenon.ErrOverflow},
		"MatMul":          {ox.File(18, "y", ox.Input("a", "float32[m,k]"), ox.Input("b", "float32[k,n]"), ox.Op("y = MatMul(a, b)")), []string{"float32[4294967296,0]", "float32[0,4294967296]"}, tenon.ErrOverflow},
		"Add":             {ox.File(18, "y", table, x, ox.Op("y = Add(table, x)")), []string{"float32[2] 1 2"}, tenon.ErrShape},
	} {
		t.Run(name, func(t *testing.T) {
			source := loadONNX(t, c.model)
			for _, program := range []*tenon.Program{source, reload(t, source)} {
				_, err := program.Run(t.Context(), literals(program, c.bad...))
				located, ok := errors.AsType[*tenon.Error](err)
				require.True(t, ok, "%v", err)
				assert.Contains(t, located.Span.Node, "("+name+")", "%v", err)
				if c.is == nil {
					assert.ErrorAs(t, err, new(*tenon.IndexError))
				} else {
					assert.ErrorIs(t, err, c.is)
				}
			}
		})
	}
}
