package variants

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/types"
)

// The code in this file rewrites an error about sizes for the caller, who knows the inputs and has never
// seen the compiler's expressions:
//
//	given image (1, 3, 2, 2): m.onnx: node "pool" (MaxPool): the window (3, 3) is larger than ...

// A sizeError has a new message, and wraps the error that it explains.
type sizeError struct {
	message string
	cause   error
}

func (e *sizeError) Error() string { return e.message }
func (e *sizeError) Unwrap() error { return e.cause }

// Explain puts the shapes of the inputs first in an error that they caused, and shortens its long
// expressions. It returns any other error, or nil, as it is.
func (in *Inputs) Explain(err error) error { return in.args.explain(err) }

func isAboutSizes(err error) bool {
	return errors.Is(err, ir.ErrShape) || errors.Is(err, types.ErrOverflow)
}

func (args arguments) explain(err error) error {
	if !isAboutSizes(err) {
		return err
	}
	shaped := slices.DeleteFunc(slices.Clone(args), func(arg argument) bool { return len(arg.shape) == 0 })
	// Where there are many inputs, as with a cache for each layer, the first of each shape says as much.
	const few = 8
	seen := map[string]bool{}
	var sizes []string
	for _, arg := range shaped {
		shape := types.Ints(arg.shape...).String()
		if len(shaped) <= few || !seen[shape] && len(sizes) < 2*few {
			sizes = append(sizes, arg.name+" "+shape)
		}
		seen[shape] = true
	}
	if more := len(shaped) - len(sizes); more > 0 {
		sizes = append(sizes, fmt.Sprintf("and %d more", more))
	}
	return explained(sizes, err)
}

// explainAt is like [Inputs.Explain], for an error that some dimensions caused.
func explainAt(dims map[string]int, err error) error {
	if !isAboutSizes(err) {
		return err
	}
	var sizes []string
	for _, name := range slices.Sorted(maps.Keys(dims)) {
		sizes = append(sizes, fmt.Sprintf("%s = %d", name, dims[name]))
	}
	return explained(sizes, err)
}

func explained(sizes []string, err error) error {
	message := err.Error()
	cause := message
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if located, ok := errors.AsType[*ir.Error](inner); ok { // Its place is never shortened.
			cause = located.Err.Error()
		}
	}
	message = strings.Replace(message, cause, shortened(cause), 1)
	if len(sizes) > 0 {
		message = "given " + strings.Join(sizes, ", ") + ": " + message
	}
	return &sizeError{message, err}
}

// shortened makes a long message fit in a few lines. It first leaves out the operands of the functions
// in its expressions, as in "floordiv(...)", and then as much of its middle as it must.
func shortened(message string) string {
	const long, longest = 160, 280
	if len(message) <= long {
		return message
	}
	var short []rune
	skipping := 0 // How many parentheses are open in the operands that are being left out.
	previous := ' '
	for _, r := range message {
		switch {
		case skipping == 0 && r == '(' && 'a' <= previous && previous <= 'z':
			short = append(short, []rune("(...)")...)
			skipping = 1
		case skipping == 0:
			short = append(short, r)
		case r == '(':
			skipping++
		case r == ')':
			skipping--
		}
		previous = r
	}
	if len(short) <= longest {
		return string(short)
	}
	return string(short[:longest/2]) + " ... " + string(short[len(short)-longest/2:])
}
