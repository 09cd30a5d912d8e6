package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon"
)

type benchReport struct {
	// LoadMS is from the file to the first result, less one median run.
	LoadMS       float64         `json:"load_ms"`
	MedianMS     float64         `json:"median_ms"`
	MinMS        float64         `json:"min_ms"`
	Runs         int             `json:"runs"`
	AllocsPerRun uint64          `json:"allocs_per_run"`
	Kernels      []kernelProfile `json:"kernels,omitempty"`
}

type kernelProfile struct {
	MS        float64 `json:"ms"` // In one run.
	Share     float64 `json:"share"`
	GFlops    float64 `json:"gflop_per_s"`
	GBytes    float64 `json:"gb_per_s"`
	Operators string  `json:"operators"`
	Launch    string  `json:"launch"`
	Shapes    [][]int `json:"shapes"`
	Source    string  `json:"source"`
}

func benchCommand() *cobra.Command {
	var duration time.Duration
	var asJSON, profile bool
	dims := dimsFlag{}
	cmd := fileCommand("bench", "Time loading and running a program", func(cmd *cobra.Command, s *session) error {
		if duration < 0 {
			return usageError{errors.New("--duration must not be negative")}
		}
		if cmd.Flags().Changed("ranks") {
			return usageError{errors.New("only run takes a group of ranks: bench times one")}
		}
		if s.inputs != nil && len(dims) > 0 {
			return usageError{errors.New("give the dimensions by --input or by --dim, not both")}
		}
		start := time.Now()
		return s.withProgram(func(program *tenon.Program) (err error) {
			loaded := time.Now()
			synthetic := s.inputs == nil && len(inputsAndStates(program)) > 0
			if s.inputs == nil {
				s.inputs, err = syntheticInputs(cmd, inputsAndStates(program), dims)
				if err != nil {
					return err
				}
			}
			start = start.Add(time.Since(loaded)) // Making inputs is no part of loading.
			step, err := newStep(program, s.inputs)
			if err != nil {
				return err
			}
			report, err := s.measure(cmd.Context(), step, start, duration)
			if err != nil && synthetic {
				return fmt.Errorf("%w\nthe inputs were made up: set their sizes with --dim name=N, or %s", err, inputAdvice)
			}
			if err != nil {
				return err
			}
			if profile {
				runs := min(report.Runs, 100)
				samples, err := step.Profile(cmd.Context(), step.inputs, runs)
				if err != nil {
					return err
				}
				report.Kernels = perRun(samples, runs)
			}
			if asJSON {
				return printJSON(cmd.OutOrStdout(), report)
			}
			return report.print(cmd.OutOrStdout())
		})
	})
	cmd.Flags().DurationVar(&duration, "duration", 2*time.Second, "how long to measure")
	cmd.Flags().Var(dims, "dim", "without --input, the value of a dimension of the inputs that are made up, as `name=N` (default: 1); repeatable")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&profile, "profile", false, "also time each kernel")
	return cmd
}

// measure times whole calls, with host values in and out, of a program whose loading began at start.
func (s *session) measure(ctx context.Context, step *step, start time.Time, duration time.Duration) (*benchReport, error) {
	inputs, outputs := step.inputs, tenon.Values{}
	if err := step.RunInto(ctx, inputs, outputs); err != nil {
		return nil, err
	}
	first := time.Since(start)

	const minRuns, maxRuns = 3, 1 << 20
	var times []time.Duration
	var before, after runtime.MemStats
	clearLine := s.show("timing", elapsed(duration))
	defer clearLine()
	for end := time.Now().Add(duration); len(times) < minRuns || len(times) < maxRuns && time.Now().Before(end); {
		if err := step.back(); err != nil {
			return nil, err
		}
		start := time.Now()
		if err := step.RunInto(ctx, inputs, outputs); err != nil {
			return nil, err
		}
		times = append(times, time.Since(start))
	}
	clearLine()
	if err := step.back(); err != nil {
		return nil, err
	}
	runtime.ReadMemStats(&before)
	err := step.RunInto(ctx, inputs, outputs)
	runtime.ReadMemStats(&after)
	err = errors.Join(err, step.back())

	slices.Sort(times)
	median := times[len(times)/2]
	return &benchReport{
		LoadMS: milliseconds(first - median), MedianMS: milliseconds(median), MinMS: milliseconds(times[0]),
		Runs: len(times), AllocsPerRun: after.Mallocs - before.Mallocs,
	}, err
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1e3 }

func perRun(samples []tenon.KernelTime, runs int) []kernelProfile {
	var total time.Duration
	for _, s := range samples {
		total += s.Time
	}
	var kernels []kernelProfile
	for _, s := range samples {
		perNanosecond := float64(s.Calls) / float64(max(s.Time, 1))
		kernels = append(kernels, kernelProfile{
			MS: milliseconds(s.Time) / float64(runs), Share: float64(s.Time) / float64(max(total, 1)),
			GFlops: float64(s.Flops) * perNanosecond, GBytes: float64(s.Bytes) * perNanosecond,
			Operators: s.Operators, Launch: s.Launch, Shapes: s.Shapes, Source: s.Source,
		})
	}
	return kernels
}

func (r *benchReport) print(w io.Writer) error {
	table := newTable(w)
	fmt.Fprintf(table, "load\t%.3f ms\nmedian\t%.3f ms\nfastest\t%.3f ms\nruns\t%d\nallocations\t%d in a run\n",
		r.LoadMS, r.MedianMS, r.MinMS, r.Runs, r.AllocsPerRun)
	if len(r.Kernels) > 0 {
		fmt.Fprintln(table, "\nms\tshare\tGFLOP/s\tGB/s\tkernel\tresult\toperators\tsource")
	}
	for _, k := range r.Kernels {
		fmt.Fprintf(table, "%.3f\t%.1f%%\t%.1f\t%.1f\t%s\t%v\t%s\t%s\n",
			k.MS, 100*k.Share, k.GFlops, k.GBytes, k.Launch, k.Shapes[len(k.Shapes)-1], k.Operators, k.Source)
	}
	return table.Flush()
}
