package tiling

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/passes/internal/planning"
	"github.com/tenon/tenon/passes/internal/rebuild"
	"github.com/tenon/tenon/passes/internal/tiling/search"
	"github.com/tenon/tenon/types"
)

// maxAttempts bounds the budgets that [Tile] tries before it asks for the smallest plan of all.
const maxAttempts = 6

// Tile makes a lowered @main fit in [env.Env.ArenaLimit], if it does not already, by running the
// steps around its peaks in slices. The new @main takes only inputs of [env.Env.Dims].
//
// The search counts live bytes, which an arena may exceed, so each plan is packed and measured. The
// last attempt does not depend on the limit, so the size that a refusal names is sure to be met.
func Tile(m *ir.Module, config env.Env) error {
	at := slices.IndexFunc(m.Defs, func(def *ir.Def) bool { return def.Name == ir.Main })
	if config.ArenaLimit <= 0 || at < 0 {
		return nil
	}
	main := m.Defs[at]
	if err := requireDims(main, config.Dims); err != nil {
		return err
	}
	plain, err := planning.Measure(m, config.Dims)
	if err != nil || plain.ArenaBytes <= config.ArenaLimit {
		return err
	}
	for attempt, budget := 1, config.ArenaLimit; ; attempt++ {
		m.Defs[at] = new(*main)
		peak, err := retile(m, m.Defs[at], config, budget)
		if err != nil {
			return err
		}
		report, err := planning.Measure(m, config.Dims)
		switch {
		case err != nil || report.ArenaBytes <= config.ArenaLimit:
			return err
		case budget == 0 && report.ArenaBytes < plain.ArenaBytes:
			return planning.NewLimitError(config.ArenaLimit, report)
		case budget == 0:
			return planning.NewLimitError(config.ArenaLimit, plain)
		case peak > budget || attempt == maxAttempts:
			budget = 0
		default:
			budget = max(peak-(report.ArenaBytes-config.ArenaLimit), peak-peak/8)
		}
	}
}

func requireDims(main *ir.Def, dims map[string]int64) error {
	for _, p := range main.Fn.Params {
		for _, name := range match.BareSymbols(p.Type) {
			if _, ok := dims[name]; !ok {
				return p.Span.Errorf("to meet an arena limit, dimension %v needs a value", types.Sym(name))
			}
		}
	}
	return nil
}

// retile gives def a new function, planned for a budget, and returns the most bytes live in it.
func retile(m *ir.Module, def *ir.Def, config env.Env, budget int64) (int64, error) {
	if err := rebuild.Unplan(m, def, config.Dims); err != nil {
		return 0, err
	}
	w := readWorkload(m, def.Fn, config)
	plan := search.Fit(w.Program, budget)
	if err := w.rewrite(plan.Loops); err != nil {
		return 0, err
	}
	if err := planning.PlanDefs(m, []*ir.Def{def}, []planning.Sample{planning.SampleAt(config.Dims)}); err != nil {
		return 0, err
	}
	planning.InsertKillsIn(def, match.OnceDefs(m))
	return plan.Peak, nil
}
