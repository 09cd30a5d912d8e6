package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
)

type infoReport struct {
	Inputs         []portInfo  `json:"inputs"`
	OptionalInputs []portInfo  `json:"optional_inputs"`
	Outputs        []portInfo  `json:"outputs"`
	States         []stateInfo `json:"states"`
	tenon.Metadata
}

type portInfo struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type stateInfo struct {
	portInfo
	Output string `json:"output"`
	Axis   int    `json:"axis"` // The one that grows, or -1.
}

func infoCommand() *cobra.Command {
	var asJSON bool
	cmd := fileCommand("info", "Print a program's inputs, outputs, metadata and class labels", func(cmd *cobra.Command, s *session) error {
		noteUnused(cmd, "until the program is run", "seed")
		return s.withProgram(func(program *tenon.Program) error {
			report := infoReport{
				Inputs:         describePorts(program.Inputs()),
				OptionalInputs: describePorts(program.OptionalInputs()),
				Outputs:        describePorts(program.Outputs()),
				States:         describeStates(program.States()),
				Metadata:       program.Metadata(),
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), report)
			}
			return report.print(cmd.OutOrStdout())
		})
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func describePorts(ports []tenon.Port) []portInfo {
	described := make([]portInfo, len(ports))
	for i, port := range ports {
		described[i] = portInfo{Name: port.Name, Type: declaredType(port)}
	}
	return described
}

func describeStates(states []tenon.State) []stateInfo {
	described := make([]stateInfo, len(states))
	for i, state := range states {
		described[i] = stateInfo{portInfo{state.Input, state.Type.String()}, state.Output, state.Axis}
	}
	return described
}

func (r infoReport) print(w io.Writer) error {
	table := newTable(w)
	row := func(kind, name, value string) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", kind, oneLine(name), oneLine(value))
	}
	ports := func(kind string, ports []portInfo) {
		for _, port := range ports {
			row(kind, port.Name, port.Type)
		}
	}
	ports("input", r.Inputs)
	ports("optional input", r.OptionalInputs)
	ports("output", r.Outputs)
	for _, state := range r.States {
		about := state.Type + ", from " + state.Output
		if state.Axis >= 0 {
			about += fmt.Sprint(", growing along axis ", state.Axis)
		}
		row("state", state.Name, about)
	}
	for _, output := range slices.Sorted(maps.Keys(r.Labels)) {
		row("labels", output, fmt.Sprintf("%q", r.Labels[output]))
	}
	if r.Producer != "" {
		row("producer", r.Producer, r.ProducerVersion)
	}
	if r.Version != 0 {
		row("version", "", strconv.FormatInt(r.Version, 10))
	}
	if r.Description != "" {
		row("description", "", r.Description)
	}
	for _, key := range slices.Sorted(maps.Keys(r.Properties)) {
		row("property", key, r.Properties[key])
	}
	return table.Flush()
}

// oneLine quotes text that holds line breaks, tabs or anything else that a terminal would act on.
func oneLine(text string) string {
	if slices.ContainsFunc([]rune(text), func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
