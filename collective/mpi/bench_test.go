package mpi

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/collective/internal/conformance"
)

// Open MPI's own all-reduce is only a yardstick.
var (
	mpiAllreduce = library.Declare("MPI_Allreduce", "const void*, void*, int, MPI_Datatype, MPI_Op, MPI_Comm")
	floatType    = library.Declare("ompi_mpi_float", "")
	sumOp        = library.Declare("ompi_mpi_op_sum", "")
)

type allReduce func(ctx context.Context, e *collective.Executor, c collective.Call) error

func nativeAllReduce(_ context.Context, _ *collective.Executor, c collective.Call) error {
	return check(mpiAllreduce.Name, mpiAllreduce.Call(
		uintptr(c.In.Addr()), uintptr(c.Out.Addr()), uintptr(c.Shape[0]), floatType.Addr, sumOp.Addr, commWorld.Addr))
}

// median times all-reduces of 16 MiB of float32, from one buffer to another.
func median(ctx context.Context, e *collective.Executor, d backend.Device, f allReduce) (time.Duration, error) {
	c, times := sum(d, slices.Repeat([]float32{1}, 4<<20)), make([]time.Duration, 101)
	for i := range times {
		start := time.Now()
		if err := f(ctx, e, c); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func timed(f allReduce) role {
	return func(ctx context.Context, e *collective.Executor, d backend.Device) error {
		took, err := median(ctx, e, d, f)
		if e.Rank() == 0 {
			fmt.Println(took)
		}
		return err
	}
}

// Each figure is the median of 101 all-reduces on two ranks, each of one thread. Use -benchtime 1x.
func BenchmarkAllReduce16MiB(b *testing.B) {
	b.Run("one process", func(b *testing.B) {
		group, err := collective.NewGroup(2, collective.Options{})
		require.NoError(b, err)
		var took [2]time.Duration
		require.NoError(b, errors.Join(conformance.Each(group, func(e *collective.Executor) error {
			d, err := backend.Open("host", backend.Options{Threads: 1})
			if err != nil {
				return err
			}
			took[e.Rank()], err = median(b.Context(), e, d, ringAllReduce)
			return errors.Join(err, d.Close(), e.Close())
		})...))
		b.ReportMetric(float64(took[0]), "ns/op")
	})
	for _, which := range []string{"the ring", "MPI"} {
		b.Run("two processes by "+which, func(b *testing.B) {
			output, err := mpirun(b, 2, os.Args[0], "time "+which)
			require.NoError(b, err, output)
			lines := strings.Fields(output)
			took, err := time.ParseDuration(lines[len(lines)-1])
			require.NoError(b, err, output)
			b.ReportMetric(float64(took), "ns/op")
		})
	}
}

func ringAllReduce(ctx context.Context, e *collective.Executor, c collective.Call) error {
	return e.Run(ctx, 0, c)
}
