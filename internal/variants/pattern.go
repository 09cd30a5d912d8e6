package variants

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// wildcard stands for any text in the name of an output that feeds a state, and for the same text in the
// name of its input.
const wildcard = "*"

func (c *Config) hasPatterns() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(c.State)), func(output string) bool { return strings.Contains(output, wildcard) })
}

// expandPatterns replaces each pair of c.State that has a wildcard by one for each of the outputs that it
// matches.
func (c *Config) expandPatterns(outputs []string) error {
	pairs := map[string]string{}
	for _, pattern := range slices.Sorted(maps.Keys(c.State)) {
		matches := matching(pattern, c.State[pattern], outputs)
		if len(matches) == 0 {
			return noSuchOutput(pattern, outputs)
		}
		for _, output := range slices.Sorted(maps.Keys(matches)) {
			if _, taken := pairs[output]; taken {
				return fmt.Errorf("%w: output %q is to feed a state twice", ErrInput, output)
			}
			pairs[output] = matches[output]
		}
	}
	c.State = pairs
	return nil
}

// matching returns the inputs, by output, that a pair stands for.
func matching(output, input string, outputs []string) map[string]string {
	prefix, suffix, isPattern := strings.Cut(output, wildcard)
	if !isPattern || slices.Contains(outputs, output) {
		return map[string]string{output: input}
	}
	matches := map[string]string{}
	for _, name := range outputs {
		rest, begins := strings.CutPrefix(name, prefix)
		text, ends := strings.CutSuffix(rest, suffix)
		if begins && ends {
			matches[name] = strings.Replace(input, wildcard, text, 1)
		}
	}
	return matches
}
