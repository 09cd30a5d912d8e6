// Package prelude holds the data types and functions that a Relay program may
// use without defining them: List, Option and Tree, with @map, @foldl and the
// rest. They have the names and the types of TVM's, and are written in
// prelude.relay.
//
// [Link] works as a static linker does. It finds the names that a module uses
// and does not define, and copies in their definitions, and then whatever those
// use.
package prelude

import (
	_ "embed"
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/types"
)

//go:embed prelude.relay
var source []byte

// Path is what the spans of the prelude's definitions call their source.
const Path = "prelude.relay"

// Link adds to m the prelude's definitions that m uses and does not define,
// with all that they depend on. Call it before type inference.
//
// The module's own definitions always keep their meaning. If the prelude needs
// a definition whose name the module has taken, it is added under another name.
// The exception is a data type that the module declares just as the prelude
// does: the two then share it.
func Link(m *ir.Module) error {
	l := &linker{module: m, defined: definitions(m), used: map[name]bool{}, linked: map[name]string{}}
	var missing []name
	eachName(m, func(n name) string {
		if !l.defined[n] && !l.used[n] && n != (name{typeName, types.Storage.Name}) {
			missing = append(missing, n)
		}
		l.used[n] = true
		return n.text
	})
	if len(missing) == 0 {
		return nil
	}
	var err error
	if l.prelude, err = parser.Parse(Path, source); err != nil {
		return err
	}
	l.offered = definitions(l.prelude)
	for _, n := range missing {
		if l.offered[n] {
			l.link(n)
		}
	}
	return nil
}

type linker struct {
	module, prelude *ir.Module
	defined         map[name]bool   // The names that the module defines.
	used            map[name]bool   // The names that the module uses.
	offered         map[name]bool   // The names that the prelude defines.
	linked          map[name]string // What each of the prelude's names is in the module.
}

// link adds the prelude's definition of n to the module, once, and returns its name there.
func (l *linker) link(n name) string {
	if text, ok := l.linked[n]; ok {
		return text
	}
	for _, def := range l.prelude.Defs {
		if n == (name{global, def.Name}) {
			added := *def
			added.Name = l.claim(n)
			l.module.Defs = append(l.module.Defs, &added)
			eachName(&ir.Module{Defs: []*ir.Def{&added}}, l.link)
		}
	}
	for _, t := range l.prelude.Types {
		if definitions(&ir.Module{Types: []*ir.DataType{t}})[n] {
			l.linkType(t)
		}
	}
	return l.linked[n]
}

func (l *linker) linkType(t *ir.DataType) {
	if l.shared(t) {
		for n := range definitions(&ir.Module{Types: []*ir.DataType{t}}) {
			l.linked[n] = n.text
		}
		return
	}
	added := &ir.DataType{Name: l.claim(name{typeName, t.Name}), Params: t.Params, Span: t.Span}
	for _, v := range t.Variants {
		v.Name = l.claim(name{constructor, v.Name})
		v.Fields = slices.Clone(v.Fields)
		added.Variants = append(added.Variants, v)
	}
	l.module.Types = append(l.module.Types, added)
	eachName(&ir.Module{Types: []*ir.DataType{added}}, l.link)
}

// claim chooses the name that one of the prelude's will have in the module.
func (l *linker) claim(n name) string {
	free := n
	for i := 1; l.defined[free] || free != n && l.used[free]; i++ {
		free.text = n.text + "_" + strconv.Itoa(i)
	}
	l.linked[n] = free.text
	return free.text
}

// shared reports whether the module itself declares t, with the same constructors and fields.
func (l *linker) shared(t *ir.DataType) bool {
	own := dataType(l.module, t.Name)
	if !l.defined[name{typeName, t.Name}] || len(own.Params) != len(t.Params) || len(own.Variants) != len(t.Variants) {
		return false
	}
	var same func(a, b types.Type) bool // Of the prelude, and of the module.
	same = func(a, b types.Type) bool {
		if p, ok := a.(*types.Param); ok {
			return b == own.Params[slices.Index(t.Params, p)]
		}
		x, _ := a.(types.Named) // The prelude's fields are of no other kind.
		y, _ := b.(types.Named)
		return x.Name == y.Name && slices.EqualFunc(x.Args, y.Args, same) &&
			(x.Name == t.Name || !l.defined[name{typeName, x.Name}] || l.shared(dataType(l.prelude, x.Name)))
	}
	return !slices.ContainsFunc(t.Variants, func(v ir.Variant) bool {
		return !slices.ContainsFunc(own.Variants, func(w ir.Variant) bool {
			return v.Name == w.Name && slices.EqualFunc(v.Fields, w.Fields, same)
		})
	})
}

func dataType(m *ir.Module, name string) *ir.DataType {
	if i := slices.IndexFunc(m.Types, func(t *ir.DataType) bool { return t.Name == name }); i >= 0 {
		return m.Types[i]
	}
	return nil
}
