package cli

// Some ONNX models can only be compiled for given inputs, because a rank, an axis or a branch depends
// on them. This file says what is known of such a model without any.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/onnx"
)

const inputAdvice = "give the model's inputs with --input FILE.npz or --input name=FILE.npy"

func needsInputs(err error) bool {
	_, needs := errors.AsType[*onnx.NeedError](err)
	return needs
}

// withInputAdvice names the flag that would mend an error about inputs which the model needs.
func withInputAdvice(err error) error {
	if needsInputs(err) {
		return fmt.Errorf("%w\n%s", err, inputAdvice)
	}
	return err
}

// declaredSignature returns the inputs and outputs of a program as the signature of its @main.
func declaredSignature(program *tenon.Program) string {
	var params, results []string
	for _, port := range program.Inputs() {
		params = append(params, "%"+port.Name+": "+declaredType(port))
	}
	for _, port := range program.Outputs() {
		results = append(results, declaredType(port))
	}
	result := "(" + strings.Join(results, ", ") + ")"
	switch len(results) {
	case 0:
		result = unknownType
	case 1:
		result = results[0]
	}
	return fmt.Sprintf("def @main(%s) -> %s", strings.Join(params, ", "), result)
}

// unknownType is how Relay writes a type that is left to inference.
const unknownType = "_"

func declaredType(port tenon.Port) string {
	if port.AnyRank || port.Type.DType == 0 {
		return unknownType
	}
	return port.Type.String()
}
