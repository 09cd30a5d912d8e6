package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/collective"
	_ "github.com/tenon/tenon/collective/mpi"  // For mpirun.
	_ "github.com/tenon/tenon/collective/nccl" // For ranks on different GPUs.
)

// rankMark stands for the rank in a path or a device's name.
const rankMark = "{rank}"

func forRank(s string, rank int) string { return strings.ReplaceAll(s, rankMark, strconv.Itoa(rank)) }

func (f *programFlags) addRanksTo(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.ranks, "ranks", 0, "the size of the group that runs the program; "+rankMark+" in a path stands for the rank")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if cmd.Flags().Changed("ranks") && f.ranks < 1 {
			return errors.New("--ranks must be 1 or more")
		}
		return nil
	}
}

// forRank returns the flags as one rank reads them.
func (f programFlags) forRank(rank int) *programFlags {
	f.inputs = eachForRank(f.inputs, rank)
	f.weights = eachForRank(f.weights, rank)
	f.device = forRank(f.device, rank)
	return &f
}

func eachForRank(specs []string, rank int) []string {
	own := make([]string, len(specs))
	for i, spec := range specs {
		own[i] = forRank(spec, rank)
	}
	return own
}

// join returns the ranks that this process runs: all those of --ranks, the one that mpirun has made
// it, or none. Under a launcher that cannot connect its tasks it runs none, unless --ranks asks for a
// group, and loading then refuses a program that needs one.
func (f *programFlags) join(o collective.Options) ([]*collective.Executor, error) {
	e, err := collective.Join(o)
	switch {
	case errors.Is(err, collective.ErrNotLaunched) && f.ranks == 0:
		return nil, nil
	case errors.Is(err, collective.ErrUnsupportedLauncher) && f.ranks <= 1:
		return nil, nil
	case errors.Is(err, collective.ErrNotLaunched):
		group, err := collective.NewGroup(f.ranks, o)
		if err != nil {
			return nil, usageError{err}
		}
		return group, nil
	case err != nil:
		return nil, err
	case f.ranks != 0 && f.ranks != e.Size():
		return nil, usageError{fmt.Errorf("--ranks is %d, but mpirun has started %d", f.ranks, e.Size())}
	}
	return []*collective.Executor{e}, nil
}

// share gives one of the ranks of this process its part of the machine, unless the flags say
// otherwise: a GPU in turn, and an equal share of the threads.
func (f *programFlags) share(rank, ranksInProcess int) *programFlags {
	f = f.forRank(rank)
	f.threads = cmp.Or(f.threads, max(runtime.GOMAXPROCS(0)/ranksInProcess, 1))
	if ranksInProcess == 1 {
		return f.onOwnDevice(collective.CurrentTask())
	}
	f.device = deviceInTurn(f.device, rank)
	return f
}

// onOwnDevice gives the tasks that a launcher has started on one machine its GPUs in turn.
func (f programFlags) onOwnDevice(task collective.Task) *programFlags {
	if task.HasPeers() {
		f.device = deviceInTurn(f.device, task.LocalRank)
	}
	return &f
}

// deviceInTurn turns a kind of device, such as "cuda", into the one that falls to a rank, counted
// among the ranks of this machine. A name that has a number already is left as it is.
func deviceInTurn(name string, localRank int) string {
	driver := backend.Drivers()[name]
	if driver == nil {
		return name
	}
	count, err := driver.Count()
	if err != nil || count <= 1 {
		return name // Opening the device reports any error.
	}
	return fmt.Sprint(name, ":", localRank%count)
}

// runRanks runs the program on the ranks of this process, and gives their results only if the whole
// group succeeds.
func runRanks(cmd *cobra.Command, f *programFlags, path string, ranks []*collective.Executor, output string) error {
	all, errs := make([]*results, len(ranks)), make([]error, len(ranks))
	var wg sync.WaitGroup
	for i, e := range ranks {
		wg.Go(func() {
			s, err := f.share(e.Rank(), len(ranks)).read(forRank(path, e.Rank()))
			if err == nil {
				s.options = append(s.options, tenon.WithGroup(e))
				all[i], err = s.run(cmd.Context())
			}
			if err != nil {
				e.Abort(err)
				err = e.Err() // The first cause, which every rank has.
			}
			errs[i] = cmp.Or(err, e.Close())
		})
	}
	clearLine := terminalOf(cmd.ErrOrStderr()).show("running", nil)
	wg.Wait()
	clearLine()
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i, e := range ranks {
		if err := all[i].giveAsRank(e.Rank(), output, cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

// giveAsRank prints a summary, or writes a file. If the ranks share its name, only rank 0 does.
func (r *results) giveAsRank(rank int, output string, stdout io.Writer) error {
	if output != "" && rank != 0 && !strings.Contains(output, rankMark) {
		return nil
	} else if output != "" {
		return r.give(forRank(output, rank), stdout)
	}
	var summary bytes.Buffer // In one write, since mpirun mixes the ranks' output.
	if err := r.summarise(&summary, fmt.Sprintf("rank %d\t", rank)); err != nil {
		return err
	}
	_, err := summary.WriteTo(stdout)
	return err
}
