package passes

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/passes/internal/lowering"
	"github.com/tenon/tenon/passes/internal/verify"
)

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
	checkKernelsPass = builtin("check-kernels", lowering.CheckKernels)
)

func lower(m *ir.Module, config Config) error { return lowerThen(m, config) }

// lowerThen runs the pipeline and then some more passes. If m is its output already, only an arena
// limit can call for any.
func lowerThen(m *ir.Module, config Config, more ...Pass) error {
	done, err := lowering.IsLowered(m, config.env())
	switch {
	case err != nil:
		return err
	case done && config.ArenaLimit == 0:
		return checkKernelsPass.run(m, config)
	case done:
		return apply(m, config, append([]Pass{checkKernelsPass, tilePass}, more...))
	}
	pipeline := config.pipeline()
	if err := checkOrder(pipeline, requiredOrder); err != nil {
		return err
	}
	return apply(m, config, slices.Concat(pipeline, []Pass{checkKernelsPass}, more))
}

func apply(m *ir.Module, config Config, list []Pass) error {
	for _, pass := range list {
		if err := pass.run(m, config); err != nil {
			return err
		}
		// A fault that is there after inference is the program's own, and the verifier follows.
		if !config.Verify || pass.Name == inferPass.Name || pass.Name == verifyPass.Name || pass.Name == Lower {
			continue
		}
		if err := verifyAfterPass(m, config); err != nil {
			return fmt.Errorf("the pass %s left a faulty module: %w", pass.Name, err)
		}
	}
	return nil
}

func verifyAfterPass(m *ir.Module, config Config) error {
	if err := verify.WellFormed(m); err != nil {
		return err
	}
	return verifyPass.run(m, config)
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

// Fit returns a module that computes what the lowered m does at [Config.Dims], within
// [Config.ArenaLimit], or else a [*LimitError]. It does not change m, and shares all but its @main.
func Fit(m *ir.Module, config Config) (*ir.Module, Check, error) {
	fitted := *m
	fitted.Defs = slices.Clone(m.Defs)
	var residue *verify.Residue
	err := apply(&fitted, config, []Pass{tilePass, verifyInto(&residue)})
	return &fitted, residue.Check, err
}
