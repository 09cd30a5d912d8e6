package cli

import (
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/ir"
)

// programFlags are the flags of every command that reads a program.
type programFlags struct {
	runtimeFlags
	inputs   []string
	weights  []string
	outputs  []string
	ranks    int
	state    stateFlags
	seed     uint64
	seedFlag *pflag.Flag // It says whether a seed was given.

	imageConfig string
	stderr      func() io.Writer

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
	cmd.Flags().StringArrayVar(&f.inputs, "input", nil, "a `file` of named inputs (.npz, .safetensors, .params, or - for standard input), name=FILE.npy, or name=PICTURE.jpg or .png; repeatable")
	cmd.Flags().StringVar(&f.imageConfig, "image-config", "", "the `file` that says how a picture becomes a tensor (default: the "+imageConfigName+" beside FILE)")
	cmd.Flags().StringArrayVar(&f.weights, "weights", nil, "a `file` of inputs that become constants, or the .json index of its shards; repeatable")
	cmd.Flags().StringSliceVar(&f.outputs, "outputs", nil, "compute only the outputs of these `names`, as a,b (default: all)")
	f.state.addTo(cmd)
	f.runtimeFlags.addTo(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the seed of random operators (default: a random one)")
	f.seedFlag = cmd.Flag("seed")
	f.stderr = cmd.ErrOrStderr
	f.addRanksTo(cmd)
}

// A session is a program's file, with what the common flags have named.
type session struct {
	path     string       // What errors call the file.
	piped    []byte       // The file's contents, if it is standard input. Otherwise this is nil.
	inputs   tenon.Values // Nil if none was given.
	pictures pictures     // Those among the inputs, which join the others once the program is loaded.
	options  []tenon.Option
	terminal
}

func (f *programFlags) read(path string) (*session, error) {
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	stateOptions, err := f.state.options()
	if err != nil {
		return nil, err
	}
	options = append(options, stateOptions...)
	s := &session{path: path, options: append(options, tenon.WithRanks(f.ranks), tenon.WithOutputs(f.outputs...))}
	if f.seedFlag.Changed {
		s.options = append(s.options, tenon.WithSeed(f.seed))
	}
	if s.inputs, err = f.readAll("input", slices.DeleteFunc(slices.Clone(f.inputs), isPicture)); err != nil {
		return nil, err
	}
	if s.pictures, err = f.readPictures(path); err != nil {
		return nil, err
	}
	if len(s.pictures.list) == 0 {
		s.options = append(s.options, tenon.WithExample(s.inputs))
	} else if s.inputs == nil {
		s.inputs = tenon.Values{}
	}
	weights, err := f.readAll("weight", f.weights)
	if err != nil {
		return nil, err
	}
	s.options = append(s.options, tenon.WithWeights(weights))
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
	before := allocatedBytes()
	program, err := s.load()
	clearLine()
	if err != nil {
		return err
	}
	if len(s.pictures.list) > 0 {
		if err := s.pictures.addTo(s.inputs, program.Inputs()); err != nil {
			return errors.Join(err, program.Close())
		}
		s.pictures = pictures{}
		s.options = append(s.options, tenon.WithExample(s.inputs))
	}
	// Arenas are outside Go's heap, so they cannot reuse what loading has left there. Load does not
	// give that back itself, because it would have to collect its caller's whole heap.
	if allocatedBytes()-before > littleGarbage {
		debug.FreeOSMemory()
	}
	return errors.Join(f(program), program.Close())
}

// littleGarbage is the most bytes that loading may allocate and not be worth a collection.
const littleGarbage = 4 << 20

// allocatedBytes returns the total that the process has ever allocated on Go's heap.
func allocatedBytes() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func (s *session) load() (*tenon.Program, error) {
	if s.piped != nil {
		return tenon.LoadBytes(s.path, s.piped, s.options...)
	}
	return tenon.Load(s.path, s.options...)
}

// inspect calls f with the module, after the named passes.
func (s *session) inspect(passNames []string, f func(*ir.Module) error) error {
	if len(s.pictures.list) > 0 { // Loading makes tensors of them.
		if err := s.withProgram(func(*tenon.Program) error { return nil }); err != nil {
			return err
		}
	}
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
