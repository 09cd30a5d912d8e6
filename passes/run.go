package passes

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/groupsize"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/lowering"
	"github.com/tenon/tenon/passes/internal/verify"
)

// Run infers and verifies m, and then applies the named passes: those of the [Pipeline], "infer",
// "verify", and [Lower].
func Run(m *ir.Module, config Config, names ...string) error {
	d := newDriver(m, config)
	known := map[string]Pass{}
	for _, pass := range append(config.pipeline(), inferPass, d.verifyPass(false), Pass{Lower, d.lower}) {
		known[pass.Name] = pass
	}
	list := []Pass{inferPass, d.verifyPass(false)}
	for _, name := range names {
		pass, ok := known[name]
		if !ok {
			return &UnknownPassError{name, config.names()}
		}
		list = append(list, pass)
	}
	return d.apply(m, list...)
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
	d := newDriver(m, config)
	err := d.apply(m, inferPass, Pass{Lower, d.lower})
	return d.residue.Check, err
}

// Fit returns a module that computes what the lowered m does at [Config.Dims], within
// [Config.ArenaLimit], or else a [*LimitError]. It does not change m, and shares all but its @main.
func Fit(m *ir.Module, config Config) (*ir.Module, Check, error) {
	fitted := *m
	fitted.Defs = slices.Clone(m.Defs)
	d := newDriver(m, config)
	err := d.apply(&fitted, tilePass, d.verifyPass(false))
	return &fitted, d.residue.Check, err
}

var inferPass = Pass{"infer", func(m *ir.Module, config Config) error {
	if err := groupsize.Bind(m, config.Ranks); err != nil {
		return err
	}
	return Infer(m)
}}

// verifyName is the name of the pass that runs the verifier.
const verifyName = "verify"

// A driver applies passes to one module.
type driver struct {
	config  Config
	options verify.Options
	residue *verify.Residue // What the latest verification left to check.
}

// newDriver chooses what the verifier may refuse, from where the plan of m comes from. Only a plan
// that the built-in pipeline is about to make must give kernels all their scratch. Any other may
// have been made for another release or another device, so the VM makes up what it lacks.
func newDriver(m *ir.Module, config Config) *driver {
	_, stored := lowering.DeviceKind(m)
	scratch := !stored && config.Passes == nil && !verify.UsesDialect(m)
	return &driver{config: config, options: verify.Options{Env: config.env(), Stored: stored, Scratch: scratch}}
}

// verifyPass returns the verifier as a pass. If the module is lowered, its kernels are the ones that
// will run, so their devices are asked about them too.
func (d *driver) verifyPass(lowered bool) Pass {
	options := d.options
	options.Kernels = lowered
	return Pass{verifyName, func(m *ir.Module, _ Config) (err error) {
		d.residue, err = verify.Module(m, options)
		return err
	}}
}

// lower runs the pipeline between two verifications. If m is the pipeline's output already, one is
// enough, and only an arena limit can call for any pass.
func (d *driver) lower(m *ir.Module, config Config) error {
	done, err := lowering.IsLowered(m, config.env())
	switch {
	case err != nil:
		return err
	case done && config.ArenaLimit == 0:
		return d.apply(m, d.verifyPass(true))
	case done:
		return d.apply(m, d.verifyPass(true), tilePass, d.verifyPass(true))
	}
	pipeline := config.pipeline()
	if err := checkOrder(pipeline, requiredOrder); err != nil {
		return err
	}
	return d.apply(m, slices.Concat([]Pass{d.verifyPass(false)}, pipeline, []Pass{d.verifyPass(true)})...)
}

func (d *driver) apply(m *ir.Module, list ...Pass) error {
	for _, pass := range list {
		if err := pass.run(m, d.config); err != nil {
			return err
		}
		// A fault that is there after inference is the program's own, and the verifier follows.
		if !d.config.Verify || pass.Name == inferPass.Name || pass.Name == verifyName || pass.Name == Lower {
			continue
		}
		if err := d.verifyAfterPass(m); err != nil {
			return fmt.Errorf("the pass %s left a faulty module: %w", pass.Name, err)
		}
	}
	return nil
}

func (d *driver) verifyAfterPass(m *ir.Module) error {
	if err := verify.WellFormed(m); err != nil {
		return err
	}
	return d.verifyPass(false).run(m, d.config)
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
