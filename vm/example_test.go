package vm_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tenon/tenon/backend"
	_ "github.com/tenon/tenon/backend/host"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/ops"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
	"github.com/tenon/tenon/vm"
)

// A module is built in Go, lowered for a device and run there, with no text in between.
func Example() {
	// def @main(%x: Tensor[(n), float32]) { %x * %x + %x }
	module := &ir.Module{}
	x := ir.NewParam("x", types.Tensor{Shape: types.Shape{types.Sym("n")}, DType: tensor.Float32})
	body, err := ir.Build(module, func(b *ir.Builder) *ir.Value {
		return ops.Add.Of(b, ops.Multiply.Of(b, x, x), x)
	})
	check(err)
	module.Defs = []*ir.Def{{Name: ir.Main, Fn: &ir.Function{Params: []*ir.Value{x}, Body: body}}}

	device, err := backend.Open("host", backend.Options{})
	check(err)
	defer device.Close()
	open := func(string) (backend.Device, error) { return device, nil }
	checkSizes, err := passes.Compile(module, passes.Config{Device: device.Describe().Name, Open: open})
	check(err)

	ctx := context.Background()
	program, err := vm.Load(ctx, module, device, vm.Options{Check: checkSizes})
	check(err)
	defer program.Close()
	results, err := program.Run(ctx, tensor.Vector[float32](1, 2, 3))
	check(err)
	fmt.Println(tensor.Data[float32](results[0]))
	// Output: [2 6 12] <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
