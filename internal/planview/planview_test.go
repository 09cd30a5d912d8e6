package planview

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/passes"
)

const markup = `</script><!--<img src=x onerror="document.title='run'">&amp;{{script}}`

// chain returns the plan of n buffers in a row, of which the one in the middle is larger, and has
// markup for its texts.
func chain(n int) *tenon.Memory {
	m := &tenon.Memory{ArenaBytes: 4096, LowerBoundBytes: 4096, Exact: true}
	for i := range n {
		b := passes.Buffer{
			ID: i, Name: fmt.Sprint("t", i), Type: "Tensor[(256), float32]", Source: fmt.Sprint("chain.relay:", i+1),
			Lower: i, Upper: i + 2, Size: 1024, Offset: int64(i%2) * 3072,
		}
		if i == n/2 {
			b.Name, b.Source, b.Size = markup, markup, 3072
		}
		m.Buffers = append(m.Buffers, b)
	}
	return m
}

func pageOf(t *testing.T, m *tenon.Memory) string {
	t.Helper()
	var page strings.Builder
	require.NoError(t, WritePage(&page, markup, markup, m))
	return page.String()
}

func TestAPageStandsAloneAndKeepsTextAsText(t *testing.T) {
	page := pageOf(t, chain(4))
	assert.Equal(t, 2, strings.Count(page, "</script>"))
	assert.Equal(t, 1, strings.Count(page, `"use strict"`))
	assert.NotRegexp(t, `<img|<!--|<link|https?:|url\(`, page)
}

func TestATableKeepsTextOnItsLine(t *testing.T) {
	m := chain(4)
	m.Buffers[2].Name, m.Buffers[2].Source, m.Buffers[1].Name, m.Exact = "a\tb\n", "\x1b[2J", "", false
	var table strings.Builder
	require.NoError(t, WriteTable(&table, m))
	_, rest, _ := strings.Cut(table.String(), "\n\n")
	assert.Equal(t, `These are a minimum: a size depends on data, or on calls made as the program runs.

live at the peak, step 2  size      offset  steps  type                    source
"a\tb\n"                  3.00 KiB  0       2-3    Tensor[(256), float32]  "\x1b[2J"
#1                        1.00 KiB  3072    1-2    Tensor[(256), float32]  chain.relay:2
`, rest)
}
