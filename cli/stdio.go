package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tenon/tenon/internal/atomicfile"
)

const (
	// standardStream, in place of a path, stands for standard input or standard output.
	standardStream = "-"
	// stdinName is what errors call standard input.
	stdinName = "<stdin>"
)

// isTerminal is a variable so that tests can do without a terminal.
var isTerminal = func(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// openStdin gives standard input to the one argument that names it, among FILE and the flags.
func (f *programFlags) openStdin(cmd *cobra.Command, path string) error {
	readers := 0
	for _, spec := range slices.Concat(f.inputs, f.weights) {
		if parseTensorSpec(spec).path == standardStream {
			readers++
		}
	}
	if file, ok := cmd.InOrStdin().(*os.File); ok && readers > 0 && isTerminal(file) {
		return usageError{errors.New("tensors cannot be read from a terminal: pipe them in, or name a file")}
	}
	if path == standardStream {
		readers++
	}
	if readers > 1 {
		return usageError{errors.New("only one of FILE, --input and --weights can be -, which is standard input")}
	}
	f.stdin = sync.OnceValues(func() ([]byte, error) {
		data, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stdinName, err)
		}
		if len(data) == 0 { // Most often, the stage before this one has failed.
			return nil, fmt.Errorf("%s: it is empty", stdinName)
		}
		return data, nil
	})
	return nil
}

// refuseBinaryOnTerminal fails if --output, which is binary, would go to a terminal.
func refuseBinaryOnTerminal(cmd *cobra.Command, output string) error {
	toTerminal := namesTerminal(output)
	if output == standardStream {
		toTerminal = terminalOf(cmd.OutOrStdout()).Writer != nil
	}
	if toTerminal {
		return usageError{fmt.Errorf("--output %s would write binary to a terminal: redirect it, or name a file", output)}
	}
	return nil
}

// namesTerminal reports whether a path, such as /dev/stdout, leads to a terminal.
func namesTerminal(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return false
	}
	device, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return false // Writing to it reports the error.
	}
	defer func() { _ = device.Close() }() // Nothing is written.
	return isTerminal(device)
}

// writeOutput writes a file, or standard output. It returns where any report about that should go,
// which is standard error if standard output has carried the data.
func writeOutput(cmd *cobra.Command, path string, fill func(io.Writer) error) (report io.Writer, err error) {
	if path == standardStream {
		return cmd.ErrOrStderr(), buffered(cmd.OutOrStdout(), fill)
	}
	return cmd.OutOrStdout(), atomicfile.Write(path, fill)
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriter(w)
	if err := fill(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
