package vision

import (
	"bytes"
	"image"
	"math"

	"github.com/tenon/tenon/tensor"
)

// A canvas is one image of a tensor. It has a layer for each channel or, if the channels are last, one for all.
type canvas struct {
	size   image.Point
	layers int
	depth  int // The bytes in a pixel of a layer.
	bytes  []byte
}

func (t Transform) canvas(size image.Point, bytes []byte) canvas {
	if t.ChannelsLast {
		return canvas{size, 1, t.Channels.count() * t.dtype().Size(), bytes}
	}
	return canvas{size, t.Channels.count(), t.dtype().Size(), bytes}
}

// row returns the pixels of a layer from (left, y) up to (right, y).
func (c *canvas) row(layer, y, left, right int) []byte {
	start := (layer*c.size.Y + y) * c.size.X
	return c.bytes[(start+left)*c.depth : (start+right)*c.depth]
}

// paste copies a tile, which has the canvas's layout, to a place. The right and the bottom of it may overhang
// what is visible, and are then left out.
func (c *canvas) paste(tile []byte, place, visible image.Rectangle) {
	part := place.Intersect(visible)
	for layer := range c.layers {
		for y := range part.Dy() {
			copy(c.row(layer, part.Min.Y+y, part.Min.X, part.Max.X), tile[(layer*place.Dy()+y)*place.Dx()*c.depth:])
		}
	}
}

// fillAround gives a colour, which is an element for each channel, to all that is not visible.
func (c *canvas) fillAround(visible image.Rectangle, colour []byte) {
	if visible.Size() == c.size {
		return
	}
	for layer := range c.layers {
		line := bytes.Repeat(colour[layer*c.depth:][:c.depth], c.size.X)
		for y := range c.size.Y {
			if y < visible.Min.Y || y >= visible.Max.Y {
				copy(c.row(layer, y, 0, c.size.X), line)
				continue
			}
			copy(c.row(layer, y, 0, visible.Min.X), line)
			copy(c.row(layer, y, visible.Max.X, c.size.X), line)
		}
	}
}

// fill returns the element of each channel for the colour of the fill.
func (t Transform) fill() []byte {
	dtype := t.dtype()
	factors, terms := t.normalisation()
	colour := make([]byte, len(factors)*dtype.Size())
	for i, factor := range factors {
		x := float64(t.Fill[i]*factor + terms[i])
		if dtype.IsInteger() {
			x = math.Floor(x + 0.5)
		}
		tensor.FloatScalar(dtype, x).Store(colour[i*dtype.Size():])
	}
	return colour
}
