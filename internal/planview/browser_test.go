package planview

import (
	"encoding/json"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

var chromium = flag.String("chromium", "", "the browser in which to test the page")

// seen is what testdata/probe.js reports.
type seen struct {
	Title                            string
	Images, StepsDragged, StepsShown int
	AtFirst, Tip, AfterClick, Found  []string
	PeakIsWarm                       bool
}

func browse(t *testing.T, m *tenon.Memory) (s seen) {
	t.Helper()
	if *chromium == "" {
		t.Skip("needs Chromium: run make test-browser")
	}
	probe, err := os.ReadFile("testdata/probe.js")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "plan.html")
	require.NoError(t, os.WriteFile(path, []byte(strings.Replace(pageOf(t, m), "</body>", "<script>"+string(probe)+"</script></body>", 1)), 0o600))
	args := strings.Fields(`--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --enable-logging=stderr --window-size=1280,900 --dump-dom`)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium has none for root.
	}
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), *chromium, append(args, "--user-data-dir="+t.TempDir(), path)...)
	cmd.Stderr = &log
	dom, err := cmd.Output()
	require.NoError(t, err, log.String())
	require.NotRegexp(t, `(Uncaught|Content Security Policy).*plan\.html`, log.String())
	match := regexp.MustCompile(`<pre[^>]* id="seen">([^<]*)`).FindSubmatch(dom)
	require.NotNil(t, match, log.String())
	text, err := url.PathUnescape(string(match[1]))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(text), &s))
	return s
}

func TestBrowsingTenThousandBuffers(t *testing.T) {
	assert.Equal(t, seen{
		Title:        markup + " · memory plan",
		AtFirst:      []string{"2 buffers live at the peak: 4 KiB at step 5000", markup, "t4999"},
		Tip:          []string{markup, "Tensor[(256), float32]", markup, "3 KiB at offset 0, steps 5000–5001"},
		PeakIsWarm:   true,
		StepsDragged: 1,
		AfterClick:   []string{"2 buffers live at step 5002: 2 KiB", "t5001", "t5002"},
		Found:        []string{"1 buffer found", "t9999"},
		StepsShown:   10_001,
	}, browse(t, chain(10_000)))
}

func TestBrowsingAnEmptyPlan(t *testing.T) {
	assert.Equal(t, []string{"0 buffers live at the peak: 0 B at step 0"}, browse(t, &tenon.Memory{}).AtFirst)
}
