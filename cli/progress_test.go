package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestProgressShowsOnlyForLongWorkAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shown := func(lasts time.Duration, done func() float64) string {
			var screen strings.Builder
			clearLine := terminal{&screen}.show("packing", done)
			time.Sleep(lasts)
			clearLine()
			return screen.String()
		}
		assert.Empty(t, shown(100*time.Millisecond, nil))
		assert.Regexp(t, `packing \[={15} {15}\]  50% 1.0s\r +\r$`, shown(1050*time.Millisecond, elapsed(2*time.Second)))
		assert.Regexp(t, `packing 1.5s\r +\r$`, shown(1550*time.Millisecond, nil))
		assert.Zero(t, terminalOf(&strings.Builder{}))
	})
}
