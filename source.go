package tenon

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/edsrzf/mmap-go"

	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/parser"
)

// A source is a file that modules are made from: an ONNX model, or else Relay text.
type source struct {
	path     string
	model    *onnx.Model
	text     []byte
	mappings []mmap.MMap
}

func openPath(name string) (*source, error) {
	s := &source{path: name}
	data, err := s.mapFile(os.Open(name))
	if err == nil {
		err = s.parse(data, func(location string) ([]byte, error) {
			return s.mapFile(os.OpenInRoot(filepath.Dir(name), location))
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	s.evict()
	return s, nil
}

func openFS(fsys fs.FS, name string) (*source, error) {
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, err
	}
	s := &source{path: name}
	return s, s.parse(data, func(location string) ([]byte, error) {
		return fs.ReadFile(fsys, path.Join(path.Dir(name), filepath.ToSlash(location)))
	})
}

// mapFile returns the contents of a file that has just been opened, and closes it.
func (s *source) mapFile(f *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return io.ReadAll(f) // A pipe, say.
	}
	mapping, err := mmap.Map(f, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	s.mappings = append(s.mappings, mapping)
	return mapping, nil
}

func (s *source) parse(data []byte, external func(string) ([]byte, error)) (err error) {
	const irVersionTag = 0x08 // How a model begins, and no text does.
	if strings.EqualFold(filepath.Ext(s.path), ".onnx") || len(data) > 0 && data[0] == irVersionTag {
		s.model, err = onnx.Parse(s.path, data, external)
	} else {
		s.text = data
	}
	return err
}

// evict drops the pages of the mapped files from the process's memory. Any that is read again comes
// back from the system's cache.
func (s *source) evict() {
	for _, mapping := range s.mappings {
		pages.Evict(mapping)
	}
}

func (s *source) close() (err error) {
	for _, mapping := range s.mappings {
		err = errors.Join(err, mapping.Unmap())
	}
	s.mappings, s.model, s.text = nil, nil, nil
	return err
}

// module returns a new module in which the weights are constants, and what it assumes of the
// inputs. If it has to know inputs that are not given, the error is an [*onnx.NeedError].
func (s *source) module(weights, inputs Values, distinct bool) (*ir.Module, onnx.Known, error) {
	known := onnx.Known{Weights: weights, Distinct: distinct}
	if s.model == nil {
		m, err := parser.Parse(s.path, s.text)
		if err == nil && bindWeights(m, weights) == 0 && len(weights) > 0 {
			err = fmt.Errorf("%w: none of the %d weights is named after a parameter of @main in %s", ErrInput, len(weights), s.path)
		}
		return m, known, err
	}
	for {
		m, err := s.model.Import(known)
		if err == nil {
			bindWeights(m, weights)
		}
		need, ok := errors.AsType[*onnx.NeedError](err)
		if !ok || !learn(&known, need, weights, inputs) {
			return m, known, err
		}
	}
}

// bindWeights turns parameters of @main into constants, and returns how many.
func bindWeights(m *ir.Module, weights Values) int {
	main := m.Def(ir.Main)
	if main == nil {
		return 0
	}
	var bound []*ir.Value
	main.Fn.Params = slices.DeleteFunc(main.Fn.Params, func(p *ir.Value) bool {
		t := weights[p.Name]
		if t != nil {
			p.Expr, p.Args, bound = ir.Alias{}, []*ir.Value{ir.NewConst(t)}, append(bound, p)
		}
		return t != nil
	})
	main.Fn.Body.Bindings = slices.Insert(main.Fn.Body.Bindings, 0, bound...)
	return len(bound)
}
