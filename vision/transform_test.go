package vision

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// pillow returns what testdata/record_pillow.py has recorded.
func pillow(t *testing.T) map[string]*tensor.Tensor {
	expected, err := tensor.ReadFile("testdata/expected.npz")
	require.NoError(t, err)
	return expected
}

// pixels returns the result of a transform as Pillow holds an image: bytes, with the channels last.
func pixels(t *testing.T, transform Transform, img image.Image) []byte {
	t.Helper()
	transform.DType, transform.ChannelsLast = tensor.Uint8, true
	batch, _, err := transform.Apply(img)
	require.NoError(t, err)
	return batch.Bytes()
}

func assertWithin(t *testing.T, levels int, want, got []byte, what string) {
	t.Helper()
	require.Len(t, got, len(want), what)
	worst := 0
	for i := range want {
		worst = max(worst, int(want[i])-int(got[i]), int(got[i])-int(want[i]))
	}
	assert.LessOrEqual(t, worst, levels, what)
}

func noise(bounds image.Rectangle) *image.NRGBA {
	img := image.NewNRGBA(bounds)
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	for i := 3; i < len(img.Pix); i += 4 {
		img.Pix[i] = 255
	}
	return img
}

// plainResize is the obvious way to do what a transform with the filter Bilinear does.
func plainResize(img image.Image, size image.Point, p Placement, fill byte) (result []byte) {
	for y := range size.Y {
		for x := range size.X {
			if !image.Pt(x, y).In(p.Resized) {
				result = append(result, fill, fill, fill)
				continue
			}
			var r, g, b float64
			for _, down := range Bilinear.taps(nil, y-p.Resized.Min.Y, p.Source.Dy(), p.Resized.Dy()) {
				for _, across := range Bilinear.taps(nil, x-p.Resized.Min.X, p.Source.Dx(), p.Resized.Dx()) {
					c := color.NRGBAModel.Convert(img.At(p.Source.Min.X+across.position, p.Source.Min.Y+down.position)).(color.NRGBA)
					r += down.weight * across.weight * float64(c.R)
					g += down.weight * across.weight * float64(c.G)
					b += down.weight * across.weight * float64(c.B)
				}
			}
			result = append(result, byte(r+0.5), byte(g+0.5), byte(b+0.5))
		}
	}
	return result
}

func assertResizesPlainly(t *testing.T, transform Transform, img image.Image, what string) {
	t.Helper()
	transform.Fill = [3]float32{114, 114, 114}
	size, p, err := transform.place(img)
	require.NoError(t, err)
	assertWithin(t, 1, plainResize(img, size, p, 114), pixels(t, transform, img), what)
}

func TestFiltersMatchPillow(t *testing.T) {
	expected := pillow(t)
	img, err := ReadImage("testdata/sharp.png")
	require.NoError(t, err)
	for filter, name := range []string{"BILINEAR", "BICUBIC", "LANCZOS", "NEAREST", "BOX", "HAMMING"} {
		for _, size := range []image.Point{{10, 7}, {31, 11}, {9, 20}} {
			key := fmt.Sprintf("%s_%d_%d", name, size.X, size.Y)
			assertWithin(t, 1, expected[key].Bytes(), pixels(t, Transform{Width: size.X, Height: size.Y, Filter: Filter(filter)}, img), key)
		}
	}
}

func TestTilesJoinUnderEveryFitAndOrientation(t *testing.T) {
	stored := noise(image.Rect(-5, 3, 600, 420)).SubImage(image.Rect(7, 10, 580, 411))
	for i, fit := range []Fit{Stretch, Letterbox, LetterboxTopLeft, Cover, ShortestEdge(100), ShortestEdge(500), Cover, Letterbox} {
		assertResizesPlainly(t, Transform{Width: 277, Height: 230, Fit: fit, Threads: 3}, upright(stored, i+1), fmt.Sprint("orientation ", i+1))
	}
	assertResizesPlainly(t, Transform{Width: 1, Height: 2}, noise(image.Rect(0, 0, 2100, 9)), "a great shrinking")
	assertResizesPlainly(t, Transform{Width: 300, Height: 20}, noise(image.Rect(0, 0, 1, 1)), "one pixel")
}

func TestAnOvershootingFilterIsTheSameOnItsSide(t *testing.T) {
	turned := upright(noise(image.Rect(0, 0, 300, 210)), 6)
	copied := image.NewNRGBA(turned.Bounds())
	draw.Draw(copied, copied.Rect, turned, image.Point{}, draw.Src)
	transform := Transform{Width: 270, Height: 280, Filter: Bicubic}
	assertWithin(t, 1, pixels(t, transform, copied), pixels(t, transform, turned), "turned")
}

func TestEveryKindOfImage(t *testing.T) {
	bounds := image.Rect(3, 5, 40, 30)
	for _, img := range []draw.Image{
		image.NewRGBA(bounds), image.NewGray(bounds), image.NewGray16(bounds), image.NewNRGBA64(bounds), image.NewCMYK(bounds),
		image.NewPaletted(bounds, palette.WebSafe),
	} {
		draw.Draw(img, bounds, noise(bounds), bounds.Min, draw.Src)
		assertResizesPlainly(t, Transform{Width: 11, Height: 17}, img, fmt.Sprintf("%T", img))
	}
	// The colour changes slowly, so it matters little how it is interpolated.
	for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
		img := image.NewYCbCr(image.Rect(0, 0, 45, 33), ratio)
		for i := range img.Y {
			img.Y[i] = byte(90 + i*i%70)
		}
		for i := range img.Cb {
			img.Cb[i], img.Cr[i] = byte(110+i%img.CStride), byte(140-i/img.CStride)
		}
		assertResizesPlainly(t, Transform{Width: 11, Height: 8}, img.SubImage(bounds), ratio.String())
	}
}

func TestChannelsAreOrderedAndNormalised(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 1, 1))
	img.SetNRGBA(0, 0, color.NRGBA{R: 255, G: 102, B: 51}) // It is transparent, and keeps its colour.
	for _, c := range []struct {
		transform Transform
		shape     string
		want      []float64
	}{
		{Transform{}, "float32[1 3 1 1]", []float64{1, 0.4, 0.2}},
		{Transform{Channels: BGR, Mean: [3]float32{0.1, 0.2, 0.5}, Std: [3]float32{1, 2, 0.25}}, "float32[1 3 1 1]", []float64{0.1, 0.1, 2}},
		{Transform{Channels: Gray, Rescale: 1, DType: tensor.Float16}, "float16[1 1 1 1]", []float64{142}},
		{Transform{DType: tensor.Int8, Mean: [3]float32{128, 128, 128}, ChannelsLast: true}, "int8[1 1 1 3]", []float64{127, -26, -77}},
		{Transform{Width: 2, Height: 1, Fit: Letterbox, Fill: [3]float32{0, 51, 255}}, "float32[1 3 1 2]", []float64{1, 0, 0.4, 0.2, 0.2, 1}},
		{Transform{Height: 2, Channels: Gray, Rescale: 1}, "float32[1 1 2 2]", []float64{142, 142, 142, 142}},
	} {
		batch, _, err := c.transform.Apply(img)
		require.NoError(t, err)
		require.Equal(t, c.shape, batch.String())
		for i, want := range c.want {
			assert.InDelta(t, want, batch.At(i).Float(), 1e-6, "%+v", c.transform)
		}
	}
}

func TestGoroutinesFillOneBatch(t *testing.T) {
	transform := Transform{Width: 40, Height: 30, Fit: Letterbox}
	batch, err := tensor.Zeros(tensor.Float32, 6, 3, 30, 40)
	require.NoError(t, err)
	var want []byte
	var group sync.WaitGroup
	for i := range 6 {
		img := noise(image.Rect(0, 0, 30+20*i, 70))
		alone, _, err := transform.Apply(img)
		require.NoError(t, err)
		want = append(want, alone.Bytes()...)
		group.Go(func() {
			_, err := transform.ApplyInto(batch, i, img)
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, want, batch.Bytes())
}

func TestFor(t *testing.T) {
	port := func(dtype tensor.DType, shape ...types.Dim) tenon.Port {
		return tenon.Port{Name: "x", Type: types.Tensor{Shape: shape, DType: dtype}}
	}
	n := types.Sym("n")
	got, err := Transform{}.For(port(tensor.Uint8, n, types.Int(32), n, types.Int(1)))
	require.NoError(t, err)
	assert.Equal(t, Transform{Height: 32, Channels: Gray, ChannelsLast: true, DType: tensor.Uint8}, got)
	got, err = Transform{Width: 8, Height: 9}.For(port(tensor.Float32, types.Ints(1, 3, 5, 3)...))
	require.NoError(t, err)
	assert.Equal(t, Transform{Width: 8, Height: 9, DType: tensor.Float32}, got)
	_, err = Transform{}.For(port(tensor.Float32, types.Ints(1, 4, 5, 5)...))
	assert.ErrorContains(t, err, "1 or 3 channels")
}

func TestBadTransformsAreErrors(t *testing.T) {
	img := noise(image.Rect(0, 0, 4, 4))
	for want, transform := range map[string]Transform{
		"out of range":       {Width: -1},
		"no filter 9":        {Filter: 9},
		"must be numbers":    {DType: tensor.Bool},
		"resized to nothing": {Fit: ShortestEdge(0)},
		"has more than":      {Width: 1 << 20, Height: 1 << 20},
	} {
		_, _, err := transform.Apply(img)
		require.ErrorContains(t, err, want)
	}
	_, _, err := Transform{}.Apply(image.NewGray(image.Rectangle{}))
	require.ErrorContains(t, err, "empty")
	batch, _, err := Transform{}.Apply(img)
	require.NoError(t, err)
	_, err = Transform{}.ApplyInto(batch, 1, img)
	require.ErrorContains(t, err, "has no image 1")
	_, err = Transform{Width: 5}.ApplyInto(batch, 0, img)
	require.ErrorContains(t, err, "but one image is float32[3 5 5]")
}
