package cli

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/text"
)

type embedReport struct {
	Embedding []float32 `json:"embedding"`
}

func embedCommand() *cobra.Command {
	var model modelFlags
	var asJSON bool
	var promptName string
	cmd := command("embed FOLDER", "Print the embedding of each line of standard input", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		options, err := model.options()
		if err != nil {
			return err
		}
		clearLine := terminalOf(cmd.ErrOrStderr()).show("loading", nil)
		embedder, err := text.OpenEmbedder(args[0], options...)
		clearLine()
		if err != nil {
			return err
		}
		debug.FreeOSMemory() // As in [session.withProgram].
		embed := func(texts []string) ([][]float32, error) {
			if promptName != "" {
				return embedder.EmbedAs(cmd.Context(), promptName, texts...)
			}
			return embedder.Embed(cmd.Context(), texts...)
		}
		err = eachBatchOfLines(cmd, asJSON, func(texts []string, out *lineWriter) error {
			vectors, err := embed(texts)
			for _, vector := range vectors {
				writeLine(out, embedReport{vector}, vector)
			}
			return err
		})
		return errors.Join(err, embedder.Close())
	})
	model.addTo(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, `read a JSON string on each line, and write {"embedding": [...]}`)
	cmd.Flags().StringVar(&promptName, "prompt-name", "", "put the folder's prompt of this `name`, such as query, before each text")
	return cmd
}
