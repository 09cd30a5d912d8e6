package cli

// This file is compile's --tune. A program that is loaded with [tenon.WithTuning] times each product as it
// first meets it, so all that is left is to run the program at the sizes that matter.

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/text"
)

// tuneProgram runs a program once, on the given inputs or else on some that are made up.
func (s *session) tuneProgram(cmd *cobra.Command, program *tenon.Program, dims dimsFlag) (err error) {
	inputs := s.inputs
	if inputs == nil {
		if inputs, err = syntheticInputs(cmd, inputsAndStates(program), dims); err != nil {
			return err
		}
	}
	defer s.show("tuning", nil)()
	step, err := newStep(program, inputs)
	if err != nil {
		return err
	}
	err = step.RunInto(cmd.Context(), step.inputs, tenon.Values{})
	if err != nil && s.inputs == nil {
		err = fmt.Errorf("%w\nthe inputs were made up: set their sizes with --dim name=N, or %s", err, inputAdvice)
	}
	return errors.Join(err, step.Close())
}

// tuneGenerator reads prompts of each power of two up to the most tokens that a step takes, and generates after each.
func (s *session) tuneGenerator(ctx context.Context, g *text.Generator) error {
	const longestStep, newTokens = 128, 2
	defer s.show("tuning", nil)()
	for length := 1; length <= longestStep; length *= 2 {
		if _, err := g.Memory(length + newTokens); err != nil && length > 1 {
			break // The model's context is shorter.
		}
		for _, err := range g.Generate(ctx, make([]int, length), text.Sampling{MaxTokens: newTokens}) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}
