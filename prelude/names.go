package prelude

import (
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// A name is one that a module can define. Each kind has names of its own.
type name struct {
	kind kind
	text string
}

type kind int

const (
	global kind = iota
	typeName
	constructor
)

func definitions(m *ir.Module) map[name]bool {
	defined := map[name]bool{}
	for _, def := range m.Defs {
		defined[name{global, def.Name}] = true
	}
	for _, t := range m.Types {
		defined[name{typeName, t.Name}] = true
		for _, v := range t.Variants {
			defined[name{constructor, v.Name}] = true
		}
	}
	return defined
}

// eachName replaces each name that m uses by what rename returns for it.
func eachName(m *ir.Module, rename func(name) string) {
	r := renamer{rename, map[*ir.Value]bool{}}
	for _, t := range m.Types {
		for _, v := range t.Variants {
			for i, field := range v.Fields {
				v.Fields[i] = r.typ(field)
			}
		}
	}
	for _, def := range m.Defs {
		r.expr(def.Fn)
		for v := range def.Fn.Body.Walk() {
			v.Annotation = r.typ(v.Annotation)
			r.operands(v.Args...)
			r.expr(v.Expr)
		}
	}
}

type renamer struct {
	rename func(name) string
	seen   map[*ir.Value]bool // The atoms, which may be shared.
}

// expr renames in the parts of an expression that are not bindings.
func (r renamer) expr(e ir.Expr) {
	switch e := e.(type) {
	case *ir.Function:
		for _, p := range e.Params {
			p.Annotation = r.typ(p.Annotation)
		}
		e.Result = r.typ(e.Result)
		r.operands(e.Body.Result)
	case *ir.If:
		r.operands(e.Then.Result, e.Else.Result)
	case *ir.Loop:
		r.operands(e.Body.Result)
	case *ir.Match:
		for _, arm := range e.Arms {
			r.pattern(arm.Pattern)
			r.operands(arm.Body.Result)
		}
	}
}

func (r renamer) operands(operands ...*ir.Value) {
	for stack := append([]*ir.Value(nil), operands...); len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !v.IsAtom() || r.seen[v] {
			continue
		}
		switch e := v.Expr.(type) {
		case ir.Global:
			r.seen[v] = true
			v.Expr = ir.Global{Name: r.rename(name{global, e.Name})}
		case ir.Constructor:
			r.seen[v] = true
			v.Expr = ir.Constructor{Name: r.rename(name{constructor, e.Name})}
		case ir.Tuple:
			r.seen[v] = true
			stack = append(stack, v.Args...)
		}
	}
}

func (r renamer) pattern(p *ir.Pattern) {
	if p.Var != nil {
		p.Var.Annotation = r.typ(p.Var.Annotation)
	}
	if p.Constructor != "" {
		p.Constructor = r.rename(name{constructor, p.Constructor})
	}
	for _, field := range p.Fields {
		r.pattern(field)
	}
}

func (r renamer) typ(t types.Type) types.Type {
	if named, ok := t.(types.Named); ok {
		named.Name = r.rename(name{typeName, named.Name})
		t = named
	}
	return types.MapParts(t, r.typ)
}
