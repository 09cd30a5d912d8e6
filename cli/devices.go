package cli

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/backend"
	"github.com/tenon/tenon/internal/bytesize"
	"github.com/tenon/tenon/internal/selftest"
)

// A deviceReport describes a device, or says why a kind of device cannot be used.
type deviceReport struct {
	backend.Description
	Unavailable string `json:"unavailable,omitempty"`
}

// findDevices describes every device, the host first.
func findDevices() (reports []deviceReport) {
	drivers := backend.Drivers()
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(drivers)), func(kind string) bool { return kind == "host" })
	for _, kind := range append([]string{"host"}, kinds...) {
		unavailable := func(name string, err error) {
			reports = append(reports, deviceReport{backend.Description{Name: name, Kind: kind}, err.Error()})
		}
		count, err := drivers[kind].Count()
		if err != nil {
			unavailable(kind, err)
		}
		for i := range count {
			device, err := drivers[kind].Open(i, backend.Options{})
			if err == nil {
				reports = append(reports, deviceReport{Description: device.Describe()})
				err = device.Close()
			}
			if err != nil {
				unavailable(kind+":"+strconv.Itoa(i), err)
			}
		}
	}
	return reports
}

func devicesCommand() *cobra.Command {
	var asJSON bool
	cmd := command("devices", "Describe each device", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		if asJSON {
			return printJSON(cmd.OutOrStdout(), findDevices())
		}
		table := newTable(cmd.OutOrStdout())
		for _, d := range findDevices() {
			if d.Unavailable != "" {
				fmt.Fprintf(table, "%s\tunavailable: %s\n", d.Name, d.Unavailable)
			} else {
				fmt.Fprintf(table, "%s\t%s, %d cores, %s, %s\n", d.Name, d.Model, d.Cores, bytesize.Format(d.MemoryBytes), d.Features)
			}
		}
		return table.Flush()
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func selftestCommand() *cobra.Command {
	var name, only string
	cmd := command("selftest", "Check each device's kernels against the reference", cobra.NoArgs, func(cmd *cobra.Command, _ []string) error {
		pattern, err := regexp.Compile(only)
		if err != nil {
			return usageError{fmt.Errorf("--only: %w", err)}
		}
		cases := slices.DeleteFunc(selftest.Cases(), func(c selftest.Case) bool { return !pattern.MatchString(c.Name) })
		if len(cases) == 0 {
			return usageError{fmt.Errorf("--only %q matches no case", only)}
		}
		if name != "" {
			return testDevice(cmd, name, cases)
		}
		for _, d := range findDevices() {
			if d.Unavailable != "" {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: not tested: %s\n", d.Name, d.Unavailable)
			} else {
				err = errors.Join(err, testDevice(cmd, d.Name, cases))
			}
		}
		return err
	})
	cmd.Flags().StringVar(&name, "device", "", "the device to check (default: all that are available)")
	cmd.Flags().StringVar(&only, "only", "", "a regular `expression` that picks cases by name")
	return cmd
}

func testDevice(cmd *cobra.Command, name string, cases []selftest.Case) error {
	device, err := backend.Open(name, backend.Options{})
	if err != nil {
		return err
	}
	cases = selftest.For(device, cases)
	about, w := device.Describe(), cmd.OutOrStdout()
	var failures []string
	var tested atomic.Int64
	clearLine := terminalOf(cmd.ErrOrStderr()).show("testing "+about.Name, func() float64 { return float64(tested.Load()) / float64(len(cases)) })
	for result := range selftest.Run(device, cases) {
		if tested.Add(1); result.Err != nil {
			failures = append(failures, fmt.Sprintf("%s: %s (%s): %v", about.Name, result.Name, result.Launch, result.Err))
		}
	}
	clearLine()
	for _, failure := range failures {
		fmt.Fprintln(w, failure)
	}
	fmt.Fprintf(w, "%s (%s; %s): %d of %d kernels match the reference\n", about.Name, about.Model, about.Features, len(cases)-len(failures), len(cases))
	if len(failures) > 0 {
		err = fmt.Errorf("%s failed its self-test", about.Name)
	}
	return errors.Join(err, device.Close())
}
