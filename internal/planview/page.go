package planview

import (
	_ "embed" // For the page's parts.
	"encoding/json"
	"html"
	"io"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/passes"
)

var (
	//go:embed page.html
	page string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// pageData is what page.js reads.
type pageData struct {
	Dimensions string          `json:"dimensions"`
	Figures    []figure        `json:"figures"`
	Notes      []string        `json:"notes"`
	ArenaBytes int64           `json:"arenaBytes"`
	PeakStep   int             `json:"peakStep"`
	Buffers    []passes.Buffer `json:"buffers"`
}

// WritePage writes a page that needs no other file, under a title and a line about the dimensions.
func WritePage(w io.Writer, title, dimensions string, m *tenon.Memory) error {
	// Marshal escapes <, > and &, so no name can end the script element that holds it.
	data, err := json.Marshal(pageData{dimensions, figures(m), notes(m), m.ArenaBytes, peakStep(m.Buffers), append([]passes.Buffer{}, m.Buffers...)})
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer("{{title}}", html.EscapeString(title), "{{style}}", style, "{{script}}", script, "{{plan}}", string(data)).WriteString(w, page)
	return err
}
