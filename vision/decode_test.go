package vision

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOrientationsMatchPillow(t *testing.T) {
	expected := pillow(t)
	stored := &image.Gray{Pix: []byte{0, 1, 2, 3, 4, 5}, Stride: 3, Rect: image.Rect(0, 0, 3, 2)}
	for orientation := 1; orientation <= 8; orientation++ {
		want := expected[fmt.Sprint("orientation_", orientation)]
		img := upright(stored, orientation)
		assert.Equal(t, want.Shape()[1], img.Bounds().Dx(), orientation)
		assert.Equal(t, want.Bytes(), pixels(t, Transform{Channels: Gray}, img), orientation)
	}
}

func TestFilesAreTurnedUpright(t *testing.T) {
	expected := pillow(t)
	for name, levels := range map[string]int{"turned.png": 1, "turned.jpg": 2} { // Decoders of JPEG round differently too.
		img, err := ReadImage("testdata/" + name)
		require.NoError(t, err)
		assertWithin(t, levels, expected[name].Bytes(), pixels(t, Transform{Width: 9, Height: 12}, img), name)
	}
}

func TestLittleEndianEXIF(t *testing.T) {
	assert.Equal(t, 8, orientationIn([]byte("II*\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x08\x00\x00\x00")))
}

func TestDamagedFilesDoNotPanic(t *testing.T) {
	for _, name := range []string{"turned.jpg", "turned.png"} {
		file, err := os.ReadFile("testdata/" + name)
		require.NoError(t, err)
		for i := range 120 {
			damaged := bytes.Clone(file)
			damaged[i] = 0xff
			assert.NotPanics(t, func() { orientationIn(exifOf(damaged)) })
			assert.NotPanics(t, func() { orientationIn(exifOf(file[:i])) })
		}
		_, err = DecodeImage(file[:len(file)-40])
		require.Error(t, err)
	}
	_, err := DecodeImage([]byte("text"))
	assert.ErrorIs(t, err, image.ErrFormat)
}

func TestAHugeImageIsRefused(t *testing.T) {
	file, err := os.ReadFile("testdata/turned.jpg")
	require.NoError(t, err)
	const toSize = 5 // From the marker that starts a frame, past its length and its precision.
	binary.BigEndian.PutUint32(file[bytes.Index(file, []byte{0xff, 0xc0})+toSize:], 0xffffffff)
	_, err = DecodeImage(file)
	assert.ErrorContains(t, err, "65535 × 65535 has more than")
}
