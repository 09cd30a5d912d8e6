package variants

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
)

// Values are tensors by name.
type Values = map[string]*tensor.Tensor

// A Config says how a source is compiled. Each field is an option of package tenon, which documents it.
type Config struct {
	Device         string
	Threads        int
	Ranks          int
	Precision      precision.Precision
	ArenaLimit     int64
	Weights        Values
	Example        Values
	Outputs        []string
	State          map[string]string
	StatePrecision tensor.DType
	Passes         []passes.Pass
	Tune           bool
	Poison         bool

	// tuned holds the choices of a [backend.Tuning] that a compiled file has brought.
	tuned map[string]string
}

// computedOutputs returns the chosen outputs and then those that feed states, or nil for all outputs.
func (c *Config) computedOutputs() []string {
	outputs := slices.Clone(c.Outputs)
	for _, name := range slices.Sorted(maps.Keys(c.State)) {
		if len(outputs) > 0 && !slices.Contains(outputs, name) {
			outputs = append(outputs, name)
		}
	}
	return outputs
}

func (c *Config) check() error {
	switch {
	case c.Threads < 0:
		return fmt.Errorf("the number of threads must not be negative, but is %d", c.Threads)
	case c.Ranks < 0:
		return fmt.Errorf("the number of ranks must not be negative, but is %d", c.Ranks)
	case c.StatePrecision != 0 && c.StatePrecision != tensor.Float32 && c.StatePrecision != tensor.Float16:
		return fmt.Errorf("the precision of states must be float32 or float16, but is %v", c.StatePrecision)
	case c.ArenaLimit < 0:
		return fmt.Errorf("the arena limit must not be negative, but is %d", c.ArenaLimit)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Weights)) {
		if c.Weights[name] == nil {
			return fmt.Errorf("%w: weight %q is nil", ErrInput, name)
		}
	}
	return nil
}
