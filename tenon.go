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
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/tensor"
)

// Values are tensors by name. An input's is its name in the source, without "%". An ONNX model's
// outputs keep their names, and a Relay result is flattened depth first into "output0", "output1"
// and so on.
type Values map[string]*tensor.Tensor

// Dims are the values of symbolic dimensions, by name.
type Dims map[string]int

// Load compiles the ONNX model or the Relay text in a file. A model, and its external data, are
// mapped into memory, and must not be changed until the program is closed.
func Load(path string, options ...Option) (*Program, error) {
	s, err := openPath(path)
	return newProgram(s, err, options)
}

// LoadFS is like [Load], for a file in fsys, such as an [embed.FS].
func LoadFS(fsys fs.FS, path string, options ...Option) (*Program, error) {
	s, err := openFS(fsys, path)
	return newProgram(s, err, options)
}

// LoadBytes is like [Load], for the contents of a file, which errors call by name. The data must
// not be changed until the program is closed.
func LoadBytes(name string, data []byte, options ...Option) (*Program, error) {
	s := &source{path: name}
	return newProgram(s, s.parse(data, nil), options)
}

// Inspect calls f with the module in a file, after the named passes: see [passes.Run]. With none,
// the module is as it was read, and need not be well typed. It is valid only until f returns.
func Inspect(path string, passNames []string, f func(*ir.Module) error, options ...Option) (err error) {
	s, err := openPath(path)
	if err != nil {
		return err
	}
	c := newConfig(options)
	devices := &devices{config: c}
	defer func() { err = errors.Join(err, devices.close(), s.close()) }()
	m, _, err := s.module(c.weights, c.example, false)
	if err != nil {
		return err
	}
	if len(passNames) > 0 {
		target, err := devices.target()
		if err == nil {
			err = prelude.Link(m)
		}
		if err == nil {
			err = passes.Run(m, target, passNames...)
		}
		if err != nil {
			return err
		}
	}
	return f(m)
}
