package vision

// This file reads the preprocessor_config.json of Hugging Face's transformers. The file names a class of
// processor, which has defaults for the keys that it leaves out, and sometimes steps of its own.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// ReadConfig is [ParseConfig] for a file.
func ReadConfig(path string) (Transform, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Transform{}, err
	}
	t, err := ParseConfig(data)
	if err != nil {
		return Transform{}, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// ParseConfig returns the transform that a preprocessor_config.json describes. If that names a processor whose
// steps are not known, the error wraps [errors.ErrUnsupported]. One that names none does only what its keys say.
func ParseConfig(data []byte) (Transform, error) {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	var named struct {
		Processor string `json:"image_processor_type"`
		Extractor string `json:"feature_extractor_type"`
	}
	if err := json.Unmarshal(data, &named); err != nil {
		return Transform{}, err
	}
	class := cmp.Or(named.Processor, named.Extractor)
	family, _, _ := strings.Cut(strings.Replace(class, "FeatureExtractor", "ImageProcessor", 1), "ImageProcessor")
	c, known := defaultsOf(family)
	if !known {
		return Transform{}, fmt.Errorf("the processor %s has steps that are not known: %w", class, errors.ErrUnsupported)
	}
	if err := json.Unmarshal(data, &c); err != nil {
		return Transform{}, err
	}
	return c.transform()
}

// A config holds the keys of the file.
type config struct {
	Resize     bool       `json:"do_resize"`
	Size       configSize `json:"size"`
	MaxSize    int        `json:"max_size"`
	Resample   int        `json:"resample"`
	Crop       bool       `json:"do_center_crop"`
	CropSize   configSize `json:"crop_size"`
	Pad        bool       `json:"do_pad"`
	PadSize    configSize `json:"pad_size"`
	Rescale    bool       `json:"do_rescale"`
	Factor     float32    `json:"rescale_factor"`
	Normalize  bool       `json:"do_normalize"`
	Mean       perChannel `json:"image_mean"`
	Std        perChannel `json:"image_std"`
	Flip       bool       `json:"do_flip_channel_order"`
	CropShare  float64    `json:"crop_pct"`           // Only ConvNeXt's.
	KeepShape  bool       `json:"keep_aspect_ratio"`  // Only DPT's.
	Multiple   int        `json:"ensure_multiple_of"` // Only DPT's.
	PadDivisor int        `json:"size_divisor"`       // Only DPT's.

	family   string
	isSquare bool // Whether a size that is one number is that of both edges, and not of the shorter.
}

// Pillow's numbers for the filters.
const pillowBilinear, pillowBicubic = 2, 3

// defaultsOf returns those of a family of processors, such as "ViT".
func defaultsOf(family string) (c config, known bool) {
	half := perChannel{0.5, 0.5, 0.5}
	c = config{Resize: true, Resample: pillowBicubic, Rescale: true, Factor: 1.0 / 255, Normalize: true, Mean: half, Std: half, family: family}
	square := func(side int) configSize { return configSize{Height: side, Width: side} }
	imageNet := func() {
		c.Mean, c.Std = ImageNet(0).Mean, ImageNet(0).Std
		c.Resample = pillowBilinear
	}
	switch family {
	case "":
		c.Resample = pillowBilinear
		c.Mean, c.Std = perChannel{}, perChannel{1, 1, 1}
	case "ViT":
		c.Size, c.Resample = square(224), pillowBilinear
	case "Beit", "Siglip":
		c.Size, c.CropSize = square(224), square(224)
	case "DeiT":
		c.Size = square(256)
		c.Crop, c.CropSize = true, square(224)
	case "DPT":
		c.Size = square(384)
	case "Blip", "OwlViT", "CLIP", "ChineseCLIP", "Bit":
		return clipDefaults(c), true
	case "ConvNext":
		c.Size, c.CropShare = configSize{Shortest: 384}, 0.875
	case "MobileNetV1", "MobileNetV2":
		c.Size, c.Resample = configSize{Shortest: 256}, pillowBilinear
		c.Crop, c.CropSize = true, square(224)
	case "MobileViT":
		c.Size = configSize{Shortest: 224}
		c.Crop, c.CropSize = true, square(256)
		c.Normalize, c.Flip = false, true
	case "Segformer":
		imageNet()
		c.Size = square(512)
	case "RTDetr":
		imageNet()
		c.Size, c.Normalize = square(640), false
	case "Detr", "ConditionalDetr", "DeformableDetr", "Yolos":
		imageNet()
		c.Size, c.MaxSize = configSize{Shortest: 800, Longest: 1333}, 1333
		c.Pad = true
	case "Sam":
		imageNet()
		c.Size = configSize{Longest: 1024}
		c.Pad, c.PadSize = true, square(1024)
	default:
		return c, false
	}
	c.isSquare = c.Size.Shortest == 0 && family != "Siglip"
	return c, true
}

// clipDefaults completes the defaults of the families that normalise as CLIP does.
func clipDefaults(c config) config {
	c.Mean = perChannel{0.48145466, 0.4578275, 0.40821073}
	c.Std = perChannel{0.26862954, 0.26130258, 0.27577711}
	switch c.family {
	case "Blip":
		c.Size, c.isSquare = configSize{Height: 384, Width: 384}, true
	case "OwlViT":
		c.Size, c.isSquare = configSize{Height: 768, Width: 768}, true
		c.CropSize = c.Size
	default:
		c.Size = configSize{Shortest: 224}
		c.Crop, c.CropSize = true, configSize{Height: 224, Width: 224}
	}
	return c
}

func (c config) transform() (Transform, error) {
	filters := []Filter{Nearest, Lanczos, Bilinear, Bicubic, Area, Hamming}
	if c.Resample < 0 || c.Resample >= len(filters) {
		return Transform{}, fmt.Errorf("resample must be from 0 to %d, but is %d", len(filters)-1, c.Resample)
	}
	t := Transform{Filter: filters[c.Resample], Rescale: 1}
	if c.Rescale {
		t.Rescale = c.Factor
	}
	if c.Normalize {
		t.Mean, t.Std = c.Mean, c.Std
	}
	if t.Rescale == 0 || c.Normalize && slices.Contains(t.Std[:], 0) {
		return Transform{}, errors.New("rescale_factor and image_std must not be 0")
	}
	if c.Flip {
		t.Channels = BGR
		slices.Reverse(t.Mean[:])
		slices.Reverse(t.Std[:])
	}
	return t, c.setGeometry(&t)
}

// perChannel is a number for each channel, which a file may give as one for all.
type perChannel [3]float32

func (p *perChannel) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var values []*float32
	if err := json.Unmarshal(data, &values); err != nil {
		return err
	}
	if len(values) != 1 && len(values) != len(p) {
		return fmt.Errorf("want a number, or one for each of 3 channels, but got %s", data)
	}
	for i := range p {
		if value := values[i%len(values)]; value != nil { // A null leaves the default.
			p[i] = *value
		}
	}
	return nil
}
