// Command classify says what a photograph shows, with an ONNX model that was trained on ImageNet:
// any of torchvision's, or ResNet or MobileNet from the ONNX Model Zoo. For a model from Hugging
// Face, which may want its images prepared in another way, give its -config.
//
//	go run ./examples/classify -model resnet50.onnx -labels imagenet_classes.txt cat.jpg
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/vision"
)

const shown = 5 // The classes to print for each image.

func main() {
	log.SetFlags(0)
	model := flag.String("model", "", "the ONNX `file`")
	labels := flag.String("labels", "", "a `file` with the name of each class on a line")
	config := flag.String("config", "", "the model's preprocessor_config.json `file` (default: as in torchvision)")
	flag.Parse()
	if *model == "" || flag.NArg() == 0 {
		log.Fatal("usage: classify -model FILE [-labels FILE] [-config FILE] IMAGE...")
	}
	if err := run(context.Background(), os.Stdout, *model, *labels, *config, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, model, labelFile, config string, images []string) error {
	labels, err := readLabels(labelFile)
	if err != nil {
		return err
	}
	program, err := tenon.Load(model)
	if err != nil {
		return err
	}
	defer program.Close()
	transform, err := transformFor(program, config)
	if err != nil {
		return err
	}

	for _, path := range images {
		chances, err := classify(ctx, program, transform, path)
		if err != nil {
			return err
		}
		if labels != nil && len(labels) != len(chances) {
			return fmt.Errorf("%s has %d labels, but the model has %d classes", labelFile, len(labels), len(chances))
		}
		fmt.Fprintln(w, path)
		for _, class := range likeliest(chances) {
			name := fmt.Sprint("class ", class)
			if labels != nil {
				name = labels[class]
			}
			fmt.Fprintf(w, "%6.2f%%  %s\n", 100*chances[class], name)
		}
	}
	return nil
}

// transformFor returns what turns a photograph into the model's input.
func transformFor(program *tenon.Program, config string) (vision.Transform, error) {
	inputs := program.Inputs()
	if len(inputs) != 1 {
		return vision.Transform{}, fmt.Errorf("the model takes %v, and not one batch of images", inputs)
	}
	transform, err := vision.Transform{}.For(inputs[0])
	if err != nil {
		return transform, err
	}
	transform = vision.ImageNet(cmp.Or(transform.Height, 224)) // That is the custom, for a model that takes any size.
	if config != "" {
		if transform, err = vision.ReadConfig(config); err != nil {
			return transform, err
		}
	}
	return transform.For(inputs[0])
}

// classify returns the probability of each class.
func classify(ctx context.Context, program *tenon.Program, transform vision.Transform, path string) ([]float64, error) {
	photo, err := vision.ReadImage(path)
	if err != nil {
		return nil, err
	}
	pixels, _, err := transform.Apply(photo)
	if err != nil {
		return nil, err
	}
	out, err := program.Run(ctx, tenon.Values{program.Inputs()[0].Name: pixels})
	if err != nil {
		return nil, err
	}
	scores, err := tensor.Data[float32](out[program.Outputs()[0].Name])
	return probabilities(scores), err
}

// probabilities takes the softmax of scores, unless the model has already done so.
func probabilities(scores []float32) []float64 {
	chances, sum := make([]float64, len(scores)), 0.0
	for i, score := range scores {
		chances[i] = float64(score)
		sum += chances[i]
	}
	if len(chances) == 0 || slices.Min(chances) >= 0 && math.Abs(sum-1) < 1e-3 {
		return chances
	}
	top, sum := slices.Max(chances), 0.0
	for i := range chances {
		chances[i] = math.Exp(chances[i] - top)
		sum += chances[i]
	}
	for i := range chances {
		chances[i] /= sum
	}
	return chances
}

// likeliest returns the first few classes in order of their chances.
func likeliest(chances []float64) []int {
	classes := make([]int, len(chances))
	for i := range classes {
		classes[i] = i
	}
	slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(chances[b], chances[a]) })
	return classes[:min(shown, len(classes))]
}

// readLabels returns the lines of a file that are not blank, or none if no file is named.
func readLabels(path string) (labels []string, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	lineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(string(text), "\ufeff"), lineEnd) {
		if line = strings.TrimSpace(line); line != "" {
			labels = append(labels, line)
		}
	}
	return labels, err
}
