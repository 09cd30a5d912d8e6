package vision

// This file works out the sizes that a preprocessor_config.json asks for. It rounds them as transformers does.

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"slices"
)

// A configSize is a size in any of the file's forms: an object, a height and a width in a list, or one number.
type configSize struct {
	Height    int `json:"height"`
	Width     int `json:"width"`
	Shortest  int `json:"shortest_edge"`
	Longest   int `json:"longest_edge"`
	MaxHeight int `json:"max_height"`
	MaxWidth  int `json:"max_width"`
	number    int
}

func (s *configSize) UnmarshalJSON(data []byte) error {
	type object configSize // It has no methods, so it is decoded as usual.
	if string(data) == "null" {
		return nil
	}
	*s = configSize{}
	var err error
	switch data[0] {
	case '{':
		err = json.Unmarshal(data, (*object)(s))
	case '[':
		var edges [2]int
		err = json.Unmarshal(data, &edges)
		s.Height, s.Width = edges[0], edges[1]
	default:
		err = json.Unmarshal(data, &s.number)
	}
	lengths := []int{s.Height, s.Width, s.Shortest, s.Longest, s.MaxHeight, s.MaxWidth, s.number}
	if err == nil && (slices.Min(lengths) < 0 || slices.Max(lengths) == 0 || slices.Max(lengths) > MaxPixels) {
		return fmt.Errorf("%s is not a size", data)
	}
	return err
}

// exact returns the size if it gives both edges. One number stands for a square.
func (s configSize) exact() (image.Point, bool) {
	if s.number > 0 {
		return image.Pt(s.number, s.number), true
	}
	return image.Pt(s.Width, s.Height), s.Width > 0 && s.Height > 0
}

// A sizing returns the size to which an image is resized.
type sizing func(source image.Point) image.Point

// setGeometry sets the size and the fit of a transform.
func (c config) setGeometry(t *Transform) error {
	if c.Size.number > 0 && !c.isSquare {
		c.Size = configSize{Shortest: c.Size.number, Longest: c.MaxSize}
	}
	if c.family == "ConvNext" && c.Resize {
		return c.setConvNextGeometry(t)
	}
	if c.family == "" && c.Resize && !c.Crop && !c.Pad && c.Size == (configSize{}) {
		return nil // It says nothing of sizes, so the model's input can.
	}
	resize, err := c.sizing()
	if err != nil {
		return err
	}
	t.Fit = func(source, target image.Point) image.Rectangle { return centred(resize(source), target) }
	var target image.Point
	switch padded, pads := c.PadSize.exact(); {
	case c.Pad && (c.Crop && pads || c.PadDivisor > 0):
		return fmt.Errorf("do_pad with do_center_crop or size_divisor: %w", errors.ErrUnsupported)
	case c.Crop:
		var isExact bool
		if target, isExact = c.CropSize.exact(); !isExact {
			return errors.New("crop_size must have a height and a width")
		}
	case c.Pad && pads: // The padding is 0 once it is normalised.
		target = padded
		t.Fit = func(source, _ image.Point) image.Rectangle { return image.Rectangle{Max: resize(source)} }
		for i, mean := range t.Mean {
			t.Fill[i] = mean / t.Rescale
		}
	}
	t.Width, t.Height = target.X, target.Y
	t.sizedByFit = true
	return nil
}

// setConvNextGeometry crops a small image from a larger one, and stretches to a large one.
func (c config) setConvNextGeometry(t *Transform) error {
	const leastStretched = 384
	side := c.Size.Shortest
	if side == 0 || c.CropShare < 0.01 {
		return errors.New("ConvNeXt's processor needs a shortest_edge in size, and a crop_pct of at least 0.01")
	}
	t.Width, t.Height = side, side
	if side < leastStretched {
		t.Fit = ShortestEdge(int(float64(side) / c.CropShare))
	}
	return nil
}

func (c config) sizing() (sizing, error) {
	s := c.Size
	exact, isExact := s.exact()
	switch {
	case !c.Resize:
		return func(source image.Point) image.Point { return source }, nil
	case isExact && c.family == "DPT":
		return c.depthSizing(exact), nil
	case isExact:
		return func(image.Point) image.Point { return exact }, nil
	case s.Shortest > 0 && s.Longest > 0 && c.family == "Yolos":
		const patch = 16
		return func(source image.Point) image.Point { return s.between(source).Div(patch).Mul(patch) }, nil
	case s.Shortest > 0 && s.Longest > 0:
		return s.between, nil
	case s.Shortest > 0:
		return func(source image.Point) image.Point { return withShortestEdge(source, s.Shortest) }, nil
	case s.Longest > 0:
		return func(source image.Point) image.Point {
			ratio := float64(s.Longest) / float64(max(source.X, source.Y))
			return image.Pt(int(float64(source.X)*ratio+0.5), int(float64(source.Y)*ratio+0.5))
		}, nil
	case s.MaxHeight > 0 && s.MaxWidth > 0:
		return func(source image.Point) image.Point {
			across, down := ratios(source, image.Pt(s.MaxWidth, s.MaxHeight))
			return image.Pt(int(float64(source.X)*min(across, down)), int(float64(source.Y)*min(across, down)))
		}, nil
	}
	return nil, errors.New("size must have a height and a width, a shortest_edge, a longest_edge, or a max_height and a max_width")
}

// between gives the shorter edge its length, unless that would make the longer too long.
func (s configSize) between(source image.Point) image.Point {
	shorter, longer := float64(min(source.X, source.Y)), float64(max(source.X, source.Y))
	length := float64(s.Shortest)
	if longer/shorter*length > float64(s.Longest) {
		length = float64(s.Longest) * shorter / longer
	}
	size := image.Pt(int(math.RoundToEven(length)), int(length*longer/shorter))
	switch {
	case size.X == int(shorter):
		return source
	case source.X < source.Y:
		return size
	}
	return image.Pt(size.Y, size.X)
}

// depthSizing is that of DPT and Depth Anything. It may keep the image's shape, by scaling it as little as
// fits one edge, and it rounds each edge to a multiple.
func (c config) depthSizing(target image.Point) sizing {
	multiple := max(c.Multiple, 1)
	edge := func(length int, ratio float64) int {
		return int(math.RoundToEven(ratio*float64(length)/float64(multiple))) * multiple
	}
	return func(source image.Point) image.Point {
		across, down := ratios(source, target)
		switch {
		case !c.KeepShape:
		case math.Abs(1-across) < math.Abs(1-down):
			down = across
		default:
			across = down
		}
		return image.Pt(edge(source.X, across), edge(source.Y, down))
	}
}
