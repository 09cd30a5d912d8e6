package tenon

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/internal/variants"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// An Option configures a program. One that holds a single setting replaces any earlier one of its
// kind. Those that hold tensors add up.
type Option func(*config)

type config struct {
	variants.Config // How the program is compiled. The rest is how it is run.

	memoryCap int64
	group     *collective.Executor
	seed      *uint64 // Nil unless one is given.

	err error // The first fault in the options.
}

func newConfig(options []Option) (*config, error) {
	c := &config{Config: variants.Config{Device: "host"}}
	for i, option := range options {
		if option == nil {
			return nil, fmt.Errorf("option %d is nil", i)
		}
		option(c)
	}
	if c.memoryCap < 0 {
		c.refuse(fmt.Errorf("the memory cap must not be negative, but is %d", c.memoryCap))
	}
	return c, c.err
}

func (c *config) refuse(err error) { c.err = cmp.Or(c.err, err) }

// WithDevice runs the program on a device: "host", which is the default, "cuda" or "cuda:1".
func WithDevice(name string) Option { return func(c *config) { c.Device = name } }

// WithThreads sets the threads that one run may use on the host. The default is GOMAXPROCS.
func WithThreads(n int) Option { return func(c *config) { c.Threads = n } }

// WithPrecision sets the dtype in which constant float weights are stored and multiplied:
// [tensor.Float32], which is the default, [tensor.Float16], [tensor.BFloat16] or [tensor.Int8]. Sums,
// inputs and outputs stay in float32. A compiled file keeps the precision that it was made with.
func WithPrecision(d tensor.DType) Option {
	return func(c *config) { c.Precision = precision.Precision{DType: d} }
}

// WithTF32 lets a GPU's tensor cores round float32 factors to TF32, which has the range of float32 and the
// precision of float16. Other devices compute as they would without it. It is a precision, and so replaces
// any that an earlier option has set.
func WithTF32() Option { return func(c *config) { c.Precision = precision.TF32 } }

// WithTuning makes a GPU time the ways to compute each product when it first meets one of that size, and
// use the fastest. That makes the first run at each size slow. [Program.Save] keeps the winners, and a card of the
// same model follows them whenever the file is loaded, with or without this option. The host has nothing to tune.
func WithTuning() Option { return func(c *config) { c.Tune = true } }

// WithWeightBits quantises constant float weights to 4 or 8 bits. For 8 it is the same as [WithPrecision]
// with [tensor.Int8]. Of these two options, the later one counts.
func WithWeightBits(bits int) Option {
	return func(c *config) { c.Precision = precision.OfBits(bits) }
}

// WithWeights makes constants of the inputs, or replaces the ONNX initializers, that have these
// names, so that they are packed once. They must not be changed until the program is closed. It may
// be given several times, but it is an error to give one name twice. Names that the program lacks are
// ignored, as a checkpoint often has some, unless all are, or one looks like a misspelt initializer.
func WithWeights(weights Values) Option {
	return func(c *config) { c.Weights = c.union("weight", c.Weights, weights) }
}

// WithExample gives the inputs to compile for, if the model's ranks or axes depend on them. Such a
// model is otherwise compiled at its first run. Any other is compiled for all inputs regardless.
// Several examples add up to one, as weights do.
func WithExample(inputs Values) Option {
	return func(c *config) { c.Example = c.union("example input", c.Example, inputs) }
}

// union returns the tensors of two options, and changes neither map. The role is what an error calls
// a tensor that is in both.
func (c *config) union(role string, earlier, later Values) Values {
	if earlier == nil {
		return later
	}
	all := maps.Clone(earlier)
	for _, name := range slices.Sorted(maps.Keys(later)) {
		if _, given := all[name]; given {
			c.refuse(fmt.Errorf("%w: %s %q is given twice", ErrInput, role, name))
		}
		all[name] = later[name]
	}
	return all
}

// WithState pairs outputs, which are the keys, with the inputs that they feed in the next run, such as
// "present.0.key" with "past_key_values.0.key". Each pair is a [State]. The program then runs only in a
// [Session], which keeps the states on the device, so they are neither inputs nor outputs any more. It may
// be given several times. A compiled file keeps the states that it was made with.
//
// A "*" in the name of an output stands for any text, and in that of its input for the same text. So
// "present.*" with "past_key_values.*" pairs the caches of all layers.
func WithState(inputsByOutput map[string]string) Option {
	return func(c *config) {
		if c.State == nil {
			c.State = map[string]string{}
		}
		for _, output := range slices.Sorted(maps.Keys(inputsByOutput)) {
			if _, given := c.State[output]; given {
				c.refuse(fmt.Errorf("%w: output %q is to feed a state twice", ErrInput, output))
			}
			c.State[output] = inputsByOutput[output]
		}
	}
}

// WithStatePrecision sets the dtype in which sessions store the float32 states that grow, such as a
// key/value cache: [tensor.Float32], which is the default, or [tensor.Float16]. That halves their memory,
// and rounds each row as it is added. A compiled file keeps the precision that it was made with.
func WithStatePrecision(d tensor.DType) Option { return func(c *config) { c.StatePrecision = d } }

// WithArenaLimit keeps the arena of each run within some bytes. Where the usual plan needs more, the
// steps around its peaks are run in slices: of the batch, of the sequence, or of an image's rows. That
// is planned the first time that some dimensions are seen. If nothing fits, the run and
// [Program.Memory] fail at once, with a [*LimitError]. The default, 0, is no limit or, for a
// compiled file, the limit that it was made with.
func WithArenaLimit(bytes int64) Option { return func(c *config) { c.ArenaLimit = bytes } }

// WithMemoryCap limits the arenas of all the program's runs together, those kept for later runs
// included. A run that does not fit waits its turn, in order of arrival, or until its context ends.
// One that could never fit fails at once, with [ErrOutOfMemory]. Weights, inputs and outputs do not
// count: a run takes its [Memory.ArenaBytes], and a session keeps its [Memory.StateBytes] until it is
// closed. The default, 0, is no limit.
func WithMemoryCap(bytes int64) Option { return func(c *config) { c.memoryCap = bytes } }

// WithOutputs makes the program give only the named outputs, in that order. Whatever only the others
// need is not computed, planned or packed. The inputs stay the same. Several such options add up, and
// the default, with no names, is every output. A compiled file keeps the outputs that it was made with.
func WithOutputs(names ...string) Option {
	return func(c *config) {
		for _, name := range names {
			if slices.Contains(c.Outputs, name) {
				c.refuse(fmt.Errorf("%w: output %q is chosen twice", ErrInput, name))
			}
			c.Outputs = append(c.Outputs, name)
		}
	}
}

// WithSeed seeds the random operators of the program. Each run draws new numbers, and programs with
// one seed draw the same ones, run by run, on any device. Without it, the seed is chosen at random.
// An ONNX node that has a seed of its own uses that instead.
func WithSeed(seed uint64) Option { return func(c *config) { c.seed = &seed } }

// WithPasses lowers the program by these passes, in place of [passes.Pipeline].
func WithPasses(list []passes.Pass) Option { return func(c *config) { c.Passes = list } }

// WithPoison fills dead memory with NaN as the program runs, so that a pass or a kernel which reads
// it gives results that are plainly wrong. It also verifies the module after every pass. It is for
// tests, and is slow.
func WithPoison() Option { return func(c *config) { c.Poison = true } }

// WithGroup makes the program one rank of a group, whose other ranks run it too, each with its own
// inputs and weights. Without it, a program that has collectives is a group of one. If a launcher has
// started the process as one of several tasks, that must be asked for, by WithRanks(1).
//
// Each run is a step of the executor, so runs may not overlap. One that fails, for any reason, ends
// the group, and the other ranks get its error. The caller closes the executor after the program, and
// calls [collective.Executor.Abort] if it gives up outside a run, as when loading fails.
func WithGroup(rank *collective.Executor) Option {
	return func(c *config) {
		if rank == nil {
			c.refuse(errors.New("the group's executor is nil"))
			return
		}
		c.setRanks(rank.Size())
		c.group = rank
	}
}

// WithRanks compiles the program for a group of n ranks without joining one, so that it can be
// checked, lowered or measured.
func WithRanks(n int) Option { return func(c *config) { c.setRanks(n) } }

// setRanks sets the size of the group, unless n is 0, which says nothing.
func (c *config) setRanks(n int) {
	if n == 0 {
		return
	}
	if c.Ranks != 0 && c.Ranks != n {
		c.refuse(fmt.Errorf("the options give the group both %d ranks and %d", c.Ranks, n))
	}
	c.Ranks = n
}
