package cli

// This file keeps an argument from being dropped without a word.

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeats makes it an error to give two different values to a flag that holds only one.
func refuseRepeats(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			switch flag.Value.(type) {
			case pflag.SliceValue, dimsFlag: // These keep every value.
			default:
				flag.Value = &singleValue{Value: flag.Value}
			}
		})
	}
}

// A singleValue is that of a flag which may be repeated only to say the same again.
type singleValue struct {
	pflag.Value
	given bool
}

func (v *singleValue) Set(text string) error {
	earlier := v.String()
	if err := v.Value.Set(text); err != nil {
		return err
	}
	if v.given && v.String() != earlier {
		return fmt.Errorf("it takes one value, and has been given %q already", earlier)
	}
	v.given = true
	return nil
}

// A dimsFlag collects the values of dimensions, from lists such as "batch=1,seq=128".
type dimsFlag map[string]int

func (d dimsFlag) Set(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, digits, _ := strings.Cut(pair, "=")
		n, err := strconv.Atoi(digits)
		if err != nil {
			return errors.New("it must be name=N, where N is a whole number")
		}
		if earlier, given := d[name]; given && earlier != n {
			return fmt.Errorf("%s has been given as %d already", name, earlier)
		}
		d[name] = n
	}
	return nil
}

func (d dimsFlag) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		pairs = append(pairs, fmt.Sprintf("%s=%d", name, d[name]))
	}
	return strings.Join(pairs, ",")
}

func (dimsFlag) Type() string { return "dims" }

// noteUnused says on standard error which of the named flags were given, to no effect. They are
// not refused, so that a script can pass one set of flags to every command.
func noteUnused(cmd *cobra.Command, where string, names ...string) {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			fmt.Fprintf(cmd.ErrOrStderr(), "%s: --%s has no effect %s\n", cmd.CommandPath(), name, where)
		}
	}
}
