package vm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ops/memory"
)

// The methods in this file run the functions that run once, at load, and keep their results.

// once returns what a function gave at load. It runs the function only while [Load] does.
func (p *Program) once(ctx context.Context, index int32) (value, error) {
	fn := p.exe.functions[index]
	if v, started := p.weights[index]; v != nil {
		return *v, nil
	} else if started {
		return value{}, fmt.Errorf("%s runs once, and cannot call itself", fn.name)
	}
	p.weights[index] = nil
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
	v, err := m.interpret(ctx)
	if err == nil {
		shared, _ = share(v, m.weights)
		for i, leaf := range m.flatten(v) {
			if err == nil && leaf.storage != m.weights[i].storage {
				err = m.copyBetween(leaf, m.weights[i])
			}
		}
	}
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
	for _, t := range p.exe.LiveConstants() {
		total += int64(len(t.Bytes()))
	}
	return total
}
