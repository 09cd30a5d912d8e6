package text

import (
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var recordedPath = flag.String("recorded", "testdata/recorded", "the `folder` that testdata/record_tasks.py wrote")

const tolerance = 2e-5

// A recording is what transformers made of some texts, with the models in the same folder.
type recording struct {
	Texts      []string
	Query      string
	Embeddings map[Pooling][][]float32
	Classes    map[string][][]struct {
		Label string
		Score float32
	}
	Relevance []float32
	Spans     map[string][][]struct {
		Label      string `json:"entity_group"`
		Start, End int    // In characters.
		Score      float32
	}
	Chats []struct {
		Folder      string
		Messages    []Message
		Variables   map[string]json.RawMessage
		Text, Error string
		IDs         []int
	}
}

func recorded(t *testing.T) (r recording) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(*recordedPath, "expected.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &r))
	return r
}

// recordedFiles returns a recorded model's folder, with some files added or replaced. An empty one is removed.
func recordedFiles(t *testing.T, model string, changes map[string]string) fstest.MapFS {
	t.Helper()
	files, original := fstest.MapFS{}, os.DirFS(filepath.Join(*recordedPath, model))
	names, err := fs.Glob(original, "*")
	require.NoError(t, err)
	for _, name := range names {
		data, err := fs.ReadFile(original, name)
		require.NoError(t, err)
		files[name] = &fstest.MapFile{Data: data}
	}
	for name, data := range changes {
		files[name] = &fstest.MapFile{Data: []byte(data)}
	}
	maps.DeleteFunc(files, func(_ string, file *fstest.MapFile) bool { return len(file.Data) == 0 })
	return files
}

// opened opens a task on some files, and closes it after the test.
func opened[Task interface{ Close() error }](t *testing.T, open func(string, ...Option) (Task, error), files fs.FS, options ...Option) Task {
	t.Helper()
	task, err := open(".", append(options, WithFS(files))...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, task.Close()) })
	return task
}

// setInConfig returns a folder with one more field in its config.json.
func setInConfig(files fstest.MapFS, field string) fstest.MapFS {
	config := strings.TrimSuffix(strings.TrimSpace(string(files["config.json"].Data)), "}")
	files["config.json"] = &fstest.MapFile{Data: []byte(config + "," + field + "}")}
	return files
}

func assertVectors(t *testing.T, want, got [][]float32) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		require.Len(t, got[i], len(want[i]))
		assert.InDeltaSlice(t, want[i], got[i], tolerance, "text %d", i)
	}
}

func TestEmbedsAsRecorded(t *testing.T) {
	r := recorded(t)
	for _, pooling := range poolings {
		vectors, err := opened(t, OpenEmbedder, recordedFiles(t, "embed", nil), WithPooling(pooling)).Embed(t.Context(), r.Texts...)
		require.NoError(t, err)
		assertVectors(t, r.Embeddings[pooling], vectors)
	}
}

func TestClassifiesAsRecorded(t *testing.T) {
	r := recorded(t)
	require.Len(t, r.Classes, 4)
	for problem, want := range r.Classes {
		c := opened(t, OpenClassifier, setInConfig(recordedFiles(t, "classify", nil), `"problem_type": "`+problem+`"`))
		got, err := c.Classify(t.Context(), r.Texts...)
		if problem == "pairs" {
			got, err = c.ClassifyPairs(t.Context(), r.Query, slices.Delete(slices.Clone(r.Texts), 1, 2)...)
		}
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for i := range want {
			require.Len(t, got[i], len(want[i]))
			for j, label := range want[i] {
				assert.Equal(t, label.Label, got[i][j].Name, "%s, text %d", problem, i)
				assert.InDelta(t, label.Score, got[i][j].Score, tolerance, "%s, text %d", problem, i)
			}
		}
	}
}

func TestRanksAsRecorded(t *testing.T) {
	r := recorded(t)
	matches, err := opened(t, OpenReranker, recordedFiles(t, "rerank", nil)).Rank(t.Context(), r.Query, r.Texts...)
	require.NoError(t, err)
	raw := setInConfig(recordedFiles(t, "rerank", nil), `"sbert_ce_default_activation_function": "torch.nn.modules.linear.Identity"`)
	logits, err := opened(t, OpenReranker, raw).Rank(t.Context(), r.Query, r.Texts...)
	require.NoError(t, err)
	require.Len(t, matches, len(r.Texts))
	for place, match := range matches {
		assert.InDelta(t, r.Relevance[match.Index], match.Score, tolerance)
		assert.InDelta(t, r.Relevance[match.Index], sigmoid(logits[place].Score), tolerance)
		assert.LessOrEqual(t, match.Score, matches[max(0, place-1)].Score)
	}
}

func TestTagsAsRecorded(t *testing.T) {
	r := recorded(t)
	for strategy, options := range map[string][]Option{"simple": nil, "first": {WithWholeWords()}} {
		want := r.Spans[strategy]
		require.NotEmpty(t, want[0])
		got, err := opened(t, OpenTagger, recordedFiles(t, "tag", nil), options...).Tag(t.Context(), r.Texts[:len(want)]...)
		require.NoError(t, err)
		for i, text := range r.Texts[:len(want)] {
			require.Len(t, got[i], len(want[i]), "%s: %s", strategy, text)
			for j, span := range got[i] {
				assert.Equal(t, want[i][j].Label, span.Label)
				assert.Equal(t, want[i][j].Start, utf8.RuneCountInString(text[:span.Start]))
				assert.Equal(t, string([]rune(text)[want[i][j].Start:want[i][j].End]), span.Text)
				assert.Equal(t, span.Text, text[span.Start:span.End])
				assert.InDelta(t, want[i][j].Score, span.Score, tolerance)
			}
		}
	}
}

func TestChatsAsRecorded(t *testing.T) {
	chats := recorded(t).Chats
	require.NotEmpty(t, chats)
	var shared Option // Some published tokenizers take a second to read.
	for i, c := range chats {
		folder := c.Folder
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(*recordedPath, folder)
		}
		if i == 0 || c.Folder != chats[i-1].Folder {
			tok, err := OpenTokenizer(folder)
			require.NoError(t, err)
			shared = WithTokenizer(tok)
		}
		variables := map[string]any{}
		for name, value := range c.Variables {
			variables[name] = value
		}
		template, err := OpenChatTemplate(folder, shared, WithChatVariables(variables))
		require.NoError(t, err)
		text, err := template.Render(c.Messages)
		if c.Error != "" {
			require.ErrorContains(t, err, c.Error, folder)
			continue
		}
		require.NoError(t, err, folder)
		assert.Equal(t, c.Text, text, folder)
		ids, err := template.Encode(c.Messages)
		require.NoError(t, err)
		assert.Equal(t, c.IDs, ids, folder)
	}
}
