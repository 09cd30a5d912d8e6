package main

import (
	"context"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A terminal is where progress is shown. The zero terminal shows none.
type terminal struct{ io.Writer }

func terminalOf(w io.Writer) terminal {
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		return terminal{w}
	}
	return terminal{}
}

// show keeps a line about some work on the terminal, if that work is not over at once, until it is
// cleared. It has a bar for the fraction that is done or, if that is nil, a spinner.
func (t terminal) show(what string, done func() float64) (clearLine func()) {
	const delay, period, steps = 500 * time.Millisecond, 100 * time.Millisecond, 1000
	if t.Writer == nil {
		return func() {}
	}
	total := steps
	if done == nil {
		total, done = -1, func() float64 { return 0 }
	}
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		bar := progressbar.NewOptions(total, progressbar.OptionSetWriter(t), progressbar.OptionSetDescription(what), progressbar.OptionSetWidth(30),
			progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(true))
		for wait := delay; ; wait = period {
			select { // Progress that cannot be shown is no reason to fail.
			case <-time.After(wait):
				_ = bar.Set(int(min(done(), 0.99) * steps))
				_ = bar.RenderBlank() // Set draws only a new percentage.
			case <-ctx.Done():
				_ = bar.Clear()
				return
			}
		}
	})
	return func() {
		cancel()
		drawing.Wait()
	}
}

// elapsed returns the fraction of a duration that has passed since now.
func elapsed(d time.Duration) func() float64 {
	start := time.Now()
	return func() float64 { return float64(time.Since(start)) / float64(max(d, 1)) }
}
