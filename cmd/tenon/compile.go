package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
)

func compileCommand() *cobra.Command {
	var output string
	cmd := fileCommand("compile", "Write a program, planned and with its weights packed, as one .tenon file", func(cmd *cobra.Command, s *session) error {
		return s.withProgram(func(program *tenon.Program) error { return program.Save(cmd.Context(), forRank(output, 0)) })
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if output == "" {
			return errors.New("--output must name the file to write")
		}
		return nil
	}
	cmd.Flags().StringVar(&output, "output", "", "the .tenon `file` to write")
	return cmd
}
