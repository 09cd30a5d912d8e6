package vision

import (
	"image"
	"math"
)

// A Fit says how an image of the source's size is resized and placed in a tensor of the target's size. It
// returns the rectangle that the whole image then takes. What lies outside the tensor is cropped, and
// what the image does not cover is filled.
type Fit func(source, target image.Point) image.Rectangle

// Stretch is the [Fit] that fills the tensor with the whole image, whatever that does to its shape.
func Stretch(_, target image.Point) image.Rectangle { return image.Rectangle{Max: target} }

// Letterbox is the [Fit] that keeps the whole image and its shape, and centres it, as YOLO does.
func Letterbox(source, target image.Point) image.Rectangle {
	r := LetterboxTopLeft(source, target)
	return r.Add(target.Sub(r.Size()).Div(2))
}

// LetterboxTopLeft is like [Letterbox], but leaves all the padding at the right or the bottom.
func LetterboxTopLeft(source, target image.Point) image.Rectangle {
	across, down := ratios(source, target)
	return image.Rectangle{Max: scaledSize(source, min(across, down))}
}

// Cover is the [Fit] that keeps the image's shape, and crops as little as will fill the tensor.
func Cover(source, target image.Point) image.Rectangle {
	across, down := ratios(source, target)
	return centred(scaledSize(source, max(across, down)), target)
}

// ShortestEdge returns the [Fit] that gives the image's shorter edge a length, and then crops its centre.
func ShortestEdge(length int) Fit {
	return func(source, target image.Point) image.Rectangle {
		return centred(withShortestEdge(source, length), target)
	}
}

// withShortestEdge rounds the longer edge down, as torchvision and transformers do.
func withShortestEdge(source image.Point, length int) image.Point {
	longer := int(float64(length) * float64(max(source.X, source.Y)) / float64(min(source.X, source.Y)))
	if source.X <= source.Y {
		return image.Pt(length, longer)
	}
	return image.Pt(longer, length)
}

// centred places an image so that the odd pixel of a crop is lost at the right or the bottom.
func centred(size, target image.Point) image.Rectangle {
	excess := size.Sub(target)
	return image.Rectangle{Max: size}.Sub(image.Pt(excess.X>>1, excess.Y>>1))
}

func ratios(source, target image.Point) (across, down float64) {
	return float64(target.X) / float64(source.X), float64(target.Y) / float64(source.Y)
}

func scaledSize(size image.Point, ratio float64) image.Point {
	return image.Pt(scaled(size.X, ratio), scaled(size.Y, ratio))
}

func scaled(length int, ratio float64) int {
	return max(int(math.RoundToEven(float64(length)*ratio)), 1)
}
