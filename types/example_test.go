package types_test

import (
	"fmt"

	"github.com/tenon/tenon/types"
)

// Dimensions are kept in a normal form, so == compares what they mean.
func ExampleDim() {
	past, seq := types.Sym("past"), types.Sym("seq")
	total := past.Add(seq)
	fmt.Println(total.Mul(types.Int(64)))
	fmt.Println(total.Sub(past) == seq, seq.AtMost(total))
	// Output:
	// 64 * past + 64 * seq
	// true true
}
