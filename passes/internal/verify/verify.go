// Package verify proves that a program uses memory safely, on every path. It trusts nothing that
// the planner worked out: it reads only the program. docs/memory-dialect.md states the rules.
//
// It works on one function at a time, in two stages. The tracer follows names: it checks kills,
// sees through aliases, tuples and branches, and leaves a trace of which places are defined, read
// and written. A replay runs that trace on numbers, taking every arm of every branch, and tracks
// which bytes of each place hold what was written to it. Whatever depends on a symbol that has
// no value yet is passed over, and the trace is kept to be replayed when the symbol is bound.
//
// A place is a storage, or a tensor at a known position in one. A step is one entry of a trace, and
// the time is the number of steps so far. The tracer also checks that each kernel's tensors are on
// one device, and asks that device whether it runs the kernel and how much scratch it needs.
package verify

import (
	"errors"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/armsym"
	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
)

// A Residue is what is left to verify once symbols have values. It is nil if nothing is.
type Residue struct {
	traces map[*ir.Function]*trace
}

// Options say what a module is verified for. The zero Options ask nothing of any device.
type Options struct {
	Env env.Env
	// Kernels refuses a kernel that its device declines.
	Kernels bool
	// Scratch, together with Kernels, refuses a kernel that has less scratch than its device asks for.
	Scratch bool
	// Stored says that an earlier release may have lowered the module, and must not have run anything
	// that is now refused. So a tensor on the wrong device is a fault only if every run would stop there.
	Stored bool
}

// Module verifies a typed module, which it does not change. It reports the first fault in each
// function, as an [*ir.Error].
func Module(m *ir.Module, options Options) (*Residue, error) {
	v := &verifier{
		module: m, options: options, scratch: &ir.Module{Symbols: m.Symbols}, armSymbols: armsym.Find(m),
		overwritable: map[*ir.Function][]bool{}, residences: map[*ir.Value]residence{}, targets: map[string]backend.Target{},
	}
	v.residue.traces = map[*ir.Function]*trace{}
	for _, def := range m.Defs {
		if needsVerifying(def.Fn) || def.Fn.Attrs.Get(states.Attr) != nil {
			v.function(def.Fn, def)
		}
	}
	if len(v.faults) > 0 || len(v.residue.traces) == 0 {
		return nil, errors.Join(v.faults...)
	}
	return &v.residue, nil
}

// Check verifies what the known symbols decide about fn, a global or a local function of the
// module. It is to be called before any part of fn runs with new values, and again whenever
// running it gives a value to another symbol. It asks for the symbols of arms by the keys that package
// armsym gives them. It is safe for concurrent use.
func (r *Residue) Check(fn *ir.Function, symbol func(name string) (int64, bool)) error {
	if r == nil || r.traces[fn] == nil {
		return nil
	}
	t := r.traces[fn]
	if last := t.passed.Load(); last != nil && last.agree(symbol) {
		return nil
	}
	asked := answers{}
	err := newReplay(t, func(name string) (int64, bool) {
		a, ok := asked[name]
		if !ok {
			a.value, a.known = symbol(name)
			asked[name] = a
		}
		return a.value, a.known && a.value != armsym.NotYet
	}).run()
	if err == nil {
		t.passed.Store(&asked)
	}
	return err
}

// answers are the values that a replay was given for the symbols that it asked about. If they are all
// the same at the next check, as when the VM enters an arm, that check is skipped.
type answers map[string]struct {
	value int64
	known bool
}

func (as answers) agree(symbol func(name string) (int64, bool)) bool {
	for name, a := range as {
		if value, known := symbol(name); known != a.known || known && value != a.value {
			return false
		}
	}
	return true
}

type verifier struct {
	module  *ir.Module
	scratch *ir.Module // Issues symbols that module does not use.
	residue Residue
	faults  []error
	options Options

	armSymbols armsym.Table
	split      bool // Whether a storage on a device other than the program's own has been met.
	residences map[*ir.Value]residence
	targets    map[string]backend.Target

	functions    map[string]*ir.Function // The globals, once one is needed.
	overwritable map[*ir.Function][]bool
}

// function verifies fn and the functions inside it. The definition is nil for a local function.
func (v *verifier) function(fn *ir.Function, def *ir.Def) {
	t, err := v.trace(fn, def)
	if err == nil {
		err = v.decide(fn, t)
	}
	if err != nil {
		v.faults = append(v.faults, err)
	}
}

// decide reports what is wrong whatever the symbols are, and keeps the trace if they matter.
func (v *verifier) decide(fn *ir.Function, t *trace) error {
	symbolic := false
	sample := newReplay(t, func(string) (int64, bool) {
		symbolic = true
		return sampleSize, true
	})
	sample.sampling = true
	fault := sample.run()
	// A fault that needs no symbol shows at any size, so a clean and complete sample rules it out.
	if fault != nil || sample.skipped {
		r := newReplay(t, func(string) (int64, bool) {
			symbolic = true
			return 0, false
		})
		if err := r.run(); err != nil {
			return err
		}
	}
	if symbolic {
		v.residue.traces[fn] = t
	}
	return ifAtEverySize(t, fault)
}

// UsesDialect reports whether any function of m has a loop, or an operator of the memory dialect.
// The module need not be typed.
func UsesDialect(m *ir.Module) bool {
	for _, def := range m.Defs {
		for v := range def.Fn.Body.Walk() {
			if _, loops := v.Expr.(*ir.Loop); loops || match.InDialect(v) {
				return true
			}
		}
	}
	return false
}

// needsVerifying reports whether fn has anything that could use memory unsafely.
func needsVerifying(fn *ir.Function) bool {
	for v := range fn.Body.Walk() {
		if _, loops := v.Expr.(*ir.Loop); loops || inDialect(v) || memory.OnState(v) {
			return true
		}
	}
	return false
}

// inDialect reports whether v applies an operator that places, aliases, writes or kills.
func inDialect(v *ir.Value) bool {
	_, applies := v.Expr.(*ir.Apply)
	return applies && (match.InDialect(v) || memory.Written(v) != nil)
}
