package main

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

// inFolder enters a new folder, with a photograph that is green in the middle and red at the
// sides, and models whose classes are the three colours.
func inFolder(t *testing.T) {
	photo := image.NewRGBA(image.Rect(0, 0, 320, 64))
	draw.Draw(photo, photo.Rect, image.NewUniform(color.RGBA{255, 0, 0, 255}), image.Point{}, draw.Src)
	draw.Draw(photo, image.Rect(112, 0, 208, 64), image.NewUniform(color.RGBA{0, 255, 0, 255}), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	require.NoError(t, jpeg.Encode(&encoded, photo, &jpeg.Options{Quality: 100}))

	const average = "pooled = GlobalAveragePool(x)\n scores = Flatten(pooled)"
	t.Chdir(t.TempDir())
	for name, data := range map[string][]byte{
		"photo.jpg":     encoded.Bytes(),
		"cut.jpg":       encoded.Bytes()[:encoded.Len()/2],
		"labels.txt":    []byte("\ufeffred\r\ngreen\r\nblue\r\n\r\n"),
		"config.json":   []byte(`{"size": 32}`),
		"few.txt":       []byte("red\ngreen\n"),
		"scores.onnx":   ox.File(17, "scores", ox.Input("x", "float32[n,3,h,w]"), ox.Nodes(average)),
		"softmax.onnx":  ox.File(17, "y", ox.Input("x", "float32[1,3,32,32]"), ox.Nodes(average+"\n y = Softmax(scores)")),
		"channels.onnx": ox.File(17, "scores", ox.Input("x", "float32[1,32,32,4]"), ox.Nodes(average)),
	} {
		require.NoError(t, os.WriteFile(name, data, 0o600))
	}
}

func TestNamesTheColourInTheMiddle(t *testing.T) {
	inFolder(t)
	for _, model := range []string{"scores.onnx", "softmax.onnx"} {
		var report strings.Builder
		require.NoError(t, run(t.Context(), &report, model, "labels.txt", "", []string{"photo.jpg"}))
		// Pure green is standardised to (-2.118, 2.429, -1.804). JPEG may be off by one level.
		assert.Regexp(t, `^photo.jpg\n 97\.5\d%  green\n  1\.4\d%  blue\n  1\.0\d%  red\n$`, report.String(), model)
	}
}

// The configuration stretches the photograph, so that its sides count too.
func TestFollowsAConfiguration(t *testing.T) {
	inFolder(t)
	var report strings.Builder
	require.NoError(t, run(t.Context(), &report, "softmax.onnx", "labels.txt", "config.json", []string{"photo.jpg"}))
	assert.Regexp(t, `^photo.jpg\n 4\d\.\d\d%  red\n`, report.String())
}

func TestSaysWhatIsWrong(t *testing.T) {
	inFolder(t)
	for _, c := range []struct{ model, labels, photo, want string }{
		{"scores.onnx", "", "cut.jpg", "cut.jpg: "},
		{"scores.onnx", "", "labels.txt", "unknown format"},
		{"scores.onnx", "few.txt", "photo.jpg", "few.txt has 2 labels, but the model has 3 classes"},
		{"channels.onnx", "", "photo.jpg", "1 or 3 channels"},
	} {
		assert.ErrorContains(t, run(t.Context(), t.Output(), c.model, c.labels, "", []string{c.photo}), c.want)
	}
}
