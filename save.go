package tenon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/codec"
	"github.com/tenon/tenon/internal/container"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// Save writes the program as a .tenon file, which [Load] maps and runs with no compiling or packing,
// on any instruction set and in every later release. The file appears whole or not at all.
//
// The file runs every input that the program does. If the model's ranks or axes depend on its inputs,
// it holds the variants that have been compiled so far, and the model too, for any others.
func (p *Program) Save(ctx context.Context, path string) error {
	return p.save(ctx, func(fill func(io.Writer) error) error { return atomicfile.Write(path, fill) })
}

// SaveTo is like [Program.Save], but writes to a stream. It writes nothing until every variant has
// been compiled.
func (p *Program) SaveTo(ctx context.Context, w io.Writer) error {
	return p.save(ctx, func(fill func(io.Writer) error) error { return fill(w) })
}

// save calls write with a function that produces the whole file.
func (p *Program) save(ctx context.Context, write func(fill func(io.Writer) error) error) (err error) {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	if err := p.lockCompiler(ctx); err != nil {
		return err
	}
	defer p.unlockCompiler()
	p.mu.Lock()
	s := &saver{program: p, variants: slices.Clone(p.variants)} // None is evicted while the compiler is locked.
	p.mu.Unlock()
	defer func() {
		for _, v := range s.extra {
			err = errors.Join(err, v.release())
		}
	}()
	if err := s.complete(ctx); err != nil {
		return err
	}
	index, err := s.index()
	if err != nil {
		return err
	}
	return write(func(w io.Writer) error { return s.file.Write(cancellable{ctx, w}, index) })
}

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
	program  *Program
	variants []*variant
	extra    []*variant // Those of them that were compiled for the file alone.
	file     container.Builder
}

// complete adds the variants of the program's own file that no run has needed yet. Then it tries
// for some that between them suit every input: the fast one, and ever more cautious ones.
func (s *saver) complete(ctx context.Context) error {
	source := s.program.source
	if source.compiled != nil {
		for _, stored := range source.compiled.variants {
			if slices.ContainsFunc(s.variants, func(v *variant) bool { return v.stored == stored }) {
				continue
			}
			v, err := source.compiled.variant(stored)
			if err != nil {
				return err
			}
			s.variants = append(s.variants, v)
		}
	}
	for level := trusting; level <= exact; level++ {
		done := func(v *variant) bool {
			if level == trusting {
				return v.suits(nil)
			}
			return v.universal() && v.caution() == trusting || len(v.known.Shapes) == 0 && v.caution() == level
		}
		if source.model == nil || slices.ContainsFunc(s.variants, done) {
			continue
		}
		v, err := source.importFor(nil, level)
		if err == nil && slices.ContainsFunc(s.variants, func(other *variant) bool { return other.sameAs(&v.domain) }) {
			continue
		}
		if err == nil {
			err = s.program.load(ctx, v)
		}
		if err != nil {
			return context.Cause(ctx) // Any other error is for a run to meet, when it compiles the model.
		}
		s.variants, s.extra = append(s.variants, v), append(s.extra, v)
	}
	return nil
}

func (s *saver) index() (_ []byte, err error) {
	modules := make([]*ir.Module, len(s.variants))
	for i, v := range s.variants {
		if modules[i] = v.module; v.stored == nil {
			if modules[i], err = v.program.Frozen(v.module); err != nil {
				return nil, err
			}
		}
	}
	if len(modules) > 0 {
		s.addPackedWeights(modules[0])
	}
	source, e := s.program.source, codec.NewEncoder(&s.file)
	e.Int(s.file.Len())
	e.TensorType(types.Tensor{DType: cmp.Or(s.program.config.precision, tensor.Float32)})
	e.Int(int(s.program.config.arenaLimit))
	if e.Bool(source.declared != nil); source.declared != nil {
		writeSignature(e, source.declared)
	}
	needed := source.model != nil && !slices.ContainsFunc(s.variants, (*variant).universal)
	if e.Bool(needed); needed {
		e.Text(filepath.Base(source.model.name))
		e.Part(source.model.data)
		writeMap(e, source.model.external, e.Part)
		writeMap(e, source.weights, e.Tensor)
	}
	e.Int(len(s.variants))
	for i, v := range s.variants {
		part := codec.NewEncoder(&s.file)
		part.Module(modules[i])
		module, err := part.Finish()
		if err != nil {
			return nil, err
		}
		e.Part(module)
		writeSignature(e, v.signature)
		codec.WriteList(e, v.assumed, e.Dim)
		e.Bool(v.known.Distinct)
		writeMap(e, v.known.Shapes, func(shape []int) { codec.WriteList(e, shape, e.Int) })
		writeMap(e, v.known.Values, e.Tensor)
	}
	return e.Finish()
}

func (s *saver) addPackedWeights(frozen *ir.Module) {
	for _, def := range frozen.Defs {
		for leaf := range def.Fn.Body.Result.Leaves() {
			if t := leaf.Constant(); t != nil && def.Fn.Attrs.Flag(ir.AttrOnce) {
				s.file.Add(t.Bytes())
			}
		}
	}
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
