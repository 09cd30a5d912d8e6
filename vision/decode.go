package vision

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // Each format registers itself with image.Decode.
	_ "image/png"
	"os"
)

// ReadImage is [DecodeImage] for a file.
func ReadImage(path string) (image.Image, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	img, err := DecodeImage(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return img, nil
}

// DecodeImage reads a JPEG, a PNG or any other format that is registered with package image. If the EXIF
// of a JPEG or a PNG says that it is stored on its side or mirrored, the result is upright. It refuses more
// than [MaxPixels] before it allocates any.
func DecodeImage(data []byte) (image.Image, error) {
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case errors.Is(err, image.ErrFormat):
		return nil, fmt.Errorf("%w: want a JPEG or a PNG", err)
	case err != nil:
		return nil, err
	case config.Width > MaxPixels/max(config.Height, 1):
		return nil, fmt.Errorf("an image of %d × %d has more than %d pixels", config.Width, config.Height, MaxPixels)
	}
	img, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return upright(img, orientationIn(exifOf(data))), nil
}

// An oriented image is a view of a stored one. A [Transform] reads the stored one, so that turning costs nothing.
type oriented struct {
	image.Image
	// A coordinate of the view is first mirrored, and then the two may be exchanged.
	mirrorX, mirrorY, transposed bool
}

// upright undoes one of EXIF's orientations, which are numbered from 1 to 8.
func upright(img image.Image, orientation int) image.Image {
	if orientation < 2 || orientation > 8 {
		return img
	}
	quarter := (orientation - 1) % 4
	return oriented{Image: img, mirrorX: quarter == 1 || quarter == 2, mirrorY: quarter >= 2, transposed: orientation >= 5}
}

func (o oriented) Bounds() image.Rectangle {
	size := o.Image.Bounds().Size()
	if o.transposed {
		return image.Rect(0, 0, size.Y, size.X)
	}
	return image.Rectangle{Max: size}
}

func (o oriented) At(x, y int) color.Color {
	size := o.Bounds().Size()
	if o.mirrorX {
		x = size.X - 1 - x
	}
	if o.mirrorY {
		y = size.Y - 1 - y
	}
	if o.transposed {
		x, y = y, x
	}
	origin := o.Image.Bounds().Min
	return o.Image.At(origin.X+x, origin.Y+y)
}
