package ops

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

type layoutAttrs struct {
	SrcLayout, DstLayout string `attr:",required"`
}

// BlockAttrs are the attributes of [DepthToSpace] and [SpaceToDepth].
type BlockAttrs struct {
	BlockSize int
	Layout    string
	// Mode is "DCR" if the channels are ordered (row, column, channel), and "CRD" if they are
	// ordered (channel, row, column).
	Mode string
}

var blockDefaults = BlockAttrs{BlockSize: 1, Layout: "NCHW", Mode: "DCR"}

var (
	_ = composite("layout_transform(data)", "Reorders axes by their letters. NCHW4c is (N, C / 4, H, W, 4).", layoutAttrs{},
		func(b *ir.Builder, a layoutAttrs, args []*ir.Value) *ir.Value {
			return convertLayout(b, args[0], a.SrcLayout, a.DstLayout)
		})

	// DepthToSpace spreads the channels of each pixel over a square block of pixels.
	DepthToSpace = composite("nn.depth_to_space(data)", `Spreads channels over square blocks. It reads them as `+
		`(row, column, channel) in the mode "DCR", and as (channel, row, column) in "CRD".`,
		blockDefaults, lowerDepthToSpace)
	// SpaceToDepth undoes [DepthToSpace].
	SpaceToDepth = composite("nn.space_to_depth(data)", "Undoes nn.depth_to_space.", blockDefaults, lowerSpaceToDepth)
)

// A layoutAxis is one axis of a layout string. In "NCHW4c", C is an outer axis,
// and 4c is its inner block, of 4 elements.
type layoutAxis struct {
	letter byte // Always the capital.
	block  int  // 0 for the outer axis.
}

// A layout names the axes of a tensor.
type layout []layoutAxis

var layoutAxisText = regexp.MustCompile(`[A-Z]|[1-9][0-9]{0,8}[a-z]`)

func parseLayout(b *ir.Builder, text string) layout {
	var l layout
	var letters []byte
	words := layoutAxisText.FindAllString(text, ir.MaxRank)
	for _, word := range words {
		last := len(word) - 1
		block, _ := strconv.Atoi(word[:last]) // A capital has no digits, and so 0.
		l = append(l, layoutAxis{strings.ToUpper(word)[last], block})
		letters = append(letters, word[last])
	}
	slices.Sort(letters)
	orphan := func(a layoutAxis) bool { return !slices.Contains(l, layoutAxis{letter: a.letter}) }
	if strings.Join(words, "") != text || len(slices.Compact(letters)) != len(l) || slices.ContainsFunc(l, orphan) {
		b.Failf("layout %q must be distinct capitals, each with at most one block, as in \"NCHW4c\"", text)
	}
	return l
}

// outer returns l without its blocks.
func (l layout) outer() layout {
	return slices.DeleteFunc(slices.Clone(l), func(a layoutAxis) bool { return a.block > 0 })
}

// groups returns, for each letter of order, its outer axis in l and then its block, if it has one.
func (l layout) groups(order layout) []layout {
	groups := make([]layout, len(order))
	for i, outer := range order {
		groups[i] = layout{outer}
		if at := slices.IndexFunc(l, func(a layoutAxis) bool { return a.letter == outer.letter && a.block > 0 }); at >= 0 {
			groups[i] = append(groups[i], l[at])
		}
	}
	return groups
}

// convertLayout converts x from the layout source to the layout target, as from "NCHW"
// to "NHWC".
func convertLayout(b *ir.Builder, x *ir.Value, source, target string) *ir.Value {
	from, to := parseLayout(b, source), parseLayout(b, target)
	shape := b.Ranked(x, "a tensor in layout "+source, len(from), len(from)).Shape
	order := to.outer()
	if len(order) != len(from.outer()) || slices.Contains(placesIn(from, order), -1) {
		b.Failf("layouts %q and %q must have the same capitals", source, target)
	}
	// Bring each block beside its axis, regroup the elements of each pair, and move the new blocks.
	merged, split := from.groups(order), to.groups(order)
	var shaped types.Shape
	for i, group := range merged {
		extents := shape.Permute(placesIn(from, group))
		if len(group) > 1 {
			b.Equal(extents[1], types.Int(group[1].block), "a block does not have the extent that layout "+source+" gives")
		}
		if len(split[i]) == 1 {
			shaped = append(shaped, extents.Len())
			continue
		}
		block := types.Int(split[i][1].block)
		shaped = append(shaped, divideExactly(b, extents.Len(), block, "axis "+string(group[0].letter)), block)
	}
	x = Reshaped(b, Permuted(b, x, placesIn(from, slices.Concat(merged...))...), shaped...)
	return Permuted(b, x, placesIn(slices.Concat(split...), to)...)
}

// blocks returns the data channels-last, the size of a block, and whether the channel comes
// before the row and the column in the depth.
func (a BlockAttrs) blocks(b *ir.Builder, data *ir.Value) (x *ir.Value, size types.Dim, channelFirst bool) {
	if a.BlockSize < 1 {
		b.Failf("block_size must be positive, but is %d", a.BlockSize)
	}
	oneOf(&b.Checker, "mode", a.Mode, "DCR", "CRD")
	return convertLayout(b, data, a.Layout, "NHWC"), types.Int(a.BlockSize), a.Mode == "CRD"
}

func lowerDepthToSpace(b *ir.Builder, a BlockAttrs, args []*ir.Value) *ir.Value {
	x, size, channelFirst := a.blocks(b, args[0])
	s := x.Shape()
	n := s[0]
	h := s[1]
	w := s[2]
	c := divideExactly(b, s[3], size.Mul(size), "the channels")
	if channelFirst {
		x = Permuted(b, Reshaped(b, x, n, h, w, c, size, size), 0, 1, 4, 2, 5, 3)
	} else {
		x = Permuted(b, Reshaped(b, x, n, h, w, size, size, c), 0, 1, 3, 2, 4, 5)
	}
	return convertLayout(b, Reshaped(b, x, n, h.Mul(size), w.Mul(size), c), "NHWC", a.Layout)
}

func lowerSpaceToDepth(b *ir.Builder, a BlockAttrs, args []*ir.Value) *ir.Value {
	x, size, channelFirst := a.blocks(b, args[0])
	s := x.Shape()
	n := s[0]
	h := divideExactly(b, s[1], size, "the height")
	w := divideExactly(b, s[2], size, "the width")
	c := s[3]
	order := []int{0, 1, 3, 2, 4, 5}
	if channelFirst {
		order = []int{0, 1, 3, 5, 2, 4}
	}
	x = Permuted(b, Reshaped(b, x, n, h, size, w, size, c), order...)
	return convertLayout(b, Reshaped(b, x, n, h, w, c.Mul(size).Mul(size)), "NHWC", a.Layout)
}
