package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/text"
)

func compileCommand() *cobra.Command {
	var output, model string
	var tune bool
	dims := dimsFlag{}
	cmd := fileCommand("compile", "Write a program, planned and with its weights packed, as one .tenon file", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		output := forRank(output, 0)
		if output == "" {
			return usageError{errors.New("--output must name the file to write")}
		}
		if err := refuseBinaryOnTerminal(cmd, output); err != nil {
			return err
		}
		if output != standardStream && filepath.Ext(output) != ".tenon" && sameFile(output, s.path) {
			return usageError{fmt.Errorf("--output would replace the source, %s", s.path)}
		}
		if s.isFolder() && filepath.Ext(output) != ".tenon" { // So it cannot replace one of the folder's own files.
			return usageError{errors.New("for a folder, --output must name a file that ends in .tenon")}
		}
		if s.inputs != nil && len(dims) > 0 {
			return usageError{errors.New("give the dimensions by --input or by --dim, not both")}
		}
		if cmd.Flag("device").Value.String() == "host" {
			noteUnused(cmd, "on the host", "tune")
		}
		if tune {
			s.options = append(s.options, tenon.WithTuning())
		} else {
			noteUnused(cmd, "without --tune", "dim")
		}
		if s.isFolder() {
			return s.withGenerator(cmd, model, func(g *text.Generator) error {
				if tune {
					if err := s.tuneGenerator(cmd.Context(), g); err != nil {
						return err
					}
				}
				return s.save(cmd.Context(), g.Save, output)
			})
		}
		if err := refuseFolderFlags(cmd, "model"); err != nil {
			return err
		}
		return s.withProgram(func(program *tenon.Program) error {
			if s.inputs != nil { // They must suit the program, and its arena limit.
				if _, err := program.MemoryFor(s.inputs); err != nil {
					return err
				}
			}
			if tune {
				if err := s.tuneProgram(cmd, program, dims); err != nil {
					return err
				}
			}
			if output == standardStream {
				return buffered(cmd.OutOrStdout(), func(w io.Writer) error { return program.SaveTo(cmd.Context(), w) })
			}
			return s.save(cmd.Context(), program.Save, output)
		})
	})
	cmd.Flags().StringVar(&output, "output", "", "the .tenon `file` to write, or - for standard output")
	cmd.Flags().BoolVar(&tune, "tune", false, "time the ways to compute each product on this GPU, and keep the fastest in the file")
	cmd.Flags().Var(dims, "dim", "for --tune without --input, the value of a dimension to tune at, as `name=N` (default: 1); repeatable")
	addModelFlag(cmd, &model)
	return cmd
}

// save calls write. The first interrupt lets that remove what it has written, and a second ends the process.
func (s *session) save(ctx context.Context, write func(ctx context.Context, path string) error, path string) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	defer s.show("writing", nil)()
	return write(ctx, path)
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
