package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/passes"
)

// addCompletions tells the shell what each command and flag takes, where that is not a path.
func addCompletions(root *cobra.Command) {
	const noFiles = cobra.ShellCompDirectiveNoFileComp
	values := map[string]cobra.CompletionFunc{
		"device":    cobra.FixedCompletions(slices.Sorted(maps.Keys(backend.Drivers())), noFiles),
		"precision": cobra.FixedCompletions([]string{"f32", "tf32", "f16", "bf16", "int8", "int4"}, noFiles),
		"passes":    completePasses,
	}
	for _, cmd := range root.Commands() {
		switch {
		case strings.Contains(cmd.Use, "FOLDER"):
			cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		case !strings.Contains(cmd.Use, "FILE"):
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := values[flag.Name]
			if takes, _ := pflag.UnquoteUsage(flag); complete == nil && takes != "file" && takes != "path" {
				complete = cobra.NoFileCompletions
			}
			if complete != nil {
				cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag.Name, complete))
			}
		})
	}
}

// completePasses completes the last name in a list.
func completePasses(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	lists := []string{earlier + passes.Lower, earlier + "infer", earlier + "verify"}
	for _, pass := range passes.Pipeline() {
		lists = append(lists, earlier+pass.Name)
	}
	slices.Sort(lists)
	return slices.Compact(lists), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
