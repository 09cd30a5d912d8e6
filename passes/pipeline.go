package passes

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/fusion"
	"github.com/tenon/tenon/passes/internal/graph"
	"github.com/tenon/tenon/passes/internal/inplace"
	"github.com/tenon/tenon/passes/internal/lowering"
	"github.com/tenon/tenon/passes/internal/planning"
	"github.com/tenon/tenon/passes/internal/rebuild"
	"github.com/tenon/tenon/passes/internal/simplify"
	"github.com/tenon/tenon/passes/internal/tiling"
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
		builtin("decompose", rebuild.Decompose),
		builtin("inline", rebuild.Inline),
		builtin("fuse-collectives", graph.FuseCollectives),
		builtin("simplify", simplify.Run),
		builtin("place", graph.Place),
		builtin("integers", weights.Integers),
		builtin("fold", simplify.Fold),
		builtin("norms", graph.Norms),
		builtin("attention", graph.Attention),
		builtin("trim", graph.Trim),
		builtin("lookup", graph.Lookup),
		builtin("layout", graph.Layout),
		builtin("commute", graph.Commute),
		builtin("state", inplace.Run),
		builtin("concats", planning.Concats),
		builtin("precision", weights.Precision),
		builtin("pack", weights.Pack),
		builtin("hoist", weights.Hoist),
		builtin("fuse", fusion.Fuse),
		builtin("manifest-alloc", lowering.ManifestAlloc),
		builtin("lower-scoped", lowering.LowerScoped),
		builtin("schedule", planning.Schedule),
		builtin("plan-memory", planning.PlanMemory),
		builtin("insert-kills", planning.InsertKills),
		tilePass,
	}
}

var tilePass = builtin("tile", tiling.Tile)

// builtin makes a pass of one of those in the internal packages.
func builtin(name string, run func(*ir.Module, env.Env) error) Pass {
	return Pass{name, func(m *ir.Module, config Config) error { return run(m, config.env()) }}
}

// An ordering says that one pass comes before another, and why.
type ordering struct{ first, then, reason string }

// requiredOrder lists the orderings without which a pipeline would fail, or give a wrong program.
// They bind every pipeline that has both passes.
var requiredOrder = []ordering{
	{"decompose", "fuse", "only primitive operators can be fused"},
	{"inline", "manifest-alloc", "inline leaves each kernel beside the one invocation that runs it"},
	{"fuse-collectives", "fold", "every rank must fuse alike, and ranks differ in their weights"},
	{"fuse-collectives", "hoist", "every rank must fuse alike, and ranks differ in their weights"},
	{"place", "integers", "it asks each product's device"},
	{"place", "precision", "it asks each operator's device"},
	{"place", "pack", "it asks each product's device"},
	{"state", "manifest-alloc", "it decides which results need a buffer"},
	{"place", "fuse", "a kernel runs on one device"},
	{"fuse", "manifest-alloc", "only kernels can be invoked"},
	{"manifest-alloc", "lower-scoped", "it lowers the scoped allocations that manifest-alloc makes"},
	{"lower-scoped", "schedule", "only views show what each kernel really holds"},
	{"lower-scoped", "plan-memory", "lifetimes are followed only through views"},
	{"schedule", "plan-memory", "a plan holds for one order of the kernels"},
	{"plan-memory", "insert-kills", "planning moves tensors between storages"},
	{"plan-memory", "tile", "it needs to know that the plan does not fit"},
}

// preferredOrder lists the orderings without which a program would only be slower or larger. A
// test holds [Pipeline] to them.
var preferredOrder = []ordering{
	{"decompose", "simplify", "the rewrites know only primitive operators"},
	{"inline", "simplify", "the rewrites do not look through calls"},
	{"integers", "fold", "folding would dequantise small weights"},
	{"norms", "attention", "attention looks for a softmax kernel"},
	{"attention", "trim", "attention needs its scores whole"},
	{"attention", "layout", "layout moves the factors of the scores away"},
	{"layout", "commute", "layout brings together the operators that commute exchanges"},
	{"layout", "state", "no rewrite moves an update of a state that is in place"},
	{"state", "fuse", "it does not look inside kernels"},
	{"layout", "pack", "layout sees through only unpacked products"},
	{"layout", "concats", "layout brings a concatenation next to the convolution that reads it"},
	{"concats", "pack", "it slices only unpacked weights"},
	{"precision", "pack", "the packing depends on the dtype"},
	{"pack", "hoist", "packing should run once, at load"},
	{"hoist", "fuse", "no rewrite looks inside a kernel"},
}

// checkOrder returns an error for the first ordering that a pipeline breaks. Where a pass appears
// twice, its first place counts.
func checkOrder(pipeline []Pass, orderings []ordering) error {
	place := func(name string) int {
		return slices.IndexFunc(pipeline, func(p Pass) bool { return p.Name == name })
	}
	for _, o := range orderings {
		if then := place(o.then); then >= 0 && place(o.first) > then {
			return fmt.Errorf("the pass %s must come before %s: %s", o.first, o.then, o.reason)
		}
	}
	return nil
}
