package collective_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/collective"
)

func TestTheTaskUnderEachLauncher(t *testing.T) {
	for _, c := range []struct {
		name, environment     string
		rank, localRank, size int
	}{
		{"none", "", 0, 0, 0},
		{"Open MPI", "OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 OMPI_COMM_WORLD_LOCAL_RANK=2", 5, 2, 8},
		{"Hydra", "PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=2", 5, 2, 8},
		{"Hydra with a port", "PMI_ID=0 MPI_LOCALNRANKS=2 MPI_LOCALRANKID=0", 0, 0, 2},
		{"Hydra with one task", "PMI_RANK=0 PMI_SIZE=1 MPI_LOCALRANKID=0", 0, 0, 1},
		{"Hydra in Slurm", "PMI_RANK=5 PMI_SIZE=8 MPI_LOCALRANKID=2 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=0", 5, 2, 8},
		{"srun", "SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=2", 5, 2, 8},
		{"srun with PMI", "PMI_RANK=5 PMI_SIZE=8 SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 SLURM_LOCALID=2", 5, 2, 8},
		{"srun with one task", "SLURM_PROCID=0 SLURM_NTASKS=1 SLURM_STEP_NUM_TASKS=1", 0, 0, 1},
		{"a batch script", "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_LOCALID=0", 0, 0, 1},
		{"PMIx", "PMIX_RANK=3", 3, 3, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			for setting := range strings.FieldsSeq(c.environment) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv(name, value)
			}
			task := collective.CurrentTask()
			assert.Equal(t, collective.Task{Launcher: task.Launcher, Rank: c.rank, LocalRank: c.localRank, Size: c.size}, task)

			_, err := collective.Join(collective.Options{}) // No launcher is registered in this test.
			if c.size > 1 {
				require.ErrorIs(t, err, collective.ErrUnsupportedLauncher)
				assert.NotErrorIs(t, err, collective.ErrNotLaunched)
			} else {
				assert.ErrorIs(t, err, collective.ErrNotLaunched)
			}
		})
	}
}
