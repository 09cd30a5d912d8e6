package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/backend/backendtest"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/collective/internal/conformance"
	"github.com/tenon/tenon/internal/native"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

// TestMain makes the test binary a rank, if mpirun has started it with the name of a role. If a
// folder follows, a rank that fails leaves the cause there.
func TestMain(m *testing.M) {
	if os.Getenv("OMPI_COMM_WORLD_SIZE") == "" {
		os.Exit(m.Run())
	}
	rank, err := os.Getenv("OMPI_COMM_WORLD_RANK"), play(os.Args[1])
	if err == nil {
		return
	}
	if len(os.Args) > 2 {
		err = errors.Join(err, bearWitness(os.Args[2], rank, err))
	}
	fmt.Printf("rank %s says: %v\n", rank, err)
	os.Exit(1)
}

// witnesses are the ranks, of three, that wait for the last.
var witnesses = []string{"0", "1"}

// bearWitness writes a rank's cause to a file, and waits for those of the witnesses, since mpirun
// ends every rank once one has exited.
func bearWitness(folder, rank string, cause error) error {
	path := filepath.Join(folder, rank)
	if err := errors.Join(os.WriteFile(path+".new", []byte(cause.Error()), 0o600), os.Rename(path+".new", path)); err != nil {
		return err
	}
	return native.Poll(func(time.Duration) (bool, error) {
		return !slices.ContainsFunc(witnesses, func(witness string) bool {
			_, err := os.Stat(filepath.Join(folder, witness))
			return err != nil
		}), nil
	})
}

func play(role string) error {
	var o collective.Options
	if role == "late" {
		o.Timeout = 200 * time.Millisecond
	}
	e, err := collective.Join(o)
	if err != nil {
		return err
	}
	if _, err := collective.Join(o); err == nil {
		return errors.New("joined twice")
	}
	d, err := backend.Open("host", backend.Options{Threads: 1})
	if err != nil {
		return err
	}
	if err := roles[role](context.Background(), e, d); err != nil {
		return err
	}
	return e.Close()
}

type role func(ctx context.Context, e *collective.Executor, d backend.Device) error

var roles = map[string]role{
	"conform": func(ctx context.Context, e *collective.Executor, d backend.Device) error {
		if e.Rank()%2 == 1 {
			d = backendtest.Remote(d)
		}
		cases := conformance.Cases(e.Size(), conformance.Numeric...)
		if e.Size() == 3 {
			cases = append(cases, conformance.Large(3)...)
		}
		return conformance.Run(ctx, e, d, cases)
	},
	"crosswise": crosswise,
	"disagree": lastRank(func(ctx context.Context, e *collective.Executor, d backend.Device) error {
		return e.Run(ctx, 0, sum(d, make([]float32, 2)))
	}),
	"abort": lastRank(func(_ context.Context, e *collective.Executor, _ backend.Device) error {
		e.Abort(errors.New("the disk is full"))
		return e.Err()
	}),
	"leave": lastRank(func(context.Context, *collective.Executor, backend.Device) error { return nil }),
	"late": lastRank(func(context.Context, *collective.Executor, backend.Device) error {
		time.Sleep(time.Hour)
		return nil
	}),
	"killed": lastRank(func(context.Context, *collective.Executor, backend.Device) error {
		self, err := os.FindProcess(os.Getpid())
		if err != nil {
			return err
		}
		return self.Kill()
	}),
	"time the ring": timed(ringAllReduce),
	"time MPI":      timed(nativeAllReduce),
}

// lastRank returns a role in which one rank does f, while the others wait for it in an all-reduce.
func lastRank(f role) role {
	return func(ctx context.Context, e *collective.Executor, d backend.Device) error {
		if e.Rank() == e.Size()-1 {
			return f(ctx, e, d)
		}
		return e.Run(ctx, 0, sum(d, make([]float32, 1)))
	}
}

// sum returns an all-reduce of data, on a stream of its own.
func sum(d backend.Device, data []float32) collective.Call {
	s, _ := d.NewStream() // The executor refuses nil.
	in := tensor.Vector(data...).Bytes()
	return collective.Call{
		Op:     collective.Op{Kind: collective.AllReduce, Reducer: kernel.Sum, DType: tensor.Float32, Shape: []int{len(data)}},
		Device: d, Stream: s, In: backend.HostBuffer(in), Out: backend.HostBuffer(make([]byte, len(in))),
	}
}

// crosswise has each of two ranks delay a different one of two reductions.
func crosswise(ctx context.Context, e *collective.Executor, d backend.Device) error {
	calls, outcomes := []collective.Call{sum(d, []float32{1}), sum(d, []float32{10})}, make(chan error)
	for _, key := range []int{e.Rank(), 1 - e.Rank()} {
		if err := e.Start(ctx, collective.Key(key), calls[key], func(err error) { outcomes <- err }); err != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	if err := errors.Join(<-outcomes, <-outcomes); err != nil {
		return err
	}
	for key, want := range []float64{2, 20} {
		if got := tensor.LoadScalar(tensor.Float32, calls[key].Out.Bytes()).Float(); got != want {
			return fmt.Errorf("key %d has %v, want %v", key, got, want)
		}
	}
	return nil
}
