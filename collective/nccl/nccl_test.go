package nccl

import (
	"fmt"
	"os"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/backend"
	_ "github.com/tenon/tenon/backend/cuda"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/collective/internal/conformance"
	"github.com/tenon/tenon/internal/testing/nativetest"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
)

func TestAgainstTheHeader(t *testing.T) {
	claims := []string{
		fmt.Sprint("sizeof(ncclUniqueId) == ", uniqueIDBytes), "ncclSuccess == 0", "sizeof(ncclResult_t) == 4",
		"std::is_pointer_v<ncclComm_t>",
	}
	for _, c := range dtypes {
		claims = append(claims, fmt.Sprint(c.name, " == ", c.value))
	}
	for _, c := range reducers {
		claims = append(claims, fmt.Sprint(c.name, " == ", c.value))
	}
	nativetest.Check(t, "TENON_NCCL_HEADERS", "nccl.h", library, claims)
}

func TestEveryRankNeedsItsOwnGPU(t *testing.T) {
	assert.True(t, distinct([][]byte{[]byte("a"), []byte("b")}))
	assert.False(t, distinct([][]byte{[]byte("a"), []byte("b"), []byte("a")}))
	assert.False(t, distinct([][]byte{[]byte("a"), nil}), "a rank without NCCL")
}

func TestWhatNCCLWouldGetWrongIsLeftToTheRing(t *testing.T) {
	supports := func(kind collective.Kind, r kernel.Reducer, d tensor.DType) bool {
		return new(communicator).Supports(collective.Op{Kind: kind, Reducer: r, DType: d})
	}
	assert.True(t, supports(collective.AllReduce, kernel.Sum, tensor.BFloat16))
	assert.True(t, supports(collective.ReduceScatter, kernel.Minimum, tensor.Int32))
	assert.True(t, supports(collective.AllGather, "", tensor.Int16))
	assert.False(t, supports(collective.AllReduce, kernel.Maximum, tensor.Float32))
	assert.False(t, supports(collective.AllReduce, kernel.Sum, tensor.Int16))
}

// gpus returns the number of CUDA devices, real or not, and skips the test if there are none.
func gpus(t *testing.T) int {
	n, err := backend.Drivers()["cuda"].Count()
	if err != nil || n == 0 {
		t.Skipf("there is no GPU: %v", err)
	}
	return n
}

// run checks a group whose ranks take the GPUs in turn.
func run(t *testing.T, ranks int, wrap func(backend.Device) backend.Device) {
	dtypes, n := conformance.Numeric, gpus(t)
	if testing.Short() || ranks > 3 { // Each dtype and group has kernels of its own to compile.
		dtypes = []tensor.DType{tensor.Float32}
	}
	cases := conformance.Cases(ranks, dtypes...)
	if ranks <= 3 && !testing.Short() {
		cases = append(cases, conformance.Large(ranks)...)
	}
	require.NoError(t, conformance.RunGroup(t.Context(), ranks, func(rank int) (backend.Device, error) {
		d, err := backend.Open(fmt.Sprint("cuda:", rank%n), backend.Options{})
		if err != nil {
			return nil, err
		}
		return wrap(d), nil
	}, cases))
}

func TestTheRingOnGPUs(t *testing.T) {
	t.Setenv(variable, "off")
	for ranks := 1; ranks <= 8; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) { run(t, ranks, func(d backend.Device) backend.Device { return d }) })
	}
}

// A watched device counts its events, of which NCCL takes one for each call, and the ring none.
type watched struct {
	backend.Device
	events *atomic.Int64
}

func (w watched) NewEvent() (backend.Event, error) {
	w.events.Add(1)
	return w.Device.NewEvent()
}

func TestNCCL(t *testing.T) {
	n := gpus(t)
	if os.Getenv(variable) == "" {
		if err := library.Load(); err != nil {
			t.Skip(err)
		}
	} else if os.Getenv(variable) == "off" {
		t.Skipf("%s is off", variable)
	}
	var calls atomic.Int64
	watch := func(d backend.Device) backend.Device { return watched{d, &calls} }
	run(t, n, watch)
	t.Logf("NCCL ran %d calls on %d GPUs", calls.Load(), n)
	assert.Positive(t, calls.Swap(0))
	run(t, n+1, watch)
	assert.Zero(t, calls.Load(), "ranks that share a GPU use the ring")
}
