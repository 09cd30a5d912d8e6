package variants

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/lfs"
	"github.com/tenon/tenon/internal/mapped"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/onnx"
	"github.com/tenon/tenon/parser"
)

// A source is what modules are made from. It has one of a module, a model and a compiled file, except
// that a compiled file may hold a model too.
type source struct {
	path  string
	files files

	module   *ir.Module // From Relay text, or from the caller. It makes one variant.
	model    *model
	compiled *compiledFile

	// declared has the inputs that an ONNX model requires, whether it has been compiled or not. It is nil
	// for any other program.
	declared *signature
	states   carried
}

// openSource reads a program, and adds a compiled file's settings to the config. A compiled file's
// checksums are then still being computed: see [source.preferDamage].
func openSource(o Origin, c *Config) (*source, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	s := &source{path: o.path, module: o.module}
	if o.open != nil {
		file, err := o.open()
		if err != nil {
			return nil, err
		}
		s.files.add(file)
		if err := s.files.guard(func() error { return s.read(file, o, c) }); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	if s.module != nil && bindWeights(s.module, c.Weights) == 0 && len(c.Weights) > 0 {
		err := fmt.Errorf("%w: none of the %d weights is named after a parameter of @main in %s", ErrInput, len(c.Weights), s.path)
		return nil, errors.Join(err, s.close())
	}
	if err := s.files.guard(func() error { return s.chooseOutputs(c) }); err != nil {
		return nil, errors.Join(err, s.close())
	}
	if err := s.files.guard(func() error { return s.findStates(c) }); err != nil {
		return nil, errors.Join(err, s.close())
	}
	if s.module == nil {
		return s, nil
	}
	return s, s.files.close() // The parser has copied all that it needs of any text.
}

// read tells the kind of a file by its first bytes or by its name.
func (s *source) read(file *mapped.File, o Origin, c *Config) (err error) {
	data := file.Bytes()
	extension := strings.ToLower(filepath.Ext(s.path))
	switch {
	case lfs.IsPointer(data):
		return fmt.Errorf("%s: %w", s.path, lfs.ErrPointer)
	case extension == ".tenon" || bytes.HasPrefix(data, []byte(container.Magic)):
		return s.openCompiled(file, c)
	case extension == ".onnx" || onnx.IsModel(data):
		return s.openModel(data, o.beside, c)
	}
	s.module, err = parser.Parse(s.path, data)
	return err
}

// variantFor returns a new variant that suits the arguments, with only its domain and its module. If
// it has to know more of them, the error is an [*onnx.NeedError]. The caller guards the files.
func (s *source) variantFor(args arguments) (*Variant, error) {
	if s.module != nil {
		return &Variant{module: s.module}, nil
	}
	if s.compiled != nil {
		stored := s.compiled.find(args)
		if stored == nil && s.model == nil {
			stored = s.compiled.variants[0] // If it does not suit them, its own checks will say why.
		}
		if stored != nil {
			return s.compiled.variant(stored)
		}
	}
	level := trusting
	if !s.declared.agrees(args) {
		level = distinct
	}
	for ; ; level++ {
		v, err := s.model.importFor(args, level)
		if err != nil {
			return nil, err
		}
		if err := s.settleStates(v, args); err != nil {
			return nil, err
		}
		if level == exact || v.has(args) {
			return v, s.declareStates(v.module.Def(ir.Main))
		}
	}
}

// preferDamage waits for a compiled file's checksums. It returns their error in place of err, which
// the damage may have caused.
func (s *source) preferDamage(err error) error {
	if s.compiled == nil {
		return err
	}
	return cmp.Or(s.compiled.checked(), err)
}

// optional returns the inputs that a run may give in place of their defaults.
func (s *source) optional() ([]Port, error) {
	if s.model == nil {
		return nil, nil
	}
	return s.model.optional()
}

func (s *source) close() error {
	_ = s.preferDamage(nil) // The checksums must not outlive the mapping.
	s.module = nil
	s.model = nil
	s.compiled = nil
	return s.files.close()
}
