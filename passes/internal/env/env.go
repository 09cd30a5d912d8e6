package env

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

// An Env is what a module is lowered for. Its fields are those of passes.Config.
type Env struct {
	Device     string
	Open       func(name string) (backend.Device, error)
	Precision  precision.Precision
	ArenaLimit int64
	Dims       map[string]int64
}

// Threads is the symbol that scratch is a multiple of.
var Threads = types.Sym(backend.Threads)

// Absolute returns the name of a device, where "" is the program's own.
func (c Env) Absolute(device string) string { return cmp.Or(device, c.Device, "host") }

// Relative is the inverse of [Env.Absolute].
func (c Env) Relative(device string) string {
	if device == c.Absolute("") {
		return ""
	}
	return device
}

// Kind returns the back end of the program's own device.
func (c Env) Kind() string {
	kind, _, _ := strings.Cut(c.Absolute(""), ":")
	return kind
}

// Symbol looks a name up in Dims.
func (c Env) Symbol(name string) (int64, bool) {
	n, ok := c.Dims[name]
	return n, ok
}

// Target returns the target of a device. If the device cannot be opened it returns the baseline, and
// [Env.Scratch] reports the error for the first kernel that is to run there.
func (c Env) Target(device string) backend.Target {
	var description backend.Description
	if c.Open != nil {
		if d, err := c.Open(device); err == nil {
			description = d.Describe()
		}
	}
	return backend.TargetOf(description)
}

// ScratchFor is like [Env.Scratch], given the operands of the kernel's function.
func (c Env) ScratchFor(device string, k *fused.Kernel, operands []*ir.Value, result types.Shape) (types.Dim, error) {
	shapes := make([]types.Shape, len(k.Params))
	for i, param := range k.Params {
		shapes[i] = operands[param].Shape()
	}
	return c.Scratch(device, &k.Kernel, shapes, result)
}

// Scratch returns the bytes that a kernel needs on a device.
func (c Env) Scratch(device string, k *kernel.Kernel, operands []types.Shape, result types.Shape) (types.Dim, error) {
	if c.Open == nil {
		return types.Int(0), nil
	}
	d, err := c.Open(device)
	if err != nil {
		return types.Dim{}, err
	}
	return d.Scratch(k, operands, result), nil
}
