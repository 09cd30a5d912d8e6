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

// Load returns the program in a file: an ONNX model or Relay text, which it compiles, or what
// [Program.Save] has written. The file, and a model's external data, are mapped into memory, and must
// not be changed until the program is closed.
func Load(path string, options ...Option) (*Program, error) {
	f, err := openPath(path)
	if err != nil {
		return nil, err
	}
	return newProgram(f, options)
}

// LoadFS is like [Load], for a file in fsys, such as an [embed.FS]. A file that is not on disk is
// read into memory.
func LoadFS(fsys fs.FS, path string, options ...Option) (*Program, error) {
	f, err := openFS(fsys, path)
	if err != nil {
		return nil, err
	}
	return newProgram(f, options)
}

// LoadBytes is like [Load], for the contents of a file, which errors call by name. The data must
// not be changed until the program is closed.
func LoadBytes(name string, data []byte, options ...Option) (*Program, error) {
	return newProgram(files{path: name, data: data}, options)
}

// Inspect calls f with the module in a file, after the named passes: see [passes.Run]. With none,
// the module is as it was read, and need not be well typed. That of a .tenon file is lowered already.
// It is valid only until f returns. If it runs fewer inputs than the ONNX model that it comes from,
// the attribute "assumes" of its @main says which.
func Inspect(path string, passNames []string, f func(*ir.Module) error, options ...Option) error {
	opened, err := openPath(path)
	if err != nil {
		return err
	}
	return inspect(opened, passNames, f, options)
}

// InspectBytes is like [Inspect], for the contents of a file, which errors call by name.
func InspectBytes(name string, data []byte, passNames []string, f func(*ir.Module) error, options ...Option) error {
	return inspect(files{path: name, data: data}, passNames, f, options)
}

func inspect(opened files, passNames []string, f func(*ir.Module) error, options []Option) (err error) {
	c := newConfig(options)
	s, err := newSource(opened, c)
	if err != nil {
		return err
	}
	devices := &devices{config: c}
	defer func() { err = errors.Join(err, devices.close(), s.close()) }()
	v, err := s.variantFor(c.example)
	if err = s.sound(err); err != nil {
		return err
	}
	if s.declared != nil {
		if err := v.stateAssumptions(); err != nil {
			return err
		}
	}
	m := v.module
	if len(passNames) > 0 {
		target, err := devices.target()
		if err == nil {
			err = prelude.Link(m)
		}
		if err == nil && c.arenaLimit > 0 {
			target.ArenaLimit = c.arenaLimit
			target.Dims, err = exampleDims(m, devices)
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
