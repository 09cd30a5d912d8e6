package passes

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/tiling"
	"github.com/tenon/tenon/passes/internal/verify"
	"github.com/tenon/tenon/types"
)

// Fit returns a module that computes what the lowered m does at [Config.Dims], within
// [Config.ArenaLimit], or else a [*LimitError]. It does not change m, and shares all but its @main.
func Fit(m *ir.Module, config Config) (*ir.Module, Check, error) {
	fitted := *m
	fitted.Defs = slices.Clone(m.Defs)
	var residue *verify.Residue
	err := apply(&fitted, config, []Pass{tilePass, verifyInto(&residue)})
	return &fitted, residue.Check, err
}

var tilePass = Pass{"tile", tile}

// maxAttempts bounds the budgets that tile tries before the lowest.
const maxAttempts = 6

// tile makes a lowered @main fit in [Config.ArenaLimit], if it does not already, by running the
// steps around its peaks in slices. The new @main takes only inputs of [Config.Dims].
//
// The search counts live bytes, which an arena may exceed, so each plan is packed and measured. The
// last attempt does not depend on the limit, so the size that a refusal names is sure to be met.
func tile(m *ir.Module, config Config) error {
	at := slices.IndexFunc(m.Defs, func(def *ir.Def) bool { return def.Name == ir.Main })
	if config.ArenaLimit <= 0 || at < 0 {
		return nil
	}
	main := m.Defs[at]
	if err := requireDims(main, config.Dims); err != nil {
		return err
	}
	plain, err := Measure(m, config.Dims)
	if err != nil || plain.ArenaBytes <= config.ArenaLimit {
		return err
	}
	for attempt, budget := 1, config.ArenaLimit; ; attempt++ {
		m.Defs[at] = new(*main)
		peak, err := retile(m, m.Defs[at], config, budget)
		if err != nil {
			return err
		}
		report, err := Measure(m, config.Dims)
		switch {
		case err != nil || report.ArenaBytes <= config.ArenaLimit:
			return err
		case budget == 0 && report.ArenaBytes < plain.ArenaBytes:
			return newLimitError(config.ArenaLimit, report)
		case budget == 0:
			return newLimitError(config.ArenaLimit, plain)
		case peak > budget || attempt == maxAttempts:
			budget = 0
		default:
			budget = max(peak-(report.ArenaBytes-config.ArenaLimit), peak-peak/8)
		}
	}
}

func requireDims(main *ir.Def, dims map[string]int64) error {
	for _, p := range main.Fn.Params {
		for _, name := range bareSymbols(p.Type) {
			if _, ok := dims[name]; !ok {
				return p.Span.Errorf("to meet an arena limit, dimension %v needs a value", types.Sym(name))
			}
		}
	}
	return nil
}

// retile gives def a new function, planned for a budget, and returns the most bytes live in it.
func retile(m *ir.Module, def *ir.Def, config Config, budget int64) (int64, error) {
	if err := unplan(m, def, config.Dims); err != nil {
		return 0, err
	}
	w := readWorkload(m, def.Fn, config)
	plan := tiling.Fit(w.Program, budget)
	if err := w.rewrite(plan.Loops); err != nil {
		return 0, err
	}
	if err := planDefs(m, []*ir.Def{def}, []sample{exactly(config.Dims)}); err != nil {
		return 0, err
	}
	killDef(def, onceDefs(m))
	return plan.Peak, nil
}

// unplan replaces the function of def by a copy in which the dimensions are constants, nothing is
// killed, and each tensor has a storage of its own. That keeps its meaning, since the verifier lets
// bytes be read only through the tensor that they were written through.
func unplan(m *ir.Module, def *ir.Def, dims map[string]int64) error {
	c := &cloner{given: maps.Clone(dims)}
	delete(c.given, backend.Threads)
	c.special = func(s *scope, v *ir.Value, args []*ir.Value) *ir.Value {
		if a, ok := ir.ShapeLet.Match(v); ok {
			if name, _ := a.Name.Symbol(); isConst(s.dim(a.Dim)) {
				c.assign(s, name, s.dim(a.Dim))
				return ir.NewTuple()
			}
		} else if a, ok := memory.AllocTensor.Match(v); ok && memory.AllocStorage.Is(args[0]) {
			t, old := types.MapDims(v.Type, s.dim).(types.Tensor), args[0]
			storage := memory.AllocStorage.Call(c.Builder, memory.StorageAttrs{Device: deviceOf(v)}, ir.NewDim(t.Bytes()), old.Args[1])
			return memory.AllocTensor.Call(c.Builder, a, storage, atStart, args[2])
		} else if memory.Kill.Is(v) {
			return ir.NewTuple()
		}
		return nil
	}
	if err := c.cloneDef(m, def); err != nil {
		return err
	}
	dropUnused(def.Fn.Body, map[*ir.Value]bool{})
	return nil
}

func isConst(d types.Dim) bool {
	_, ok := d.Const()
	return ok
}

// dropUnused removes the kernels, views, tensors and storages that nothing uses.
func dropUnused(block *ir.Block, used map[*ir.Value]bool) {
	for leaf := range block.Result.Leaves() {
		used[leaf] = true
	}
	var kept []*ir.Value
	for _, v := range slices.Backward(block.Bindings) {
		if !used[v] && (isKernel(v) || memory.View.Is(v) || memory.AllocTensor.Is(v) || memory.AllocStorage.Is(v)) {
			continue
		}
		kept = append(kept, v)
		for operand := range v.Operands() {
			used[operand] = true
		}
		for _, inner := range v.Blocks() {
			if !isKernel(v) {
				dropUnused(inner, used)
			}
		}
	}
	slices.Reverse(kept)
	block.Bindings = kept
}
