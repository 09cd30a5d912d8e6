package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/lexicon"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser/internal/syntax"
)

// A scope maps the names that are visible to what they mean. The zero scope is empty.
type scope[K comparable, V any] struct {
	visible map[K]V
	hidden  []shadowed[K, V] // What each binding replaced, oldest first.
}

// A shadowed records what a name meant before it was bound again.
type shadowed[K comparable, V any] struct {
	name    K
	meaning V
	existed bool
}

func (s *scope[K, V]) bind(name K, meaning V) {
	if s.visible == nil {
		s.visible = map[K]V{}
	}
	old, existed := s.visible[name]
	s.hidden = append(s.hidden, shadowed[K, V]{name, old, existed})
	s.visible[name] = meaning
}

// enter starts a nested scope, and returns what [scope.leave] needs to end it.
func (s *scope[K, V]) enter() int { return len(s.hidden) }

func (s *scope[K, V]) leave(mark int) {
	for _, h := range slices.Backward(s.hidden[mark:]) {
		if h.existed {
			s.visible[h.name] = h.meaning
		} else {
			delete(s.visible, h.name)
		}
	}
	s.hidden = s.hidden[:mark]
}

// A localName identifies a local. It tells %0 from %"0": the first is only a
// number that links uses to their binding, and the second is a name that the
// module keeps.
type localName struct {
	text     string
	numbered bool
}

// A local is what a [localName] stands for.
type local struct {
	value *ir.Value
	graph *region // What computes the value, if a graph binding named it.
}

func (r *reader) localName(token syntax.Node) localName {
	return localName{r.variableName(token), token.Kind == syntax.Graph}
}

// kept returns the name that the module holds.
func (n localName) kept() string {
	if n.numbered {
		return ""
	}
	return n.text
}

func (n localName) String() string {
	if n.numbered || lexicon.IsVariable(n.text) {
		return "%" + n.text
	}
	return "%" + strconv.Quote(n.text)
}

// use returns what a local or a graph name stands for.
func (r *reader) use(token syntax.Node) *ir.Value {
	name := r.localName(token)
	l, ok := r.locals.visible[name]
	if !ok { // TVM prints a shared node in the first arm that needs it, and uses it in the others.
		l, ok = r.graphs[name]
		r.escaped = r.escaped || ok
	}
	if !ok {
		return r.projectedLocal(token, name)
	}
	if l.graph != nil {
		r.need(l.graph)
	}
	return l.value
}

// projectedLocal reads %t.0.1 as projections of the longest name in scope that it starts with.
func (r *reader) projectedLocal(token syntax.Node, name localName) *ir.Value {
	var fields []syntax.Node
	for text := r.text(token); len(fields) < syntax.MaxNesting; {
		rest := strings.TrimRight(text, "0123456789")
		if rest == text || !strings.HasSuffix(rest, ".") {
			break
		}
		field := token
		field.Start = token.Start + int32(len(rest)) - 1
		field.End = token.Start + int32(len(text))
		text = rest[:len(rest)-1]
		fields = append(fields, field)
		if l, ok := r.locals.visible[localName{text: text[1:]}]; ok {
			v := l.value
			for _, field := range slices.Backward(fields) {
				v = r.project(token, v, field)
			}
			return v
		}
	}
	return r.invalid(token, "%v is not defined%s", name, r.hint(name))
}

// hint suggests what a name that is not in scope was meant to be.
func (r *reader) hint(name localName) string {
	if name.numbered || r.tooManyErrors() {
		return ""
	}
	if dividend, _, ok := strings.Cut(name.text, "/"); ok && r.locals.visible[localName{text: dividend}].value != nil {
		return `; to divide, put spaces around the "/"`
	}
	hint := spell.Hint(name.text, func(yield func(string) bool) {
		for known := range r.locals.visible {
			if !known.numbered && !yield(known.text) {
				return
			}
		}
	})
	return strings.Replace(hint, "mean ", "mean %", 1)
}
