package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/passes"
	"github.com/tenon/tenon/prelude"
	"github.com/tenon/tenon/vm"
)

func checkCommand() *cobra.Command {
	return fileCommand("check", "Parse, infer and verify a program, and print its signatures", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		noteUnused(cmd, "on the types", "threads", "precision", "arena-limit")
		err := s.inspect([]string{"infer"}, func(m *ir.Module) error {
			for _, def := range m.Defs {
				if def.Span.Source == nil || def.Span.Source.Path != prelude.Path || s.path == prelude.Path {
					fmt.Fprintln(cmd.OutOrStdout(), signature(def))
				}
			}
			return nil
		})
		if !needsInputs(err) || s.inputs != nil {
			return err
		}
		return s.withProgram(func(program *tenon.Program) error {
			fmt.Fprintln(cmd.OutOrStdout(), declaredSignature(program))
			fmt.Fprintf(cmd.ErrOrStderr(), "%v\nso this is only what the file declares; to check the whole graph, %s\n", err, inputAdvice)
			return nil
		})
	})
}

func signature(def *ir.Def) string {
	var typeParams, params []string
	for _, p := range def.Fn.TypeParams {
		typeParams = append(typeParams, p.Name)
	}
	for _, p := range def.Fn.Params {
		params = append(params, fmt.Sprintf("%%%s: %v", p.Name, p.Type))
	}
	name := "@" + def.Name
	if len(typeParams) > 0 {
		name += "[" + strings.Join(typeParams, ", ") + "]"
	}
	return fmt.Sprintf("def %s(%s) -> %v", name, strings.Join(params, ", "), def.Type.Result)
}

func fmtCommand() *cobra.Command {
	return fileCommand("fmt", "Print a program as canonical, self-contained Relay text", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		noteUnused(cmd, "on text that is not lowered", "device", "threads", "precision", "arena-limit", "ranks")
		return s.inspect(nil, func(m *ir.Module) error { return m.Print(cmd.OutOrStdout()) })
	})
}

func optCommand() *cobra.Command {
	var names []string
	var bytecode bool
	cmd := fileCommand("opt", "Print a program after some passes", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		err := s.inspect(append([]string{"infer"}, names...), func(m *ir.Module) error {
			if !bytecode {
				return m.Print(cmd.OutOrStdout())
			}
			listing, err := vm.Disassemble(m)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), listing)
			}
			return err
		})
		if _, ok := errors.AsType[*passes.UnknownPassError](err); ok {
			return usageError{err}
		}
		return err
	})
	var all []string
	for _, pass := range passes.Pipeline() {
		all = append(all, pass.Name)
	}
	cmd.Long = fmt.Sprintf("%s.\n\nThe program is inferred and verified first. %q is the whole pipeline:\n  %s",
		cmd.Short, passes.Lower, strings.Join(all, ", "))
	cmd.Flags().StringSliceVar(&names, "passes", []string{passes.Lower}, "the passes to apply, in order")
	cmd.Flags().BoolVar(&bytecode, "bytecode", false, "print the VM's bytecode for the lowered program")
	return cmd
}
