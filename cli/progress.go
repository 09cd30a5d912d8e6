package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
)

// A terminal is where progress is shown. The zero terminal shows none.
type terminal struct{ io.Writer }

func terminalOf(w io.Writer) terminal {
	if f, ok := w.(*os.File); ok && isTerminal(f) {
		return terminal{w}
	}
	return terminal{}
}

// show keeps a line about some work on the terminal, if that work is not over at once, until it is
// cleared. It has the time taken and, unless done is nil, a bar for the fraction that is done.
func (t terminal) show(what string, done func() float64) (clearLine func()) {
	const delay, period = 500 * time.Millisecond, 100 * time.Millisecond
	if t.Writer == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	var drawing sync.WaitGroup
	drawing.Go(func() {
		start, line := time.Now(), ""
		for wait := delay; ; wait = period {
			select {
			case <-time.After(wait):
				line = fmt.Sprintf("%s%s %.1fs", what, bar(done), time.Since(start).Seconds())
				fmt.Fprint(t, "\r", line)
			case <-ctx.Done():
				if line != "" {
					fmt.Fprint(t, "\r", strings.Repeat(" ", len(line)), "\r")
				}
				return
			}
		}
	})
	return func() {
		cancel()
		drawing.Wait()
	}
}

// bar is drawn here because schollz/progressbar links net/http, which adds 2 MiB to every run's memory.
func bar(done func() float64) string {
	const width = 30
	if done == nil {
		return ""
	}
	fraction := min(done(), 1)
	return fmt.Sprintf(" [%-*s] %3.0f%%", width, strings.Repeat("=", int(fraction*width)), 100*fraction)
}

// elapsed returns the fraction of a duration that has passed since now.
func elapsed(d time.Duration) func() float64 {
	start := time.Now()
	return func() float64 { return float64(time.Since(start)) / float64(max(d, 1)) }
}
