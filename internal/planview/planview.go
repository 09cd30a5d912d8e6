// Package planview shows a program's memory to a person, as a short table or as a web page.
package planview

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/internal/bytesize"
	"github.com/tenon/tenon/passes"
)

type figure struct {
	Label string `json:"label"`
	Value string `json:"value"`
	Note  string `json:"note"`
}

func figures(m *tenon.Memory) []figure {
	var apart int64 // The sum of the sizes, which saturates instead of overflowing.
	for _, b := range m.Buffers {
		apart += min(b.Size, 1<<62-apart)
	}
	count := fmt.Sprintf("%d buffers, which would take %s apart", len(m.Buffers), bytesize.Format(apart))
	if len(m.Buffers) < 2 {
		count = []string{"no buffers", "1 buffer"}[len(m.Buffers)]
	}
	all := []figure{
		{"arena", bytesize.Format(m.ArenaBytes), count},
		{"lower bound", bytesize.Format(m.LowerBoundBytes), "the most that is live at once"},
		{"weights", bytesize.Format(m.WeightBytes), ""},
	}
	if m.StateBytes > 0 {
		all = append(all, figure{"state", bytesize.Format(m.StateBytes), "for each session"})
	}
	return append(all,
		figure{"inputs", bytesize.Format(m.InputBytes), ""},
		figure{"outputs", bytesize.Format(m.OutputBytes), ""},
		figure{"total", bytesize.Format(m.TotalBytes), ""},
	)
}

func notes(m *tenon.Memory) []string {
	notes := []string{}
	if m.ArenaFormula != "" {
		notes = append(notes, fmt.Sprintf("At these dimensions, the arena is %s bytes.", m.ArenaFormula))
	}
	if !m.Exact {
		notes = append(notes, "These are a minimum: a size depends on data, or on calls made as the program runs.")
	}
	return notes
}

// peakStep returns the first step at which the most bytes are live.
func peakStep(buffers []passes.Buffer) (peak int) {
	var change []int64
	for _, b := range buffers {
		change = append(change, make([]int64, max(b.Upper+1-len(change), 0))...)
		change[b.Lower] += b.Size
		change[b.Upper] -= b.Size
	}
	var live, most int64
	for step, bytes := range change {
		live += bytes
		if live > most {
			most, peak = live, step
		}
	}
	return peak
}

// WriteTable writes the figures, and the largest buffers that are live at the peak.
func WriteTable(w io.Writer, m *tenon.Memory) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range figures(m) {
		fmt.Fprintln(table, strings.TrimSuffix(f.Label+"\t"+f.Value+"\t"+f.Note, "\t"))
	}
	for _, note := range notes(m) {
		fmt.Fprintf(table, "\n%s\n", note)
	}
	step := peakStep(m.Buffers)
	peak := slices.DeleteFunc(slices.Clone(m.Buffers), func(b passes.Buffer) bool { return step < b.Lower || step >= b.Upper })
	slices.SortStableFunc(peak, func(a, b passes.Buffer) int { return cmp.Compare(b.Size, a.Size) })
	if len(peak) > 0 {
		fmt.Fprintf(table, "\nlive at the peak, step %d\tsize\toffset\tsteps\ttype\tsource\n", step)
	}
	const most = 10
	for _, b := range peak[:min(len(peak), most)] {
		name := cmp.Or(b.Name, "#"+strconv.Itoa(b.ID))
		fmt.Fprintf(table, "%s\t%s\t%d\t%d-%d\t%s\t%s\n", cell(name), bytesize.Format(b.Size), b.Offset, b.Lower, b.Upper-1, b.Type, cell(b.Source))
	}
	if len(peak) > most {
		fmt.Fprintf(table, "and %d more\n", len(peak)-most)
	}
	return table.Flush()
}

// cell quotes text that would break a table, or that holds control characters.
func cell(text string) string {
	if strconv.CanBackquote(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return text
	}
	return strconv.Quote(text)
}
