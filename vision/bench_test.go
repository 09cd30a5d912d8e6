package vision_test

import (
	"fmt"
	"image"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/vision"
)

func BenchmarkFrom1080p(b *testing.B) {
	frame := image.Rect(0, 0, 1920, 1080)
	jpeg, rgba := image.NewYCbCr(frame, image.YCbCrSubsampleRatio420), image.NewRGBA(frame)
	for _, plane := range [][]byte{jpeg.Y, jpeg.Cb, jpeg.Cr, rgba.Pix} {
		for i := range plane { // Memory that has never been written is all one page, and would always be in the cache.
			plane[i] = byte(i)
		}
	}
	for _, c := range []struct {
		name      string
		transform vision.Transform
	}{
		{"letterbox640", vision.Transform{Width: 640, Height: 640, Fit: vision.Letterbox}},
		{"stretch640", vision.Transform{Width: 640, Height: 640}},
		{"bicubic224", vision.Transform{Width: 224, Height: 224, Fit: vision.Cover, Filter: vision.Bicubic}},
	} {
		for _, source := range []image.Image{jpeg, rgba} {
			b.Run(fmt.Sprintf("%s/%T", c.name, source), func(b *testing.B) {
				batch, _, err := c.transform.Apply(source)
				require.NoError(b, err)
				b.ReportAllocs()
				for b.Loop() {
					_, err = c.transform.ApplyInto(batch, 0, source)
					require.NoError(b, err)
				}
			})
		}
	}
}
