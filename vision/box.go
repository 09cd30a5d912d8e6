package vision

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// A Placement says where an image lies in its tensor.
type Placement struct {
	// Source is the bounds of the image.
	Source image.Rectangle
	// Resized is what the whole image takes of the tensor's pixels. It overhangs where the image is cropped.
	Resized image.Rectangle
}

// ToImage maps a point in the tensor's pixels to the image's. A pixel's own coordinates are those of its
// top left corner.
func (p Placement) ToImage(x, y float32) (float32, float32) {
	across, down := ratios(p.Resized.Size(), p.Source.Size())
	return float32(p.Source.Min.X) + (x-float32(p.Resized.Min.X))*float32(across),
		float32(p.Source.Min.Y) + (y-float32(p.Resized.Min.Y))*float32(down)
}

// BoxToImage maps a box in the tensor's pixels to the image's, and cuts off what lies outside the image.
func (p Placement) BoxToImage(b Box) Box {
	inside := func(x, y float32) (float32, float32) {
		x, y = p.ToImage(x, y)
		return min(max(x, float32(p.Source.Min.X)), float32(p.Source.Max.X)), min(max(y, float32(p.Source.Min.Y)), float32(p.Source.Max.Y))
	}
	b.Left, b.Top = inside(b.Left, b.Top)
	b.Right, b.Bottom = inside(b.Right, b.Bottom)
	return b
}

// A Box is something that a detector has found.
type Box struct {
	Left, Top, Right, Bottom float32
	Score                    float32
	Class                    int
}

// Rect returns the nearest rectangle of whole pixels.
func (b Box) Rect() image.Rectangle {
	round := func(x float32) int { return int(math.Round(float64(x))) }
	return image.Rect(round(b.Left), round(b.Top), round(b.Right), round(b.Bottom))
}

func (b Box) area() float32 { return max(b.Right-b.Left, 0) * max(b.Bottom-b.Top, 0) }

// Overlap returns the area that two boxes share, divided by that which they cover together.
func (b Box) Overlap(other Box) float32 {
	shared := Box{
		Left: max(b.Left, other.Left), Top: max(b.Top, other.Top), Right: min(b.Right, other.Right), Bottom: min(b.Bottom, other.Bottom),
	}.area()
	if shared == 0 {
		return 0
	}
	return shared / (b.area() + other.area() - shared)
}

// Suppress returns the boxes by falling score, less each whose [Box.Overlap] with a better one of its
// class, which is itself kept, is above the threshold. This is non-maximum suppression. It compares each box
// with those that are kept, so drop the boxes of low scores first.
func Suppress(boxes []Box, threshold float32) []Box {
	sorted := slices.Clone(boxes)
	slices.SortStableFunc(sorted, func(a, b Box) int { return cmp.Compare(b.Score, a.Score) })
	kept := sorted[:0]
	byClass := map[int][]Box{}
	for _, b := range sorted {
		if !slices.ContainsFunc(byClass[b.Class], func(better Box) bool { return b.Overlap(better) > threshold }) {
			byClass[b.Class] = append(byClass[b.Class], b)
			kept = append(kept, b)
		}
	}
	return kept
}
