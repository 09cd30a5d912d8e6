package tenon_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// A model is compiled once, and then runs at any size. The path could as well name an ONNX file.
func Example() {
	weights, err := tensor.ReadFile("examples/digits/weights.npz")
	check(err)
	program, err := tenon.Load("examples/digits/digits.relay", tenon.WithWeights(weights))
	check(err)
	defer program.Close()
	fmt.Println(program.Inputs())

	test, err := tensor.ReadFile("examples/digits/test.npz")
	check(err)
	out, err := program.Run(context.Background(), tenon.Values{"images": test["images"]})
	check(err)
	digits, err := tensor.Data[int32](out["digit"])
	check(err)
	fmt.Println(digits[:4])
	// Output:
	// [images: Tensor[(batch, 8, 8), uint8]]
	// [7 6 3 7]
}

// A session keeps what a model would otherwise give back and be given again.
func ExampleProgram_NewSession() {
	program, err := tenon.LoadBytes("mean.relay", []byte(`
		def @main(%x: Tensor[(n), float32], %past: Tensor[(length), float32], outputs=["mean", "present"]) {
		  let %present = concatenate((%past, %x));
		  (mean(%present), %present)
		}`), tenon.WithState(map[string]string{"present": "past"}))
	check(err)
	defer program.Close()

	session, err := program.NewSession(tenon.Dims{"length": 3})
	check(err)
	defer session.Close()
	for _, x := range []float32{2, 4, 9, 1} {
		out, err := session.Run(context.Background(), tenon.Values{"x": tensor.Vector(x)})
		if errors.Is(err, tenon.ErrFull) {
			fmt.Println(err)
			break
		}
		check(err)
		fmt.Println(session.Len(), out["mean"].At(0).Float())
	}
	// Output:
	// 1 2
	// 2 3
	// 3 5
	// the session is full: the step needs 4 rows, and there is room for 3
}

func ExampleLoadBytes() {
	program, err := tenon.LoadBytes("norm.relay", []byte(`
		def @main(%x: Tensor[(rows, 2), float32]) {
		  sqrt(sum(%x * %x, axis=[1]))
		}`))
	check(err)
	defer program.Close()

	x, err := tensor.New([]float32{3, 4, 5, 12}, 2, 2)
	check(err)
	out, err := program.Run(context.Background(), tenon.Values{"x": x})
	check(err)
	fmt.Println(tensor.Data[float32](out["output0"]))
	// Output: [5 13] <nil>
}

// Memory is known before anything runs, so a service can refuse a batch that is too large.
func ExampleProgram_Memory() {
	program, err := tenon.LoadBytes("centre.relay", []byte(`
		def @main(%x: Tensor[(rows, 256), float32]) {
		  %x - mean(%x, axis=[0])
		}`))
	check(err)
	defer program.Close()

	need, err := program.Memory(tenon.Dims{"rows": 1 << 20})
	check(err)
	fmt.Println(need.InputBytes>>20, "MiB in,", need.OutputBytes>>20, "MiB out, and under 1 MiB between:", need.ArenaBytes < 1<<20)
	// Output: 1024 MiB in, 1024 MiB out, and under 1 MiB between: true
}

// A hot loop keeps its tensors, and allocates nothing after its first run.
func ExampleRunner_RunInto() {
	program, err := tenon.LoadBytes("square.relay", []byte(`def @main(%x: Tensor[(n), int32]) { %x * %x }`))
	check(err)
	defer program.Close()
	runner, err := program.NewRunner()
	check(err)

	x, y := []int32{2, 3}, make([]int32, 2)
	in, out := tenon.Values{"x": tensor.Vector(x...)}, tenon.Values{"output0": tensor.Vector(y...)}
	for range 3 {
		check(runner.RunInto(context.Background(), in, out))
		fmt.Println(y)
		copy(x, y)
	}
	// Output:
	// [4 9]
	// [16 81]
	// [256 6561]
}

// A compiled file holds its weights, and loads without being compiled again.
func ExampleProgram_Save() {
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "scale.tenon")

	program, err := tenon.LoadBytes("scale.relay",
		[]byte(`def @main(%x: Tensor[(2), float32], %w: Tensor[(2), float32]) { %x * %w }`),
		tenon.WithWeights(tenon.Values{"w": tensor.Vector[float32](10, 100)}))
	check(err)
	defer program.Close()
	check(program.Save(context.Background(), path))

	loaded, err := tenon.Load(path)
	check(err)
	defer loaded.Close()
	out, err := loaded.Run(context.Background(), tenon.Values{"x": tensor.Vector[float32](1, 2)})
	check(err)
	fmt.Println(tensor.Data[float32](out["output0"]))
	// Output: [10 200] <nil>
}

// Errors say whose fault they are, and where.
func ExampleError() {
	program, err := tenon.LoadBytes("add.relay", []byte(`def @main(%x: Tensor[(m), int32], %y: Tensor[(n), int32]) {
  %x + %y
}`))
	check(err)
	defer program.Close()

	in := tenon.Values{"x": tensor.Vector[int32](1, 2)}
	_, err = program.Run(context.Background(), in)
	fmt.Println("an input is missing:", errors.Is(err, tenon.ErrInput))

	in["y"] = tensor.Vector[int32](1, 2, 3)
	_, err = program.Run(context.Background(), in)
	if at, ok := errors.AsType[*tenon.Error](err); ok && errors.Is(err, tenon.ErrShape) {
		fmt.Println("the shapes differ on line", at.Span.Line)
	}
	// Output:
	// an input is missing: true
	// the shapes differ on line 2
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
