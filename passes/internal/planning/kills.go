package planning

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// InsertKills ends each local that can hold storage after the last binding of its own block that
// uses it. Nothing follows a block's last binding, whose end kills all that is left, so a call
// there stays a tail call. If that binding is a branch, each arm kills what it is the last to use.
func InsertKills(m *ir.Module, _ env.Env) error {
	once := match.OnceDefs(m)
	for _, def := range m.Defs {
		InsertKillsIn(def, once)
	}
	return nil
}

// InsertKillsIn is [InsertKills] for one function. The set once names the functions that run at load.
func InsertKillsIn(def *ir.Def, once map[string]bool) {
	k := killer{once: once, kill: &ir.Apply{Name: memory.Kill.Name}, owner: map[*ir.Value]*killSweep{}, killed: map[*ir.Value]bool{}}
	for v := range def.Fn.Body.Walk() {
		if memory.Kill.Is(v) {
			k.killed[v.Args[0]] = true
		}
	}
	k.block(def.Fn.Body, def.Fn.Params, &killSweep{})
}

type killer struct {
	once   map[string]bool
	kill   *ir.Apply
	owner  map[*ir.Value]*killSweep // The block of each local that is to be killed.
	killed map[*ir.Value]bool
}

// A killSweep is a block being visited backwards.
type killSweep struct {
	dying []*ir.Value // Its locals that are last used by the current binding, or inside it.
	met   map[*ir.Value]bool
	heir  *killSweep // The arm that is being visited, if it is to kill this block's locals.
}

func (k killer) block(block *ir.Block, params []*ir.Value, sweep *killSweep) {
	sweep.met = map[*ir.Value]bool{}
	for _, v := range slices.Concat(params, block.Bindings) {
		if !k.killed[v] && k.holdsStorage(v) {
			k.owner[v] = sweep
		}
	}
	for leaf := range block.Result.Leaves() {
		k.use(leaf)
	}
	var reversed []*ir.Value
	for i, v := range slices.Backward(block.Bindings) {
		sweep.dying = sweep.dying[:0]
		for operand := range v.Operands() {
			k.use(operand)
		}
		last := i == len(block.Bindings)-1 && v == block.Result
		k.inside(v, sweep, last)
		k.use(v) // If nothing uses it, it dies at once.
		delete(sweep.met, v)
		delete(k.owner, v)
		if !last {
			for _, local := range slices.Backward(sweep.dying) {
				reversed = append(reversed, &ir.Value{Expr: k.kill, Args: []*ir.Value{local}, Type: types.Unit, Span: v.Span})
			}
		}
		reversed = append(reversed, v)
	}
	slices.Reverse(reversed)
	block.Bindings = reversed
}

// inside visits the blocks of v. The arms of a branch that ends its block inherit that block's locals.
func (k killer) inside(v *ir.Value, sweep *killSweep, last bool) {
	arm := func(block *ir.Block, params []*ir.Value) {
		own := &killSweep{}
		if last {
			sweep.heir = own
		}
		k.block(block, params, own)
		sweep.heir = nil
	}
	switch e := v.Expr.(type) {
	case *ir.If:
		arm(e.Then, nil)
		arm(e.Else, nil)
	case *ir.Match:
		for _, a := range e.Arms {
			arm(a.Body, a.Pattern.Vars())
		}
	case *ir.Loop:
		k.block(e.Body, nil, &killSweep{})
	case *ir.Function:
		if !match.IsKernel(v) {
			k.block(e.Body, e.Params, &killSweep{})
		}
	}
}

// use notes a use of v, which is its last if it is the first that the sweep meets.
func (k killer) use(v *ir.Value) {
	for sweep := k.owner[v]; sweep != nil; sweep = sweep.heir {
		if !sweep.met[v] && sweep.heir == nil {
			sweep.dying = append(sweep.dying, v)
		}
		sweep.met[v] = true
	}
}

// holdsStorage reports whether ending v could free anything.
func (k killer) holdsStorage(v *ir.Value) bool {
	v = dialect.RootTensor(v)
	return !v.IsAtom() && !match.IsKernel(v) && !match.IsWeight(v, k.once) && !memory.Result.Is(v) && !isEmptyTuple(v.Type)
}

func isEmptyTuple(t types.Type) bool {
	leaves, err := memory.FlattenType(t)
	return err == nil && len(leaves) == 0
}
