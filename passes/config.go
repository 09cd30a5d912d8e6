package passes

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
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

// scratch returns the bytes that a kernel needs on a device, given the operands of its function.
func (c Config) scratch(device string, k *fused.Kernel, operands []*ir.Value, result types.Shape) (types.Dim, error) {
	if c.Open == nil {
		return types.Int(0), nil
	}
	d, err := c.Open(device)
	if err != nil {
		return types.Dim{}, err
	}
	shapes := make([]types.Shape, len(k.Params))
	for i, param := range k.Params {
		shapes[i] = operands[param].Shape()
	}
	return d.Scratch(&k.Kernel, shapes, result), nil
}
