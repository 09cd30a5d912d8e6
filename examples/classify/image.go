package main

import (
	"fmt"
	"image"
	_ "image/jpeg" // Each format registers itself with image.Decode.
	_ "image/png"
	"os"

	"golang.org/x/image/draw"
)

const channels = 3

// The statistics of ImageNet's red, green and blue, on a scale from 0 to 1.
var (
	mean      = [channels]float32{0.485, 0.456, 0.406}
	deviation = [channels]float32{0.229, 0.224, 0.225}
)

func decode(path string) (image.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	photo, _, err := image.Decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return photo, nil
}

// centre scales the square in the middle of a photograph to the given side. The square takes
// 224/256 of the shorter edge, as it does when ImageNet's models are evaluated.
func centre(photo image.Image, side int) *image.RGBA {
	bounds := photo.Bounds()
	edge := max(1, min(bounds.Dx(), bounds.Dy())*224/256)
	corner := bounds.Min.Add(bounds.Size().Sub(image.Pt(edge, edge)).Div(2))
	square := image.NewRGBA(image.Rect(0, 0, side, side))
	draw.BiLinear.Scale(square, square.Rect, photo, image.Rect(0, 0, edge, edge).Add(corner), draw.Src, nil)
	return square
}

// planes returns all the red of an image, then the green and then the blue, each standardised.
func planes(square *image.RGBA) []float32 {
	const pixelBytes = 4
	var values []float32
	for c := range channels {
		for i := c; i < len(square.Pix); i += pixelBytes {
			values = append(values, (float32(square.Pix[i])/255-mean[c])/deviation[c])
		}
	}
	return values
}
