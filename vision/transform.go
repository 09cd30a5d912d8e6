package vision

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

// MaxPixels is the most pixels in an image that is decoded, and in one image of a tensor.
const MaxPixels = 1 << 28

// A Transform says how an image becomes a tensor. The zero Transform keeps the image's size, and gives
// red, green and blue planes of float32 from 0 to 1. Its methods are safe for concurrent use.
type Transform struct {
	// Width and Height are those of the tensor. If one is 0, it follows from the other and the image's
	// shape. If both are, they are those of the image as Fit resizes it.
	Width, Height int
	// Fit says where the resized image lies in the tensor. The default is [Stretch].
	Fit    Fit
	Filter Filter
	// Fill is the colour of what the image does not cover, from 0 to 255, in the order of the channels.
	Fill [3]float32

	Channels Channels
	// ChannelsLast gives the shape (1, height, width, channels), in place of (1, channels, height, width).
	ChannelsLast bool
	// DType is that of the tensor. The default is float32.
	DType tensor.DType

	// An element is (pixel * Rescale - Mean) / Std, where a pixel is from 0 to 255. Rescale defaults to
	// 1/255 for floats and to 1 for integers, and Std to 1. Mean and Std are in the order of the channels.
	Rescale   float32
	Mean, Std [3]float32

	// Threads is the most goroutines that work on one image. The default is GOMAXPROCS.
	Threads int

	// sizedByFit is set by a configuration that sizes each image itself, which a model's input must not override.
	sizedByFit bool
}

// Channels are the colours of a tensor, in order. An image's alpha is ignored.
type Channels int

// The orders of channels.
const (
	RGB Channels = iota
	BGR
	Gray
)

func (c Channels) count() int {
	if c == Gray {
		return 1
	}
	return 3
}

// ImageNet returns the transform with which torchvision's classifiers are evaluated, for a square of some
// side, which is usually 224.
func ImageNet(side int) Transform {
	return Transform{
		Width: side, Height: side, Fit: ShortestEdge(side * 256 / 224),
		Mean: [3]float32{0.485, 0.456, 0.406}, Std: [3]float32{0.229, 0.224, 0.225},
	}
}

// For returns t for an input of a model: with its dtype, its place for the channels and its number of them.
// If t has no size, it also takes whichever of the width and the height the input fixes.
func (t Transform) For(input tenon.Port) (Transform, error) {
	shape := input.Type.Shape
	isChannels := func(d types.Dim) bool { return d.Is(1) || d.Is(3) }
	if len(shape) != 4 {
		return t, fmt.Errorf("%v is not a batch of images, which has 4 axes", input)
	}
	_, isFixed := shape[1].Const()
	t.ChannelsLast = isChannels(shape[3]) && !isChannels(shape[1])
	channels, space := shape[1], shape[2:]
	if t.ChannelsLast {
		channels, space = shape[3], shape[1:3]
	} else if isFixed && !isChannels(channels) {
		return t, fmt.Errorf("%v is not a batch of images, which have 1 or 3 channels", input)
	}
	if channels.Is(1) {
		t.Channels = Gray
	}
	if t.Width == 0 && t.Height == 0 && !t.sizedByFit {
		t.Height, t.Width = fixedOrZero(space[0]), fixedOrZero(space[1])
	}
	t.DType = input.Type.DType
	return t, nil
}

func fixedOrZero(d types.Dim) int {
	if n, isFixed := d.Const(); isFixed {
		return int(n)
	}
	return 0
}

// Apply returns a batch of one image, and where the image lies in it.
func (t Transform) Apply(img image.Image) (*tensor.Tensor, Placement, error) {
	size, placement, err := t.place(img)
	if err != nil {
		return nil, Placement{}, err
	}
	batch, err := tensor.Zeros(t.dtype(), t.shape(1, size)...)
	if err != nil {
		return nil, Placement{}, err
	}
	return batch, placement, t.write(t.canvas(size, batch.Bytes()), img, placement)
}

// ApplyInto is like [Transform.Apply], but writes image i of a batch that the caller has. Several
// goroutines may each write an image of one batch.
func (t Transform) ApplyInto(batch *tensor.Tensor, i int, img image.Image) (Placement, error) {
	size, placement, err := t.place(img)
	switch {
	case err != nil:
		return Placement{}, err
	case batch == nil:
		return Placement{}, errors.New("the batch is nil")
	}
	shape := batch.Shape()
	if batch.DType() != t.dtype() || len(shape) != 4 || !slices.Equal(shape, t.shape(shape[0], size)) {
		return Placement{}, fmt.Errorf("the batch is %v, but one image is %v%v", batch, t.dtype(), t.shape(1, size)[1:])
	}
	if i < 0 || i >= shape[0] {
		return Placement{}, fmt.Errorf("a batch of %d has no image %d", shape[0], i)
	}
	length := len(batch.Bytes()) / shape[0]
	return placement, t.write(t.canvas(size, batch.Bytes()[i*length:][:length]), img, placement)
}

func (t Transform) dtype() tensor.DType { return cmp.Or(t.DType, tensor.Float32) }

func (t Transform) shape(images int, size image.Point) []int {
	if t.ChannelsLast {
		return []int{images, size.Y, size.X, t.Channels.count()}
	}
	return []int{images, t.Channels.count(), size.Y, size.X}
}

func (t Transform) check() error {
	switch {
	case t.Width < 0 || t.Height < 0 || t.Width > MaxPixels || t.Height > MaxPixels:
		return fmt.Errorf("the size %d × %d is out of range", t.Width, t.Height)
	case t.Filter < Bilinear || t.Filter > Hamming:
		return fmt.Errorf("there is no filter %d", t.Filter)
	case t.Channels < RGB || t.Channels > Gray:
		return fmt.Errorf("there is no order of channels %d", t.Channels)
	case !t.dtype().IsFloat() && !t.dtype().IsInteger():
		return fmt.Errorf("pixels must be numbers, not %v", t.dtype())
	case t.Threads < 0:
		return fmt.Errorf("the number of threads must not be negative, but is %d", t.Threads)
	}
	return nil
}

// place returns the size of an image's tensor, and where the image lies in that.
func (t Transform) place(img image.Image) (size image.Point, p Placement, err error) {
	if err := t.check(); err != nil {
		return size, p, err
	}
	if img == nil || img.Bounds().Empty() {
		return size, p, errors.New("the image is empty")
	}
	p.Source = img.Bounds()
	source := p.Source.Size()
	size = image.Pt(t.Width, t.Height)
	isOpen := size == image.Point{}
	switch {
	case isOpen:
		size = source
	case size.X == 0:
		size.X = scaled(source.X, float64(size.Y)/float64(source.Y))
	case size.Y == 0:
		size.Y = scaled(source.Y, float64(size.X)/float64(source.X))
	}
	fit := t.Fit
	if fit == nil {
		fit = Stretch
	}
	p.Resized = fit(source, size)
	if isOpen {
		size = p.Resized.Size()
		p.Resized = image.Rectangle{Max: size}
	}
	if p.Resized.Empty() {
		return size, p, fmt.Errorf("an image of %d × %d is resized to nothing", source.X, source.Y)
	}
	if size.X > MaxPixels/size.Y {
		return size, p, fmt.Errorf("a tensor of %d × %d has more than %d pixels", size.X, size.Y, MaxPixels)
	}
	return size, p, nil
}

// normalisation returns, for each channel, the factor and the term that turn a pixel into an element.
func (t Transform) normalisation() (factors, terms []float32) {
	rescale := cmp.Or(float64(t.Rescale), 1.0/math.MaxUint8)
	if t.dtype().IsInteger() {
		rescale = cmp.Or(float64(t.Rescale), 1)
	}
	for c := range t.Channels.count() {
		std := cmp.Or(float64(t.Std[c]), 1)
		factors = append(factors, float32(rescale/std))
		terms = append(terms, float32(-float64(t.Mean[c])/std))
	}
	return factors, terms
}
