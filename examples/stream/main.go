// Command stream feeds batches to a program that keeps running, and takes its results as they come.
// However many there are, the memory on the device stays the same.
package main

import (
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"

	"github.com/tenon/tenon"
	_ "github.com/tenon/tenon/backend/cuda" // For -device cuda.
	"github.com/tenon/tenon/backend/transfer"
	"github.com/tenon/tenon/tensor"
)

//go:embed smooth.relay
var source []byte

const (
	width     = 256 // Of a batch, as the program declares it.
	lookAhead = 4   // The batches that may wait in each queue.
)

func main() {
	device := flag.String("device", "host", "the device to run on")
	batches := flag.Int("batches", 1000, "how many batches to feed")
	flag.Parse()
	r, err := stream(context.Background(), *device, *batches)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d batches in %d bytes; the last average is %g\n", len(r.averages), r.heldBytes, r.averages[max(len(r.averages), 1)-1:])
}

type report struct {
	averages  []float32 // The first element of each result.
	heldBytes int64
}

func stream(ctx context.Context, device string, batches int) (*report, error) {
	program, err := tenon.LoadBytes("smooth.relay", source, tenon.WithDevice(device))
	if err != nil {
		return nil, err
	}
	defer program.Close()
	runner, err1 := program.NewRunner()
	in, err2 := transfer.NewQueue(lookAhead)
	out, err3 := transfer.NewQueue(lookAhead)
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}

	// A failure on either side reaches the other through the queues.
	go produce(ctx, in, batches)
	done := make(chan error)
	go func() {
		_, err := runner.Stream(ctx, nil, in, out)
		done <- err
	}()
	averages, err := consume(ctx, out)
	if failure := <-done; failure != nil {
		return nil, failure
	}
	return &report{averages, runner.HeldBytes()}, err
}

// produce feeds batch i, which is full of the number i, and then ends the stream.
func produce(ctx context.Context, in *transfer.Queue, batches int) {
	data := make([]float32, width)
	for i := range batches {
		for j := range data {
			data[j] = float32(i)
		}
		if err := in.Put(ctx, tensor.Vector(data...)); err != nil {
			in.CloseWithError(err)
			return
		}
	}
	in.Close()
}

func consume(ctx context.Context, out *transfer.Queue) (averages []float32, err error) {
	data := make([]float32, width)
	for result := tensor.Vector(data...); ; {
		if err := out.GetInto(ctx, result); errors.Is(err, io.EOF) {
			return averages, nil
		} else if err != nil {
			out.CloseWithError(err)
			return nil, err
		}
		averages = append(averages, data[0])
	}
}
