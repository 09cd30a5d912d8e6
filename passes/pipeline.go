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
	"github.com/tenon/tenon/passes/internal/verify"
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
		{"decompose", decompose}, // All that follow see only primitives.
		{"inline", inline},
		{"fuse-collectives", fuseCollectives}, // Before any pass that depends on a rank's own weights.
		{"simplify", simplify},
		{"integers", integers}, // Before fold dequantises small weights.
		{"fold", fold},
		{"place", place},
		{"norms", norms},
		{"attention", attention}, // Before layout moves its factors away.
		{"trim", trim},           // After attention, which needs its scores whole.
		{"lookup", lookup},
		{"layout", layout},
		{"commute", commute}, // After layout, which brings together what it exchanges.
		{"precision", precision},
		{"pack", pack},   // After layout, which sees only unpacked weights.
		{"hoist", hoist}, // After pack, so that packing runs once.
		{"fuse", fuse},   // Last of the rewrites, which do not look inside kernels.
		{"manifest-alloc", manifestAlloc},
		{"lower-scoped", lowerScoped},
		{"schedule", schedule}, // Once views, homes and scratch show what each kernel really holds.
		{"plan-memory", planMemory},
		{"insert-kills", insertKills}, // After plan-memory, which moves tensors between storages.
		tilePass,                      // Last, since it needs to know that the plan does not fit. It plans again.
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
	done, err := isLowered(m, config)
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
