package parser_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon/internal/ndarray"
	"github.com/tenon/tenon/internal/testing/fuzztest"
	"github.com/tenon/tenon/ir"
	"github.com/tenon/tenon/parser"
)

// sampleTexts returns every text in testdata, good and bad.
func sampleTexts(f *testing.F) (texts [][]byte) {
	for _, path := range glob(f, "testdata/[ef]*/*.*") {
		archive, err := txtar.ParseFile(path)
		require.NoError(f, err)
		texts = append(texts, archive.Comment)
		for _, file := range archive.Files {
			texts = append(texts, file.Data)
		}
	}
	return texts
}

// requireSoundParse checks that a text is refused with a place, or else prints as canonical text.
func requireSoundParse(t *testing.T, text []byte) {
	var m *ir.Module
	var err error
	fuzztest.Bounded(t, 256<<20+4096*len(text), func() { m, err = parser.Parse("fuzz.relay", text) })
	if err != nil {
		for _, fault := range faults(t, err) {
			require.Positive(t, fault.Span.Line, fault.Error())
		}
		return
	}
	var printed strings.Builder
	require.NoError(t, m.Print(&printed))
	require.Equal(t, printed.String(), parse(t, printed.String()).String())
}

func FuzzParse(f *testing.F) {
	for _, text := range sampleTexts(f) {
		f.Add(text)
	}
	f.Fuzz(requireSoundParse)
}

// FuzzMetadata changes only the section that ends a text, and its first tensor before it is encoded.
func FuzzMetadata(f *testing.F) {
	const marker, arrays = "#[metadata]\n", `"b64ndarrays": [`
	archive, err := txtar.ParseFile("testdata/format/metadata.txtar")
	require.NoError(f, err)
	program, _, _ := bytes.Cut(archive.Files[0].Data, []byte(marker))
	array := ndarray.Array{DType: "int16", Shape: []int{2, 1}, Data: []byte{1, 0, 2, 0}}
	for _, text := range sampleTexts(f) {
		if _, section, ok := bytes.Cut(text, []byte(marker)); ok {
			f.Add(string(section), append(array.Header(), array.Data...))
		}
	}
	f.Fuzz(func(t *testing.T, section string, tensor []byte) {
		section = strings.Replace(section, arrays, fmt.Sprintf("%s%q,", arrays, base64.StdEncoding.EncodeToString(tensor)), 1)
		requireSoundParse(t, []byte(string(program)+marker+section))
	})
}
