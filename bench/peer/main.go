// Command peer times ONNX Runtime as a Go service would call it, and prints the JSON of
// `tenon bench --json`. It needs cgo, which is why bench is a module of its own.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/tenon/tenon/tensor"
)

type report struct {
	Version  string  `json:"version"`
	LoadMS   float64 `json:"load_ms"`
	MedianMS float64 `json:"median_ms"`
	Runs     int     `json:"runs"`
}

func main() {
	library := flag.String("library", "", "the path of libonnxruntime")
	input := flag.String("input", "", "an .npz of inputs, beside an expected.npz that names the outputs")
	threads := flag.Int("threads", 1, "threads for one run")
	duration := flag.Duration("duration", 2*time.Second, "how long to measure")
	flag.Parse()

	ort.SetSharedLibraryPath(*library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		log.Fatal(err)
	}
	r, err := measure(flag.Arg(0), *input, *threads, *duration)
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(r)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func measure(model, input string, threads int, duration time.Duration) (*report, error) {
	inputNames, inputs, err1 := readInputs(input)
	expected, err2 := tensor.ReadFile(filepath.Join(filepath.Dir(input), "expected.npz"))
	options, err3 := ort.NewSessionOptions()
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	if err := errors.Join(options.SetIntraOpNumThreads(threads), options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelEnableAll)); err != nil {
		return nil, err
	}

	start := time.Now()
	session, err := ort.NewDynamicAdvancedSession(model, inputNames, slices.Sorted(maps.Keys(expected)), options)
	if err != nil {
		return nil, err
	}
	// The first run allocates the outputs, and later ones reuse them. Its time includes loading.
	outputs := make([]ort.Value, len(expected))
	var times []time.Duration
	for end := start; len(times) < 4 || start.Before(end); start = time.Now() {
		if err := session.Run(inputs, outputs); err != nil {
			return nil, err
		}
		if times = append(times, time.Since(start)); len(times) == 1 {
			end = time.Now().Add(duration)
		}
	}
	first, times := times[0], times[1:]
	slices.Sort(times)
	median := times[len(times)/2]
	return &report{ort.GetVersion(), (first - median).Seconds() * 1e3, median.Seconds() * 1e3, len(times)}, nil
}

func readInputs(path string) (names []string, values []ort.Value, err error) {
	tensors, err := tensor.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	for name, t := range tensors {
		value, err := convert(t)
		if err != nil {
			return nil, nil, fmt.Errorf("input %q: %w", name, err)
		}
		names, values = append(names, name), append(values, value)
	}
	return names, values, nil
}

func convert(t *tensor.Tensor) (ort.Value, error) {
	switch t.DType() {
	case tensor.Float32:
		return convertAs[float32](t)
	case tensor.Int32:
		return convertAs[int32](t)
	case tensor.Int64:
		return convertAs[int64](t)
	}
	return nil, fmt.Errorf("unsupported dtype %v", t.DType())
}

func convertAs[T float32 | int32 | int64](t *tensor.Tensor) (ort.Value, error) {
	data, err := tensor.Data[T](t)
	if err != nil {
		return nil, err
	}
	if len(t.Shape()) == 0 {
		return ort.NewScalar(data[0])
	}
	var shape ort.Shape
	for _, extent := range t.Shape() {
		shape = append(shape, int64(extent))
	}
	return ort.NewTensor(shape, data)
}
