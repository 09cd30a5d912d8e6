package cli

import (
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/text"
)

type tokenizeReport struct {
	IDs     []int  `json:"ids"`
	Decoded string `json:"decoded"`
}

func tokenizeCommand() *cobra.Command {
	var asJSON bool
	cmd := command("tokenize FOLDER", "Print the tokens' ids for each line of standard input", cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		tok, err := text.OpenTokenizer(args[0])
		if err != nil {
			return err
		}
		return eachBatchOfLines(cmd, asJSON, func(texts []string, out *lineWriter) error {
			for _, line := range texts {
				encoding, err := tok.Encode(line)
				if err != nil {
					return out.errorInLine(err)
				}
				report := tokenizeReport{IDs: encoding.IDs()}
				if asJSON {
					report.Decoded = tok.Decode(report.IDs)
				}
				writeLine(out, report, report.IDs)
			}
			return nil
		})
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, `read a JSON string on each line, and write {"ids": [...], "decoded": "..."}`)
	return cmd
}
