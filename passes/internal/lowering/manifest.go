package lowering

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/ops/comm"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/passes/internal/dialect"
	"github.com/tenon/tenon/passes/internal/env"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// ManifestAlloc makes memory explicit. Each kernel becomes a vm.invoke that writes into a tensor
// with a storage of its own, or into its destination. Views become memory.view. A concatenation becomes a
// scoped allocation, whose fields its producers write.
//
// A tensor that leaves by a call, a closure's result or a data structure is dense, and on the
// program's own device, so whoever receives it can rely on that.
func ManifestAlloc(m *ir.Module, config env.Env) error {
	mainIsCalled := false
	once := match.OnceDefs(m)
	for _, def := range m.Defs {
		for use := range def.Fn.Body.Uses() {
			mainIsCalled = mainIsCalled || use.Expr == ir.Global{Name: ir.Main}
		}
	}
	others := otherDevices(m, config)
	for _, def := range m.Defs {
		l := &lowerer{
			config: config, once: once, values: make(map[*ir.Value]lowered, len(def.Fn.Body.Bindings)),
			destinations: &destinations{
				of: map[*ir.Value]*location{}, branches: map[*ir.Value][]*location{},
				captured: map[*ir.Value]bool{}, pinned: map[*ir.Value]bool{}, inState: map[*ir.Value]bool{}, at: env.Placement{},
				loops: map[*ir.Value]*tailLoop{}, kernels: map[*ir.Value]*fused.Kernel{}, module: m,
			},
		}
		for v := range def.Fn.Body.Walk() {
			l.at.Note(config, v)
			if once[def.Name] && len(others) > 0 {
				l.borrowDevice(v, others)
			}
		}
		l.noteLoops(def.Fn.Body)
		for v := range def.Fn.Body.Walk() {
			l.noteCaptures(v)
		}
		l.notePinned(def.Fn.Body)
		l.noteChains(def.Fn.Body)
		// A function that returns hand-written tensors, or names its results, has placed them itself.
		managed := l.givesPinned(def.Fn.Body) || match.Applies(&ir.Module{Defs: []*ir.Def{def}}, memory.Result.Operator)
		var results []*location
		if (once[def.Name] || def.Name == ir.Main && !mainIsCalled) && !managed {
			results = resultBuffers(def.Fn)
		}
		if _, err := ir.Build(m, func(b *ir.Builder) *ir.Value {
			l.Builder = b
			l.function(def.Fn, results)
			return nil
		}); err != nil {
			return err
		}
		if def.Name == ir.Main {
			def.Fn.Attrs = def.Fn.Attrs.With(ir.AttrDevice, ir.Text(config.Kind()))
		}
	}
	return nil
}

// resultBuffers returns the caller's buffer for each leaf of the result whose size is known at the
// call, and nil for the others.
func resultBuffers(fn *ir.Function) []*location {
	leaves, err := memory.FlattenType(fn.Body.Result.Type)
	if err != nil {
		return nil
	}
	known := map[string]bool{}
	for _, p := range fn.Params {
		for _, name := range match.BareSymbols(p.Type) {
			known[name] = true
		}
	}
	results := make([]*location, len(leaves))
	for i, t := range leaves {
		if !slices.ContainsFunc(t.Shape, func(d types.Dim) bool {
			return slices.ContainsFunc(slices.Collect(d.Symbols()), func(name string) bool { return !known[name] })
		}) {
			results[i] = (&buffer{Tensor: t, name: "result", result: i + 1}).whole()
		}
	}
	return results
}

// A lowerer rewrites one global function, in a forward sweep.
type lowerer struct {
	*ir.Builder
	*destinations
	config env.Env
	once   map[string]bool       // The functions that run once, at load.
	values map[*ir.Value]lowered // What each binding has become.
	lists  [4]*ir.Value          // The shapes that were written last, which later operators may share.
}

// A lowered value is a tensor at a location, a tuple that has been taken apart, or any other value.
type lowered struct {
	*location
	fields []lowered
	other  *ir.Value
	node   *ir.Span // Where a view was made, in a source that has no lines.
}

// opaque describes a value that lowering does not look into, such as a parameter or the result of a call.
func opaque(v *ir.Value, everywhere bool) lowered {
	if t, ok := v.Type.(types.Tensor); ok {
		return lowered{location: (&buffer{Tensor: t, value: v, everywhere: everywhere}).whole()}
	}
	return lowered{other: v}
}

// lookup returns what an operand has become.
func (l *lowerer) lookup(v *ir.Value) lowered {
	if found, ok := l.values[v]; ok {
		return found
	}
	if v.Expr != (ir.Tuple{}) {
		return opaque(v, v.IsAtom())
	}
	fields := make([]lowered, len(v.Args))
	for i, field := range v.Args {
		fields[i] = l.lookup(field)
	}
	return lowered{fields: fields}
}

func (l *lowerer) function(fn *ir.Function, results []*location) {
	l.find(fn.Body, results, true)
	l.block(fn.Body, func(result lowered) *ir.Value { return l.store(result, results) })
}

// block lowers a block in place. It calls finish to turn the lowered result into the block's new one.
func (l *lowerer) block(block *ir.Block, finish func(result lowered) *ir.Value) {
	*block = *l.Block(func() *ir.Value { return finish(l.inline(block)) })
}

// inline lowers the bindings of a block into the one being built, and returns what its result becomes.
func (l *lowerer) inline(block *ir.Block) lowered {
	for _, v := range block.Bindings {
		l.Span = v.Span
		if x := l.binding(v); x.other != v { // What stays as it is needs no entry.
			if match.IsView(v) && v.Span.Node != "" {
				x.node = &v.Span
			}
			l.values[v] = x
		}
	}
	l.Span = block.Span
	return l.lookup(block.Result)
}

func (l *lowerer) binding(v *ir.Value) lowered {
	switch {
	case match.IsKernelCall(v):
		return lowered{location: l.kernel(v)}
	case match.IsView(v):
		return lowered{location: l.viewOf(v)}
	case memory.OnState(v):
		return l.onState(v)
	case ops.TensorConcat.Is(v) && l.inState[v]:
		return lowered{location: l.appendRows(v)}
	case ops.TensorConcat.Is(v):
		return lowered{location: l.concat(v)}
	case ops.TensorCopy.Is(v), ops.TensorSnapshot.Is(v):
		return lowered{location: l.put(l.lookup(v.Args[0]).location, cmp.Or(l.of[v], l.fresh(v)))}
	case ops.DeviceCopy.Is(v):
		return lowered{location: l.on(l.lookup(v.Args[0]).location, l.at[v])}
	case memory.Infeed.Is(v):
		return l.infeed(v)
	case isCollective(v):
		return l.collective(v)
	case comm.Rank.Is(v):
		return lowered{location: l.rank(v)}
	case l.loops[v] != nil && l.loops[v].call == v:
		return l.loop(l.loops[v])
	case l.loops[v] != nil: // The function leaves nothing behind.
		return lowered{other: v}
	case l.branches[v] != nil:
		return l.branchInPlace(v)
	case v.Operator() != nil && (v.Family() != nil || match.ScalarOp(v) != 0 || !v.Operator().Primitive):
		l.Failf("%s has not been decomposed and fused", v.Operator().Name)
	}
	if p, ok := v.Expr.(ir.Project); ok && l.lookup(v.Args[0]).fields != nil {
		return l.lookup(v.Args[0]).fields[p.Index]
	}
	return l.keep(v)
}

// keep lowers the operands and the blocks of a binding that stays.
func (l *lowerer) keep(v *ir.Value) lowered {
	for i, arg := range v.Args {
		if memory.Invoke.Is(v) && i == 1 {
			v.Args[i] = l.assemble(l.lookup(arg), l.tensor) // Kernels take any strides.
		} else {
			v.Args[i] = l.export(l.lookup(arg))
		}
	}
	if fn, ok := v.Expr.(*ir.Function); !ok {
		for _, arm := range v.Blocks() {
			l.block(arm, l.export)
		}
	} else if !match.IsKernel(v) {
		l.function(fn, nil)
	}
	l.Span = v.Span
	return opaque(l.Append(v), match.IsWeight(v, l.once))
}

// assemble returns a value of the lowered program for x, with each tensor as leaf makes it.
func (l *lowerer) assemble(x lowered, leaf func(*location) *ir.Value) *ir.Value {
	switch {
	case x.node != nil: // Any copy is that node's work.
		defer func(span ir.Span) { l.Span = span }(l.Span)
		l.Span = *x.node
		return leaf(x.location)
	case x.location != nil:
		return leaf(x.location)
	case x.other != nil:
		return x.other
	}
	fields := make([]*ir.Value, len(x.fields))
	for i, field := range x.fields {
		fields[i] = l.assemble(field, leaf)
	}
	return ir.NewTuple(fields...)
}

// export returns x with its tensors dense, and on the program's own device.
func (l *lowerer) export(x lowered) *ir.Value {
	return l.assemble(x, func(s *location) *ir.Value { return l.tensor(l.dense(l.on(s, ""))) })
}

// store puts the leaves of x at the targets that are not nil, and exports the others.
func (l *lowerer) store(x lowered, targets []*location) *ir.Value {
	if !slices.ContainsFunc(targets, func(s *location) bool { return s != nil }) {
		return l.export(x)
	}
	next := 0
	return l.assemble(l.unpack(x), func(s *location) *ir.Value {
		target := targets[next]
		next++
		if target == nil {
			return l.export(lowered{location: s})
		}
		return l.tensor(l.put(s, target))
	})
}

// unpack takes apart every tuple in x.
func (l *lowerer) unpack(x lowered) lowered {
	if x.location != nil {
		return x
	}
	fields := slices.Clone(x.fields)
	if x.other != nil {
		for _, field := range l.Fields(x.other) {
			fields = append(fields, opaque(field, match.IsWeight(field, l.once)))
		}
	}
	for i, field := range fields {
		fields[i] = l.unpack(field)
	}
	return lowered{fields: fields}
}

// nest arranges locations as the leaves of a value of type t, and returns those left over.
func nest(t types.Type, locations []*location) (lowered, []*location) {
	tuple, ok := t.(types.Tuple)
	if !ok {
		return lowered{location: locations[0]}, locations[1:]
	}
	fields := make([]lowered, len(tuple))
	for i, field := range tuple {
		fields[i], locations = nest(field, locations)
	}
	return lowered{fields: fields}, locations
}

// branchInPlace lowers a branch whose arms write their results into buffers that are allocated before it.
func (l *lowerer) branchInPlace(v *ir.Value) lowered {
	targets := l.branches[v]
	for _, target := range targets {
		l.allocate(target.buffer)
	}
	result, _ := nest(v.Type, targets)
	v.Args[0] = l.export(l.lookup(v.Args[0]))
	for _, arm := range v.Blocks() {
		l.block(arm, func(x lowered) *ir.Value {
			l.store(x, targets)
			return ir.NewTuple()
		})
	}
	l.Span = v.Span
	l.Emit(v.Expr, types.Unit, v.Args...)
	return result
}

func (l *lowerer) infeed(v *ir.Value) lowered {
	leaves, _ := memory.FlattenType(v.Type) // Its relation gives only tensors.
	locations, tensors := make([]*location, len(leaves)), make([]*ir.Value, len(leaves))
	for i, t := range leaves {
		locations[i] = (&buffer{Tensor: t, name: v.Name}).whole()
		tensors[i] = l.tensor(locations[i])
	}
	memory.InfeedInto.Of(l.Builder, ir.NewTuple(tensors...))
	result, _ := nest(v.Type, locations)
	return result
}

// kernel turns the call of a kernel into a vm.invoke, and returns where its result is.
func (l *lowerer) kernel(v *ir.Value) *location {
	result := l.of[v]
	k := l.describe(v)
	if result == nil {
		result = l.fresh(v)
	}
	operands := make([]*ir.Value, len(v.Args)-1)
	for i, arg := range v.Args[1:] {
		s := l.on(l.lookup(arg).location, result.device)
		if k.Family.Traits().UnitStride && i == k.Params[0] && !s.UnitStride() {
			s = l.dense(s)
		}
		operands[i] = l.tensor(s)
	}
	args := []*ir.Value{v.Args[0], ir.NewTuple(operands...), ir.NewTuple(l.tensor(result))}
	size, err := l.config.ScratchFor(result.device, k, operands, v.Shape())
	if err != nil {
		l.Failf("%w", err)
	}
	if !size.Is(0) {
		scratch := &buffer{Tensor: dialect.ScratchType(size), name: "scratch", device: result.device}
		args = append(args, ir.NewTuple(l.tensor(scratch.whole())))
	}
	memory.Invoke.Of(l.Builder, args...)
	return result
}

// viewOf returns the location of a view. That needs a copy only if the view has a destination, or is a
// reshape that no strides can express.
func (l *lowerer) viewOf(v *ir.Value) *location {
	source := l.lookup(v.Args[0]).location
	destination := l.of[v]
	if destination != nil {
		if w, ok := destination.Source(v); ok {
			l.put(source, &location{buffer: destination.buffer, Layout: w})
			return destination
		}
	}
	w, ok := source.View(v)
	if !ok {
		source = l.dense(source)
		w, _ = source.View(v)
	}
	return &location{buffer: source.buffer, Layout: w}
}

// concat copies the parts that are not in their fields yet. scoped.concat then checks that all are.
func (l *lowerer) concat(v *ir.Value) *location {
	a, _ := ops.TensorConcat.Match(v)
	destination := *l.of[v]
	parts := l.unpack(l.lookup(v.Args[0])).fields
	placed := make([]*ir.Value, len(parts))
	for i, field := range fields(v, l.of[v]) {
		if field.holds(parts[i].location) {
			field = parts[i].location
		}
		placed[i] = l.tensor(l.put(parts[i].location, field))
	}
	backing := l.tensor(&destination) // The pass lower-scoped checks the fields, so the type need not be derived here.
	destination.named = l.Emit(memory.Concat.With(memory.ConcatAttrs{Axis: a.Axis}), backing.Type, backing, ir.NewTuple(placed...))
	return &destination
}
