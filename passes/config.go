package passes

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// A Config says what a module is lowered for. The zero Config is a host whose kernels need no scratch.
type Config struct {
	// Device is the [backend.Description.Name] of the program's own device.
	Device string
	// Open returns a device by name, where "" is the program's own. It is asked about scratch.
	Open func(name string) (backend.Device, error)
	// Ranks is the size of the group that runs the program, or 0 if the program is to say.
	Ranks int
	// Precision is the dtype in which products with constant float32 weights take their factors:
	// [tensor.BFloat16], or 0 for float32 itself.
	Precision tensor.DType
	// Passes replaces the [Pipeline], unless it is nil.
	Passes []Pass

	// ArenaLimit, unless it is 0, is the most bytes that @main may allocate at Dims, which give the
	// symbols of its parameters and [backend.Threads].
	ArenaLimit int64
	Dims       map[string]int64
}

// threads is the symbol that scratch is a multiple of.
var threads = types.Sym(backend.Threads)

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
	return append(names, verifyPass.Name, Lower)
}

// absolute returns the name of a device, where "" is the program's own.
func (c Config) absolute(device string) string { return cmp.Or(device, c.Device, "host") }

// relative is the inverse of absolute.
func (c Config) relative(device string) string {
	if device == c.absolute("") {
		return ""
	}
	return device
}

// kind returns the back end of the program's own device.
func (c Config) kind() string {
	kind, _, _ := strings.Cut(c.absolute(""), ":")
	return kind
}

func (c Config) symbol(name string) (int64, bool) {
	n, ok := c.Dims[name]
	return n, ok
}

// scratchFor is like scratch, given the operands of the kernel's function.
func (c Config) scratchFor(device string, k *fused.Kernel, operands []*ir.Value, result types.Shape) (types.Dim, error) {
	shapes := make([]types.Shape, len(k.Params))
	for i, param := range k.Params {
		shapes[i] = operands[param].Shape()
	}
	return c.scratch(device, &k.Kernel, shapes, result)
}

// scratch returns the bytes that a kernel needs on a device.
func (c Config) scratch(device string, k *kernel.Kernel, operands []types.Shape, result types.Shape) (types.Dim, error) {
	if c.Open == nil {
		return types.Int(0), nil
	}
	d, err := c.Open(device)
	if err != nil {
		return types.Dim{}, err
	}
	return d.Scratch(k, operands, result), nil
}
