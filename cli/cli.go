// Package cli is the tenon command: its subcommands, their flags and their output. docs/commands.md
// is its manual.
//
// Operators, ONNX converters and devices register themselves when their packages are imported. So a
// program that imports such packages and calls [Main] is the tenon command with them built in.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	_ "github.com/tenon/tenon/backend/cuda" // For --device cuda.
	"github.com/tenon/tenon/internal/pages"
)

// The exit statuses.
const (
	exitFailure = 1 // Bad input, or a run that failed.
	exitUsage   = 2
)

// Main runs the command on the arguments and the standard streams of the process, and then exits.
func Main() {
	pages.OwnProcess()
	pages.EvictCode() // That of the packages' initialisation.
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// A failure is an error of a command that was used rightly. Any other is one of usage.
type failure struct{ error }

// A usageError is a fault in the command line that only shows once the command has begun.
type usageError struct{ error }

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "tenon",
		Short:         "A tensor compiler and VM that knows its memory before it runs",
		Long:          "Tenon compiles and runs tensor programs. FILE is Relay text, an ONNX model or a compiled .tenon file.\nIn place of any file, - is standard input or standard output.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(checkCommand(), infoCommand(), fmtCommand(), optCommand(), planCommand(), runCommand(), benchCommand(), generateCommand(), tokenizeCommand(), embedCommand(), packCommand(), compileCommand(), devicesCommand(), selftestCommand())
	addCompletions(root)
	refuseRepeats(root)
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if _, failed := errors.AsType[failure](err); failed {
		fmt.Fprintln(stderr, err)
		return exitFailure
	}
	fmt.Fprintf(stderr, "%s: %v\nRun '%[1]s --help' for usage.\n", cmd.CommandPath(), err)
	return exitUsage
}

// release is set by the linker in an archive's build.
var release string

// version returns the release, or else the tag or commit that the go command recorded.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return cmp.Or(info.Main.Version, "(devel)")
	}
	return release
}

// command returns a command whose errors are failures, unless they say otherwise.
func command(use, short string, args cobra.PositionalArgs, action func(cmd *cobra.Command, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		err := action(cmd, args)
		if _, misused := errors.AsType[usageError](err); err == nil || misused {
			return err
		}
		return failure{err}
	}}
}
