package tenon_test

import (
	"errors"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

// mappedBytes returns how much of a file that the process has mapped is resident.
func mappedBytes(t *testing.T, path string) int {
	maps, err := os.ReadFile("/proc/self/smaps")
	require.NoError(t, err)
	match := regexp.MustCompile(`(?s)` + regexp.QuoteMeta(path) + `\n.*?\nRss: +(\d+) kB`).FindSubmatch(maps)
	require.NotNil(t, match, "the file is not mapped")
	kibibytes, err := strconv.Atoi(string(match[1]))
	require.NoError(t, err)
	return kibibytes << 10
}

func TestAPackedWeightLeavesNoPageOfItsFile(t *testing.T) {
	path := writeFile(t, "m.onnx", largeModel(t, "p = MatMul(x, w)\n y = Add(p, one)", largeRows, largeColumns))
	program, err := tenon.Load(path)
	require.NoError(t, err)
	defer program.Close()
	_, err = program.Run(t.Context(), tenon.Values{"x": wave(t, 1, largeRows)})
	require.NoError(t, err)
	assert.Zero(t, mappedBytes(t, path))
}

func TestATableStaysInItsFile(t *testing.T) {
	const rows, columns = 1 << 15, 128
	table, err := tensor.Zeros(tensor.Float32, rows, columns)
	require.NoError(t, err)
	model := ox.File(18, "y", ox.Input("i", "int64[n]"), ox.Message(5, ox.TensorFields("table", table)), ox.Op("y = Gather(table, i)"))
	for _, path := range []string{writeFile(t, "m.onnx", model), writeFile(t, "m.tenon", saved(t, loadONNX(t, model)))} {
		program, err := tenon.Load(path)
		require.NoError(t, err)
		_, err = program.Run(t.Context(), literals(program, "int64[2] 5 6"))
		require.NoError(t, err)
		assert.Less(t, mappedBytes(t, path), len(table.Bytes())/2, path) // The system maps up to 2 MiB around a row.
		require.NoError(t, program.Close())
	}
}

// residentBytes returns the memory of the process, less all that Go can give back.
func residentBytes(t *testing.T) int {
	debug.FreeOSMemory()
	fields, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	pages, err := strconv.Atoi(strings.Fields(string(fields))[1])
	require.NoError(t, err)
	return pages * os.Getpagesize()
}

func TestLoadingAndClosingLeavesNothingBehind(t *testing.T) {
	model := ox.File(18, "y", ox.Input("x", "float32[n,160]"), ox.Message(5, ox.TensorFields("w", wave(t, 160, 160))),
		ox.Nodes("p = MatMul(x, w)\n y = MatMul(p, w)"))
	paths := []string{writeFile(t, "m.onnx", model), writeFile(t, "m.tenon", saved(t, loadONNX(t, model)))}
	inputs := tenon.Values{"x": wave(t, 128, 160)}
	cycle := func(times int) {
		for i := range times {
			program, err := tenon.Load(paths[i%2], tenon.WithThreads(2))
			require.NoError(t, err)
			_, err = program.Run(t.Context(), inputs)
			require.NoError(t, errors.Join(err, program.Close()))
		}
	}
	cycle(20)
	resident, goroutines := residentBytes(t), runtime.NumGoroutine()
	cycle(1000)
	assert.Less(t, residentBytes(t), resident+60<<20, "the loads take 180 MiB in all")
	assert.Less(t, runtime.NumGoroutine(), goroutines+100, "each load starts some, of which the last may not have ended yet")
}

func TestNoWorkerSpinsWhileAProgramIsIdle(t *testing.T) {
	used := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano())
	}
	program := load(t, encoder, tenon.WithWeights(encoderWeights(t)), tenon.WithThreads(4))
	_, err := program.Run(t.Context(), tokens(t, 16, 128))
	require.NoError(t, err)
	assert.Eventually(t, func() bool {
		before := used()
		time.Sleep(100 * time.Millisecond)
		return used()-before < time.Millisecond
	}, time.Minute, time.Millisecond)
}

func TestADroppedProgramUnmapsItsFile(t *testing.T) {
	path := writeFile(t, "m.onnx", largeModel(t, "y = MatMul(x, w)", largeRows, largeColumns))
	isMapped := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		return err != nil || strings.Contains(string(maps), path)
	}
	program, err := tenon.Load(path)
	require.NoError(t, err)
	require.True(t, isMapped())
	runtime.KeepAlive(program)
	collectUntil(t, func() bool { return !isMapped() })
}
