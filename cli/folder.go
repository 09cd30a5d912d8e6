package cli

// This file is what the commands that take a model's folder share.

import (
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/text"
)

// modelFlags are the flags of a command that takes only a folder.
type modelFlags struct {
	runtimeFlags
	model string
}

func (f *modelFlags) addTo(cmd *cobra.Command) {
	f.runtimeFlags.addTo(cmd)
	addModelFlag(cmd, &f.model)
}

func addModelFlag(cmd *cobra.Command, model *string) {
	cmd.Flags().StringVar(model, "model", "", "the `file` to take, among several models in the folder (default: model.onnx)")
}

func (f *modelFlags) options() ([]text.Option, error) {
	options, err := f.runtimeFlags.options()
	return []text.Option{text.WithModel(f.model), text.WithRuntime(options...)}, err
}

// withGenerator calls f with the decoder in a folder.
func withGenerator(cmd *cobra.Command, folder string, options []text.Option, f func(*text.Generator) error) error {
	clearLine := terminalOf(cmd.ErrOrStderr()).show("loading", nil)
	g, err := text.OpenGenerator(folder, options...)
	clearLine()
	if err != nil {
		return err
	}
	debug.FreeOSMemory() // As in [session.withProgram].
	return errors.Join(f(g), g.Close())
}

// isFolder reports whether a folder has been given in place of FILE.
func (s *session) isFolder() bool {
	info, err := os.Stat(s.path)
	return s.piped == nil && err == nil && info.IsDir()
}

// withGenerator calls f with the decoder in the folder that has been given in place of FILE.
func (s *session) withGenerator(cmd *cobra.Command, model string, f func(*text.Generator) error) error {
	for _, name := range []string{"input", "dim", "outputs", "state"} {
		if cmd.Flags().Changed(name) {
			return usageError{errors.New("--" + name + " is for a file, and not for a language model's folder")}
		}
	}
	return withGenerator(cmd, s.path, []text.Option{text.WithModel(model), text.WithRuntime(s.options...)}, f)
}

// refuseFolderFlags returns an error if any of the named flags, which are for a folder, has been given with a file.
func refuseFolderFlags(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return usageError{errors.New("--" + name + " is for a language model's folder, and not for a file")}
		}
	}
	return nil
}
