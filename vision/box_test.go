package vision

import (
	"image"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBoxesMapBackToTheImage(t *testing.T) {
	img := image.NewGray(image.Rect(10, 20, 210, 120))
	_, letterboxed, err := Transform{Width: 50, Height: 50, Fit: Letterbox}.Apply(img)
	require.NoError(t, err)
	assert.Equal(t, image.Rect(0, 12, 50, 37), letterboxed.Resized)
	assert.Equal(t, Box{30, 20, 110, 52, 0.5, 7}, letterboxed.BoxToImage(Box{5, 0, 25, 20, 0.5, 7}))

	_, cropped, err := Transform{Width: 50, Height: 50, Fit: Cover}.Apply(img)
	require.NoError(t, err)
	assert.Equal(t, image.Rect(60, 20, 160, 120), cropped.BoxToImage(Box{Right: 50, Bottom: 50}).Rect())
}

func TestSuppress(t *testing.T) {
	at := func(left, score float32, class int) Box { return Box{left, 0, left + 10, 10, score, class} }
	best, beaten, beyond := at(0, 0.9, 0), at(3, 0.8, 0), at(6, 0.7, 0) // The last overlaps only one that is dropped.
	other, point := at(0, 0.5, 1), Box{Score: 0.1}
	boxes := []Box{other, beyond, point, best, beaten}
	assert.Equal(t, []Box{best, beyond, other, point}, Suppress(boxes, 0.5))
	assert.Equal(t, other, boxes[0], "the argument is left as it was")
}
