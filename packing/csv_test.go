package packing_test

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/tenon/tenon/internal/testing/fuzztest"
	"github.com/tenon/tenon/packing"
)

func read(text string) (*packing.Table, error) {
	return packing.ReadCSV("in.csv", strings.NewReader(text))
}

func rewrite(t *testing.T, text string, offsets ...int64) string {
	t.Helper()
	table, err := read(text)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, table.WriteCSV(&out, offsets))
	return out.String()
}

const (
	clean      = "id,lower,upper,size\n007,0,2,1048576\né,-1,3,8\n"
	everything = "size,end,Buffer ID,note,start,alignment,offset,hint,gaps\n8,9,a,x y,0,4,12,-1,2-3 5-6@2:4\n2,1,b,,1\n"
)

var saved = map[string]string{
	"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
	"CR":             strings.ReplaceAll(clean, "\n", "\r"),
	"exponents":      "id,lower,upper,size\n007,0E+00,2e0,1.048576E+06\né,-1E+00,3,8.000e+00\n",
	"tabs":           strings.ReplaceAll(clean, ",", "\t"),
	"semicolons":     "sep=;\nid;lower;upper;size\n007;0;2,0;1.048.576\né;-1;3;8,00",
	"quotes":         "\"id\",\"lower\",\"upper\",\"size\"\n\"007\", \"0\",2.0,\"1,048,576\"\né,-1,+3,8\n",
	"title and gaps": "Buffer \"size\", by step\n,,,\n,ID , Lower,UPPER,size,,\n\n,007,0,2,1\u00a0048\u00a0576,,\n, ,,\n,é,-1,3,8,,\n\n",
}

func TestAFileAsSavedReadsLikeACleanOne(t *testing.T) {
	const want = "id,lower,upper,size,offset\n007,0,2,1048576,8\né,-1,3,8,0\n"
	for name, text := range saved {
		assert.Equal(t, want, rewrite(t, text, 8, 0), name)
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	assert.Equal(t, want, rewrite(t, wide, 8, 0))
}

func TestEveryColumn(t *testing.T) {
	table, err := read(everything)
	require.NoError(t, err)
	assert.Equal(t, []packing.Buffer{
		{Upper: 10, Size: 8, Alignment: 4, Pinned: true, Offset: 12, Gaps: []packing.Gap{{2, 4, 0, 0}, {5, 7, 2, 4}}},
		{Lower: 1, Upper: 2, Size: 2},
	}, table.Buffers)
	assert.Equal(t, []string{"a", "b"}, table.IDs)
	assert.Equal(t, "size,end,buffer_id,note,start,alignment,offset,hint,gaps\n8,9,a,x y,0,4,12,-1,2-3 5-6@2:4\n2,1,b,,1,,0,,\n",
		rewrite(t, everything, 12, 0))
}

func TestIDsStayText(t *testing.T) {
	for id, want := range map[string]string{
		"1e5": "1e5", "-3": "-3", `"a,""b"""`: `"a,""b"""`, "=1+1": "'=1+1", "@a": "'@a", "-a": "'-a", "'=a": "'=a", "\xe9": "\xe9",
	} {
		assert.Equal(t, "id,lower,upper,size,offset\n"+want+",0,1,1,0\n", rewrite(t, "id,lower,upper,size\n"+id+",0,1,1", 0))
	}
}

const head = "id,lower,upper,size,alignment,offset,gaps\n\n"

var faulty = map[string]string{
	"":                                     "1: there is no header",
	"a,0,1,1":                              `1: the header has no column "id"`,
	"Title\nid,lower,upper\n":              `2: the header has no column "size"`,
	"id,lower,upper,end,size":              "1: columns 3 (upper) and 4 (end) mean the same",
	"id,lower,upper,size,align":            `1: unknown column "align"; it may be meant for alignment`,
	"id;lower;upper;size\na;0;1;1.500":     `2: size "1.500" may have a decimal mark or a thousands separator`,
	"id,lower,upper,size\na,0,1,1,024":     "2: the row has 5 cells, but the header has 4",
	strings.Repeat("x,", 300) + clean:      "1: there are more columns than the limit of 256",
	head + "a,0,1":                         "3: the row has no size",
	head + ",0,1,1":                        "3: the row has no id",
	head + "a,0,1,1.5":                     `3: size "1.5" is not a whole number`,
	head + "a,0,1,1.05E+06":                `3: size "1.05E+06" may have been rounded`,
	head + "a,0,1,9223372036854775808":     `3: size "9223372036854775808" does not fit in 64 bits`,
	head + "a,0,1,9223372036854775807":     "3: the sizes, alignments and highest offset so far come to more than 2^60",
	head + "a,0,9223372036854775807,1":     "3: a step is out of range",
	head + "a,1,2,3\nb,2,3,4\nTotal,3,5,7": "5: this row adds up the others",
	head + "a,0,1,1.25e1":                  `3: size "1.25e1" is not a whole number`,
	head + "a,2,1,1":                       "3: it ends before it starts",
	head + "a,0,1,-1":                      "3: size -1 is negative",
	head + "a,0,1,1,4,6":                   "3: offset 6 is not a multiple of alignment 4",
	head + "a,0,9,1,,,03-May":              `3: gap "03-May" is neither`,
	head + "a,0,9,1,,,1-3 2-4":             "3: two of its gaps overlap",
	head + "a,0,9,1,,,8-10":                "3: a gap lies outside its lifetime",
	head + "a,0,9,1,,,1-2@0:2":             "3: a gap holds bytes 0:2",
	head + "\"a\nb\",0,1,1\n\"c,0,1,1\nd":  `5: extraneous or missing " in quoted-field`,
	head + "a,0,1,1\r\n\r\na,0,1,1":        `5: id "a" is on line 3 too`,
}

func TestALongLineIsRefused(t *testing.T) {
	_, err := read(clean + strings.Repeat(",", 1<<20+1))
	require.EqualError(t, err, "in.csv:4: the line is longer than the limit of 1 MiB")
}

func TestAFaultNamesItsLine(t *testing.T) {
	for text, want := range faulty {
		_, err := read(text)
		assert.ErrorContains(t, err, "in.csv:"+want)
	}
}

// FuzzCSV checks that a table that is accepted can be solved, and that its solution, read back as
// pinned buffers, is free of overlaps.
func FuzzCSV(f *testing.F) {
	f.Add(everything)
	for _, text := range saved {
		f.Add(text)
	}
	for text := range faulty {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var table *packing.Table
		var err error
		fuzztest.Bounded(t, 8<<20+1024*len(text), func() { table, err = read(text) })
		if err != nil {
			require.Regexp(t, `^in\.csv:[1-9]\d*: `, err.Error())
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		solution, err := packing.Solve(ctx, table.Buffers)
		if err != nil {
			require.ErrorIs(t, err, packing.ErrCannotFit)
			return
		}
		require.LessOrEqual(t, solution.Bound, solution.Height)
		var out bytes.Buffer
		require.NoError(t, table.WriteCSV(&out, solution.Offsets))
		pinned, err := read(out.String())
		if err != nil { // The offsets count towards the limits, and an apostrophe can make two ids one.
			require.Regexp(t, `more than 2\^60$|limit of 256$|is on line \d+ too$`, err.Error())
			return
		}
		again, err := packing.Solve(ctx, pinned.Buffers)
		require.NoError(t, err)
		require.Equal(t, solution.Height, again.Height)
	})
}

func ExampleSolve() {
	// Without a deadline, it searches until it has a proof.
	solution, err := packing.Solve(context.Background(), []packing.Buffer{
		{Lower: 0, Upper: 2, Size: 100},
		{Lower: 1, Upper: 3, Size: 100},
		{Lower: 2, Upper: 4, Size: 200},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(solution.Height, solution.Optimal())
	// Output: 300 true
}
