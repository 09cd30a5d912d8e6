package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/planview"
)

func planCommand() *cobra.Command {
	dims := dimsFlag{}
	var asJSON bool
	var page string
	cmd := fileCommand("plan", "Report the memory that a run needs", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		if s.inputs != nil && len(dims) > 0 {
			return usageError{errors.New("give the dimensions by --input or by --dim, not both")}
		}
		if asJSON && page == standardStream {
			return usageError{errors.New("--json and --html - cannot both have standard output")}
		}
		return s.withProgram(func(program *tenon.Program) error {
			measure := func() (*tenon.Memory, error) { return program.Memory(tenon.Dims(dims)) }
			if s.inputs != nil {
				measure = func() (*tenon.Memory, error) { return program.MemoryFor(s.inputs) }
			}
			memory, err := measure()
			switch {
			case needsInputs(err):
				return fmt.Errorf("%w\nthe model declares %s", err, declaredSignature(program))
			case s.inputs == nil && errors.Is(err, tenon.ErrInput):
				return fmt.Errorf("%w\ngive the dimensions with --dim name=N, or the inputs with --input", err)
			case err != nil:
				return err
			}
			report := cmd.OutOrStdout()
			if page != "" {
				report, err = writeOutput(cmd, forRank(page, 0), func(w io.Writer) error {
					return planview.WritePage(w, filepath.Base(s.path), describeShapes(dims, s.inputs), memory)
				})
				if err != nil {
					return err
				}
			}
			if asJSON {
				return printJSON(report, memory)
			}
			return planview.WriteTable(report, memory)
		})
	})
	cmd.Flags().Var(dims, "dim", "the value of a dimension, as `name=N`; repeatable")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with every buffer")
	cmd.Flags().StringVar(&page, "html", "", "also draw the plan, in a self-contained web page at this `path`, or - for standard output")
	return cmd
}

func printJSON[T any](w io.Writer, report T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }

// describeShapes says what a plan was made for.
func describeShapes(dims map[string]int, inputs tenon.Values) string {
	var parts []string
	for name, n := range dims {
		parts = append(parts, fmt.Sprintf("%s = %d", name, n))
	}
	for name, input := range inputs {
		parts = append(parts, fmt.Sprintf("%s: %v", name, input))
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}
