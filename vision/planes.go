package vision

import (
	"image"
	"image/color"
	"image/draw"
)

// A colourModel says which planes an image has.
type colourModel int

const (
	packedRGB colourModel = iota // One plane, whose samples are red, green, blue and a byte that is ignored.
	onlyLuma
	lumaAndChroma // Y, Cb and Cr, as in a JPEG.
)

// planes returns the number of planes, and the bytes in a sample of each.
func (m colourModel) planes() (count, depth int) {
	switch m {
	case packedRGB:
		return 1, 4
	case onlyLuma:
		return 1, 1
	}
	return 3, 1
}

// A plane is rows of samples.
type plane struct {
	bytes  []byte
	stride int
	// subsampling is the number of pixels that a sample serves, across and down.
	subsampling image.Point
}

// planesOf returns the memory of an image, or else that of a copy in a form that can be read.
func planesOf(img image.Image) (colourModel, []plane) {
	whole := image.Pt(1, 1)
	switch img := img.(type) {
	case *image.RGBA:
		return packedRGB, []plane{{img.Pix, img.Stride, whole}}
	case *image.NRGBA:
		return packedRGB, []plane{{img.Pix, img.Stride, whole}}
	case *image.Gray:
		return onlyLuma, []plane{{img.Pix, img.Stride, whole}}
	case *image.YCbCr:
		chroma := subsampling(img.SubsampleRatio)
		return lumaAndChroma, []plane{{img.Y, img.YStride, whole}, {img.Cb, img.CStride, chroma}, {img.Cr, img.CStride, chroma}}
	case *image.NYCbCrA:
		return planesOf(&img.YCbCr)
	case *image.Paletted:
		return planesOf(expanded(img))
	}
	copied := image.NewNRGBA(img.Bounds())
	draw.Draw(copied, copied.Rect, img, copied.Rect.Min, draw.Src)
	return planesOf(copied)
}

func subsampling(ratio image.YCbCrSubsampleRatio) image.Point {
	switch ratio {
	case image.YCbCrSubsampleRatio422:
		return image.Pt(2, 1)
	case image.YCbCrSubsampleRatio420:
		return image.Pt(2, 2)
	case image.YCbCrSubsampleRatio440:
		return image.Pt(1, 2)
	case image.YCbCrSubsampleRatio411:
		return image.Pt(4, 1)
	case image.YCbCrSubsampleRatio410:
		return image.Pt(4, 2)
	}
	return image.Pt(1, 1)
}

// expanded looks up each pixel in the palette. Unlike drawing, it keeps the colour of a transparent one.
func expanded(img *image.Paletted) *image.NRGBA {
	var palette [256]color.NRGBA
	for i, c := range img.Palette[:min(len(img.Palette), len(palette))] {
		palette[i] = color.NRGBAModel.Convert(c).(color.NRGBA)
	}
	copied := image.NewNRGBA(img.Rect)
	for y := img.Rect.Min.Y; y < img.Rect.Max.Y; y++ {
		for x := img.Rect.Min.X; x < img.Rect.Max.X; x++ {
			copied.SetNRGBA(x, y, palette[img.ColorIndexAt(x, y)])
		}
	}
	return copied
}
