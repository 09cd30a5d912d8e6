package passes

import (
	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/tensor"
)

// A Config says what a module is lowered for. The zero Config is a device with the baseline target
// (see [backend.TargetOf]), whose kernels need no scratch.
type Config struct {
	// Device is the [backend.Description.Name] of the program's own device.
	Device string
	// Open returns a device by name, where "" is the program's own. It is asked for its target,
	// and about scratch.
	Open func(name string) (backend.Device, error)
	// Ranks is the size of the group that runs the program, or 0 if the program is to say.
	Ranks int
	// Precision is the dtype in which products with constant float32 weights take their factors:
	// [tensor.Float16], [tensor.BFloat16], [tensor.Int8], or 0 for float32 itself.
	Precision tensor.DType
	// WeightBits is 0, or is 4 to give the weights that many bits where the Precision is int8, or
	// is 19 for TF32 where the Precision is float32.
	WeightBits int
	// Passes replaces the [Pipeline], unless it is nil.
	Passes []Pass
	// Verify checks the module after every pass, so that an error names the pass that broke it.
	Verify bool

	// ArenaLimit, unless it is 0, is the most bytes that @main may allocate at Dims, which give the
	// symbols of its parameters and [backend.Threads].
	ArenaLimit int64
	Dims       map[string]int64
}

func (c Config) pipeline() []Pass {
	if c.Passes == nil {
		return Pipeline()
	}
	return c.Passes[:len(c.Passes):len(c.Passes)]
}

func (c Config) names() []string {
	names := []string{inferPass.Name}
	for _, pass := range c.pipeline() {
		names = append(names, pass.Name)
	}
	return append(names, verifyName, Lower)
}

// env returns the part of c that the built-in passes read.
func (c Config) env() env.Env {
	asked := precision.Precision{DType: c.Precision, WeightBits: c.WeightBits}
	return env.Env{Device: c.Device, Open: c.Open, Precision: asked, ArenaLimit: c.ArenaLimit, Dims: c.Dims}
}
