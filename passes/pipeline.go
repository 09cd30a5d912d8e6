// Package passes lowers a module, step by step, to the form that the VM runs. Every step leaves a
// module that prints as text and parses back. docs/architecture.md describes them.
package passes

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/fusion"
	"github.com/tenon/tenon/passes/internal/graph"
	"github.com/tenon/tenon/passes/internal/lowering"
	"github.com/tenon/tenon/passes/internal/planning"
	"github.com/tenon/tenon/passes/internal/rebuild"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/passes/internal/tiling"
	"github.com/tenon/tenon/passes/internal/verify"
	"github.com/tenon/tenon/passes/internal/weights"
)

// A Pass changes a typed module in place, and leaves it typed.
type Pass struct {
	Name string
	Run  func(m *ir.Module, config Config) error
}

// Lower names the whole of the [Pipeline].
const Lower = "lower"

// Pipeline returns the passes that lower a module, in order.
func Pipeline() []Pass {
	return []Pass{
		builtin("decompose", rebuild.Decompose), // All that follow see only primitives.
		builtin("inline", rebuild.Inline),
		builtin("fuse-collectives", graph.FuseCollectives), // Before any pass that depends on a rank's own weights.
		builtin("simplify", simplify.Run),
		builtin("integers", weights.Integers), // Before fold dequantises small weights.
		builtin("fold", simplify.Fold),
		builtin("place", graph.Place),
		builtin("norms", graph.Norms),
		builtin("attention", graph.Attention), // Before layout moves its factors away.
		builtin("trim", graph.Trim),           // After attention, which needs its scores whole.
		builtin("lookup", graph.Lookup),
		builtin("layout", graph.Layout),
		builtin("commute", graph.Commute), // After layout, which brings together what it exchanges.
		builtin("precision", weights.Precision),
		builtin("pack", weights.Pack),   // After layout, which sees only unpacked weights.
		builtin("hoist", weights.Hoist), // After pack, so that packing runs once.
		builtin("fuse", fusion.Fuse),    // Last of the rewrites, which do not look inside kernels.
		builtin("manifest-alloc", lowering.ManifestAlloc),
		builtin("lower-scoped", lowering.LowerScoped),
		builtin("schedule", planning.Schedule), // Once views, homes and scratch show what each kernel really holds.
		builtin("plan-memory", planning.PlanMemory),
		builtin("insert-kills", planning.InsertKills), // After plan-memory, which moves tensors between storages.
		tilePass, // Last, since it needs to know that the plan does not fit. It plans again.
	}
}

// Run infers and verifies m, and then applies the named passes: those of the [Pipeline], "infer",
// "verify", and [Lower].
func Run(m *ir.Module, config Config, names ...string) error {
	known := map[string]Pass{}
	for _, pass := range append(config.pipeline(), inferPass, verifyPass, Pass{Lower, lower}) {
		known[pass.Name] = pass
	}
	list := []Pass{inferPass, verifyPass}
	for _, name := range names {
		pass, ok := known[name]
		if !ok {
			return &UnknownPassError{name, config.names()}
		}
		list = append(list, pass)
	}
	return apply(m, config, list)
}

// An UnknownPassError reports a name that [Run] does not know.
type UnknownPassError struct {
	Name  string
	Known []string
}

func (e *UnknownPassError) Error() string {
	return fmt.Sprintf("unknown pass %q%s\nthe passes are %s", e.Name, spell.Hint(e.Name, slices.Values(e.Known)), strings.Join(e.Known, ", "))
}

// A Check verifies, once some symbols have values, what could not be proved for all of them. The VM
// calls it before any part of fn runs at new values. It is safe for concurrent use.
type Check func(fn *ir.Function, symbol func(name string) (int64, bool)) error

// Compile infers, verifies and lowers m, and verifies the result. It returns what is left to check.
func Compile(m *ir.Module, config Config) (Check, error) {
	var residue *verify.Residue
	err := apply(m, config, []Pass{inferPass, verifyInto(&residue), {Lower, func(m *ir.Module, config Config) error {
		return lowerThen(m, config, verifyInto(&residue))
	}}})
	return residue.Check, err
}

func verifyInto(residue **verify.Residue) Pass {
	return Pass{"verify", func(m *ir.Module, _ Config) (err error) {
		*residue, err = verify.Module(m)
		return err
	}}
}

var (
	inferPass = Pass{"infer", func(m *ir.Module, config Config) error {
		if err := comm.Bind(m, config.Ranks); err != nil {
			return err
		}
		return Infer(m)
	}}
	verifyPass = Pass{"verify", func(m *ir.Module, _ Config) error {
		_, err := verify.Module(m)
		return err
	}}
)

func lower(m *ir.Module, config Config) error { return lowerThen(m, config) }

// lowerThen runs the pipeline and then some more passes. If m is its output already, only an arena
// limit can call for any.
func lowerThen(m *ir.Module, config Config, more ...Pass) error {
	done, err := lowering.IsLowered(m, config.env())
	switch {
	case err != nil || done && config.ArenaLimit == 0:
		return err
	case done:
		return apply(m, config, append([]Pass{tilePass}, more...))
	}
	return apply(m, config, append(config.pipeline(), more...))
}

func apply(m *ir.Module, config Config, list []Pass) error {
	for _, pass := range list {
		if err := pass.run(m, config); err != nil {
			return err
		}
	}
	return nil
}

// run turns a panic, which is a bug in the pass, into an error that names it.
func (p Pass) run(m *ir.Module, config Config) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("internal error in pass %s: %v\n%s", p.Name, r, debug.Stack())
		}
	}()
	return p.Run(m, config)
}

// builtin makes a pass of one of those in the internal packages.
func builtin(name string, run func(*ir.Module, env.Env) error) Pass {
	return Pass{name, func(m *ir.Module, config Config) error { return run(m, config.env()) }}
}

var tilePass = builtin("tile", tiling.Tile)

// Fit returns a module that computes what the lowered m does at [Config.Dims], within
// [Config.ArenaLimit], or else a [*planning.LimitError]. It does not change m, and shares all but its @main.
func Fit(m *ir.Module, config Config) (*ir.Module, Check, error) {
	fitted := *m
	fitted.Defs = slices.Clone(m.Defs)
	var residue *verify.Residue
	err := apply(&fitted, config, []Pass{tilePass, verifyInto(&residue)})
	return &fitted, residue.Check, err
}
