package packing

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon/internal/spell"
)

const (
	maxFileBytes  = 256 << 20
	maxLineBytes  = 1 << 20
	maxRows       = 2_000_000
	maxColumns    = 256
	maxTitleLines = 100
)

// A Table is a file of buffers in MiniMalloc's CSV format. Its slices have one entry for each row.
type Table struct {
	Buffers []Buffer
	IDs     []string
	Lines   []int // In the file, from 1.

	header header
	rows   [][]string
}

// A role is what a column means.
type role int

const (
	idRole role = iota
	lowerRole
	upperRole
	sizeRole
	alignmentRole // This role and those after it are optional.
	offsetRole
	gapsRole
	hintRole
	roleCount
)

var (
	roleNames = [roleCount]string{"id", "lower", "upper", "size", "alignment", "offset", "gaps", "hint"}
	roles     = map[string]role{
		"id": idRole, "buffer": idRole, "buffer_id": idRole, "lower": lowerRole, "start": lowerRole, "begin": lowerRole,
		"upper": upperRole, "end": upperRole, "size": sizeRole, "alignment": alignmentRole, "offset": offsetRole,
		"gaps": gapsRole, "hint": hintRole,
	}
)

type header struct {
	names     []string
	columns   [roleCount]int // -1 if there is none.
	separator rune
}

// ReadCSV reads a table, which docs/packing.md describes. The path only labels errors.
func ReadCSV(path string, r io.Reader) (*Table, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case len(text) > maxFileBytes:
		return nil, fmt.Errorf("%s: the file is longer than the limit of %d MiB", path, maxFileBytes>>20)
	}
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	t := &Table{}
	if line, err := t.read(text); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	}
	return t, nil
}

// read fills t, or says which line is at fault.
func (t *Table) read(text []byte) (line int, err error) {
	for content := range bytes.Lines(text) {
		line++
		if len(content) > maxLineBytes {
			return line, fmt.Errorf("the line is longer than the limit of %d MiB", maxLineBytes>>20)
		}
	}
	skipped, text, separator := findHeader(text)
	reader := newReader(text, separator)
	names, err := reader.Read()
	if err != nil {
		return skipped + 1, errors.New("there is no header, such as id,lower,upper,size")
	}
	if t.header, err = parseHeader(names, separator); err != nil {
		return skipped + 1, err
	}
	lineOf := map[string]int{}
	for {
		cells, err := reader.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return skipped + bad.StartLine, bad.Err
		} else if err != nil {
			break
		}
		cells = trimCells(cells)
		if len(cells) == 0 {
			continue
		}
		line, _ = reader.FieldPos(0)
		line += skipped
		if len(t.rows) == maxRows {
			return line, fmt.Errorf("there are more buffers than the limit of %d", maxRows)
		}
		b, err := t.header.parseRow(cells)
		if err != nil {
			return line, err
		}
		id := cells[t.header.columns[idRole]]
		if first, ok := lineOf[id]; ok {
			return line, fmt.Errorf("id %.40q is on line %d too", id, first)
		}
		lineOf[id] = line
		t.Buffers = append(t.Buffers, b)
		t.IDs = append(t.IDs, id)
		t.Lines = append(t.Lines, line)
		t.rows = append(t.rows, slices.Clone(cells))
	}
	if bad, ok := errors.AsType[*BufferError](checkAll(t.Buffers)); ok {
		return t.Lines[bad.Index], bad.Err
	}
	if t.endsInTotal() {
		return line, errors.New("this row adds up the others: delete it, or give it another id")
	}
	return 0, nil
}

var totalID = regexp.MustCompile(`^(?i:(grand )?(total|sum)s?:?)$`)

// endsInTotal reports whether the last row is a spreadsheet's sum, and not a buffer.
func (t *Table) endsInTotal() bool {
	last := len(t.Buffers) - 1
	if last < 2 || !totalID.MatchString(t.IDs[last]) {
		return false
	}
	var sum Buffer
	for _, b := range t.Buffers[:last] {
		sum.Lower += b.Lower
		sum.Size += b.Size
	}
	return sum.Lower == t.Buffers[last].Lower && sum.Size == t.Buffers[last].Size
}

func newReader(text []byte, separator rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	// If tabs separate the cells, trimming space would swallow the empty ones.
	reader.TrimLeadingSpace = separator != '\t'
	return reader
}

// findHeader skips to the line that names the most columns that we know, past any title.
func findHeader(text []byte) (skipped int, rest []byte, separator rune) {
	most, lines := 0, 0
	rest, separator = text, ','
	for line := range bytes.Lines(text) {
		for _, candidate := range ",;\t|" {
			names, _ := newReader(line, candidate).Read() // A title need not be CSV.
			known := slices.DeleteFunc(names, func(name string) bool { _, ok := roles[columnKey(name)]; return !ok })
			if len(known) > most {
				most = len(known)
				skipped = lines
				rest = text
				separator = candidate
			}
		}
		text = text[len(line):]
		lines++
		if most >= int(alignmentRole) || lines > maxTitleLines {
			break
		}
	}
	return skipped, rest, separator
}

var nameSpacing = strings.NewReplacer(" ", "_", "-", "_")

func columnKey(name string) string {
	return nameSpacing.Replace(strings.ToLower(strings.TrimSpace(name)))
}

// trimCells drops the space around each cell, and the empty cells at the end.
func trimCells(cells []string) []string {
	used := 0
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
		if cells[i] != "" {
			used = i + 1
		}
	}
	return cells[:used]
}

func parseHeader(names []string, separator rune) (header, error) {
	h := header{names: trimCells(names), separator: separator}
	if len(h.names) > maxColumns {
		return h, fmt.Errorf("there are more columns than the limit of %d", maxColumns)
	}
	missing := map[string]bool{}
	for role, name := range roleNames {
		h.columns[role] = -1
		missing[name] = true
	}
	for i, name := range h.names {
		if role, known := roles[columnKey(name)]; known {
			if first := h.columns[role]; first >= 0 {
				return h, fmt.Errorf("columns %d (%s) and %d (%s) mean the same", first+1, h.names[first], i+1, name)
			}
			h.names[i] = columnKey(name)
			h.columns[role] = i
			delete(missing, roleNames[role])
		}
	}
	// Unknown columns are copied to the output. One that looks like a
	// misspelling of a missing column is an error, since ignoring it would give
	// a wrong answer.
	for _, name := range h.names {
		for _, meant := range roleNames[:hintRole] {
			if missing[meant] && resembles(columnKey(name), meant) {
				return h, fmt.Errorf("unknown column %.40q; it may be meant for %s", name, meant)
			}
		}
	}
	for _, name := range roleNames[:alignmentRole] {
		if missing[name] {
			return h, fmt.Errorf("the header has no column %q: it needs id, lower, upper and size", name)
		}
	}
	return h, nil
}

func resembles(name, meant string) bool {
	return len(name) >= 3 && name[0] == meant[0] && (strings.HasPrefix(meant, name) || spell.Hint(name, slices.Values([]string{meant})) != "")
}

// parseRow returns the buffer of a row, whose numbers it rewrites in plain digits.
func (h header) parseRow(cells []string) (Buffer, error) {
	if len(cells) > len(h.names) {
		return Buffer{}, fmt.Errorf("the row has %d cells, but the header has %d", len(cells), len(h.names))
	}
	var texts [roleCount]string
	var numbers [roleCount]int64
	for role := range roleCount {
		column := h.columns[role]
		if column >= 0 && column < len(cells) {
			texts[role] = cells[column]
		}
		switch {
		case texts[role] == "" && role < alignmentRole:
			return Buffer{}, fmt.Errorf("the row has no %s", h.names[column])
		case texts[role] != "" && role != idRole && role != gapsRole:
			var err error
			if numbers[role], err = parseInteger(texts[role], h.separator); err != nil {
				return Buffer{}, fmt.Errorf("%s %.40q %w", h.names[column], texts[role], err)
			}
			cells[column] = strconv.FormatInt(numbers[role], 10)
		}
	}
	b := Buffer{Size: numbers[sizeRole], Alignment: numbers[alignmentRole], Pinned: texts[offsetRole] != "", Offset: numbers[offsetRole]}
	var err, gapsErr error
	b.Lower, b.Upper, err = h.steps(numbers[lowerRole], numbers[upperRole])
	b.Gaps, gapsErr = h.parseGaps(texts[gapsRole])
	return b, cmp.Or(err, gapsErr, b.check())
}

// steps converts the bounds of a lifetime or a gap. A column named "end" includes its step.
func (h header) steps(lower, upper int64) (int, int, error) {
	if min(lower, upper) < math.MinInt || max(lower, upper) >= math.MaxInt {
		return 0, 0, errors.New("a step is out of range")
	}
	if h.names[h.columns[upperRole]] == "end" {
		upper++
	}
	return int(lower), int(upper), nil
}

// WriteCSV writes the table as it was read, in plain CSV, with the offsets in a column of their
// own. Text that a spreadsheet would take for a formula gets an apostrophe before it.
func (t *Table) WriteCSV(w io.Writer, offsets []int64) error {
	if len(offsets) != len(t.rows) {
		return fmt.Errorf("there are %d offsets for %d rows", len(offsets), len(t.rows))
	}
	writer := csv.NewWriter(w)
	var record []string
	write := func(cells []string, offset string) {
		record = record[:0]
		for column, name := range t.header.names {
			switch {
			case column == t.header.columns[offsetRole]:
				record = append(record, offset)
			case name == "":
			case column >= len(cells):
				record = append(record, "")
			case column == t.header.columns[gapsRole]:
				record = append(record, cells[column])
			default:
				record = append(record, asText(cells[column]))
			}
		}
		if t.header.columns[offsetRole] < 0 {
			record = append(record, offset)
		}
		_ = writer.Write(record) // Error reports it.
	}
	write(t.header.names, roleNames[offsetRole])
	for i, cells := range t.rows {
		write(cells, strconv.FormatInt(offsets[i], 10))
	}
	writer.Flush()
	return writer.Error()
}
