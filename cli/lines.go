package cli

// This file reads texts from standard input, one on each line, and writes a line for each.

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const longestLine = 64 << 20

// asText returns a stream as UTF-8, without any byte order mark.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// A lineBatcher gathers texts, and has them answered whenever more input must be read. So a file is
// answered in large batches, and a program that writes one line and then waits gets its answer.
type lineBatcher struct {
	input  io.Reader
	answer func(texts []string, out *lineWriter) error
	texts  []string
	out    *lineWriter
	err    error // Of answering.
}

func (b *lineBatcher) Read(p []byte) (int, error) {
	if err := b.flush(); err != nil {
		return 0, err
	}
	return b.input.Read(p)
}

func (b *lineBatcher) flush() error {
	const most = 1024 // This bounds the memory of the answers.
	for texts := range slices.Chunk(b.texts, most) {
		if b.err == nil {
			b.err = errors.Join(b.answer(texts, b.out), b.out.err, b.out.buffer.Flush())
		}
	}
	b.texts = nil
	return b.err
}

// eachBatchOfLines hands over the texts on standard input, in order. In JSON, a blank line holds no text.
// The lines before a bad one are still answered.
func eachBatchOfLines(cmd *cobra.Command, asJSON bool, answer func(texts []string, out *lineWriter) error) error {
	out := &lineWriter{buffer: bufio.NewWriter(cmd.OutOrStdout()), asJSON: asJSON}
	b := &lineBatcher{input: cmd.InOrStdin(), answer: answer, out: out}
	scanner := bufio.NewScanner(asText(bufio.NewReaderSize(b, 256<<10)))
	scanner.Buffer(nil, longestLine)
	scanner.Split(splitAtLineEnds())
	number := 1
	for ; scanner.Scan() && b.err == nil; number++ {
		if asJSON && len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		text, err := parseLine(scanner.Bytes(), asJSON)
		if err != nil {
			return cmp.Or(b.flush(), errorInLine(number, err))
		}
		b.texts = append(b.texts, text)
		out.numbers = append(out.numbers, number)
	}
	err := scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = errors.New("the line is longer than 64 MiB")
	}
	return cmp.Or(b.flush(), errorInLine(number, err))
}

// splitAtLineEnds ends a line at LF, CRLF or CR. It looks at each byte once, however slowly a long line arrives.
func splitAtLineEnds() bufio.SplitFunc {
	afterReturn := false // The last line ended in CR, so an LF that follows is part of that.
	searched := 0
	return func(data []byte, atEOF bool) (advance int, line []byte, err error) {
		start := 0
		if afterReturn && bytes.HasPrefix(data, []byte("\n")) {
			start = 1
		}
		searched = max(searched, start)
		if i := bytes.IndexAny(data[searched:], "\r\n"); i >= 0 {
			end := searched + i
			afterReturn, searched = data[end] == '\r', 0
			return end + 1, data[start:end], nil
		}
		searched = len(data)
		if atEOF && start < len(data) {
			searched = 0
			return len(data), data[start:], nil
		}
		return 0, nil, nil
	}
}

func parseLine(line []byte, asJSON bool) (string, error) {
	if !utf8.Valid(line) {
		return "", errors.New("the line is not UTF-8")
	}
	if !asJSON {
		return string(line), nil
	}
	var text *string
	if err := json.Unmarshal(line, &text); err != nil || text == nil {
		return "", fmt.Errorf(`with --json, each line is one string in quotes, such as "A cat sat.", but this is: %.40s`, line)
	}
	return *text, nil
}

func errorInLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %w", stdinName, number, err)
}

// A lineWriter writes the answers to lines, in order, and keeps the first error.
type lineWriter struct {
	buffer  *bufio.Writer
	asJSON  bool
	numbers []int // Of the lines that await an answer.
	err     error
}

// errorInLine blames the line whose answer is next.
func (w *lineWriter) errorInLine(err error) error { return errorInLine(w.numbers[0], err) }

// writeLine writes a report as JSON or, without --json, only its numbers, with commas between them.
func writeLine[Report any, Number int | float32](w *lineWriter, report Report, numbers []Number) {
	switch {
	case w.err != nil:
	case w.asJSON:
		w.err = w.errorInLine(jsonLines(w.buffer).Encode(report))
	default:
		separator := ""
		for _, number := range numbers {
			fmt.Fprint(w.buffer, separator, number)
			separator = ","
		}
		fmt.Fprintln(w.buffer)
	}
	w.numbers = w.numbers[1:]
}

// jsonLines returns an encoder that leaves "<", ">" and "&" as they are, since tokens are full of them.
func jsonLines(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
