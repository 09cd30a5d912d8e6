package codec

import (
	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// Module reads a module that is as well formed as one from the parser: every name is defined once
// and used in scope. It has yet to be inferred and verified.
func (d *Decoder) Module() *ir.Module {
	typeNames := names{}
	constructors := names{}
	globals := names{}
	m := &ir.Module{}
	m.Types = ReadList(d, func() *ir.DataType { return d.dataType(typeNames, constructors) })
	m.Defs = ReadList(d, func() *ir.Def { return &ir.Def{Name: d.define(globals), Span: d.span(), Fn: d.function()} })
	m.Symbols = d.symbols
	return m
}

type names map[string]bool

func (d *Decoder) define(taken names) string {
	name := d.Text()
	if taken[name] || name == "" {
		d.Failf("the name %.40q is empty, or is defined twice", name)
	}
	taken[name] = true
	return name
}

// A scope records how many type parameters and locals had been declared when it
// was entered, so that leaving it can forget the rest.
type scope struct{ typeParams, locals int }

func (d *Decoder) enter() scope {
	d.depth++
	if d.depth > maxDepth {
		d.Failf("it is nested too deeply")
	}
	return scope{len(d.typeParams), len(d.locals)}
}

func (d *Decoder) leave(s scope) {
	d.depth--
	d.typeParams = d.typeParams[:s.typeParams]
	d.locals = d.locals[:s.locals]
}

// recent reads a distance back from the innermost declaration, and returns what is there.
func recent[T any](d *Decoder, declared []T) T {
	return declared[len(declared)-1-d.below(len(declared))]
}

func (d *Decoder) declareTypeParams() []*types.Param {
	params := ReadList(d, func() *types.Param { return &types.Param{Name: d.Text()} })
	d.typeParams = append(d.typeParams, params...)
	return params
}

func (d *Decoder) dataType(typeNames, constructors names) *ir.DataType {
	defer d.leave(d.enter())
	t := &ir.DataType{Name: d.define(typeNames), Span: d.span(), Extern: d.Bool(), Params: d.declareTypeParams()}
	t.Variants = ReadList(d, func() ir.Variant {
		return ir.Variant{Name: d.define(constructors), Span: d.span(), Fields: ReadList(d, d.typ)}
	})
	return t
}

func (d *Decoder) typ() types.Type {
	t := d.annotation()
	if t == nil {
		d.Failf("a type is missing")
	}
	return t
}

// annotation reads a type, or nil.
func (d *Decoder) annotation() types.Type {
	defer d.leave(d.enter())
	switch d.below(typeHole + 1) {
	case typeTensor:
		return d.TensorType()
	case typeTuple:
		return append(types.Tuple{}, ReadList(d, d.typ)...)
	case typeFunction:
		return types.Function{TypeParams: d.declareTypeParams(), Params: ReadList(d, d.typ), Result: d.typ()}
	case typeRef:
		return types.Ref{Elem: d.typ()}
	case typeNamed:
		return types.Named{Name: d.Text(), Args: ReadList(d, d.typ)}
	case typeParam:
		return recent(d, d.typeParams)
	case typeHole:
		return &types.Hole{}
	}
	return nil
}

func (d *Decoder) attrs() ir.Attrs {
	return ReadList(d, func() ir.Attr { return ir.Attr{Name: d.Text(), Value: d.literal()} })
}

func (d *Decoder) literal() ir.Literal {
	switch d.below(literalMeta + 1) {
	case literalConst:
		return ir.Const{Tensor: d.Tensor()}
	case literalDim:
		return ir.Dim{Dim: d.Dim()}
	case literalText:
		return ir.Text(d.Text())
	case literalArray:
		return append(ir.Array{}, ReadList(d, d.literal)...)
	case literalRecord:
		return ir.Record{Name: d.Text(), Fields: d.attrs()}
	case literalGlobal:
		return ir.Global{Name: d.Text()}
	case literalMeta:
		return ir.Meta{Key: d.Text(), Index: d.Int()}
	}
	return ir.None{}
}

func (d *Decoder) function() *ir.Function {
	defer d.leave(d.enter())
	return &ir.Function{TypeParams: d.declareTypeParams(), Params: ReadList(d, d.param), Result: d.annotation(), Attrs: d.attrs(), Body: d.block()}
}

func (d *Decoder) variable() *ir.Value {
	return &ir.Value{Name: d.Text(), Span: d.span(), Annotation: d.annotation()}
}

func (d *Decoder) param() *ir.Value {
	v := d.variable()
	v.Expr = ir.Param{Attrs: d.attrs()}
	d.locals = append(d.locals, v)
	return v
}

func (d *Decoder) block() *ir.Block {
	defer d.leave(d.enter())
	return &ir.Block{Bindings: ReadList(d, d.binding), Result: d.operand(false), Span: d.span()}
}

func (d *Decoder) binding() *ir.Value {
	v := d.variable()
	least, most := 1, 1 // How many operands it may have.
	takesDims := false
	switch d.below(bindLoop + 1) {
	case bindApply:
		apply := readInterned(d, &d.operators, func() *ir.Apply { return &ir.Apply{Name: d.Text(), Attrs: d.attrs()} })
		v.Expr = apply
		least = 0
		most = len(d.data)
		takesDims = lexicon.TakesDims(apply.Name)
	case bindAlias:
		v.Expr = ir.Alias{}
	case bindCall:
		v.Expr = ir.Call{Attrs: d.attrs()}
		most = len(d.data)
	case bindProject:
		v.Expr = ir.Project{Index: d.Int()}
	case bindNewRef:
		v.Expr = ir.NewRef{}
	case bindReadRef:
		v.Expr = ir.ReadRef{}
	case bindWriteRef:
		v.Expr = ir.WriteRef{}
		least, most = 2, 2
	case bindIf:
		v.Expr = &ir.If{Then: d.block(), Else: d.block()}
	case bindMatch:
		v.Expr = &ir.Match{Partial: d.Bool(), Arms: ReadList(d, d.arm)}
	case bindLoop:
		v.Expr = &ir.Loop{Index: d.Dim(), Count: d.Dim(), Body: d.block()}
		least, most = 0, 0
	case bindFunction:
		d.locals = append(d.locals, v)
		v.Expr = d.function()
		return v
	}
	v.Args = d.operands(takesDims)
	if len(v.Args) < least || len(v.Args) > most {
		d.Failf("a %T has %d operands", v.Expr, len(v.Args))
	}
	d.locals = append(d.locals, v)
	return v
}

func (d *Decoder) arm() ir.Arm {
	defer d.leave(d.enter())
	return ir.Arm{Pattern: d.pattern(), Body: d.block()}
}

func (d *Decoder) pattern() *ir.Pattern {
	p := &ir.Pattern{Span: d.span()}
	switch d.below(patternConstructor + 1) {
	case patternVar:
		p.Var = d.param()
	case patternTuple:
		p.Tuple = true
		p.Fields = ReadList(d, d.pattern)
	case patternConstructor:
		p.Constructor = d.define(names{})
		p.Fields = ReadList(d, d.pattern)
	}
	return p
}

func (d *Decoder) operands(takesDims bool) []*ir.Value {
	return ReadList(d, func() *ir.Value { return d.operand(takesDims) })
}

func (d *Decoder) operand(takesDims bool) *ir.Value {
	switch tag := d.below(atomConstructor + 1); {
	case tag == atomLocal:
		return recent(d, d.locals)
	case tag == atomConst:
		return &ir.Value{Expr: ir.Const{Tensor: d.Tensor()}}
	case tag == atomTuple:
		return &ir.Value{Expr: ir.Tuple{}, Args: d.operands(false)}
	case tag == atomGlobal:
		return &ir.Value{Expr: ir.Global{Name: d.Text()}}
	case tag == atomConstructor:
		return &ir.Value{Expr: ir.Constructor{Name: d.Text()}}
	case !takesDims:
		d.Failf("a dimension or a list is an operand of what takes neither")
	case tag == atomDim:
		return &ir.Value{Expr: ir.Dim{Dim: d.Dim()}}
	}
	return &ir.Value{Expr: ir.List{}, Args: d.operands(true)}
}
