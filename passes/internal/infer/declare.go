package infer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// declarations are the names that a module defines.
type declarations struct {
	dataTypes    map[string]*ir.DataType
	constructors map[string]*constructor
	globals      map[string]*ir.Def
	signatures   map[*ir.Def]*signature
}

// A constructor is a variant of a data type.
type constructor struct {
	*signature // As a function from the fields.
	of         *ir.DataType
}

// declare checks and records the module's data types, and the signatures of its functions.
func (c *checker) declare() {
	c.declarations = declarations{
		dataTypes:    map[string]*ir.DataType{},
		constructors: map[string]*constructor{},
		globals:      map[string]*ir.Def{},
		signatures:   map[*ir.Def]*signature{},
	}
	for _, t := range c.module.Types {
		switch {
		case c.dataTypes[t.Name] != nil:
			c.errorf(t.Span, "the type %s is defined twice", t.Name)
		case t.Name == types.Storage.Name && len(t.Params)+len(t.Variants) > 0:
			c.errorf(t.Span, "the type %s is built in", t.Name)
		default:
			c.dataTypes[t.Name] = t
		}
	}
	if c.dataTypes[types.Storage.Name] == nil {
		c.dataTypes[types.Storage.Name] = &ir.DataType{Name: types.Storage.Name, Extern: true}
	}
	for _, t := range c.module.Types {
		c.declareVariants(t)
	}
	for _, def := range c.module.Defs {
		if c.globals[def.Name] != nil {
			c.errorf(def.Span, "@%s is defined twice", def.Name)
		} else {
			c.globals[def.Name] = def
		}
		c.signatures[def] = c.signatureOf(def.Fn, "@"+def.Name, def.Span)
	}
}

func (c *checker) declareVariants(t *ir.DataType) {
	defer c.enter(t.Params...)()
	result := types.Named{Name: t.Name}
	for _, p := range t.Params {
		result.Args = append(result.Args, p)
	}
	for _, variant := range t.Variants {
		if first := c.constructors[variant.Name]; first != nil {
			c.errorf(variant.Span, "the constructor %s is defined twice: %s has one already", variant.Name, first.of.Name)
			continue
		}
		s := &signature{name: variant.Name, typeParams: t.Params, result: result, done: true}
		for _, field := range variant.Fields {
			field = c.written(variant.Span, field)
			if holds(field, isHole) {
				c.errorf(variant.Span, "the fields of %s must have their types in full", variant.Name)
				field = nil
			}
			c.requireType(variant.Span, field)
			s.declared = append(s.declared, field)
		}
		s.params = s.declared
		c.constructors[variant.Name] = &constructor{s, t}
	}
}

// constructor returns the named constructor, or reports that there is none.
func (c *checker) constructor(at ir.Span, name string) *constructor {
	k := c.constructors[name]
	if k == nil {
		c.lacks(at, "constructor "+name, func() error {
			return fmt.Errorf("unknown constructor %s%s", name, spell.Hint(name, maps.Keys(c.constructors)))
		})
	}
	return k
}

// written checks a type that the program states, apart from the scope of its symbols. It returns
// nil if t is nil or faulty.
func (c *checker) written(at ir.Span, t types.Type) types.Type {
	if t == nil || !c.bounded(at, t) || holds(t, func(t types.Type) bool { return !c.wellFormed(at, t) }) {
		return nil
	}
	return c.closeFunctions(t)
}

// wellFormed checks a type, but not its parts.
func (c *checker) wellFormed(at ir.Span, t types.Type) bool {
	switch t := t.(type) {
	case types.Tensor:
		switch {
		case t.Rank() > ir.MaxRank:
			c.errorf(at, "a tensor has rank %d, and the limit is %d", t.Rank(), ir.MaxRank)
		case slices.ContainsFunc(t.Shape, isNegative):
			c.errorf(at, "%v has a negative extent", t)
		case !t.Bytes().Valid():
			c.errorf(at, "%v: %w", t, types.ErrOverflow)
		default:
			return true
		}
		return false
	case types.Function:
		c.polymorphic = c.polymorphic || len(t.TypeParams) > 0
	case types.Named:
		switch declared := c.dataTypes[t.Name]; {
		case declared == nil:
			c.lacks(at, "type "+t.Name, func() error {
				return fmt.Errorf("unknown type %s%s", t.Name, spell.Hint(t.Name, slices.Values(c.typeNames())))
			})
		case len(declared.Params) != len(t.Args):
			c.errorf(at, "%s takes %s, but is given %d", t.Name, count(len(declared.Params), "type argument"), len(t.Args))
		default:
			return true
		}
		return false
	}
	return true
}

// typeNames lists the names that a misspelt type may have been.
func (c *checker) typeNames() []string {
	names := slices.AppendSeq([]string{"Tensor", "bool", "int32", "int64", "float16", "float32", "float64"}, maps.Keys(c.dataTypes))
	for _, p := range c.typeParams {
		names = append(names, p.Name)
	}
	return names
}

// closeFunctions puts "?" for the symbols that each function type in t defines for itself. Only
// the signature of a function that is called by name keeps those.
func (c *checker) closeFunctions(t types.Type) types.Type {
	f, ok := t.(types.Function)
	if !ok {
		return types.MapParts(t, c.closeFunctions)
	}
	local := map[string]bool{}
	eachDirect(types.Tuple(types.Parts(f)), func(d types.Dim) {
		if name, ok := c.novel(d); ok {
			local[name] = true
		}
	})
	return forget(types.MapParts(f, c.closeFunctions), func(name string) bool { return local[name] })
}

// holds reports whether t, or any part of it that is not behind a hole, passes a test.
func holds(t types.Type, test func(types.Type) bool) bool {
	return test(t) || slices.ContainsFunc(types.Parts(t), func(part types.Type) bool { return holds(part, test) })
}

func isHole(t types.Type) bool {
	_, ok := t.(*types.Hole)
	return ok
}

func isNegative(d types.Dim) bool {
	n, ok := d.Const()
	return ok && n < 0
}
