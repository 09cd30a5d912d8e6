package variants

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/codec"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/internal/precision"
	"github.com/tenon/tenon/ir"
)

// maxDefaultBytes is the most that a model's defaults may add up to, for a compiled file to hold the
// model just so that a run can override them. Larger ones are the model's weights, all of which older
// exporters list as inputs, and holding them unpacked too would double the file.
const maxDefaultBytes = 1 << 20

// Write writes the program as a compiled file. After an error, what has been written is worthless.
func (s *Set) Write(ctx context.Context, w io.Writer) error {
	if err := s.lockCompiler(ctx); err != nil {
		return err
	}
	defer s.unlockCompiler()
	saver := &saver{set: s, variants: s.current()}
	err := s.source.files.guard(func() error { return saver.write(ctx, w) })
	for _, v := range saver.extra {
		err = errors.Join(err, v.Release())
	}
	return err
}

// A cancellable is a writer that fails once its context has ended.
type cancellable struct {
	ctx context.Context
	io.Writer
}

func (c cancellable) Write(b []byte) (int, error) {
	if c.ctx.Err() != nil {
		return 0, context.Cause(c.ctx)
	}
	return c.Writer.Write(b)
}

// A saver writes one file.
type saver struct {
	set      *Set
	variants []*Variant
	extra    []*Variant // Those of them that were compiled for the file alone.
	file     container.Builder
}

func (s *saver) write(ctx context.Context, w io.Writer) error {
	if err := s.addStored(); err != nil {
		return err
	}
	if err := s.addGeneral(ctx); err != nil {
		return err
	}
	index, err := s.index()
	if err != nil {
		return err
	}
	return s.file.Write(cancellable{ctx, w}, index)
}

// addStored adds the variants of the program's own compiled file that no run has needed yet.
func (s *saver) addStored() error {
	compiled := s.set.source.compiled
	if compiled == nil {
		return nil
	}
	for _, stored := range compiled.variants {
		if slices.ContainsFunc(s.variants, func(v *Variant) bool { return v.stored == stored }) {
			continue
		}
		v, err := compiled.variant(stored)
		if err != nil {
			return err
		}
		s.variants = append(s.variants, v)
	}
	return nil
}

// addGeneral tries for variants that between them suit all values of the required inputs, so that the
// file can do without the model: the fast one, and ever more cautious ones.
func (s *saver) addGeneral(ctx context.Context) error {
	source := s.set.source
	if source.model == nil {
		return nil
	}
	args := source.declared.unknown()
	for level := trusting; level <= exact; level++ {
		makesItNeedless := func(v *Variant) bool {
			return v.has(args) && (v.caution() == level || v.caution() == trusting && v.isUniversal())
		}
		if slices.ContainsFunc(s.variants, makesItNeedless) {
			continue
		}
		v, err := source.model.importFor(args, level)
		if err == nil && slices.ContainsFunc(s.variants, func(other *Variant) bool { return other.sameAs(&v.domain) }) {
			continue
		}
		if err == nil {
			err = source.declareStates(v.module.Def(ir.Main))
		}
		if err == nil {
			err = s.set.lowerAndLoad(ctx, v, args)
		}
		if err != nil {
			return context.Cause(ctx) // Any other error is for a run to meet, when it compiles the model.
		}
		s.variants = append(s.variants, v)
		s.extra = append(s.extra, v)
	}
	return nil
}

// overrides reports whether a variant of a model takes any of its optional inputs.
func (s *saver) overrides(v *Variant) bool {
	return len(v.signature.inputs) > len(s.set.source.declared.inputs)
}

func (s *saver) hasUniversal() bool {
	return slices.ContainsFunc(s.variants, func(v *Variant) bool { return v.isUniversal() && !s.overrides(v) })
}

// needsModel reports whether some run of the file might have to compile a variant.
func (s *saver) needsModel() (bool, error) {
	m := s.set.source.model
	if m == nil {
		return false, nil
	}
	if !s.hasUniversal() || slices.ContainsFunc(s.variants, s.overrides) {
		return true, nil
	}
	parsed, err := m.parsed()
	if err != nil {
		return false, err
	}
	optional := m.ports(parsed.OptionalInputs())
	sizes := parsed.InitializerBytes()
	total := 0
	for _, port := range optional {
		total += sizes[port.Name]
	}
	return len(optional) > 0 && total <= maxDefaultBytes, nil
}

// index adds every part but the last to the file, and returns the last.
func (s *saver) index() ([]byte, error) {
	modules, err := s.frozenModules()
	if err != nil {
		return nil, err
	}
	needsModel, err := s.needsModel()
	if err != nil {
		return nil, err
	}
	if len(modules) > 0 {
		s.addPackedWeights(modules[0])
	}
	source, config := s.set.source, s.set.config
	e := codec.NewEncoder(&s.file)
	e.Int(s.file.Len())
	e.TensorType(cmp.Or(config.Precision, precision.Full).Type())
	e.Int(int(config.ArenaLimit))
	e.Bool(source.declared != nil)
	if source.declared != nil {
		writeSignature(e, source.declared)
	}
	e.Bool(needsModel)
	if needsModel {
		e.Text(filepath.Base(source.model.name))
		e.Part(source.model.data)
		writeMap(e, source.model.external, e.Part)
		writeMap(e, source.model.weights, e.Tensor)
	}
	e.Int(len(s.variants))
	for i, v := range s.variants {
		if err := s.writeVariant(e, v, modules[i]); err != nil {
			return nil, err
		}
	}
	codec.WriteList(e, source.states.list, func(state State) {
		e.Text(state.Input)
		e.Text(state.Output)
		e.TensorType(state.Type)
		e.Int(state.Axis + 1)
	})
	if needsModel {
		codec.WriteList(e, source.model.chosen, e.Text)
	}
	if tuned := s.set.devices.tuned(); len(tuned) > 0 {
		writeMap(e, tuned, e.Text)
	}
	return e.Finish()
}

// frozenModules returns the variants' modules, with their weights in place of the code that packs them.
func (s *saver) frozenModules() ([]*ir.Module, error) {
	modules := make([]*ir.Module, len(s.variants))
	for i, v := range s.variants {
		if v.stored != nil {
			modules[i] = v.module
			continue
		}
		frozen, err := v.program.Frozen(v.module)
		if err != nil {
			return nil, err
		}
		modules[i] = frozen
	}
	return modules, nil
}

// addPackedWeights makes a module's weights the first parts of the file.
func (s *saver) addPackedWeights(frozen *ir.Module) {
	for _, def := range frozen.Defs {
		for leaf := range def.Fn.Body.Result.Leaves() {
			if t := leaf.Constant(); t != nil && def.Fn.Attrs.Flag(ir.AttrOnce) {
				s.file.Add(t.Bytes())
			}
		}
	}
}

func (s *saver) writeVariant(e *codec.Encoder, v *Variant, frozen *ir.Module) error {
	part := codec.NewEncoder(&s.file)
	part.Module(frozen)
	module, err := part.Finish()
	if err != nil {
		return err
	}
	e.Part(module)
	writeSignature(e, v.signature)
	codec.WriteList(e, v.assumed, e.Dim)
	e.Bool(v.known.Distinct)
	writeMap(e, v.known.Shapes, func(shape []int) { codec.WriteList(e, shape, e.Int) })
	writeMap(e, v.known.Values, e.Tensor)
	return nil
}

func writeSignature(e *codec.Encoder, s *signature) {
	codec.WriteList(e, s.inputs, func(p Port) {
		e.Text(p.Name)
		e.TensorType(p.Type)
		e.Bool(p.AnyRank)
	})
}

func writeMap[V any](e *codec.Encoder, m map[string]V, value func(V)) {
	codec.WriteList(e, slices.Sorted(maps.Keys(m)), func(key string) {
		e.Text(key)
		value(m[key])
	})
}
