package mpi

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/testing/nativetest"
	"github.com/tenon/tenon/tensor"
)

// hang is far longer than any job here takes, and shorter than a rank's own deadline.
const hang = 4 * time.Minute

func needMPI(t testing.TB) {
	if os.Getenv("TENON_TEST_MPI") == "" {
		t.Skip("TENON_TEST_MPI is not set: run make test-mpi")
	}
}

// mpirun runs a job on this machine alone, over shared memory unless the arguments say otherwise.
func mpirun(t testing.TB, ranks int, args ...string) (string, error) {
	needMPI(t)
	ctx, cancel := context.WithTimeout(t.Context(), hang)
	defer cancel()
	cmd := exec.CommandContext(ctx, "mpirun", append([]string{"--oversubscribe", "-n", strconv.Itoa(ranks)}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // It then ends its ranks.
	cmd.Env = append(os.Environ(), "OMPI_MCA_plm=isolated", "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader",
		"OMPI_MCA_oob_tcp_if_include=lo", "OMPI_MCA_btl_tcp_if_include=lo")
	if os.Geteuid() == 0 {
		cmd.Env = append(cmd.Env, "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1")
	}
	output, err := cmd.CombinedOutput()
	require.NoError(t, ctx.Err(), "the job hangs:\n%s", output)
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return string(output), err
}

func TestAgainstTheHeader(t *testing.T) {
	nativetest.Check(t, "TENON_MPI_HEADERS", "mpi.h", library, []string{
		fmt.Sprint("MPI_THREAD_SERIALIZED == ", threadSerialized), fmt.Sprint("MPI_ANY_SOURCE == ", anySource),
		fmt.Sprint("MPI_MAX_ERROR_STRING == ", maxErrorString), "MPI_SUCCESS == 0", "MPI_STATUS_IGNORE == nullptr",
		"std::is_pointer_v<MPI_Request>",
	})
}

func TestOutsideMPIRunNothingIsLoaded(t *testing.T) {
	_, err := collective.Join(collective.Options{})
	require.ErrorIs(t, err, collective.ErrNotLaunched)
	assert.Zero(t, mpiInitThread.Addr)
}

func TestEveryOperationMatchesTheReference(t *testing.T) {
	for ranks := 1; ranks <= 8; ranks++ {
		output, err := mpirun(t, ranks, os.Args[0], "conform")
		require.NoError(t, err, "%d ranks:\n%s", ranks, output)
	}
	output, err := mpirun(t, 3, "--mca", "btl", "self,tcp", os.Args[0], "conform")
	require.NoError(t, err, "over the loopback interface:\n%s", output)
}

func TestKeysAreNeverPairedCrosswise(t *testing.T) {
	output, err := mpirun(t, 2, os.Args[0], "crosswise")
	require.NoError(t, err, output)
}

func TestEveryRankGetsTheCause(t *testing.T) {
	for role, want := range map[string]string{
		"disagree": "the ranks disagree: rank 0 runs all_reduce(sum) on float32[1], but rank 2 runs all_reduce(sum) on float32[2]",
		"abort":    "rank 2: the disk is full",
		"leave":    "rank 2: it has left the group",
		"late":     "it has not arrived within 200ms",
	} {
		t.Run(role, func(t *testing.T) {
			folder := t.TempDir()
			output, err := mpirun(t, 3, os.Args[0], role, folder)
			require.Error(t, err, output)
			for _, rank := range witnesses {
				cause, err := os.ReadFile(filepath.Join(folder, rank))
				require.NoError(t, err, output)
				assert.Contains(t, string(cause), want)
			}
		})
	}
}

func TestAKilledRankEndsTheJob(t *testing.T) {
	output, err := mpirun(t, 3, os.Args[0], "killed")
	require.Error(t, err, output)
	assert.Contains(t, output, "signal 9")
}

func TestTheCommandLine(t *testing.T) {
	needMPI(t)
	dir := t.TempDir()
	tenon, program := filepath.Join(dir, "tenon"), filepath.Join(dir, "mean.relay")
	built, err := exec.CommandContext(t.Context(), "go", "build", "-o", tenon, "../../cmd/tenon").CombinedOutput()
	require.NoError(t, err, "%s", built)
	require.NoError(t, os.WriteFile(program, []byte(`def @main(%x: Tensor[(n), int32]) {
		concatenate((collective.all_reduce(%x, op="mean"), collective.all_gather(%x) + collective.rank()))
	}`), 0o644))
	for rank, x := range [][]int32{{10}, {20}, {60}, {1, 2}} {
		require.NoError(t, tensor.WriteFile(filepath.Join(dir, fmt.Sprint("x", rank, ".npy")), map[string]*tensor.Tensor{"x": tensor.Vector(x...)}))
	}
	run := []string{tenon, "run", program, "--input", "x=" + filepath.Join(dir, "x{rank}.npy"), "--output", filepath.Join(dir, "y{rank}.npy")}

	output, err := mpirun(t, 4, run...)
	require.Error(t, err, output)
	assert.Contains(t, output, "rank 0 runs all_reduce(mean) on int32[1], but rank 3 runs all_reduce(mean) on int32[2]")
	assert.NoFileExists(t, filepath.Join(dir, "y0.npy"))

	output, err = mpirun(t, 3, run...)
	require.NoError(t, err, output)
	for rank := range int32(3) {
		y, err := tensor.ReadFile(filepath.Join(dir, fmt.Sprint("y", rank, ".npy")))
		require.NoError(t, err)
		assert.Equal(t, tensor.Vector(30, 10+rank, 20+rank, 60+rank).Bytes(), y[""].Bytes())
	}

	output, err = mpirun(t, 1, append([]string{"-x", "TENON_MPI=libtenon-absent.so"}, run...)...)
	require.Error(t, err)
	assert.Contains(t, output, "cannot load Open MPI")
}
