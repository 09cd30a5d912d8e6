package verify

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/internal/states"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes/internal/match"
	"github.com/tenon/tenon/types"
)

// A trace is all that one function does to memory.
type trace struct {
	steps  []step
	places int
	time   int             // The number of steps, at any depth.
	lets   map[string]bool // The symbols that the function computes from others.
	keyed  map[string]bool // The names that it defines under keys: see package armsym.

	passed atomic.Pointer[answers] // Those of the last check that found no fault.
}

// A tracer builds the trace of a function, and checks its use of names on the way.
type tracer struct {
	*verifier
	*trace
	def     *ir.Def
	locals  map[*ir.Value]*local
	path    []*arm                  // The arms around the binding being traced.
	loops   int                     // The number of loops around it.
	kills   []*local                // The locals that are dead here, in order of death.
	holders []*place                // The views that have been written on every path to here.
	results map[int64][]namedResult // By index.
	states  map[*place]states.State // Those that are in place, by their buffers.
}

// A local is a parameter or a binding of the function being traced.
type local struct {
	value
	killedBy *ir.Value // A kill that comes before this point on some path.
}

func (v *verifier) trace(fn *ir.Function, def *ir.Def) (*trace, error) {
	t := &tracer{verifier: v, trace: &trace{lets: map[string]bool{}, keyed: map[string]bool{}}, def: def, results: map[int64][]namedResult{}}
	t.locals = make(map[*ir.Value]*local, len(fn.Params)+len(fn.Body.Bindings)*2/3)
	t.steps = make([]step, 0, len(fn.Body.Bindings))
	t.declare(fn.Params)
	if err := t.declareStates(); err != nil {
		return nil, err
	}
	result, err := t.block(fn.Body)
	if err != nil {
		return nil, err
	}
	if err := t.checkOnOwnDevice(resultSpan(fn.Body), fn.Body.Result); err != nil {
		return nil, err
	}
	t.read(resultSpan(fn.Body), result.appendPlaces(nil))
	return t.trace, t.checkResults(result, fn.Body.Result.Type)
}

func resultSpan(b *ir.Block) ir.Span {
	if b.Span == (ir.Span{}) {
		return b.Result.Span
	}
	return b.Span
}

func (t *tracer) declare(params []*ir.Value) {
	for _, p := range params {
		t.locals[p] = &local{}
	}
}

// defineKeyed adds a step for each symbol that v defines under a key, which gives the name its value.
// If the run has taken another arm, the value is negative, and so the replay leaves this arm there.
func (t *tracer) defineKeyed(v *ir.Value) {
	for _, symbol := range t.armSymbols.DefinedBy[v] {
		t.keyed[symbol.Name] = true
		t.add(&let{symbol.Name, types.Sym(symbol.Key), v})
	}
}

// keyedType returns the type of v, with a key in place of each symbol that v defines under one.
func (t *tracer) keyedType(v *ir.Value) types.Type {
	typ := v.Type
	for _, symbol := range t.armSymbols.DefinedBy[v] {
		typ = types.MapDims(typ, func(d types.Dim) types.Dim {
			return d.Subst(func(name string) (types.Dim, bool) { return types.Sym(symbol.Key), name == symbol.Name })
		})
	}
	return typ
}

func (t *tracer) add(s step) {
	t.steps = append(t.steps, s)
	t.time++
}

func (t *tracer) block(b *ir.Block) (value, error) {
	for _, v := range b.Bindings {
		if err := t.use(v.Span, v, v.Args); err != nil {
			return value{}, err
		}
		if err := t.bind(v); err != nil {
			return value{}, err
		}
		t.defineKeyed(v)
	}
	return t.valueOf(b.Result), t.use(resultSpan(b), b.Result, []*ir.Value{b.Result})
}

// use checks that no operand of a binding or of a result has been killed.
func (t *tracer) use(at ir.Span, user *ir.Value, operands []*ir.Value) error {
	for _, operand := range operands {
		if operand.IsAtom() {
			if err := t.use(at, user, operand.Args); err != nil {
				return err
			}
		} else if l := t.locals[operand]; l != nil && l.killedBy != nil {
			if isKill(user) {
				return at.Errorf("%s is killed again, after the kill%s", name(operand), where(l.killedBy.Span))
			}
			return at.Errorf("%s is used after it is killed%s", name(operand), where(l.killedBy.Span))
		}
	}
	return nil
}

func (t *tracer) valueOf(v *ir.Value) value {
	if v.Expr == (ir.Tuple{}) {
		fields := make([]value, len(v.Args))
		for i, field := range v.Args {
			fields[i] = t.valueOf(field)
		}
		return tupleOf(fields)
	}
	if l := t.locals[v]; l != nil {
		return l.value
	}
	return value{}
}

// appendPlaces appends every place that the operands may hold.
func (t *tracer) appendPlaces(places []*place, operands ...*ir.Value) []*place {
	for _, v := range operands {
		if v.IsAtom() {
			places = t.appendPlaces(places, v.Args...)
		} else {
			places = t.valueOf(v).appendPlaces(places)
		}
	}
	return places
}

func (t *tracer) bind(v *ir.Value) (err error) {
	var result value
	switch e := v.Expr.(type) {
	case ir.Alias:
		result = t.valueOf(v.Args[0])
	case ir.Project:
		result = t.valueOf(v.Args[0]).field(e.Index)
	case *ir.Apply:
		result, err = t.apply(v, e)
	case *ir.If:
		t.read(v.Span, t.appendPlaces(nil, v.Args...))
		result, err = t.branch(v)
	case *ir.Match:
		t.escape(v, t.appendPlaces(nil, v.Args...))
		for _, a := range e.Arms {
			t.declare(a.Pattern.Vars())
		}
		result, err = t.branch(v)
	case *ir.Loop:
		err = t.loop(v, e)
	case *ir.Function:
		err = t.closure(v, e)
	default: // A call, or an operation on a reference.
		if !match.IsKernelCall(v) {
			err = t.checkOnOwnDevice(v.Span, v.Args...)
		}
		t.escape(v, t.appendPlaces(nil, v.Args...))
	}
	if fields, ok := v.Type.(types.Tuple); !ok || len(fields) > 0 {
		t.locals[v] = &local{value: result}
	}
	return err
}

// closure lets what a function captures escape, and verifies the function apart.
func (t *tracer) closure(v *ir.Value, fn *ir.Function) error {
	var captured []*ir.Value
	for use := range fn.Body.Uses() {
		if l := t.locals[use]; l != nil && (l.killedBy != nil || !l.outside()) {
			captured = append(captured, use)
		}
	}
	if err := t.use(v.Span, v, captured); err != nil {
		return err
	}
	t.escape(v, t.appendPlaces(nil, captured...))
	if needsVerifying(fn) {
		t.function(fn, nil)
	}
	return nil
}

// define adds a place that is carved from its parent, if it has one.
func (t *tracer) define(p place) *place {
	p.id = t.places
	p.born = t.time + 1
	p.self = &p
	p.store = &p
	if p.parent != nil {
		p.store, p.readOnly = p.parent.store, p.parent.readOnly
		p.guard = append(p.guard, p.parent.guard...)
	}
	switch p.kind {
	case allocated, whole:
		p.root = &p
		p.holds = true
	case view:
		p.root = p.parent.root
		p.above = p.parent.holder()
		p.depth = p.parent.depth + 1
	case chosen, escaped:
		p.root = p.parent.root
		p.above = p.parent.holder()
		p.depth = p.parent.depth
		p.self = p.parent.self
		p.width = p.parent.width
		p.holds = true
		if p.above != nil {
			p.above.lastRead = max(p.above.lastRead, p.born)
		}
	}
	t.places++
	t.add(&p)
	return &p
}

// placesOf is like the places of valueOf, but makes one for a tensor from outside.
func (t *tracer) placesOf(v *ir.Value, known value, typ types.Type) []*place {
	if tensor, ok := typ.(types.Tensor); ok && known.outside() {
		width := int64(tensor.DType.Size())
		return []*place{t.define(place{kind: whole, def: v, shape: tensor.Shape, width: width, readOnly: true})}
	}
	return known.places
}

// read adds a step that reads places.
func (t *tracer) read(at ir.Span, places []*place) {
	if len(places) == 0 {
		return
	}
	if a := (&access{span: at}); a.addReads(t, places, false) {
		t.add(a)
	}
}

// escape reads places now, and keeps them from being written ever after.
func (t *tracer) escape(by *ir.Value, places []*place) {
	t.read(by.Span, places)
	for _, p := range places {
		if p.root != nil && !p.readOnly {
			t.define(place{kind: escaped, def: by, parent: p}).lastRead = math.MaxInt
		}
	}
}

// branch traces each block of an if or a match from the same state.
func (t *tracer) branch(v *ir.Value) (value, error) {
	blocks := v.Blocks()
	b := &branch{span: v.Span}
	outer := t.steps
	results := make([]value, len(blocks))
	kills, holders := len(t.kills), len(t.holders)
	killed := map[*local]*ir.Value{}
	for i, block := range blocks {
		a := &arm{branch: b, begin: t.time}
		t.steps = nil
		t.path = append(t.path, a)
		if e, ok := v.Expr.(*ir.Match); ok {
			for _, variable := range e.Arms[i].Pattern.Vars() {
				t.defineKeyed(variable)
			}
		}
		result, err := t.block(block)
		if err != nil {
			return value{}, err
		}
		results[i] = t.choose(v, a, block.Result, result, block.Result.Type, t.keyedType(v))
		a.steps = t.steps
		a.end = t.time
		t.path = t.path[:len(t.path)-1]
		b.arms = append(b.arms, a)
		for _, l := range t.kills[kills:] {
			killed[l] = l.killedBy
			l.killedBy = nil
		}
		for _, p := range t.holders[holders:] {
			p.holds = false
		}
		t.kills, t.holders = t.kills[:kills], t.holders[:holders]
	}
	for l, by := range killed {
		l.killedBy = by
		t.kills = append(t.kills, l)
	}
	t.steps = outer
	t.add(b)
	return t.join(v, results, v.Type), nil
}

// choose returns stand-ins for the places that an arm gives, so that what they hold on this path
// is not confused with what they hold on the others. The arm's type is typ, and the branch's is joined.
func (t *tracer) choose(branch *ir.Value, a *arm, result *ir.Value, v value, typ, joined types.Type) value {
	if fields, ok := typ.(types.Tuple); ok {
		chosen := make([]value, len(fields))
		for i, field := range fields {
			chosen[i] = t.choose(branch, a, result, v.field(i), field, joined.(types.Tuple)[i])
		}
		return tupleOf(chosen)
	}
	var places []*place
	tensor, _ := joined.(types.Tensor)
	for _, p := range t.placesOf(result, v, typ) {
		places = append(places, t.define(place{kind: chosen, def: branch, parent: p, shape: tensor.Shape, guard: []*arm{a}}))
	}
	return value{places: places}
}

// maxChoices bounds the places that one value may be, which could double at each branch.
const maxChoices = 256

// join returns the value that is any of the arms' results.
func (t *tracer) join(branch *ir.Value, results []value, typ types.Type) value {
	if fields, ok := typ.(types.Tuple); ok {
		joined := make([]value, len(fields))
		for i, field := range fields {
			column := make([]value, len(results))
			for j, result := range results {
				column[j] = result.field(i)
			}
			joined[i] = t.join(branch, column, field)
		}
		return tupleOf(joined)
	}
	var places []*place
	for _, result := range results {
		places = append(places, result.places...)
	}
	switch {
	case !slices.ContainsFunc(places, func(p *place) bool { return !p.readOnly }):
		return value{}
	case len(places) > maxChoices || slices.ContainsFunc(results, value.outside):
		t.escape(branch, places)
		return value{}
	}
	if same := commonParent(results); same != nil {
		return value{places: same}
	}
	return value{places: places}
}

// commonParent returns the places that every arm gave, if they all gave the same.
func commonParent(results []value) []*place {
	first := results[0].places
	for _, result := range results[1:] {
		if !slices.EqualFunc(first, result.places, func(p, q *place) bool { return p.parent == q.parent }) {
			return nil
		}
	}
	parents := make([]*place, len(first))
	for i, p := range first {
		parents[i] = p.parent
	}
	return parents
}
