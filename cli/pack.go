package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/bytesize"
	"github.com/tenon/tenon/packing"
)

func packCommand() *cobra.Command {
	var capacity bytesize.Flag
	var timeout time.Duration
	var output string
	cmd := command("pack FILE.csv", "Give offsets to buffers with lifetimes", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if timeout <= 0 {
			return usageError{errors.New("--timeout must be more than 0")}
		}
		name := args[0]
		if name == standardStream {
			name = stdinName
		}
		table, err := readTable(args[0], cmd.InOrStdin())
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), timeout)
		defer cancel()
		var solution packing.Solution
		clearLine := terminalOf(cmd.ErrOrStderr()).show("searching", elapsed(timeout))
		if cmd.Flags().Changed("capacity") {
			solution, err = packing.Fit(ctx, table.Buffers, int64(capacity))
		} else {
			solution, err = packing.Solve(ctx, table.Buffers)
		}
		clearLine()
		if bad, ok := errors.AsType[*packing.BufferError](err); ok {
			return fmt.Errorf("%s:%d: %w", name, table.Lines[bad.Index], bad.Err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		report, err := writeOutput(cmd, cmp.Or(output, standardStream), func(w io.Writer) error {
			return table.WriteCSV(w, solution.Offsets)
		})
		if err != nil {
			return err
		}
		return printSolution(report, solution)
	})
	cmd.Flags().Var(&capacity, "capacity", "stop at the first placement within this size, and fail without one")
	cmd.Flags().DurationVar(&timeout, "timeout", 3*time.Second, "the longest to search")
	cmd.Flags().StringVar(&output, "output", "", "the `file` to write, with an offset column (default: standard output)")
	return cmd
}

func readTable(path string, stdin io.Reader) (*packing.Table, error) {
	if path == standardStream {
		return packing.ReadCSV(stdinName, stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It is only read.
	return packing.ReadCSV(path, file)
}

func printSolution(w io.Writer, s packing.Solution) error {
	optimal := "yes"
	if !s.Optimal() {
		optimal = fmt.Sprintf("not proved: %.3g%% above the bound", 100*float64(s.Height-s.Bound)/float64(s.Bound))
	}
	table := newTable(w)
	fmt.Fprintf(table, "buffers\t%d\nheight\t%d (%s)\nbound\t%d (%s)\noptimal\t%s\n",
		len(s.Offsets), s.Height, bytesize.Format(s.Height), s.Bound, bytesize.Format(s.Bound), optimal)
	return table.Flush()
}
