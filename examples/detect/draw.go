package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"github.com/tenon/tenon/vision"
)

// classColours are light enough for black text. The classes take them in turn.
var classColours = []color.RGBA{{255, 214, 10, 255}, {76, 217, 240, 255}, {255, 128, 171, 255}, {128, 230, 120, 255}}

func copyOf(photo image.Image) *image.RGBA {
	picture := image.NewRGBA(photo.Bounds())
	draw.Draw(picture, picture.Rect, photo, picture.Rect.Min, draw.Src)
	return picture
}

// drawBox outlines a box, and writes a caption above it or, if there is no room, inside it.
func drawBox(picture *image.RGBA, box vision.Box, caption string) {
	colour := image.NewUniform(classColours[box.Class%len(classColours)])
	fill := func(r image.Rectangle) { draw.Draw(picture, r, colour, image.Point{}, draw.Src) }
	outer := box.Rect()
	inner := outer.Inset(max(2, picture.Rect.Dx()/400))
	fill(image.Rect(outer.Min.X, outer.Min.Y, outer.Max.X, inner.Min.Y))
	fill(image.Rect(outer.Min.X, inner.Max.Y, outer.Max.X, outer.Max.Y))
	fill(image.Rect(outer.Min.X, outer.Min.Y, inner.Min.X, outer.Max.Y))
	fill(image.Rect(inner.Max.X, outer.Min.Y, outer.Max.X, outer.Max.Y))

	const margin = 2
	face := basicfont.Face7x13
	corner := image.Pt(outer.Min.X, max(outer.Min.Y-face.Height, picture.Rect.Min.Y))
	fill(image.Rect(0, 0, font.MeasureString(face, caption).Ceil()+2*margin, face.Height).Add(corner))
	pen := font.Drawer{Dst: picture, Src: image.Black, Face: face, Dot: fixed.P(corner.X+margin, corner.Y+face.Ascent)}
	pen.DrawString(caption)
}

func writePNG(path string, picture image.Image) error {
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	return os.WriteFile(path, encoded.Bytes(), 0o666)
}
