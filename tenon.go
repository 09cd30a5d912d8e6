// Package tenon compiles and runs tensor programs, from ONNX or from Relay text, and knows the
// memory that a run needs before it starts.
//
//	prog, err := tenon.Load("minilm.onnx", tenon.WithThreads(4))
//	...
//	defer prog.Close()
//	need, err := prog.Memory(tenon.Dims{"batch": 8, "seq": 128})
//	out, err := prog.Run(ctx, tenon.Values{"input_ids": ids, "attention_mask": mask})
//
// A program is compiled once for all the sizes of its inputs. A [Runner] runs it in a hot loop
// without allocating.
//
// Programs run on the host. To run them on a GPU, import the back end, and use [WithDevice]:
//
//	import _ "github.com/tenon/tenon/backend/cuda"
package tenon

import (
	"errors"
	"io/fs"

	_ "github.com/tenon/tenon/backend/host" // The default device.
	"github.com/tenon/tenon/internal/variants"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Values are tensors by name. An input's is its name in the source, without "%". If a parameter is a
// tuple, each tensor in it is named by its path: "state.0", "state.1.0". An ONNX model's outputs keep
// their names, and a Relay result is flattened depth first into "output0", "output1" and so on.
type Values map[string]*tensor.Tensor

// Dims are the values of symbolic dimensions, by name.
type Dims map[string]int

// A Port is an input or an output of a program. An input that is a scalar also takes a tensor of one
// element, such as one of shape [1].
type Port struct {
	Name string
	Type types.Tensor
	// AnyRank is set if an ONNX model declares no shape for it. Its Type is then a scalar's.
	AnyRank bool
}

// String returns the port as it would be declared: "image: Tensor[(batch, 3), float32]".
func (p Port) String() string { return variants.Port(p).String() }

func publicPorts(ports []variants.Port) []Port {
	var public []Port
	for _, port := range ports {
		public = append(public, Port(port))
	}
	return public
}

// Load returns the program in a file: an ONNX model or Relay text, which it compiles, or what
// [Program.Save] has written.
//
// A large file, or a model's external data, is mapped into memory. It may be renamed over or deleted
// while the program is open. If it is written to instead, each run either gives the same results as
// before, or fails with [ErrChanged].
func Load(path string, options ...Option) (*Program, error) {
	return newProgram(variants.FromPath(path), options)
}

// LoadFS is like [Load], for a file in fsys, such as an [embed.FS]. A file that is not on disk is
// read into memory.
func LoadFS(fsys fs.FS, path string, options ...Option) (*Program, error) {
	return newProgram(variants.FromFS(fsys, path), options)
}

// LoadBytes is like [Load], for the contents of a file, which errors call by name. The data must
// not be changed until the program is closed.
func LoadBytes(name string, data []byte, options ...Option) (*Program, error) {
	return newProgram(variants.FromBytes(name, data), options)
}

// LoadModule is like [Load], for a module at any stage of lowering. It takes the module over, and lowers
// it in place, so the caller must not change it or load it again.
func LoadModule(m *ir.Module, options ...Option) (*Program, error) {
	if m == nil {
		return nil, errors.New("the module is nil")
	}
	return newProgram(variants.FromModule(m), options)
}

// DeclaredPorts returns the required inputs and the outputs of an ONNX model, as its file declares them. It
// compiles nothing and reads no weights, so it suits a caller that chooses its options by the model's names, as
// for [WithState]. For a file on disk, give it an [os.DirFS].
func DeclaredPorts(fsys fs.FS, path string) (inputs, outputs []Port, err error) {
	in, out, err := variants.Declared(variants.FromFS(fsys, path))
	return publicPorts(in), publicPorts(out), err
}

// Inspect calls f with the module in a file, after the named passes: see [passes.Run]. With none,
// the module is as it was read, and need not be well typed. That of a .tenon file is lowered already.
// It is valid only until f returns. If it runs fewer inputs than the ONNX model that it comes from,
// the attribute "assumes" of its @main says which.
func Inspect(path string, passNames []string, f func(*ir.Module) error, options ...Option) error {
	return inspect(variants.FromPath(path), passNames, f, options)
}

// InspectBytes is like [Inspect], for the contents of a file, which errors call by name.
func InspectBytes(name string, data []byte, passNames []string, f func(*ir.Module) error, options ...Option) error {
	return inspect(variants.FromBytes(name, data), passNames, f, options)
}

func inspect(origin variants.Origin, passNames []string, f func(*ir.Module) error, options []Option) error {
	c, err := newConfig(options)
	if err != nil {
		return err
	}
	return variants.Inspect(origin, c.Config, passNames, f)
}
