// Command detect finds things in a photograph, prints them, and draws their boxes on a copy of it. The
// model is an ONNX export of Ultralytics' YOLOv8 or YOLO11, or else UltraFace, which finds faces.
//
//	go run ./examples/detect -model yolo11n.onnx -output boxes.png street.jpg
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/vision"
)

// mostOverlap is the most that two boxes of one class may overlap, and still be taken for two things.
const mostOverlap = 0.45

func main() {
	log.SetFlags(0)
	model := flag.String("model", "", "the ONNX `file`")
	output := flag.String("output", "detected.png", "the PNG `file` to write")
	least := flag.Float64("score", 0.5, "the least score of a box")
	flag.Parse()
	if *model == "" || flag.NArg() != 1 {
		log.Fatal("usage: detect -model FILE [-output FILE] [-score 0.5] IMAGE")
	}
	if err := run(context.Background(), os.Stdout, *model, flag.Arg(0), *output, float32(*least)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, w io.Writer, model, input, output string, least float32) error {
	photo, err := vision.ReadImage(input)
	if err != nil {
		return err
	}
	program, err := tenon.Load(model)
	if err != nil {
		return err
	}
	defer program.Close()
	d, err := detectorFor(program)
	if err != nil {
		return err
	}

	pixels, placement, err := d.transform.Apply(photo)
	if err != nil {
		return err
	}
	out, err := program.Run(ctx, tenon.Values{program.Inputs()[0].Name: pixels})
	if err != nil {
		return err
	}
	boxes, err := d.boxes(out, least)
	if err != nil {
		return err
	}

	picture := copyOf(photo)
	for _, box := range vision.Suppress(boxes, mostOverlap) {
		box = placement.BoxToImage(box)
		caption := fmt.Sprintf("%s %.0f%%", d.name(box.Class), 100*box.Score)
		fmt.Fprintln(w, caption, box.Rect())
		drawBox(picture, box, caption)
	}
	return writePNG(output, picture)
}
