package tenon

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/lfs"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/tensor"
)

// A source is what modules are made from: an ONNX model, a compiled file, or else Relay text.
type source struct {
	files
	weights  Values
	declared *signature // Of an ONNX model, compiled or not.
	model    *model     // Nil for text, and for a compiled file whose variants suit every input.
	compiled *compiledFile
}

// A model is an ONNX file, with all that it has read of its folder.
type model struct {
	name     string
	data     []byte
	external map[string][]byte
	parsed   *onnx.Model // Nil until it is needed, in a compiled file.
}

// newSource takes over the files, even if it fails, and adds a compiled file's settings to c. The
// caller must then call [source.sound].
func newSource(f files, c *config) (s *source, err error) {
	const irVersionTag = "\x08" // How a model begins, and no text does.
	is := func(extension, prefix string) bool {
		return bytes.HasPrefix(f.data, []byte(prefix)) || strings.EqualFold(filepath.Ext(f.path), extension)
	}
	switch s = (&source{files: f, weights: c.weights}); {
	case lfs.IsPointer(f.data):
		err = fmt.Errorf("%s: %w", f.path, lfs.ErrPointer)
	case c.err != nil:
		err = c.err
	case is(".tenon", container.Magic):
		err = s.openCompiled(c)
	case is(".onnx", irVersionTag):
		err = s.openModel()
	}
	if err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s *source) openModel() (err error) {
	m := &model{name: s.path, data: s.data, external: map[string][]byte{}}
	var external func(string) ([]byte, error)
	if s.beside != nil {
		external = func(location string) (_ []byte, err error) {
			m.external[location], err = s.read(s.beside(location))
			return m.external[location], err
		}
	}
	if m.parsed, err = onnx.Parse(m.name, m.data, external); err != nil {
		return err
	}
	if len(s.weights) > 0 && !m.parsed.TakesAny(s.weights) {
		return fmt.Errorf("%w: none of the %d weights is named after an input or an initializer of %s", ErrInput, len(s.weights), s.path)
	}
	s.model, s.declared = m, declaredSignature(m.parsed, s.weights)
	s.evict()
	return nil
}

func (s *source) close() error {
	_ = s.sound(nil) // The checksums must not outlive the mapping.
	s.model, s.compiled, s.weights = nil, nil, nil
	return s.files.close()
}

// variantFor returns the domain and the module of a new variant, which suits inputs that the source
// accepts. If it has to know inputs that are nil, the error is an [*onnx.NeedError].
func (s *source) variantFor(inputs Values) (*variant, error) {
	if s.compiled != nil {
		if at := choose(s.compiled.variants, inputs); at >= 0 || s.model == nil {
			v, err := s.compiled.variant(s.compiled.variants[max(at, 0)]) // If none suits, its own checks say why.
			if err == nil && s.declared == nil {
				bindWeights(v.module, s.weights)
			}
			return v, err
		}
	}
	if s.model == nil {
		m, err := parser.Parse(s.path, s.data)
		if err == nil && bindWeights(m, s.weights) == 0 && len(s.weights) > 0 {
			err = fmt.Errorf("%w: none of the %d weights is named after a parameter of @main in %s", ErrInput, len(s.weights), s.path)
		}
		return &variant{module: m}, err
	}
	level := trusting
	if inputs != nil && !s.declared.agrees(inputs) {
		level = distinct
	}
	for ; ; level++ {
		v, err := s.importFor(inputs, level)
		if err != nil || inputs == nil || level == exact || v.suits(inputs) {
			return v, err
		}
	}
}

// importFor tells the importer as little about the inputs as it needs to know.
func (s *source) importFor(inputs Values, level caution) (_ *variant, err error) {
	if m := s.model; m.parsed == nil {
		if err := s.sound(nil); err != nil {
			return nil, err
		}
		m.parsed, err = onnx.Parse(m.name, m.data, func(location string) ([]byte, error) { return m.external[location], nil })
		if err != nil {
			return nil, err
		}
	}
	v := &variant{domain: domain{known: onnx.Known{Weights: s.weights, Distinct: level >= distinct, Exact: level == exact}}}
	for v.module == nil {
		v.module, err = s.model.parsed.Import(v.known)
		need, ok := errors.AsType[*onnx.NeedError](err)
		if err != nil && (!ok || !learn(&v.known, need, inputs)) {
			return nil, err
		}
	}
	bindWeights(v.module, s.weights)
	maps.DeleteFunc(v.known.Shapes, func(name string, _ []int) bool { return s.weights[name] != nil })
	maps.DeleteFunc(v.known.Values, func(name string, _ *tensor.Tensor) bool { return s.weights[name] != nil })
	v.assumed = onnx.Assumed(v.module)
	v.signature, err = signatureOf(v.module.Def(ir.Main))
	return v, err
}

// learn adds what the importer needs to known, and reports whether there was any of it to add.
func learn(known *onnx.Known, need *onnx.NeedError, inputs Values) (progress bool) {
	if known.Shapes == nil {
		known.Shapes, known.Values = map[string][]int{}, Values{}
	}
	for _, name := range slices.Concat(need.Shapes, need.Values) {
		t := cmp.Or(known.Weights[name], inputs[name])
		if t == nil {
			return false
		}
		if _, ok := known.Shapes[name]; !ok {
			known.Shapes[name], progress = slices.Clone(t.Shape()), true
		}
		if slices.Contains(need.Values, name) && known.Values[name] == nil {
			known.Values[name], progress = t.Clone(), true
		}
	}
	return progress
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
