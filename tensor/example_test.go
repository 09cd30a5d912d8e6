package tensor_test

import (
	"fmt"
	"log"

	"github.com/tenon/tenon/tensor"
)

// A tensor shares the slice that it is made from.
func ExampleNew() {
	data := []float32{1, 2, 3, 4, 5, 6}
	t, err := tensor.New(data, 2, 3)
	if err != nil {
		log.Fatal(err)
	}
	data[5] = 60
	fmt.Println(t, t.At(5).Float())
	// Output: float32[2 3] 60
}
