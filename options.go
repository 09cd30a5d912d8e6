package tenon

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// An Option configures a program. One that holds a single setting replaces any earlier one of its
// kind. Those that hold tensors add up.
type Option func(*config)

type config struct {
	device     string
	threads    int
	weights    Values
	example    Values
	passes     []passes.Pass
	poison     bool
	memoryCap  int64
	group      *collective.Executor
	ranks      int
	precision  tensor.DType
	arenaLimit int64

	err error // The first conflict between options.
}

func newConfig(options []Option) *config {
	c := &config{device: "host"}
	for _, option := range options {
		option(c)
	}
	return c
}

// WithDevice runs the program on a device: "host", which is the default, "cuda" or "cuda:1".
func WithDevice(name string) Option { return func(c *config) { c.device = name } }

// WithThreads sets the threads that one run may use on the host. The default is GOMAXPROCS.
func WithThreads(n int) Option { return func(c *config) { c.threads = n } }

// WithPrecision sets the dtype in which constant float32 weights are stored and multiplied:
// [tensor.Float32], which is the default, or [tensor.BFloat16]. Sums, inputs and outputs stay in
// float32. A compiled file keeps the precision that it was made with.
func WithPrecision(d tensor.DType) Option { return func(c *config) { c.precision = d } }

// WithWeights makes constants of the inputs, or replaces the ONNX initializers, that have these
// names, so that they are packed once. They must not be changed until the program is closed. It may
// be given several times, but it is an error to give one name twice.
func WithWeights(weights Values) Option {
	return func(c *config) { c.weights = c.union("weight", c.weights, weights) }
}

// WithExample gives the inputs to compile for, if the model's ranks or axes depend on them. Such a
// model is otherwise compiled at its first run. Any other is compiled for all inputs regardless.
// Several examples add up to one, as weights do.
func WithExample(inputs Values) Option {
	return func(c *config) { c.example = c.union("example input", c.example, inputs) }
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
			c.conflict(fmt.Errorf("%w: %s %q is given twice", ErrInput, role, name))
		}
		all[name] = later[name]
	}
	return all
}

func (c *config) conflict(err error) { c.err = cmp.Or(c.err, err) }

// WithArenaLimit keeps the arena of each run within some bytes. Where the usual plan needs more, the
// steps around its peaks are run in slices: of the batch, of the sequence, or of an image's rows. That
// is planned the first time that some dimensions are seen. If nothing fits, the run and
// [Program.Memory] fail at once, with a [*LimitError]. The default, 0, is no limit or, for a
// compiled file, the limit that it was made with.
func WithArenaLimit(bytes int64) Option { return func(c *config) { c.arenaLimit = bytes } }

// WithMemoryCap limits the arenas of all the program's runs together, those kept for later runs
// included. A run that does not fit waits its turn, in order of arrival, or until its context ends.
// One that could never fit fails at once, with [ErrOutOfMemory]. Weights, inputs and outputs do not
// count: a run takes its [Memory.ArenaBytes]. The default, 0, is no limit.
func WithMemoryCap(bytes int64) Option { return func(c *config) { c.memoryCap = bytes } }

// WithPasses lowers the program by these passes, in place of [passes.Pipeline].
func WithPasses(list []passes.Pass) Option { return func(c *config) { c.passes = list } }

// WithPoison fills dead memory with NaN as the program runs, so that a pass or a kernel which reads
// it gives results that are plainly wrong. It is for tests, and is slow.
func WithPoison() Option { return func(c *config) { c.poison = true } }
