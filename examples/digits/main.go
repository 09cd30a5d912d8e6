// Command digits reads handwritten digits that its network has never seen. Run it from this folder.
//
// The images are from "Optical Recognition of Handwritten Digits", by E. Alpaydin and C. Kaynak
// (UCI Machine Learning Repository, 1998, CC BY 4.0), as scikit-learn ships them.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

const side = 8 // Of an image, in pixels.

func main() {
	if _, err := classify(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

// classify reports on the held-out images, and returns the digit that it reads in each.
func classify(w io.Writer) ([]int32, error) {
	weights, err := tensor.ReadFile("weights.npz")
	if err != nil {
		return nil, err
	}
	test, err := tensor.ReadFile("test.npz")
	if err != nil {
		return nil, err
	}
	program, err := tenon.Load("digits.relay", tenon.WithWeights(weights))
	if err != nil {
		return nil, err
	}
	defer program.Close()

	batch := test["images"].Shape()[0]
	need, err := program.Memory(tenon.Dims{"batch": batch})
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(w, "Before it runs: %d images need an arena of %d bytes.\n\n", batch, need.ArenaBytes)

	out, err := program.Run(context.Background(), tenon.Values{"images": test["images"]})
	if err != nil {
		return nil, err
	}
	digits, err1 := tensor.Data[int32](out["digit"])
	confidence, err2 := tensor.Data[float32](out["confidence"])
	labels, err3 := tensor.Data[int32](test["labels"])
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}

	const shown = 4
	draw(w, test["images"].Bytes()[:shown*side*side])
	for i := range shown {
		fmt.Fprintf(w, "%-*s", 2*side+2, fmt.Sprintf("   %d (%.0f%%)", digits[i], 100*confidence[i]))
	}
	right := 0
	for i, digit := range digits {
		if digit == labels[i] {
			right++
		}
	}
	fmt.Fprintf(w, "\n\n%d of %d are right.\n", right, batch)
	return digits, nil
}

// draw prints images side by side.
func draw(w io.Writer, pixels []byte) {
	const shades = "  ..::++##" // By ink, which is from 0 to 16.
	for row := range side {
		for image := 0; image < len(pixels); image += side * side {
			for _, ink := range pixels[image+row*side:][:side] {
				fmt.Fprint(w, shades[ink/4*2:][:2])
			}
			fmt.Fprint(w, "  ")
		}
		fmt.Fprintln(w)
	}
}
