package ops

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/kernel"
	"github.com/tenon/tenon/types"
)

type einsumAttrs struct {
	Equation string `attr:",required"`
}

var _ = composite("einsum(data)", "Sums the products of a tuple of tensors, as NumPy's einsum does.", einsumAttrs{},
	func(b *ir.Builder, a einsumAttrs, args []*ir.Value) *ir.Value {
		return Einsum(b, a.Equation, nonEmpty(b, args[0])...)
	})

// A label names an axis in an equation: it is a letter or, for the axes that "..." stands for, a
// negative number that counts from the last of them.
type label int

// A labelled is a tensor with a label for each axis.
type labelled struct {
	*ir.Value
	labels []label
}

var subscripts = regexp.MustCompile(`^([A-Za-z]*)(\.\.\.)?([A-Za-z]*)$`)

// Einsum evaluates an equation such as "bik,bjk->bij", as NumPy's einsum does. It multiplies the
// operands from left to right, each pair by one matrix product.
func Einsum(b *ir.Builder, equation string, operands ...*ir.Value) *ir.Value {
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	texts := strings.Split(left, ",")
	if len(texts) != len(operands) || len(texts) > ir.MaxRank {
		b.Failf("equation %q has %d operands, but there are %d, and the limit is %d", equation, len(texts), len(operands), ir.MaxRank)
	}
	numbers.require(&b.Checker, operands...)
	terms := make([]labelled, len(operands))
	for i, x := range operands {
		terms[i] = labelled{x, parseSubscripts(b, texts[i], func(letters int) int { return x.Rank() - letters })}
		if len(terms[i].labels) != x.Rank() {
			b.Failf("subscripts %q do not suit %v", texts[i], x.Type)
		}
	}
	result := resultLabels(b, labelsOf(terms), right, explicit)
	product := terms[0].diagonal(b)
	for i, term := range terms[1:] {
		product = product.times(b, term.diagonal(b), append(labelsOf(terms[i+2:]), result...))
	}
	return product.summed(b, result).arranged(b, result)
}

// parseSubscripts returns the labels of one operand. If the text holds "...",
// it calls elided with the number of letters, to learn how many axes the dots
// stand for.
func parseSubscripts(b *ir.Builder, text string, elided func(letters int) int) []label {
	parts := subscripts.FindStringSubmatch(text)
	if parts == nil {
		b.Failf(`subscripts %q must be letters, with at most one "..."`, text)
	}
	var labels []label
	for _, letter := range parts[1] + parts[3] {
		labels = append(labels, label(letter))
	}
	if parts[2] != "" {
		for i := range elided(len(labels)) {
			labels = slices.Insert(labels, len(parts[1]), label(-1-i))
		}
	}
	return labels
}

func labelsOf(terms []labelled) (all []label) {
	for _, t := range terms {
		all = append(all, t.labels...)
	}
	return all
}

// resultLabels returns the labels of the result. If the equation has an arrow,
// they are those after it. Otherwise they are the axes of "...", and then the
// letters that appear once, in alphabetical order.
func resultLabels(b *ir.Builder, all []label, text string, explicit bool) []label {
	slices.Sort(all)
	distinct := slices.Compact(slices.Clone(all))
	if !explicit {
		return slices.DeleteFunc(distinct, func(l label) bool { return l > 0 && slices.Contains(all[slices.Index(all, l)+1:], l) })
	}
	result := parseSubscripts(b, text, func(int) int { return -int(slices.Min(append(distinct, 0))) })
	for i, l := range result {
		if !slices.Contains(all, l) || slices.Index(result, l) != i {
			b.Failf("the result's subscript %c must be an operand's, and appear once", rune(l))
		}
	}
	return result
}

// diagonal takes the diagonal of each pair of axes that share a label, as
// "ii->i" does, so that no label is repeated.
func (t labelled) diagonal(b *ir.Builder) labelled {
	for axis := len(t.labels) - 1; axis > 0; axis-- {
		if first := slices.Index(t.labels, t.labels[axis]); first != axis {
			n := t.Shape()[first]
			b.Equal(n, t.Shape()[axis], fmt.Sprintf("the axes with subscript %c differ", rune(t.labels[axis])))
			picked := KernelGather.Call(b, kernel.Gather{Axis: axis, Mode: kernel.Clamp}, t.Value, Positions(b, t.Rank(), first, n))
			t = labelled{Squeezed(b, picked, axis), slices.Concat(t.labels[:axis], t.labels[axis+1:])}
		}
	}
	return t
}

// summed returns t summed over the labels that are not kept.
func (t labelled) summed(b *ir.Builder, kept []label) labelled {
	remaining, dropped := partition(t.labels, kept)
	return labelled{Reduced(b, t.Value, kernel.Reduce{Op: kernel.Sum, Axes: t.axes(dropped)}, false), remaining}
}

// times multiplies two terms, and sums over the labels that are not kept.
func (t labelled) times(b *ir.Builder, u labelled, kept []label) labelled {
	t, u = t.summed(b, slices.Concat(kept, u.labels)), u.summed(b, slices.Concat(kept, t.labels))
	shared, rows := partition(t.labels, u.labels)
	_, columns := partition(u.labels, t.labels)
	batch, inner := partition(shared, kept)
	labels := slices.Concat(batch, rows, columns)
	if len(inner) == 0 {
		x := Expanded(b, t.arranged(b, batch, rows), axesBetween(len(labels)-len(columns), len(labels))...)
		y := Expanded(b, u.arranged(b, batch, columns), axesBetween(len(batch), len(batch)+len(rows))...)
		return labelled{Multiply.Of(b, x, y), labels}
	}
	depth := b.Broadcast(t.extents(inner), u.extents(inner))
	height := t.extents(rows)
	width := u.extents(columns)
	asMatrices := func(x *ir.Value, first, second types.Shape) *ir.Value {
		outer := x.Shape()[:len(batch)]
		x = Stretched(b, x, slices.Concat(outer, first, second)...)
		return Reshaped(b, x, slices.Concat(outer, types.Shape{first.Len(), second.Len()})...)
	}
	left := asMatrices(t.arranged(b, batch, rows, inner), height, depth)
	y := KernelMatMul.Of(b, left, asMatrices(u.arranged(b, batch, inner, columns), depth, width))
	return labelled{Reshaped(b, y, slices.Concat(y.Shape()[:len(batch)], height, width)...), labels}
}

// arranged returns the tensor with its axes in the order of the labels.
func (t labelled) arranged(b *ir.Builder, labels ...[]label) *ir.Value {
	return Permuted(b, t.Value, t.axes(slices.Concat(labels...))...)
}

func (t labelled) extents(labels []label) types.Shape { return t.Shape().Permute(t.axes(labels)) }

func (t labelled) axes(labels []label) []int { return placesIn(t.labels, labels) }

// partition returns, in order, the labels that are in the set and those that are not.
func partition(labels, set []label) (in, out []label) {
	for _, l := range labels {
		if slices.Contains(set, l) {
			in = append(in, l)
		} else {
			out = append(out, l)
		}
	}
	return in, out
}
