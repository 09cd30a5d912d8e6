package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func runCommand() *cobra.Command {
	var f programFlags
	var output string
	var group collective.Options
	cmd := command("run FILE", "Run a program, and write its results or print a summary of them", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if group.Timeout <= 0 {
			return usageError{errors.New("--rank-timeout must be positive")}
		}
		if err := refuseBinaryOnTerminal(cmd, output); err != nil {
			return err
		}
		if err := f.openStdin(cmd, args[0]); err != nil {
			return err
		}
		ranks, err := f.join(group)
		if err != nil {
			return err
		}
		if ranks != nil {
			return runRanks(cmd, &f, args[0], ranks, output)
		}
		noteUnused(cmd, "without a group of ranks", "rank-timeout")
		return runAlone(cmd, &f, args[0], output)
	})
	f.addTo(cmd)
	cmd.Flags().StringVar(&output, "output", "", "the `file` to write (.npz, .safetensors, .params, or .npy for one result), or - for .npz on standard output")
	cmd.Flags().DurationVar(&group.Timeout, "rank-timeout", collective.DefaultTimeout, "the longest that one rank waits for another")
	return cmd
}

// runAlone runs a program without a group. If the process is one of several tasks that a launcher has
// started, each runs on its own, with its own paths and its own GPU.
func runAlone(cmd *cobra.Command, f *programFlags, path, output string) error {
	task := collective.CurrentTask()
	s, err := f.forRank(task.Rank).onOwnDevice(task).read(forRank(path, task.Rank))
	if err != nil {
		return err
	}
	clearLine := terminalOf(cmd.ErrOrStderr()).show("running", nil)
	r, err := s.run(cmd.Context())
	clearLine()
	if err != nil {
		return err
	}
	if task.HasPeers() && (output == "" || output == standardStream) { // The tasks share standard output.
		return r.giveAsRank(task.Rank, output, cmd.OutOrStdout())
	}
	return r.give(forRank(output, task.Rank), cmd.OutOrStdout())
}

// results are the outputs of a run, in order.
type results struct {
	names   []string
	tensors tenon.Values
}

func (s *session) run(ctx context.Context) (*results, error) {
	r := &results{}
	return r, s.withProgram(func(program *tenon.Program) (err error) {
		r.tensors, err = runStep(ctx, program, s.inputs)
		for _, port := range program.Outputs() {
			if !slices.Contains(r.names, port.Name) { // A model may list one output twice.
				r.names = append(r.names, port.Name)
			}
		}
		for _, state := range program.States() {
			r.names = append(r.names, state.Output)
		}
		return err
	})
}

// give writes the results to a file, or prints a summary if none is named.
func (r *results) give(output string, stdout io.Writer) error {
	switch output {
	case "":
		return r.summarise(stdout, "")
	case standardStream:
		return buffered(stdout, func(w io.Writer) error { return tensor.WriteNPZ(w, r.tensors, r.names...) })
	}
	return tensor.WriteFile(output, r.tensors, r.names...)
}

// summarise prints a line for each result, which begins with prefix.
func (r *results) summarise(w io.Writer, prefix string) error {
	table := newTable(w)
	for _, name := range r.names {
		fmt.Fprintf(table, "%s%s\t%v\t%s\n", prefix, name, types.Of(r.tensors[name]), summary(r.tensors[name]))
	}
	return table.Flush()
}

// summary gives the elements of a small tensor, and the first few and the range of a large one.
func summary(t *tensor.Tensor) string {
	const all, few = 16, 4
	shown := t.Len()
	if shown > all {
		shown = few
	}
	elements := make([]string, shown)
	for i := range elements {
		elements[i] = element(t.At(i))
	}
	if shown == t.Len() {
		return "[" + strings.Join(elements, " ") + "]"
	}
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for i := range t.Len() {
		x := t.At(i).Float()
		low, high, sum = min(low, x), max(high, x), sum+x
	}
	return fmt.Sprintf("[%s ...]  min %.6g  mean %.6g  max %.6g", strings.Join(elements, " "), low, sum/float64(t.Len()), high)
}

func element(s tensor.Scalar) string {
	switch d := s.DType(); {
	case d == tensor.Bool:
		return strconv.FormatBool(s.Bits() != 0)
	case d.IsFloat():
		return strconv.FormatFloat(s.Float(), 'g', 6, 64)
	case d.IsUnsigned():
		return strconv.FormatUint(s.Bits(), 10)
	}
	return strconv.FormatInt(s.Int(), 10)
}
