package cli

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func readAllLines(input io.Reader) (all []string, err error) {
	cmd := &cobra.Command{}
	cmd.SetIn(input)
	err = eachBatchOfLines(cmd, false, func(texts []string, _ *lineWriter) error {
		all = append(all, texts...)
		return nil
	})
	return all, err
}

func TestLinesAsPeopleSaveThem(t *testing.T) {
	for _, input := range []string{"é\n\nb\n", "é\n\nb", "\ufeffé\r\n\r\nb\r\n", "é\r\rb\r", "\xff\xfe\xe9\x00\n\x00\n\x00b\x00"} {
		for _, r := range []io.Reader{strings.NewReader(input), iotest.OneByteReader(strings.NewReader(input))} {
			got, err := readAllLines(r)
			require.NoError(t, err)
			assert.Equal(t, []string{"é", "", "b"}, got, "%q", input)
		}
	}
	got, err := readAllLines(strings.NewReader("one\ncaf\xe9\n"))
	require.EqualError(t, err, "<stdin>:2: the line is not UTF-8")
	assert.Equal(t, []string{"one"}, got)
}

// The test hangs if a line is not answered until the next one arrives.
func TestEachLineIsAnsweredAtOnce(t *testing.T) {
	stdin, questions := io.Pipe()
	answers, stdout := io.Pipe()
	cmd := &cobra.Command{}
	cmd.SetIn(stdin)
	cmd.SetOut(stdout)
	done := make(chan error)
	go func() {
		done <- eachBatchOfLines(cmd, false, func(texts []string, out *lineWriter) error {
			writeLine(out, "", []int{len(texts[0])})
			return nil
		})
	}()
	reader := bufio.NewReader(answers)
	for question, want := range map[string]string{"one\n": "3\n", "three\r\n": "5\n"} {
		_, err := io.WriteString(questions, question)
		require.NoError(t, err)
		got, err := reader.ReadString('\n')
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	require.NoError(t, questions.Close())
	assert.NoError(t, <-done)
}
