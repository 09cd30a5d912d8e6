package codec

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// Module writes m with the types that are written in it, and none that were inferred.
func (e *Encoder) Module(m *ir.Module) {
	WriteList(e, m.Types, e.dataType)
	WriteList(e, m.Defs, func(def *ir.Def) {
		e.Text(def.Name)
		e.span(def.Span)
		e.function(def.Fn)
	})
}

// scope returns a function that forgets all that has been declared since.
func (e *Encoder) scope() (leave func()) {
	typeParams, locals := len(e.typeParams), len(e.locals)
	return func() {
		for _, v := range e.locals[locals:] {
			delete(e.places, v)
		}
		e.typeParams, e.locals = e.typeParams[:typeParams], e.locals[:locals]
	}
}

func (e *Encoder) declare(v *ir.Value) {
	e.places[v] = len(e.locals)
	e.locals = append(e.locals, v)
}

func (e *Encoder) declareTypeParams(params []*types.Param) {
	WriteList(e, params, func(p *types.Param) { e.Text(p.Name) })
	e.typeParams = append(e.typeParams, params...)
}

func (e *Encoder) dataType(t *ir.DataType) {
	defer e.scope()()
	e.Text(t.Name)
	e.span(t.Span)
	e.Bool(t.Extern)
	e.declareTypeParams(t.Params)
	WriteList(e, t.Variants, func(v ir.Variant) {
		e.Text(v.Name)
		e.span(v.Span)
		WriteList(e, v.Fields, e.typ)
	})
}

func (e *Encoder) typ(t types.Type) {
	switch t := t.(type) {
	case nil:
		e.Int(typeNone)
	case types.Tensor:
		e.Int(typeTensor)
		e.TensorType(t)
	case types.Tuple:
		e.Int(typeTuple)
		WriteList(e, t, e.typ)
	case types.Function:
		defer e.scope()()
		e.Int(typeFunction)
		e.declareTypeParams(t.TypeParams)
		WriteList(e, t.Params, e.typ)
		e.typ(t.Result)
	case types.Ref:
		e.Int(typeRef)
		e.typ(t.Elem)
	case types.Named:
		e.Int(typeNamed)
		e.Text(t.Name)
		WriteList(e, t.Args, e.typ)
	case *types.Param:
		place := slices.Index(e.typeParams, t)
		if place < 0 {
			e.failf("the type parameter %v is used out of scope", t)
		}
		e.Int(typeParam)
		e.Int(len(e.typeParams) - 1 - place)
	case *types.Hole:
		e.Int(typeHole)
	default:
		e.failf("a file cannot hold a %T", t)
	}
}

func (e *Encoder) attrs(attrs ir.Attrs) {
	WriteList(e, attrs, func(a ir.Attr) {
		e.Text(a.Name)
		e.literal(a.Value)
	})
}

func (e *Encoder) literal(l ir.Literal) {
	switch l := l.(type) {
	case nil, ir.None:
		e.Int(literalNone)
	case ir.Const:
		e.Int(literalConst)
		e.Tensor(l.Tensor)
	case ir.Dim:
		e.Int(literalDim)
		e.Dim(l.Dim)
	case ir.Text:
		e.Int(literalText)
		e.Text(string(l))
	case ir.Array:
		e.Int(literalArray)
		WriteList(e, l, e.literal)
	case ir.Record:
		e.Int(literalRecord)
		e.Text(l.Name)
		e.attrs(l.Fields)
	case ir.Global:
		e.Int(literalGlobal)
		e.Text(l.Name)
	case ir.Meta:
		e.Int(literalMeta)
		e.Text(l.Key)
		e.Int(l.Index)
	default:
		e.failf("a file cannot hold a %T", l)
	}
}

func (e *Encoder) function(fn *ir.Function) {
	defer e.scope()()
	e.declareTypeParams(fn.TypeParams)
	WriteList(e, fn.Params, e.param)
	e.typ(fn.Result)
	e.attrs(fn.Attrs)
	e.block(fn.Body)
}

func (e *Encoder) variable(v *ir.Value) {
	e.Text(v.Name)
	e.span(v.Span)
	e.typ(v.Annotation)
}

func (e *Encoder) param(v *ir.Value) {
	param, _ := v.Expr.(ir.Param)
	e.variable(v)
	e.attrs(param.Attrs)
	e.declare(v)
}

func (e *Encoder) block(b *ir.Block) {
	defer e.scope()()
	WriteList(e, b.Bindings, e.binding)
	e.operand(b.Result)
	e.span(b.Span)
}

func (e *Encoder) binding(v *ir.Value) {
	e.variable(v)
	switch x := v.Expr.(type) {
	case *ir.Apply:
		e.Int(bindApply)
		if writeIndex(e, e.operators, x) {
			e.Text(x.Name)
			e.attrs(x.Attrs)
		}
	case ir.Alias:
		e.Int(bindAlias)
	case ir.Call:
		e.Int(bindCall)
		e.attrs(x.Attrs)
	case ir.Project:
		e.Int(bindProject)
		e.Int(x.Index)
	case ir.NewRef:
		e.Int(bindNewRef)
	case ir.ReadRef:
		e.Int(bindReadRef)
	case ir.WriteRef:
		e.Int(bindWriteRef)
	case *ir.If:
		e.Int(bindIf)
		e.block(x.Then)
		e.block(x.Else)
	case *ir.Match:
		e.Int(bindMatch)
		e.Bool(x.Partial)
		WriteList(e, x.Arms, e.arm)
	case *ir.Loop:
		e.Int(bindLoop)
		e.Dim(x.Index)
		e.Dim(x.Count)
		e.block(x.Body)
	case *ir.Function:
		e.Int(bindFunction)
		e.declare(v)
		e.function(x)
		return
	default:
		e.failf("a file cannot hold a %T", x)
	}
	WriteList(e, v.Args, e.operand)
	e.declare(v)
}

func (e *Encoder) arm(a ir.Arm) {
	defer e.scope()()
	e.pattern(a.Pattern)
	e.block(a.Body)
}

func (e *Encoder) pattern(p *ir.Pattern) {
	e.span(p.Span)
	switch {
	case p.Var != nil:
		e.Int(patternVar)
		e.param(p.Var)
	case p.Tuple:
		e.Int(patternTuple)
		WriteList(e, p.Fields, e.pattern)
	case p.Constructor != "":
		e.Int(patternConstructor)
		e.Text(p.Constructor)
		WriteList(e, p.Fields, e.pattern)
	default:
		e.Int(patternAny)
	}
}

func (e *Encoder) operand(v *ir.Value) {
	switch x := v.Expr.(type) {
	case ir.Const:
		e.Int(atomConst)
		e.Tensor(x.Tensor)
	case ir.Dim:
		e.Int(atomDim)
		e.Dim(x.Dim)
	case ir.List:
		e.Int(atomList)
		WriteList(e, v.Args, e.operand)
	case ir.Tuple:
		e.Int(atomTuple)
		WriteList(e, v.Args, e.operand)
	case ir.Global:
		e.Int(atomGlobal)
		e.Text(x.Name)
	case ir.Constructor:
		e.Int(atomConstructor)
		e.Text(x.Name)
	default:
		place, ok := e.places[v]
		if !ok {
			e.failf("%%%s is used out of scope", v.Name)
		}
		e.Int(atomLocal)
		e.Int(len(e.locals) - 1 - place)
	}
}
