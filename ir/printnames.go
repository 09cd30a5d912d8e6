package ir

import (
	"strconv"

	"github.com/tenon/tenon/internal/lexicon"
)

// A namer spells the locals of one global function, so that none hides another. A name that is
// free is kept, which is why printing the parsed text again changes nothing.
type namer struct {
	of       map[*Value]string // The spelling of each value in scope, with its "%".
	taken    map[string]bool   // The same spellings.
	scope    []*Value          // The same values, innermost last.
	suffixes map[string]int    // The last suffix tried for each name.
	numbered int
}

func newNamer() *namer {
	return &namer{of: map[*Value]string{}, taken: map[string]bool{}, suffixes: map[string]int{}}
}

// enter starts a scope, and returns what [namer.leave] needs to end it.
func (n *namer) enter() int { return len(n.scope) }

func (n *namer) leave(scope int) {
	for _, v := range n.scope[scope:] {
		delete(n.taken, n.of[v])
		delete(n.of, v)
	}
	n.scope = n.scope[:scope]
}

// choose returns a spelling for v that is not in scope.
func (n *namer) choose(v *Value) string {
	if v.Name == "" {
		n.numbered++
		return "%" + strconv.Itoa(n.numbered-1)
	}
	name := withSigil("%", v.Name)
	for n.taken[name] {
		n.suffixes[v.Name]++
		name = withSigil("%", v.Name+"_"+strconv.Itoa(n.suffixes[v.Name]))
	}
	return name
}

func (n *namer) bind(v *Value, name string) {
	n.of[v] = name
	n.taken[name] = true
	n.scope = append(n.scope, v)
}

// bindAll names parameters. Those that can keep their names go first, so that no renamed one
// takes the name by which an input is fed.
func (n *namer) bindAll(params []*Value) {
	var rest []*Value
	for _, v := range params {
		if name := withSigil("%", v.Name); v.Name != "" && !n.taken[name] {
			n.bind(v, name)
		} else {
			rest = append(rest, v)
		}
	}
	for _, v := range rest {
		n.bind(v, n.choose(v))
	}
}

// withSigil spells the name of a local or a global, after its sigil, which is
// "%" or "@".
func withSigil(sigil, name string) string {
	if lexicon.IsVariable(name) {
		return sigil + name
	}
	return sigil + strconv.Quote(name)
}

// word spells the name of an operator, an attribute or a record.
func word(name string) string {
	if lexicon.IsWord(name) {
		return name
	}
	return strconv.Quote(name)
}
