// Command classify says what a photograph shows, with an ONNX model that was trained on ImageNet:
// any of torchvision's, or ResNet or MobileNet from the ONNX Model Zoo.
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
)

const shown = 5 // The classes to print for each image.

func main() {
	log.SetFlags(0)
	model := flag.String("model", "", "the ONNX `file`")
	labels := flag.String("labels", "", "a `file` with the name of each class on a line")
	flag.Parse()
	if *model == "" || flag.NArg() == 0 {
		log.Fatal("usage: classify -model FILE [-labels FILE] IMAGE...")
	}
	if err := run(context.Background(), os.Stdout, *model, *labels, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, model, labelFile string, images []string) error {
	labels, err := readLabels(labelFile)
	if err != nil {
		return err
	}
	program, err := tenon.Load(model)
	if err != nil {
		return err
	}
	defer program.Close()

	for _, path := range images {
		chances, err := classify(ctx, program, path)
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

// classify returns the probability of each class.
func classify(ctx context.Context, program *tenon.Program, path string) ([]float64, error) {
	inputs := program.Inputs()
	if len(inputs) != 1 || inputs[0].Type.Rank() != 4 || !inputs[0].Type.Shape[1].Is(channels) {
		return nil, fmt.Errorf("the model takes %v, and not one image of shape (batch, 3, height, width)", inputs)
	}
	photo, err := decode(path)
	if err != nil {
		return nil, err
	}
	side := int64(224) // The custom, for a model that takes any size.
	if height, fixed := inputs[0].Type.Shape[2].Const(); fixed {
		side = height
	}
	pixels, err := tensor.New(planes(centre(photo, int(side))), 1, channels, int(side), int(side))
	if err != nil {
		return nil, err
	}
	out, err := program.Run(ctx, tenon.Values{inputs[0].Name: pixels})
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
