package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/bytesize"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
)

// maxThreads is far more than any machine has cores.
const maxThreads = 4096

var precisions = map[string]tensor.DType{"": 0, "f32": tensor.Float32, "bf16": tensor.BFloat16}

// programFlags are the flags of every command that reads a program.
type programFlags struct {
	inputs    []string
	weights   string
	device    string
	threads   int
	ranks     int
	precision string
	limit     bytesize.Flag
}

// fileCommand returns a command that takes one FILE and the common flags.
func fileCommand(name, short string, action func(cmd *cobra.Command, s *session) error) *cobra.Command {
	var f programFlags
	cmd := command(name+" FILE", short, cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		s, err := f.forRank(0).read(forRank(args[0], 0))
		if err != nil {
			return err
		}
		s.terminal = terminalOf(cmd.ErrOrStderr())
		return action(cmd, s)
	})
	f.addTo(cmd)
	return cmd
}

func (f *programFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.inputs, "input", nil, "a `file` of named inputs (.npz, .safetensors, .params), or name=FILE.npy; repeatable")
	cmd.Flags().StringVar(&f.weights, "weights", "", "a `file` of inputs that become constants")
	cmd.Flags().StringVar(&f.device, "device", "host", "host, cuda or cuda:N")
	cmd.Flags().IntVar(&f.threads, "threads", 0, "threads for one run on the host (default: one for each core)")
	cmd.Flags().StringVar(&f.precision, "precision", "", "f32, or bf16 to store weights and multiply in bfloat16 (default: f32, or that of a .tenon file)")
	cmd.Flags().Var(&f.limit, "arena-limit", "the most that the arena may take, such as 64MiB: larger steps run in slices")
	f.addRanksTo(cmd)
}

// A session is a program's file, with what the common flags have named.
type session struct {
	path    string
	inputs  tenon.Values // Nil if none was given.
	options []tenon.Option
	terminal
}

func (f *programFlags) read(path string) (*session, error) {
	if f.threads < 0 || f.threads > maxThreads {
		return nil, usageError{fmt.Errorf("--threads must be from 1 to %d", maxThreads)}
	}
	s := &session{path: path, options: []tenon.Option{tenon.WithDevice(f.device), tenon.WithThreads(f.threads), tenon.WithRanks(f.ranks)}}
	precision, ok := precisions[f.precision]
	if !ok {
		return nil, usageError{fmt.Errorf("--precision must be f32 or bf16, not %q", f.precision)}
	}
	s.options = append(s.options, tenon.WithPrecision(precision))
	for _, spec := range f.inputs {
		values, err := readValues(spec)
		if err != nil {
			return nil, err
		}
		if s.inputs == nil {
			s.inputs = tenon.Values{}
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if s.inputs[name] != nil {
				return nil, fmt.Errorf("input %q is given twice", name)
			}
			s.inputs[name] = values[name]
		}
	}
	s.options = append(s.options, tenon.WithExample(s.inputs), tenon.WithArenaLimit(int64(f.limit)))
	if f.weights != "" {
		weights, err := readValues(f.weights)
		if err != nil {
			return nil, err
		}
		s.options = append(s.options, tenon.WithWeights(weights))
	}
	return s, nil
}

// readValues reads FILE or name=FILE. A file whose own name has "=" in it is just that file.
func readValues(spec string) (tenon.Values, error) {
	name, path, named := strings.Cut(spec, "=")
	if _, err := os.Stat(spec); err == nil || !named {
		path, named = spec, false
	}
	values, err := tensor.ReadFile(path)
	switch {
	case err != nil:
		return nil, err
	case named && len(values) != 1:
		return nil, fmt.Errorf("%s holds %d arrays, so it cannot be the one named %q", path, len(values), name)
	case named:
		return tenon.Values{name: slices.Collect(maps.Values(values))[0]}, nil
	case values[""] != nil:
		return nil, usageError{fmt.Errorf("the array in %s has no name: write name=%[1]s", path)}
	}
	return values, nil
}

// withProgram calls f with the loaded program.
func (s *session) withProgram(f func(*tenon.Program) error) error {
	clearLine := s.show("loading", nil)
	program, err := tenon.Load(s.path, s.options...)
	clearLine()
	if err != nil {
		return err
	}
	// Arenas are outside Go's heap, so they cannot reuse what loading has left there. Load does not
	// give that back itself, because it would have to collect its caller's whole heap.
	debug.FreeOSMemory()
	return errors.Join(f(program), program.Close())
}

// inspect calls f with the module, after the named passes.
func (s *session) inspect(passNames []string, f func(*ir.Module) error) error {
	clearLine := s.show("reading", nil)
	defer clearLine()
	return tenon.Inspect(s.path, passNames, func(m *ir.Module) error {
		clearLine()
		return f(m)
	}, s.options...)
}
