package main

import (
	"image"
	"image/color"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/vision"
)

// detect runs a model on a black photograph of 200 × 100, in a new folder.
func detect(t *testing.T, model []byte) (string, error) {
	t.Chdir(t.TempDir())
	require.NoError(t, writePNG("photo.png", image.NewGray(image.Rect(0, 0, 200, 100))))
	require.NoError(t, os.WriteFile("model.onnx", model, 0o600))
	var report strings.Builder
	err := run(t.Context(), &report, "model.onnx", "photo.png", "boxes.png", 0.5)
	return report.String(), err
}

// The model always gives six boxes: two of a cat in nearly one place, one of a dog, and three that score 0.
func TestYOLOBoxesAreMappedBackAndDrawn(t *testing.T) {
	const columns = "float32[1,6,6] 20 21 70 0 0 0  50 50 50 0 0 0  20 20 10 0 0 0  20 20 30 0 0 0  0.9 0.8 0.1 0 0 0  0.1 0.1 0.6 0 0 0"
	names := ox.Message(14, ox.Text(1, "names"), ox.Text(2, `{0: 'cat', 1: "baker's dog"}`))
	report, err := detect(t, slices.Concat(ox.File(17, "y", ox.Input("x", "float32[1,3,100,100]"), ox.Weight("y", columns)), names))
	require.NoError(t, err)
	assert.Equal(t, "cat 90% (20,30)-(60,70)\nbaker's dog 60% (130,20)-(150,80)\n", report)

	drawn, err := vision.ReadImage("boxes.png")
	require.NoError(t, err)
	assert.Equal(t, classColours[0], color.RGBAModel.Convert(drawn.At(20, 50)))
	assert.Equal(t, color.RGBA{A: 255}, color.RGBAModel.Convert(drawn.At(40, 50)))
}

func TestUltraFace(t *testing.T) {
	report, err := detect(t, ox.File(17, "scores,boxes", ox.Input("x", "float32[1,3,24,32]"),
		ox.Weight("scores", "float32[1,2,2] 0.9 0.1 0.25 0.75"), ox.Weight("boxes", "float32[1,2,4] 0 0 1 1 0.25 0.5 0.5 1.5")))
	require.NoError(t, err)
	assert.Equal(t, "face 75% (50,50)-(100,100)\n", report)
}

func TestAnotherKindOfModelIsRefused(t *testing.T) {
	_, err := detect(t, ox.File(17, "y", ox.Input("x", "float32[1,3,8,8]"), ox.Op("y = Flatten(x)")))
	assert.ErrorContains(t, err, "not (1, 4 + classes, boxes)")
}
