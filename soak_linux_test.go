package tenon_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

var soakTime = flag.Duration("soak", 500*time.Millisecond, "how long TestSoak runs")

// A job is some inputs, and either the one output that they give or a test of their error.
type job struct {
	inputs tenon.Values
	want   *tensor.Tensor
	fails  func(error) bool
}

// A workload is a program's file, and a source of jobs for it.
type workload struct {
	path    string
	options []tenon.Option
	draw    func(*rand.Rand) job
}

func is(target error) func(error) bool { return func(err error) bool { return errors.Is(err, target) } }

// encoderWorkload has 1,000 shapes, under a cap that holds only a few of the largest.
func encoderWorkload(t *testing.T, arenaLimit int64) workload {
	const batches, lengths = 20, 50
	weights := encoderWeights(t)
	rows := make([]*tensor.Tensor, lengths) // The plain evaluator's result for one row of each length.
	for i := range rows {
		rows[i] = evaluate(t, encoder, weights, tokens(t, 1, 1+i))
	}
	path := writeFile(t, "encoder.tenon", saved(t, load(t, encoder, tenon.WithWeights(weights))))
	return workload{path, []tenon.Option{tenon.WithMemoryCap(1 << 20), tenon.WithArenaLimit(arenaLimit)}, func(random *rand.Rand) job {
		batch, length := 1+random.IntN(batches), 1+random.IntN(lengths)
		switch chance := random.IntN(20); {
		case chance == 0:
			return job{inputs: tenon.Values{"ids": rows[0]}, fails: is(tenon.ErrInput)}
		case chance == 1 && arenaLimit == 0:
			return job{inputs: tokens(t, 500, lengths), fails: is(tenon.ErrOutOfMemory)}
		}
		return job{inputs: tenon.Values{"ids": stacked(tokens(t, 1, length)["ids"], batch)}, want: stacked(rows[length-1], batch)}
	}}
}

// stacked repeats a tensor along its first axis.
func stacked(x *tensor.Tensor, times int) *tensor.Tensor {
	shape := slices.Concat([]int{times * x.Shape()[0]}, x.Shape()[1:])
	y, _ := tensor.FromBytes(x.DType(), slices.Repeat(x.Bytes(), times), shape...) // The sizes agree.
	return y
}

// variantWorkload needs more variants than a program keeps, and so never stops compiling.
func variantWorkload(t *testing.T) workload {
	return workload{writeFile(t, "squeezing.onnx", squeezing), nil, func(random *rand.Rand) job {
		x, y := squeezingCase(1 + int(random.ExpFloat64()*6))
		return job{inputs: tenon.Values{"x": ox.Literal(x)}, want: ox.Literal(y)}
	}}
}

// lookupWorkload has sizes that come from the data, bad indices, and sizes that overflow.
func lookupWorkload(t *testing.T) workload {
	model := ox.File(18, "y", ox.Input("i", "int64[1]"), ox.Input("n", "int64[1]"), ox.Weight("table", "float32[3] 0 1 2"),
		ox.Nodes("row = Gather(table, i)\n times = Abs(n)\n many = Tile(row, times)\n y = Sqrt(many)"))
	return workload{writeFile(t, "lookup.onnx", model), nil, func(random *rand.Rand) job {
		i, n := random.Int64N(2), 1+random.Int64N(50_000)
		j := job{want: stacked(tensor.Vector(float32(i)), int(n))}
		switch random.IntN(10) {
		case 0:
			i, j.fails = 3+random.Int64N(1<<40), func(err error) bool { return errors.As(err, new(*tenon.IndexError)) }
		case 1:
			n, j.fails = 1<<62, is(tenon.ErrOverflow)
		}
		j.inputs = tenon.Values{"i": tensor.Vector(i), "n": tensor.Vector(n)}
		return j
	}}
}

// A soak is workloads that are being served. The program of each is replaced now and then.
type soak struct {
	*testing.T
	workloads []workload
	programs  []atomic.Pointer[tenon.Program]

	right, refused, cancelled, closed atomic.Int64
}

func (s *soak) replace(i int) {
	program, err := tenon.Load(s.workloads[i].path, s.workloads[i].options...)
	if err != nil {
		s.Error(err)
	} else if old := s.programs[i].Swap(program); old != nil {
		assert.NoError(s, old.Close())
	}
}

// client makes a few requests of one program, through a runner of its own or not.
func (s *soak) client(random *rand.Rand) {
	i := random.IntN(len(s.workloads))
	program := s.programs[i].Load()
	run := program.Run
	if runner, err := program.NewRunner(); err == nil {
		defer func() { assert.NoError(s, runner.Close()) }()
		run = []func(context.Context, tenon.Values) (tenon.Values, error){run, runner.Run}[random.IntN(2)]
	}
	for range 1 + random.IntN(20) {
		patience := time.Hour
		if random.IntN(4) == 0 {
			patience = time.Duration(random.ExpFloat64() * float64(300*time.Microsecond))
		}
		ctx, cancel := context.WithTimeout(s.Context(), patience)
		j := s.workloads[i].draw(random)
		outputs, err := run(ctx, j.inputs)
		cancel()
		switch {
		case errors.Is(err, context.DeadlineExceeded) && patience < time.Hour:
			s.cancelled.Add(1)
		case errors.Is(err, tenon.ErrClosed) && program != s.programs[i].Load():
			s.closed.Add(1)
		case j.fails != nil:
			assert.True(s, j.fails(err), "%v gave %v", j.inputs, err)
			s.refused.Add(1)
		case assert.NoError(s, err) && assert.Len(s, outputs, 1):
			for _, got := range outputs {
				assert.True(s, nearlyEqual(j.want, got), "%v gave a wrong %v", j.inputs, got)
			}
			s.right.Add(1)
		}
	}
	// The first program lives through the whole soak, so that anything which it accumulates shows.
	if chance := random.IntN(2000); chance < 5 && i > 0 {
		s.replace(i)
	} else if chance == 5 {
		err := program.Trim()
		assert.True(s, err == nil || errors.Is(err, tenon.ErrClosed), "%v", err)
	}
}

func nearlyEqual(want, got *tensor.Tensor) bool {
	a, _ := tensor.Data[float32](want)
	b, _ := tensor.Data[float32](got)
	return slices.Equal(want.Shape(), got.Shape()) && slices.EqualFunc(a, b, func(x, y float32) bool { return max(x-y, y-x) <= 1e-5 })
}

// TestSoak serves many clients at once, in rounds. Memory must not grow after the second.
func TestSoak(t *testing.T) {
	const clients, rounds = 8, 10
	s := &soak{T: t, workloads: []workload{encoderWorkload(t, 0), encoderWorkload(t, 128<<10), variantWorkload(t), lookupWorkload(t)}}
	s.programs = make([]atomic.Pointer[tenon.Program], len(s.workloads))
	for i := range s.workloads {
		s.replace(i)
		defer func() { assert.NoError(t, s.programs[i].Load().Close()) }()
	}
	require.False(t, t.Failed())
	var resident []int
	for round := 0; round < rounds && !t.Failed(); round++ {
		var serving sync.WaitGroup
		end := time.Now().Add(*soakTime / rounds)
		for client := range clients {
			serving.Go(func() {
				for random := rand.New(rand.NewPCG(uint64(round), uint64(client))); time.Now().Before(end) && !t.Failed(); {
					s.client(random)
				}
			})
		}
		serving.Wait()
		resident = append(resident, residentBytes(t))
		t.Logf("%d right, %d refused, %d cancelled, %d closed; %.1f MiB resident, %d goroutines",
			s.right.Load(), s.refused.Load(), s.cancelled.Load(), s.closed.Load(), float64(resident[round])/(1<<20), runtime.NumGoroutine())
	}
	require.Len(t, resident, rounds)
	if *soakTime >= time.Minute { // A short one is still filling its caches.
		const slackBytes = 8 << 20
		assert.Less(t, slices.Max(resident[2:]), resident[1]+slackBytes)
	}
}
