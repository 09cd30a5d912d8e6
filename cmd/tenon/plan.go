package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/passes"
)

func planCommand() *cobra.Command {
	var dims map[string]int
	var asJSON bool
	cmd := fileCommand("plan", "Report the memory that a run needs", func(cmd *cobra.Command, s *session) error {
		if s.inputs != nil && len(dims) > 0 {
			return usageError{errors.New("give the dimensions by --input or by --dim, not both")}
		}
		return s.withProgram(func(program *tenon.Program) error {
			measure := func() (*tenon.Memory, error) { return program.Memory(dims) }
			if s.inputs != nil {
				measure = func() (*tenon.Memory, error) { return program.MemoryFor(s.inputs) }
			}
			memory, err := measure()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), memory)
			}
			return printPlan(cmd.OutOrStdout(), memory)
		})
	})
	cmd.Flags().StringToIntVar(&dims, "dim", nil, "the value of a dimension, as `name=N`; repeatable")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every buffer")
	return cmd
}

func printJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

func printPlan(w io.Writer, m *tenon.Memory) error {
	var apart int64
	for _, b := range m.Buffers {
		apart += b.Size
	}
	table := newTable(w)
	fmt.Fprintf(table, "arena\t%s\t%d buffers, which would take %s apart\n", byteSize(m.ArenaBytes), len(m.Buffers), byteSize(apart))
	fmt.Fprintf(table, "lower bound\t%s\tthe most that is live at once\n", byteSize(m.LowerBoundBytes))
	fmt.Fprintf(table, "weights\t%s\ninputs\t%s\noutputs\t%s\ntotal\t%s\n",
		byteSize(m.WeightBytes), byteSize(m.InputBytes), byteSize(m.OutputBytes), byteSize(m.TotalBytes))
	if !m.Exact {
		fmt.Fprintln(table, "\nThese are a minimum: a size depends on data, or on calls made as the program runs.")
	}
	if peak := liveAtPeak(m.Buffers); len(peak) > 0 {
		const most = 10
		fmt.Fprintln(table, "\nlive at the peak\tsize\toffset\tsteps\ttype\tsource")
		for _, b := range peak[:min(len(peak), most)] {
			fmt.Fprintf(table, "%s\t%s\t%d\t%d-%d\t%s\t%s\n", cmp.Or(b.Name, "-"), byteSize(b.Size), b.Offset, b.Lower, b.Upper-1, b.Type, b.Source)
		}
		if len(peak) > most {
			fmt.Fprintf(table, "and %d more\n", len(peak)-most)
		}
	}
	return table.Flush()
}

// liveAtPeak returns the buffers of the first step at which the most bytes are live, largest first.
func liveAtPeak(buffers []passes.Buffer) []passes.Buffer {
	var change []int64
	for _, b := range buffers {
		change = append(change, make([]int64, max(b.Upper+1-len(change), 0))...)
		change[b.Lower] += b.Size
		change[b.Upper] -= b.Size
	}
	var live, most int64
	var peak int
	for step, bytes := range change {
		if live += bytes; live > most {
			most, peak = live, step
		}
	}
	buffers = slices.DeleteFunc(slices.Clone(buffers), func(b passes.Buffer) bool { return peak < b.Lower || peak >= b.Upper })
	slices.SortStableFunc(buffers, func(a, b passes.Buffer) int { return cmp.Compare(b.Size, a.Size) })
	return buffers
}

func byteSize(n int64) string {
	for i, unit := range slices.Backward([]string{"KiB", "MiB", "GiB"}) {
		if scale := int64(1) << (10 * (i + 1)); n >= scale {
			return fmt.Sprintf("%.2f %s", float64(n)/float64(scale), unit)
		}
	}
	return fmt.Sprintf("%d B", n)
}
