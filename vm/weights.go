package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/pages"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/tensor"
)

// The methods in this file run the functions that run once, at load, and keep their results.

// once returns what a function gave at load. It runs the function only while [Load] does.
func (p *Program) once(ctx context.Context, index int32) (value, error) {
	fn := p.exe.functions[index]
	done, started := p.weights[index]
	if done != nil {
		return *done, nil
	}
	if started {
		return value{}, fmt.Errorf("%s runs once, and cannot call itself", fn.name)
	}
	p.weights[index] = nil
	if v, ok := p.literal(fn.source.Body.Result); ok && len(fn.source.Body.Bindings) == 0 {
		p.weights[index] = &v
		return v, nil
	}
	leaves, err := p.allocateWeights(fn)
	if err != nil {
		return value{}, err
	}
	var workspace Workspace
	m, err := p.NewMachine(&workspace)
	if err != nil {
		return value{}, err
	}
	m.weights = leaves
	result, err := m.runOnce(ctx, fn)
	p.weights[index] = &result
	return result, errors.Join(err, m.Close(), workspace.Trim())
}

// literal returns a constant, or a tuple of them, as a value that leaves their bytes where they are.
func (p *Program) literal(v *ir.Value) (value, bool) {
	if c, ok := v.Expr.(ir.Const); ok {
		return p.newConstant(c.Tensor.DType(), c.Tensor.Shape(), c.Tensor), true
	}
	tuple := &object{shared: true}
	for _, arg := range v.Args {
		field, ok := p.literal(arg)
		if !ok {
			return value{}, false
		}
		tuple.fields = append(tuple.fields, field)
	}
	return value{object: tuple}, v.Expr == ir.Tuple{}
}

// Frozen returns a shallow copy of m, the module that p was compiled from, in which each function that
// runs once is just the constants that it gave. They may be p's own memory, and go when it is closed.
func (p *Program) Frozen(m *ir.Module) (*ir.Module, error) {
	frozen := *m
	frozen.Defs = slices.Clone(m.Defs)
	for i, def := range m.Defs { // The first functions are those of the definitions, in order.
		if v := p.weights[int32(i)]; v != nil {
			result, err := p.freeze(*v)
			if err != nil {
				return nil, err
			}
			fn := &ir.Function{Attrs: def.Fn.Attrs, Body: &ir.Block{Result: result, Span: def.Span}}
			frozen.Defs[i] = &ir.Def{Name: def.Name, Fn: fn, Type: def.Type, Span: def.Span}
		}
	}
	return &frozen, nil
}

// freeze is the inverse of literal.
func (p *Program) freeze(v value) (_ *ir.Value, err error) {
	if v.object == nil {
		data, err := p.contents(v.storage.constant)
		if err != nil {
			return nil, err
		}
		t, err := tensor.FromBytes(v.layout.dtype, data, v.layout.Shape...)
		if err != nil {
			return nil, err
		}
		return ir.NewConst(t), nil
	}
	fields := make([]*ir.Value, len(v.object.fields))
	for i, field := range v.object.fields {
		if fields[i], err = p.freeze(field); err != nil {
			return nil, err
		}
	}
	return ir.NewTuple(fields...), nil
}

// allocateWeights returns a constant, in one block, for each result of a function that runs once.
func (p *Program) allocateWeights(fn *function) ([]value, error) {
	results, err := memory.FlattenType(fn.source.Body.Result.Type)
	if err != nil {
		return nil, fn.source.Body.Span.Errorf("%s runs once: %w", fn.name, err)
	}
	leaves, offsets := make([]value, len(results)), make([]int, len(results)+1)
	for i, t := range results {
		shape, static := t.Shape.Const()
		if !static {
			return nil, fn.source.Body.Span.Errorf("%s runs once, so the shapes of its results must be constants", fn.name)
		}
		leaves[i] = p.newConstant(t.DType, shape, nil)
		offsets[i+1] = (offsets[i] + leaves[i].layout.bytes + backend.Alignment - 1) / backend.Alignment * backend.Alignment
	}
	block, err := p.devices[0].Alloc(offsets[len(results)], backend.Alignment)
	if err != nil {
		return nil, fmt.Errorf("weights: %w", err)
	}
	p.owned = append(p.owned, allocation{buffer: block})
	for i, leaf := range leaves {
		buffer, err := block.Sub(offsets[i], leaf.layout.bytes)
		if err != nil {
			return nil, err
		}
		leaf.storage.constant.copies[0].Store(&buffer)
	}
	return leaves, nil
}

// runOnce runs a function whose results go to m.weights, and returns them as a shared value.
func (m *Machine) runOnce(ctx context.Context, fn *function) (shared value, err error) {
	m.args = append(m.args, m.program.closure(fn))
	err = pages.Guard(func() error {
		v, err := m.interpret(ctx)
		if err != nil {
			return err
		}
		shared, _ = share(v, m.weights)
		for i, leaf := range m.flatten(v) {
			if leaf.storage == m.weights[i].storage {
				continue // A kernel has written it in its place.
			}
			if err := m.copyBetween(leaf, m.weights[i]); err != nil {
				return err
			}
		}
		return nil
	})
	return shared, m.settle(ctx, err)
}

// share nests leaves as the tuples of v are nested, and returns those left over.
func share(v value, leaves []value) (value, []value) {
	if v.object == nil {
		return leaves[0], leaves[1:]
	}
	o := &object{shared: true, fields: slices.Clone(v.object.fields)}
	for i, field := range o.fields {
		o.fields[i], leaves = share(field, leaves)
	}
	return value{object: o}, leaves
}

// WeightBytes returns the size of the constants that runs read, and of what was computed at load.
func (p *Program) WeightBytes() int64 {
	var total int64
	for _, v := range p.weights {
		for _, leaf := range appendLeaves(nil, *v) {
			total += int64(leaf.layout.bytes)
		}
	}
	for _, t := range p.exe.liveConstants() {
		total += int64(len(t.Bytes()))
	}
	return total
}
