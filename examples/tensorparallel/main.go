// Command tensorparallel splits the weights of a transformer block among several ranks, and shows
// what each then holds.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"sync"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	"github.com/tenon/tenon/tensor"
)

//go:embed block.relay
var source []byte

const seq, width, heads, hidden = 12, 64, 8, 256

func main() {
	ranks := flag.Int("ranks", 4, "the size of the group: 1, 2, 4 or 8")
	flag.Parse()
	results, err := runGroup(context.Background(), *ranks, "host")
	if err != nil {
		log.Fatal(err)
	}
	for rank, r := range results {
		fmt.Printf("rank %d holds %d bytes of weights, and its result begins %.5f\n", rank, r.memory.WeightBytes, r.output.At(0).Float())
	}
}

type result struct {
	output *tensor.Tensor
	memory *tenon.Memory
}

func runGroup(ctx context.Context, ranks int, device string) ([]result, error) {
	if ranks < 1 || heads%ranks != 0 {
		return nil, fmt.Errorf("%d ranks cannot share %d heads equally", ranks, heads)
	}
	group, err := collective.NewGroup(ranks, collective.Options{})
	if err != nil {
		return nil, err
	}
	results, errs := make([]result, ranks), make([]error, ranks)
	var wg sync.WaitGroup
	for rank, e := range group {
		wg.Go(func() {
			var err error
			if results[rank], err = run(ctx, source, tenon.WithGroup(e), tenon.WithDevice(device), tenon.WithWeights(weights(rank, ranks))); err != nil {
				e.Abort(err) // The other ranks then fail with this cause.
			}
			errs[rank] = errors.Join(err, e.Close())
		})
	}
	wg.Wait()
	return results, cmp.Or(errs...)
}

func run(ctx context.Context, text []byte, options ...tenon.Option) (result, error) {
	program, err := tenon.LoadBytes("block.relay", text, options...)
	if err != nil {
		return result{}, err
	}
	defer program.Close()
	memory, err := program.Memory(tenon.Dims{"seq": seq})
	if err != nil {
		return result{}, err
	}
	outputs, err := program.Run(ctx, tenon.Values{"x": rows(0, 0, seq, width)})
	return result{outputs["output0"], memory}, err
}

// weights returns one rank's share of the block, which is a run of rows of each tensor.
func weights(rank, ranks int) tenon.Values {
	values := tenon.Values{}
	for i, name := range []string{"query", "key", "value", "out"} {
		values[name] = rows(1+i, rank*heads/ranks, heads/ranks, width/heads, width)
	}
	for i, name := range []string{"up", "down"} {
		values[name] = rows(5+i, rank*hidden/ranks, hidden/ranks, width)
	}
	return values
}

// rows stands for reading part of a checkpoint. It returns the rows of a random tensor from first on.
func rows(seed, first int, shape ...int) *tensor.Tensor {
	t, _ := tensor.Zeros(tensor.Float32, shape...) // The shape is small.
	rowLength := t.Len() / shape[0]
	for row := range shape[0] {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(first+row)))
		for i := range rowLength {
			t.Set(row*rowLength+i, tensor.FloatScalar(tensor.Float32, random.NormFloat64()/8))
		}
	}
	return t
}
