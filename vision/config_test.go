package vision

import (
	"errors"
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// The sizes are those that transformers gives to an image of 640 × 427.
func TestConfigsSizeAndPlaceAnImage(t *testing.T) {
	for _, c := range []struct {
		config  string
		size    image.Point
		resized image.Rectangle
	}{
		{`{"feature_extractor_type": "ViTFeatureExtractor", "size": 224}`, image.Pt(224, 224), image.Rect(0, 0, 224, 224)},
		{`{"feature_extractor_type": "CLIPFeatureExtractor", "size": 224, "crop_size": 224}`, image.Pt(224, 224), image.Rect(-55, 0, 280, 224)},
		{`{"image_processor_type": "DeiTImageProcessorFast"}`, image.Pt(224, 224), image.Rect(-16, -16, 240, 240)},
		{`{"image_processor_type": "ConvNextImageProcessor", "size": {"shortest_edge": 224}}`, image.Pt(224, 224), image.Rect(-79, -16, 304, 240)},
		{`{"feature_extractor_type": "DetrFeatureExtractor", "size": 800, "max_size": 1000}`, image.Pt(1000, 667), image.Rect(0, 0, 1000, 667)},
		{`{"image_processor_type": "SamImageProcessor"}`, image.Pt(1024, 1024), image.Rect(0, 0, 1024, 683)},
		{`{"image_processor_type": "DPTImageProcessor", "size": [518, 518], "keep_aspect_ratio": true, "ensure_multiple_of": 14}`, image.Pt(518, 350), image.Rect(0, 0, 518, 350)},
		{"\ufeff{\r\n\"size\": null, \"image_mean\": 0.5\r\n}\r\n", image.Pt(640, 427), image.Rect(0, 0, 640, 427)},
	} {
		transform, err := ParseConfig([]byte(c.config))
		require.NoError(t, err, c.config)
		size, p, err := transform.place(image.Rect(0, 0, 640, 427))
		require.NoError(t, err, c.config)
		assert.Equal(t, c.size, size, c.config)
		assert.Equal(t, c.resized, p.Resized, c.config)
	}
}

func TestConfigsSetTheColours(t *testing.T) {
	got, err := ParseConfig([]byte(`{"resample": 3, "do_rescale": false, "image_mean": [1, 2, 3], "image_std": 4, "do_flip_channel_order": true}`))
	require.NoError(t, err)
	assert.Equal(t, Transform{Filter: Bicubic, Channels: BGR, Rescale: 1, Mean: [3]float32{3, 2, 1}, Std: [3]float32{4, 4, 4}}, got)
}

func TestAnInputDoesNotOverrideTheSizeInAConfig(t *testing.T) {
	transform, err := ParseConfig([]byte(`{"size": 24}`))
	require.NoError(t, err)
	transform, err = transform.For(tenon.Port{Type: types.Tensor{Shape: types.Ints(1, 3, 32, 32), DType: tensor.Float32}})
	require.NoError(t, err)
	batch, _, err := transform.Apply(image.Rect(0, 0, 9, 9))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 3, 24, 24}, batch.Shape())
}

func TestBadConfigsAreErrors(t *testing.T) {
	for config, want := range map[string]string{
		`{"size": -3}`:             "-3 is not a size",
		`{"size": {"height": 3}}`:  "size must have a height and a width",
		`{"image_mean": [1, 2]}`:   "one for each of 3 channels",
		`{"image_std": 0}`:         "must not be 0",
		`{"resample": 6}`:          "resample must be from 0 to 5",
		`{"do_resize": "yes"}`:     "do_resize",
		`{"size": 3, "do_center_c`: "unexpected end",
	} {
		_, err := ParseConfig([]byte(config))
		require.ErrorContains(t, err, want)
	}
	_, err := ParseConfig([]byte(`{"image_processor_type": "Qwen2VLImageProcessor"}`))
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "Qwen2VLImageProcessor")
}
