// Package trie finds which of a fixed set of strings begin a text.
package trie

import (
	"bytes"
	"maps"
	"slices"
)

// A Trie maps strings to values that are not negative. It is a tree with a node for each prefix of a
// key, stored level by level, so that the children of a node are adjacent.
type Trie struct {
	labels   []byte  // The byte that leads to each node.
	values   []int32 // The value of the key that ends at each node, or -1.
	children []int32 // Node n's children are from children[n] up to children[n+1].
}

// A Node stands for the bytes that have been read so far.
type Node int32

// Root is the node of the empty string.
const Root Node = 0

// New returns the trie of some keys and their values.
func New(entries map[string]int32) *Trie {
	// A group is the keys that pass through one node. They agree in their first depth bytes.
	type group struct{ from, to, depth int32 }
	keys := slices.Sorted(maps.Keys(entries))
	t := &Trie{labels: []byte{0}}
	queue := []group{{to: int32(len(keys))}}
	for len(queue) > 0 {
		g := queue[0]
		queue = queue[1:]
		value := int32(-1)
		if g.from < g.to && len(keys[g.from]) == int(g.depth) {
			value = entries[keys[g.from]]
			g.from++
		}
		t.values = append(t.values, value)
		t.children = append(t.children, int32(len(t.labels)))
		for g.from < g.to {
			label := keys[g.from][g.depth]
			end := g.from + 1
			for end < g.to && keys[end][g.depth] == label {
				end++
			}
			t.labels = append(t.labels, label)
			queue = append(queue, group{g.from, end, g.depth + 1})
			g.from = end
		}
	}
	t.children = append(t.children, int32(len(t.labels)))
	return t
}

// Next returns the node after one more byte, or false if no key goes on that way.
func (t *Trie) Next(n Node, b byte) (Node, bool) {
	first := t.children[n]
	i := bytes.IndexByte(t.labels[first:t.children[n+1]], b)
	return Node(first + int32(i)), i >= 0
}

// Value returns the value of the key that ends at a node, or false if none does.
func (t *Trie) Value(n Node) (int32, bool) {
	return t.values[n], t.values[n] >= 0
}

// Longest returns the length and the value of the longest key that begins a text. The length is 0 if none does.
func (t *Trie) Longest(text string) (length int, value int32) {
	n := Root
	for i := range len(text) {
		next, ok := t.Next(n, text[i])
		if !ok {
			break
		}
		n = next
		if v, isKey := t.Value(n); isKey {
			length, value = i+1, v
		}
	}
	return length, value
}
