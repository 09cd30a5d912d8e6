package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vision"
)

// A detector is what differs from one kind of model to another.
type detector struct {
	transform vision.Transform
	names     []string // Of the classes, if they are known.
	// boxes returns those that have at least some score, in the pixels of the model's input.
	boxes func(out tenon.Values, least float32) ([]vision.Box, error)
}

func (d detector) name(class int) string {
	if class < len(d.names) {
		return d.names[class]
	}
	return fmt.Sprint("class ", class)
}

// detectorFor tells the kind of a model by its outputs.
func detectorFor(program *tenon.Program) (detector, error) {
	inputs, outputs := program.Inputs(), program.Outputs()
	switch {
	case len(inputs) == 1 && len(outputs) == 1:
		return yolo(inputs[0], outputs[0], program.Metadata())
	case len(inputs) == 1 && len(outputs) == 2 && outputs[0].Name == "scores" && outputs[1].Name == "boxes":
		return ultraFace(inputs[0])
	}
	return detector{}, fmt.Errorf("a model from %v to %v is neither YOLO nor UltraFace", inputs, outputs)
}

// pythonValue matches a value in the dictionary of names that Ultralytics writes: {0: 'person', 1: 'bicycle'}.
var pythonValue = regexp.MustCompile(`\d+: (?:'([^']*)'|"([^"]*)")`)

func yolo(input, output tenon.Port, metadata tenon.Metadata) (detector, error) {
	if task := metadata.Properties["task"]; task != "" && task != "detect" {
		return detector{}, fmt.Errorf("the model's task is %q, and not \"detect\"", task)
	}
	transform, err := vision.Transform{Fit: vision.Letterbox, Fill: [3]float32{114, 114, 114}}.For(input)
	if transform.Width == 0 || transform.Height == 0 { // The custom, for a model that takes any size.
		transform.Width, transform.Height = 640, 640
	}
	d := detector{transform: transform}
	for _, match := range pythonValue.FindAllStringSubmatch(metadata.Properties["names"], -1) {
		d.names = append(d.names, match[1]+match[2])
	}
	d.boxes = func(out tenon.Values, least float32) ([]vision.Box, error) { return yoloBoxes(out[output.Name], least) }
	return d, err
}

// yoloBoxes reads a column for each box: its centre, its width and its height, and then a score for each class.
func yoloBoxes(output *tensor.Tensor, least float32) (boxes []vision.Box, err error) {
	const firstScore = 4
	shape := output.Shape()
	if len(shape) != 3 || shape[1] <= firstScore || shape[1] > shape[2] {
		return nil, fmt.Errorf("the output is %v, and not (1, 4 + classes, boxes)", output)
	}
	for i := range shape[2] {
		field := func(row int) float32 { return float32(output.At(row*shape[2] + i).Float()) }
		best := firstScore
		for row := firstScore; row < shape[1]; row++ {
			if field(row) > field(best) {
				best = row
			}
		}
		if field(best) >= least {
			x, y := field(0), field(1)
			across, down := field(2)/2, field(3)/2
			boxes = append(boxes, vision.Box{Left: x - across, Top: y - down, Right: x + across, Bottom: y + down, Score: field(best), Class: best - firstScore})
		}
	}
	return boxes, nil
}

// ultraFace gives two scores for each box, of the background and of a face, and its corners from 0 to 1.
func ultraFace(input tenon.Port) (detector, error) {
	transform, err := vision.Transform{Rescale: 1, Mean: [3]float32{127, 127, 127}, Std: [3]float32{128, 128, 128}}.For(input)
	width, height := float32(transform.Width), float32(transform.Height)
	d := detector{transform: transform, names: []string{"face"}}
	d.boxes = func(out tenon.Values, least float32) (boxes []vision.Box, err error) {
		scores, corners := out["scores"], out["boxes"]
		if corners.Len() != 2*scores.Len() || width*height == 0 {
			return nil, errors.New("UltraFace takes an image of a fixed size, and gives two scores and four numbers for each box")
		}
		for i := range scores.Len() / 2 {
			corner := func(j int) float32 { return float32(corners.At(4*i + j).Float()) }
			if score := float32(scores.At(2*i + 1).Float()); score >= least {
				boxes = append(boxes, vision.Box{Left: corner(0) * width, Top: corner(1) * height, Right: corner(2) * width, Bottom: corner(3) * height, Score: score})
			}
		}
		return boxes, nil
	}
	return d, err
}
