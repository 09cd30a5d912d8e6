package cli

// This file turns the pictures that --input names into tensors. That has to wait until the program is
// loaded, since its inputs say what size and layout they want.

import (
	"fmt"
	"image"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/spell"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vision"
)

const imageConfigName = "preprocessor_config.json"

// pictures are the inputs that are yet to become tensors.
type pictures struct {
	list   []picture
	config string    // The path of the file that says how, or "" if there is none.
	notes  io.Writer // Where to say what is assumed without one.
}

type picture struct {
	tensorSpec
	image image.Image
}

func isPicture(spec string) bool {
	return slices.Contains([]string{".jpg", ".jpeg", ".png"}, strings.ToLower(filepath.Ext(parseTensorSpec(spec).path)))
}

// readPictures decodes those among the inputs of the model at a path.
func (f *programFlags) readPictures(model string) (p pictures, err error) {
	for _, text := range f.inputs {
		if !isPicture(text) {
			continue
		}
		next := picture{tensorSpec: parseTensorSpec(text)}
		if next.image, err = vision.ReadImage(next.path); err != nil {
			return p, err
		}
		p.list = append(p.list, next)
	}
	p.config, p.notes = f.imageConfig, f.stderr()
	if p.config == "" && len(p.list) > 0 && model != standardStream {
		p.config = imageConfigBeside(model)
	}
	return p, nil
}

// imageConfigBeside looks in a model's folder or, if that is Hugging Face's "onnx", in the one above too.
func imageConfigBeside(model string) string {
	folders := []string{filepath.Dir(model)}
	if whole, err := filepath.Abs(folders[0]); err == nil && filepath.Base(whole) == "onnx" {
		folders = append(folders, filepath.Join(folders[0], ".."))
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, imageConfigName)); err == nil {
			return filepath.Join(folder, imageConfigName)
		}
	}
	return ""
}

// addTo adds a tensor for each picture to the inputs of a program.
func (p pictures) addTo(inputs tenon.Values, ports []tenon.Port) (err error) {
	var transform vision.Transform
	if p.config != "" {
		if transform, err = vision.ReadConfig(p.config); err != nil {
			return err
		}
	}
	for _, picture := range p.list {
		port, err := picture.portAmong(ports)
		if err != nil {
			return err
		}
		if inputs[port.Name] != nil {
			return fmt.Errorf("input %q is given twice, once as %s", port.Name, picture.path)
		}
		if inputs[port.Name], err = picture.tensorFor(port, transform); err != nil {
			return fmt.Errorf("%s: %w", picture.path, err)
		}
		if p.config == "" {
			fmt.Fprintf(p.notes, "tenon: there is no %s, so %s is only stretched to %v, from 0 to %s; --image-config says otherwise\n",
				imageConfigName, picture.path, inputs[port.Name], brightest(port.Type.DType))
		}
	}
	return nil
}

func brightest(dtype tensor.DType) string {
	if dtype.IsFloat() {
		return "1"
	}
	return "255"
}

// portAmong returns the input that a picture is for. It needs no name if there is only one.
func (p picture) portAmong(ports []tenon.Port) (tenon.Port, error) {
	if !p.named && len(ports) == 1 {
		return ports[0], nil
	}
	var names []string
	for _, port := range ports {
		if port.Name == p.name {
			return port, nil
		}
		names = append(names, port.Name)
	}
	if !p.named {
		return tenon.Port{}, usageError{fmt.Errorf("%s has no name: write name=%[1]s, with one of %q", p.path, names)}
	}
	return tenon.Port{}, fmt.Errorf("there is no input %q%s\nthe inputs are %q", p.name, spell.Hint(p.name, slices.Values(names)), names)
}

// tensorFor returns a batch of one picture or, for an input of three axes, just the picture.
func (p picture) tensorFor(port tenon.Port, transform vision.Transform) (*tensor.Tensor, error) {
	isUnbatched := port.Type.Rank() == 3
	if isUnbatched {
		port.Type.Shape = slices.Concat(types.Ints(1), port.Type.Shape)
	}
	transform, err := transform.For(port)
	if err != nil {
		return nil, err
	}
	batch, _, err := transform.Apply(p.image)
	if err != nil || !isUnbatched {
		return batch, err
	}
	return tensor.FromBytes(batch.DType(), batch.Bytes(), batch.Shape()[1:]...)
}
