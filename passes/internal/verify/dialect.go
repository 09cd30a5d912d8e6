package verify

import (
	"slices"

	"github.com/tenon/tenon/internal/fused"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops/memory"
	"github.com/tenon/tenon/types"
)

func isKill(v *ir.Value) bool { return memory.Kill.Is(v) }

// apply traces an application of an operator.
func (t *tracer) apply(v *ir.Value, e *ir.Apply) (value, error) {
	op, err := e.Resolve()
	switch {
	case err != nil:
		return value{}, v.Span.Errorf("%w", err)
	case op == ir.ShapeCheck.Operator:
		condition, _ := ir.ShapeCheck.Match(v)
		t.add((*check)(&condition))
		return value{}, nil
	case op == ir.ShapeLet.Operator:
		a, _ := ir.ShapeLet.Match(v)
		symbol, _ := a.Name.Symbol()
		t.lets[symbol] = true
		t.add(&let{symbol, a.Dim, v})
		return value{}, nil
	case e.Name == "on_device":
		return t.valueOf(v.Args[0]), nil
	case memory.OnState(v):
		return t.onState(v)
	case !inDialect(v):
		t.read(v.Span, t.appendPlaces(nil, v.Args...))
		return value{}, nil
	case !op.Primitive || !memory.IsCanonical(v):
		return t.expand(v, e, op.Primitive)
	}
	return t.primitive(v, op)
}

// expand traces the canonical primitives that an application stands for.
func (t *tracer) expand(v *ir.Value, e *ir.Apply, primitive bool) (value, error) {
	block, err := ir.Build(t.scratch, func(b *ir.Builder) *ir.Value {
		b.Span = v.Span
		if primitive {
			return memory.Canonical(b, e, v.Args)
		}
		return b.Expand(e, v.Args...)
	})
	if err != nil {
		return value{}, err
	}
	for _, inner := range block.Bindings {
		if inner == block.Result {
			inner.Name = v.Name
		}
		if err := t.bind(inner); err != nil {
			return value{}, err
		}
	}
	return t.valueOf(block.Result), nil
}

func (t *tracer) primitive(v *ir.Value, op *ir.Operator) (value, error) {
	switch op {
	case memory.AllocStorage.Operator:
		t.split = t.split || t.storageDevice(v) != ownDevice
		alignment, _ := memory.DimOf(v.Args[1]).Const()
		p := t.define(place{kind: storage, def: v, shape: types.Shape{memory.DimOf(v.Args[0])}, width: alignment})
		return value{places: []*place{p}}, nil
	case memory.AllocTensor.Operator:
		return t.allocTensor(v)
	case memory.View.Operator:
		base := t.placesOf(v.Args[0], t.valueOf(v.Args[0]), v.Args[0].Type)
		return t.carve(v, view, base, memory.ShapeOf(v.Args[3])), nil
	case memory.Result.Operator:
		return t.nameResult(v)
	case memory.Kill.Operator:
		l := t.locals[v.Args[0]]
		if l == nil {
			return value{}, v.Span.Errorf("%s is not a local of this function, so it cannot be killed here", name(v.Args[0]))
		}
		l.killedBy = v
		t.kills = append(t.kills, l)
		return value{}, nil
	case memory.Invoke.Operator:
		return value{}, t.invoke(v)
	case memory.Break.Operator:
		if t.loops == 0 {
			return value{}, v.Span.Errorf("vm.break is not in a loop")
		}
	}
	return value{}, t.effect(v, op == memory.Copy.Operator || op == memory.InfeedInto.Operator)
}

func (t *tracer) allocTensor(v *ir.Value) (value, error) {
	storages := t.valueOf(v.Args[0]).places
	if storages == nil {
		return value{}, v.Span.Errorf("%s must be a storage that this function allocates: what else it holds is not known here", name(v.Args[0]))
	}
	for _, s := range storages {
		if s.width < int64(v.DType().Size()) {
			return value{}, v.Span.Errorf("%s is misaligned: a %v needs %d bytes, and its storage is aligned to %d", name(v), v.DType(), v.DType().Size(), s.width)
		}
	}
	return t.carve(v, allocated, storages, nil), nil
}

// carve defines a tensor, whose operands are a parent, an offset and a shape, in each parent.
func (t *tracer) carve(v *ir.Value, kind placeKind, parents []*place, strides types.Shape) value {
	places := make([]*place, len(parents))
	shape := memory.ShapeOf(v.Args[2])
	for i, parent := range parents {
		places[i] = t.define(place{
			kind: kind, def: v, parent: parent, width: int64(v.DType().Size()),
			offset: memory.DimOf(v.Args[1]), shape: shape, strides: strides,
		})
	}
	return value{places: places}
}

func (t *tracer) invoke(v *ir.Value) error {
	kernel, local := t.kernel(v.Args[0])
	if s := signatureOf(v, local); s != nil {
		t.add(s)
	}
	a := &access{span: v.Span, reads: make([]read, 0, len(v.Args[1].Args))}
	var buffer [4]*place
	for i, operand := range v.Args[1].Args {
		if places := t.appendPlaces(buffer[:0], operand); len(places) > 0 {
			a.addReads(t, places, kernel != nil && t.mayOverwrite(kernel)[i])
		}
	}
	for i, tensors := range v.Args[2:] {
		if err := a.addWrites(t, tensors, i == 1); err != nil {
			return err
		}
	}
	t.add(a)
	device, err := t.deviceOfKernel(v)
	if err != nil {
		return err
	}
	return t.checkWithDevice(v, kernel, device)
}

// kernel returns the function that v is, if that is known, and whether it sees the symbols in scope.
func (t *tracer) kernel(v *ir.Value) (fn *ir.Function, local bool) {
	switch e := v.Origin().Expr.(type) {
	case *ir.Function:
		return e, true
	case ir.Global:
		return t.globals()[e.Name], false
	}
	return nil, true
}

func (v *verifier) globals() map[string]*ir.Function {
	if v.functions == nil {
		v.functions = make(map[string]*ir.Function, len(v.module.Defs))
		for _, def := range v.module.Defs {
			v.functions[def.Name] = def.Fn
		}
	}
	return v.functions
}

func (v *verifier) mayOverwrite(kernel *ir.Function) []bool {
	safe, ok := v.overwritable[kernel]
	if !ok {
		safe = fused.Overwritable(v.scratch, kernel)
		v.overwritable[kernel] = safe
	}
	return safe
}

// effect traces any other primitive, which writes the operands that it declares and reads the rest.
func (t *tracer) effect(v *ir.Value, dense bool) error {
	a := &access{span: v.Span, dense: dense}
	written := memory.Written(v)
	for i, operand := range v.Args {
		if !slices.Contains(written, i) {
			a.addReads(t, t.appendPlaces(nil, operand), true)
		} else if err := a.addWrites(t, operand, false); err != nil {
			return err
		}
	}
	t.add(a)
	return nil
}

// addReads adds the tensors among places to what the next step reads, and reports if there are any.
func (a *access) addReads(t *tracer, places []*place, overwritable bool) bool {
	for _, p := range places {
		if p.root != nil {
			p.holder().lastRead = max(p.holder().lastRead, t.time+1)
			a.reads = append(a.reads, read{p, p.holder(), overwritable})
		}
	}
	return len(a.reads) > 0
}

// addWrites adds a tensor, or each one in a tuple, to what the next step writes.
func (a *access) addWrites(t *tracer, operand *ir.Value, scratch bool) error {
	if operand.Expr != (ir.Tuple{}) {
		return a.addWritten(t, operand, t.valueOf(operand), operand.Type, scratch)
	}
	for _, field := range operand.Args {
		if err := a.addWrites(t, field, scratch); err != nil {
			return err
		}
	}
	return nil
}

func (a *access) addWritten(t *tracer, operand *ir.Value, v value, typ types.Type, scratch bool) error {
	if fields, ok := typ.(types.Tuple); ok {
		for i, field := range fields {
			if err := a.addWritten(t, operand, v.field(i), field, scratch); err != nil {
				return err
			}
		}
		return nil
	}
	if v.outside() || slices.ContainsFunc(v.places, func(p *place) bool { return p.readOnly || p.root == nil }) {
		return a.span.Errorf("%s is read-only: only a tensor that this function allocates, or a view of one, can be written", name(operand))
	}
	for _, p := range v.places {
		if !p.holds && !scratch {
			p.holds = true
			t.holders = append(t.holders, p)
		}
		p.root.lastWrite = t.time + 1
		a.writes = append(a.writes, write{p, scratch})
	}
	return nil
}
