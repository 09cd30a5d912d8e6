package passes

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

// planMemory packs the tensors that have a storage to themselves into one storage for each region
// and device. A kernel's result takes over the bytes of an operand that dies there, where the
// kernel allows it.
//
// Lifetimes do not depend on sizes, so the plan is made once for all of them. It is solved at
// a few samples, and what is kept is which buffer lies on which: each offset is the highest
// top among the buffers beneath it. That cannot overlap at any dimensions.
func planMemory(m *ir.Module, _ Config) error { return planDefs(m, m.Defs, samples(m)) }

func planDefs(m *ir.Module, defs []*ir.Def, samples []sample) error {
	return eachFunction(defs, func(fn *ir.Function, t *lifetimes) error { return planFunction(m, fn, t, samples) })
}

// A slot is a run of bytes in an arena, which tensors use one after another.
type slot struct {
	lower, upper int
	tensors      []*ir.Value
	size         types.Dim
}

type arenaKey struct {
	region site
	device string
}

func planFunction(m *ir.Module, fn *ir.Function, t *lifetimes, samples []sample) error {
	slots := map[*life]*slot{}
	for _, l := range t.lives {
		if t.ownsStorage(l) && !l.escapes {
			slots[l] = &slot{l.lower, l.upper, []*ir.Value{l.tensor}, paddedSize(l.tensor.Type.(types.Tensor).Bytes())}
		}
	}
	for _, at := range t.invokes {
		t.reuseOperand(m, at, slots)
	}
	arenas := map[arenaKey][]*slot{}
	var order []arenaKey
	for _, l := range t.lives {
		if s := slots[l]; s != nil && s.tensors[0] == l.tensor {
			key := arenaKey{l.region, deviceOf(l.tensor)}
			if arenas[key] == nil {
				order = append(order, key)
			}
			arenas[key] = append(arenas[key], s)
		}
	}
	inserted, replaced := map[site][]*ir.Value{}, map[*ir.Value]bool{}
	for _, key := range order {
		slots := arenas[key]
		if len(slots) == 1 && len(slots[0].tensors) == 1 {
			continue
		}
		block, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
			b.Span = slots[0].tensors[0].Span
			return buildArena(b, key.device, slots, samples, replaced)
		})
		if err != nil {
			return err
		}
		inserted[key.region] = append(inserted[key.region], block.Bindings...)
	}
	splice(fn.Body, inserted, replaced)
	return nil
}

func paddedSize(bytes types.Dim) types.Dim {
	return types.Max(bytes, types.Int(0)).CeilDiv(types.Int(alignment)).Mul(types.Int(alignment))
}

// deviceOf returns the device that a tensor was allocated on, or "" for the program's own.
func deviceOf(tensor *ir.Value) string {
	if !memory.AllocTensor.Is(tensor) {
		return ""
	}
	a, _ := memory.AllocStorage.Match(tensor.Args[0])
	return a.Device
}

// ownsStorage reports whether a tensor is all that its storage is for.
func (t *lifetimes) ownsStorage(l *life) bool {
	storage := l.tensor.Args[0]
	return memory.AllocStorage.Is(storage) && t.storageUses[storage] == 1 && memory.DimOf(l.tensor.Args[1]).Is(0) &&
		memory.DimOf(storage.Args[0]) == l.tensor.Type.(types.Tensor).Bytes() &&
		memory.DimOf(storage.Args[1]).AtMost(types.Int(alignment))
}

// reuseOperand moves the result of a vm.invoke into the slot of an operand, if it can.
func (t *lifetimes) reuseOperand(m *ir.Module, at task, slots map[*life]*slot) {
	result := t.of[at.result()]
	own := slots[result]
	if own == nil || own.lower != at.step || result.repeated || !isKernel(at.invoke.Args[0]) {
		return
	}
	suits := func(operand *ir.Value) bool {
		l := t.of[operand]
		s := slots[l]
		return s != nil && s != own && s.upper == at.step+1 && s.size == own.size && !l.repeated &&
			l.region == result.region && deviceOf(l.tensor) == deviceOf(result.tensor)
	}
	if !slices.ContainsFunc(at.operands(), suits) {
		return
	}
	overwritten := at.overwrites(m)
	if i := slices.IndexFunc(overwritten, suits); i >= 0 {
		s := slots[t.of[overwritten[i]]]
		s.upper, s.tensors, slots[result] = own.upper, append(s.tensors, own.tensors...), s
	}
}

// sameWindow reports whether two tensors or views have their elements at the same places in their roots.
func sameWindow(a, b *ir.Value) bool {
	_, v := rooted(a)
	_, w := rooted(b)
	return v.same(w)
}

// splice inserts bindings at sites in a block and its arms, and removes others.
func splice(block *ir.Block, inserted map[site][]*ir.Value, removed map[*ir.Value]bool) {
	var bindings []*ir.Value
	for i, v := range block.Bindings {
		bindings = append(bindings, inserted[site{block: block, index: i}]...)
		if !removed[v] {
			bindings = append(bindings, v)
		}
		if !isKernel(v) {
			for _, inner := range v.Blocks() {
				splice(inner, inserted, removed)
			}
		}
	}
	block.Bindings = bindings
}
