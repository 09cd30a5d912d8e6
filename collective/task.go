package collective

import (
	"errors"
	"fmt"
	"os"
	"strconv"
)

// ErrUnsupportedLauncher means that the process is one of several tasks, and cannot reach the others.
var ErrUnsupportedLauncher = errors.New("the tasks of this job cannot be joined into a group")

// A Task is the place of a process in the job that a launcher has started. The zero Task is that of a
// process which was started on its own.
type Task struct {
	// Launcher says what started the job, as "Slurm's srun".
	Launcher string
	// Rank counts the task among all those of the job, and LocalRank among those on its machine. Both
	// start from 0. The local rank is the one to pick a GPU by.
	Rank, LocalRank int
	// Size is the number of tasks in the job. If the launcher does not say, it is the least that there
	// can be.
	Size int
}

// HasPeers reports whether the job has other tasks.
func (t Task) HasPeers() bool { return t.Size > 1 }

// String describes the task, as "task 1 of a job that Slurm's srun has started".
func (t Task) String() string {
	return fmt.Sprintf("task %d of a job that %s has started", t.Rank, t.Launcher)
}

const openMPI = "Open MPI's mpirun"

// remedy says how to get a group, when [Join] has found no launcher for the task.
func (t Task) remedy() string {
	if t.Launcher == openMPI {
		return "import the package collective/mpi"
	}
	return "start it with " + openMPI + ", or run all the ranks in a job of one task"
}

// launcherVariables are the environment variables by which a launcher tells a process its place.
type launcherVariables struct {
	launcher   string
	rank, size string
	localRanks []string // The first that is set holds the local rank.
}

// otherLocalRanks are set by Hydra, which is the launcher of MPICH and Intel MPI, by MVAPICH, by Cray's
// PALS and by Slurm. Each of them may speak PMI or PMIx, which give no local rank of their own.
var otherLocalRanks = []string{"MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "PALS_LOCAL_RANKID", "SLURM_LOCALID"}

// knownLaunchers lists the launchers of MPI before Slurm's, and the first that
// matches wins. Inside a Slurm job, an MPI launcher uses srun to start one
// daemon on each machine, so its tasks inherit Slurm's variables from that
// daemon, and those do not describe the task.
var knownLaunchers = []launcherVariables{
	{openMPI, "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", []string{"OMPI_COMM_WORLD_LOCAL_RANK"}},
	{"MPICH's mpiexec or another PMI launcher", "PMI_RANK", "PMI_SIZE", otherLocalRanks},
	{"MPICH's mpiexec", "PMI_ID", "MPI_LOCALNRANKS", otherLocalRanks}, // With -pmi-port, it gives only the local size.
	// SLURM_NTASKS will not do for the size: a batch script has it too, and is only one process.
	{"Slurm's srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", []string{"SLURM_LOCALID"}},
	{"a PMIx launcher", "PMIX_RANK", "PALS_LOCAL_SIZE", otherLocalRanks},
}

// CurrentTask returns the place of this process, as the environment gives it. It knows Open MPI,
// Slurm, and the launchers that speak PMI or PMIx, such as those of MPICH and Intel MPI.
func CurrentTask() Task {
	for _, variables := range knownLaunchers {
		rank, hasRank := countIn(variables.rank)
		size, hasSize := countIn(variables.size)
		if !hasRank && !hasSize {
			continue
		}
		localRank, hasLocalRank := countIn(variables.localRanks...)
		if !hasLocalRank {
			localRank = rank
		}
		return Task{Launcher: variables.launcher, Rank: rank, LocalRank: localRank, Size: max(size, rank+1)}
	}
	return Task{}
}

// countIn returns the value of the first of some environment variables that holds a whole number.
func countIn(variables ...string) (int, bool) {
	for _, variable := range variables {
		if n, err := strconv.ParseUint(os.Getenv(variable), 10, 30); err == nil {
			return int(n), true
		}
	}
	return 0, false
}
