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
	"github.com/tenon/tenon/text"
)

// planFlags are those of the command plan, beside the common ones.
type planFlags struct {
	dims    dimsFlag
	context int
	model   string
	asJSON  bool
	page    string
}

func planCommand() *cobra.Command {
	f := planFlags{dims: dimsFlag{}}
	cmd := fileCommand("plan", "Report the memory that a run needs", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		if s.inputs != nil && len(f.dims) > 0 {
			return usageError{errors.New("give the dimensions by --input or by --dim, not both")}
		}
		if f.asJSON && f.page == standardStream {
			return usageError{errors.New("--json and --html - cannot both have standard output")}
		}
		if s.isFolder() {
			return f.planFolder(cmd, s)
		}
		if err := refuseFolderFlags(cmd, "context", "model"); err != nil {
			return err
		}
		return f.planFile(cmd, s)
	})
	cmd.Flags().Var(f.dims, "dim", "the value of a dimension, as `name=N`; repeatable")
	cmd.Flags().IntVar(&f.context, "context", 0, "for a language model's folder, the most `tokens` in a text (default: 4096, or the model's most)")
	addModelFlag(cmd, &f.model)
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, with every buffer")
	cmd.Flags().StringVar(&f.page, "html", "", "also draw the plan, in a self-contained web page at this `path`, or - for standard output")
	return cmd
}

func (f *planFlags) planFile(cmd *cobra.Command, s *session) error {
	return s.withProgram(func(program *tenon.Program) error {
		measure := func() (*tenon.Memory, error) { return program.Memory(tenon.Dims(f.dims)) }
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
		return f.report(cmd, s, describeShapes(f.dims, s.inputs), memory)
	})
}

func (f *planFlags) planFolder(cmd *cobra.Command, s *session) error {
	return s.withGenerator(cmd, f.model, func(g *text.Generator) error {
		memory, err := g.Memory(f.context)
		if err != nil {
			return err
		}
		shapes := "the default context"
		if f.context > 0 {
			shapes = fmt.Sprintf("context = %d", f.context)
		}
		return f.report(cmd, s, shapes, memory)
	})
}

// report prints a plan, and draws it if asked. The shapes say what it was made for.
func (f *planFlags) report(cmd *cobra.Command, s *session, shapes string, memory *tenon.Memory) (err error) {
	w := cmd.OutOrStdout()
	if f.page != "" {
		w, err = writeOutput(cmd, forRank(f.page, 0), func(page io.Writer) error {
			return planview.WritePage(page, filepath.Base(s.path), shapes, memory)
		})
		if err != nil {
			return err
		}
	}
	if f.asJSON {
		return printJSON(w, memory)
	}
	return planview.WriteTable(w, memory)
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
