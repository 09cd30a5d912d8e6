package onnx

import (
	"slices"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// This file keeps extents short by naming them. The sum of n inputs that have no labels has an
// extent that mentions n symbols, and the work on each type grows with its length. Naming the extent
// whenever it reaches a few symbols leaves every type short, and the time to load linear in n.

// maxSymbols is the most different symbols that an extent may mention and stay as it is. A named
// extent hides what it equals, so this is more than the layers of a network bring together.
const maxSymbols = 12

// An alias is a symbol that stands for a dimension, and the block that defines it.
type alias struct {
	symbol types.Dim
	block  *ir.Block
}

// named returns a symbol that stands for d, which must not be negative. Equal dimensions get one
// symbol while that is in scope, so tensors that are known to match stay so.
func (im *importer) named(d types.Dim) types.Dim {
	if known, ok := im.aliases[d]; ok && im.Within(known.block) {
		return known.symbol
	}
	symbol := im.Fresh()
	ir.ShapeLet.Call(im.Builder, ir.LetAttrs{Name: symbol, Dim: d})
	im.origins[symbol] = origin{definition: d}
	im.aliases[d] = alias{symbol, im.Current()}
	return symbol
}

// shortened returns x with a name for each of its extents that mentions too many symbols.
func (im *importer) shortened(x *ir.Value) *ir.Value {
	if !slices.ContainsFunc(x.Shape(), isLong) {
		return x
	}
	shape := slices.Clone(x.Shape())
	for axis, d := range shape {
		if isLong(d) {
			shape[axis] = im.named(d)
		}
	}
	return im.reshape(x, shape...)
}

func isLong(d types.Dim) bool { return mentionsTooMany(types.Shape{d}) }

// mentionsTooMany reports whether the dimensions mention more than maxSymbols symbols between them.
func mentionsTooMany(dims types.Shape) bool {
	seen := make([]string, 0, maxSymbols)
	for _, d := range dims {
		for name := range d.Symbols() {
			if slices.Contains(seen, name) {
				continue
			}
			if len(seen) == maxSymbols {
				return true
			}
			seen = append(seen, name)
		}
	}
	return false
}

// joined concatenates any number of parts. If their extents along the axis would add up to a long
// one, it joins a few at a time, and then joins those.
func (im *importer) joined(axis int, parts []*ir.Value) *ir.Value {
	const group = maxSymbols + 1
	extents := make(types.Shape, len(parts))
	for i, part := range parts {
		extents[i] = im.dim(part, axis)
	}
	if len(parts) <= group || !mentionsTooMany(extents) {
		return im.concat(axis, parts...)
	}
	var groups []*ir.Value
	for some := range slices.Chunk(parts, group) {
		groups = append(groups, im.shortened(im.concat(axis, some...)))
	}
	return im.joined(axis, groups)
}
