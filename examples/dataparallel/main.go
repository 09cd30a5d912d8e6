// Command dataparallel trains a small network on several ranks, each of which has a share of the
// batch. It runs them all in one process or, under mpirun, one in each:
//
//	go run . -ranks 4
//	go build && mpirun -n 4 ./dataparallel
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/collective"
	_ "github.com/tenon/tenon/collective/mpi"
	"github.com/tenon/tenon/tensor"
)

//go:embed step.relay
var source []byte

const batch, features, hidden = 120, 4, 24

// weightNames lists the inputs that the program returns new values of, in the order of its results.
var weightNames = []string{"w1", "b1", "w2", "b2"}

func main() {
	ranks := flag.Int("ranks", 4, "the size of the group, unless mpirun has made one")
	steps := flag.Int("steps", 300, "the steps of gradient descent")
	flag.Parse()

	e, err := collective.Join(collective.Options{})
	group := []*collective.Executor{e}
	if errors.Is(err, collective.ErrNotLaunched) {
		group, err = collective.NewGroup(*ranks, collective.Options{})
	}
	if err != nil {
		log.Fatal(err)
	}
	models, err := trainAll(context.Background(), group, "host", max(*steps, 1))
	if err != nil {
		log.Fatal(err)
	}
	if losses := models[0].losses; group[0].Rank() == 0 {
		fmt.Printf("on %d ranks, the loss fell from %.4f to %.4f\n", group[0].Size(), losses[0], losses[len(losses)-1])
	}
}

type model struct {
	values tenon.Values // The weights, and this rank's samples.
	losses []float64    // Over the whole batch, at each step.
}

// trainAll trains the ranks that this process has, and closes them.
func trainAll(ctx context.Context, group []*collective.Executor, device string, steps int) ([]model, error) {
	models, errs := make([]model, len(group)), make([]error, len(group))
	var wg sync.WaitGroup
	for i, e := range group {
		wg.Go(func() {
			var err error
			if models[i], err = train(ctx, e, device, steps); err != nil {
				e.Abort(err) // The other ranks then fail with this cause.
			}
			errs[i] = errors.Join(err, e.Close())
		})
	}
	wg.Wait()
	return models, cmp.Or(errs...)
}

func train(ctx context.Context, e *collective.Executor, device string, steps int) (model, error) {
	if batch%e.Size() != 0 {
		return model{}, fmt.Errorf("%d ranks cannot share a batch of %d equally", e.Size(), batch)
	}
	program, err := tenon.LoadBytes("step.relay", source, tenon.WithGroup(e), tenon.WithDevice(device), tenon.WithThreads(1))
	if err != nil {
		return model{}, err
	}
	defer program.Close()
	runner, err := program.NewRunner()
	if err != nil {
		return model{}, err
	}
	m, ports, outputs := model{values: start(e.Rank(), e.Size())}, program.Outputs(), tenon.Values{}
	for range steps {
		if err := runner.RunInto(ctx, m.values, outputs); err != nil {
			return model{}, err
		}
		for i, name := range weightNames { // The old weights take the next step's results.
			m.values[name], outputs[ports[i].Name] = outputs[ports[i].Name], m.values[name]
		}
		m.losses = append(m.losses, outputs[ports[len(weightNames)].Name].At(0).Float())
	}
	return m, nil
}

// start returns the weights that every rank begins with, and one rank's samples of a function.
func start(rank, ranks int) tenon.Values {
	random := rand.New(rand.NewPCG(1, 2))
	uniform := func(n int, scale float32) []float32 {
		data := make([]float32, n)
		for i := range data {
			data[i] = scale * (2*random.Float32() - 1)
		}
		return data
	}
	share := batch / ranks
	x, y := uniform(batch*features, 1)[rank*share*features:][:share*features], make([]float32, share)
	for i := range y {
		sample := x[i*features:]
		y[i] = float32(math.Sin(float64(2*sample[0]+sample[1]))) + sample[2] - sample[3]/2
	}
	return tenon.Values{
		"x": matrix(x, features), "y": matrix(y, 1),
		"w1": matrix(uniform(hidden*features, 0.5), features), "b1": tensor.Vector(uniform(hidden, 0.1)...),
		"w2": matrix(uniform(hidden, 0.2), hidden), "b2": tensor.Vector[float32](0),
	}
}

func matrix(data []float32, columns int) *tensor.Tensor {
	m, _ := tensor.New(data, len(data)/columns, columns) // The data is whole rows.
	return m
}
