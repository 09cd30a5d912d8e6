package main

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
	"github.com/tenon/tenon/types"
)

func runCommand() *cobra.Command {
	var output string
	cmd := fileCommand("run", "Run a program, and write its results or print a summary of them", func(cmd *cobra.Command, s *session) error {
		return s.withProgram(func(program *tenon.Program) error {
			results, err := program.Run(cmd.Context(), s.inputs)
			if err != nil {
				return err
			}
			var names []string
			var tensors []*tensor.Tensor
			for _, port := range program.Outputs() {
				if t := results[port.Name]; t != nil { // A model may list one output twice.
					names, tensors = append(names, port.Name), append(tensors, t)
					delete(results, port.Name)
				}
			}
			if output != "" {
				return tensor.WriteFile(output, names, tensors)
			}
			return printSummary(cmd.OutOrStdout(), names, tensors)
		})
	})
	cmd.Flags().StringVar(&output, "output", "", "the `file` to write (.npz, .safetensors, .params, or .npy for one result)")
	return cmd
}

func printSummary(w io.Writer, names []string, tensors []*tensor.Tensor) error {
	table := newTable(w)
	for i, t := range tensors {
		fmt.Fprintf(table, "%s\t%v\t%s\n", names[i], types.Of(t), summary(t))
	}
	return table.Flush()
}

// summary gives the elements of a small tensor, and the first few and the range of a large one.
func summary(t *tensor.Tensor) string {
	const all, few = 16, 4
	shown := t.Len()
	if shown > all {
		shown = few
	}
	elements := make([]string, shown)
	for i := range elements {
		elements[i] = element(t.At(i))
	}
	if shown == t.Len() {
		return "[" + strings.Join(elements, " ") + "]"
	}
	low, high, sum := math.Inf(1), math.Inf(-1), 0.0
	for i := range t.Len() {
		x := t.At(i).Float()
		low, high, sum = min(low, x), max(high, x), sum+x
	}
	return fmt.Sprintf("[%s ...]  min %.6g  mean %.6g  max %.6g", strings.Join(elements, " "), low, sum/float64(t.Len()), high)
}

func element(s tensor.Scalar) string {
	switch d := s.DType(); {
	case d == tensor.Bool:
		return strconv.FormatBool(s.Bits() != 0)
	case d.IsFloat():
		return strconv.FormatFloat(s.Float(), 'g', 6, 64)
	case d.IsUnsigned():
		return strconv.FormatUint(s.Bits(), 10)
	}
	return strconv.FormatInt(s.Int(), 10)
}
