package cli

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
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
	weights   []string
	outputs   []string
	device    string
	threads   int
	ranks     int
	precision string
	limit     bytesize.Flag
	seed      uint64
	seedFlag  *pflag.Flag // It says whether a seed was given.

	// stdin returns all of standard input. It reads that once, however many ranks of this process ask.
	stdin func() ([]byte, error)
}

// fileCommand returns a command that takes one FILE and the common flags.
func fileCommand(name, short string, action func(cmd *cobra.Command, s *session) error) *cobra.Command {
	var f programFlags
	cmd := command(name+" FILE", short, cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		if err := f.openStdin(cmd, args[0]); err != nil {
			return err
		}
		s, err := f.forRank(0).onOwnDevice(collective.CurrentTask()).read(forRank(args[0], 0))
		if err != nil {
			return err
		}
		s.terminal = terminalOf(cmd.ErrOrStderr())
		return withInputAdvice(action(cmd, s))
	})
	f.addTo(cmd)
	return cmd
}

func (f *programFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.inputs, "input", nil, "a `file` of named inputs (.npz, .safetensors, .params, or - for standard input), or name=FILE.npy; repeatable")
	cmd.Flags().StringArrayVar(&f.weights, "weights", nil, "a `file` of inputs that become constants, or the .json index of its shards; repeatable")
	cmd.Flags().StringSliceVar(&f.outputs, "outputs", nil, "compute only the outputs of these `names`, as a,b (default: all)")
	cmd.Flags().StringVar(&f.device, "device", "host", "host, cuda or cuda:N")
	cmd.Flags().IntVar(&f.threads, "threads", 0, "threads for one run on the host (default: one for each core)")
	cmd.Flags().StringVar(&f.precision, "precision", "", "f32, or bf16 to store weights and multiply in bfloat16 (default: f32, or that of a .tenon file)")
	cmd.Flags().Var(&f.limit, "arena-limit", "the most that the arena may take, such as 64MiB: larger steps run in slices")
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of random operators (default: a random one)")
	f.seedFlag = cmd.Flag("seed")
	f.addRanksTo(cmd)
}

// A session is a program's file, with what the common flags have named.
type session struct {
	path    string       // What errors call the file.
	piped   []byte       // The file's contents, if it is standard input. Otherwise this is nil.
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
	s.options = append(s.options, tenon.WithPrecision(precision), tenon.WithOutputs(f.outputs...))
	if f.seedFlag.Changed {
		s.options = append(s.options, tenon.WithSeed(f.seed))
	}
	var err error
	if s.inputs, err = f.readAll("input", f.inputs); err != nil {
		return nil, err
	}
	weights, err := f.readAll("weight", f.weights)
	if err != nil {
		return nil, err
	}
	s.options = append(s.options, tenon.WithExample(s.inputs), tenon.WithWeights(weights), tenon.WithArenaLimit(int64(f.limit)))
	if path == standardStream {
		s.path = stdinName
		if s.piped, err = f.stdin(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// withProgram calls f with the loaded program.
func (s *session) withProgram(f func(*tenon.Program) error) error {
	clearLine := s.show("loading", nil)
	program, err := s.load()
	clearLine()
	if err != nil {
		return err
	}
	// Arenas are outside Go's heap, so they cannot reuse what loading has left there. Load does not
	// give that back itself, because it would have to collect its caller's whole heap.
	debug.FreeOSMemory()
	return errors.Join(f(program), program.Close())
}

func (s *session) load() (*tenon.Program, error) {
	if s.piped != nil {
		return tenon.LoadBytes(s.path, s.piped, s.options...)
	}
	return tenon.Load(s.path, s.options...)
}

// inspect calls f with the module, after the named passes.
func (s *session) inspect(passNames []string, f func(*ir.Module) error) error {
	clearLine := s.show("reading", nil)
	defer clearLine()
	visit := func(m *ir.Module) error {
		clearLine()
		return f(m)
	}
	if s.piped != nil {
		return tenon.InspectBytes(s.path, s.piped, passNames, visit, s.options...)
	}
	return tenon.Inspect(s.path, passNames, visit, s.options...)
}
