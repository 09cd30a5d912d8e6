package passes_test

import (
	"fmt"
	"log"

	"github.com/tenon/tenon/parser"
	"github.com/tenon/tenon/passes"
)

// Any stage of the pipeline prints as text that parses back.
func ExampleRun() {
	m, err := parser.Parse("twice.relay", []byte(`
		def @main(%x: Tensor[(n, 4), float32]) {
		  exp(transpose(transpose(%x)))
		}`))
	if err != nil {
		log.Fatal(err)
	}
	if err := passes.Run(m, passes.Config{}, "decompose", "simplify"); err != nil {
		log.Fatal(err)
	}
	fmt.Print(m)
	// Output:
	// def @main(%x: Tensor[(n, 4), float32]) {
	//   exp(%x)
	// }
}
