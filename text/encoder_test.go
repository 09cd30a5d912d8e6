package text

import (
	"context"
	"encoding/binary"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/tensor"
)

const toyVocab = "[PAD]\n[UNK]\n[CLS]\n[SEP]\na\nb\nc\n"

// lookupFolder has a model in which the state of token n is (n, 1). That of the padding would show in any pooling that took it in.
func lookupFolder(shape string, files map[string]string, inputs ...[]byte) fs.FS {
	model := ox.File(18, "last_hidden_state", append(inputs, ox.Input("input_ids", shape),
		ox.Weight("table", "float32[7,2] 99 99  1 1  2 1  3 1  4 1  5 1  6 1"), ox.Op("last_hidden_state = Gather(table, input_ids)"))...)
	all := map[string]string{"onnx/model.onnx": string(model), "vocab.txt": toyVocab}
	maps.Copy(all, files)
	return filesOf(all)
}

func embedWith(t *testing.T, files fs.FS, texts []string, options ...Option) [][]float32 {
	t.Helper()
	vectors, err := opened(t, OpenEmbedder, files, options...).Embed(t.Context(), texts...)
	require.NoError(t, err)
	return vectors
}

func TestEveryLayoutOfInputsGivesTheSameVectors(t *testing.T) {
	texts := []string{"a", "", "c c b", "b", "a c"}
	want := [][]float32{{3, 1}, {2.5, 1}, {4.4, 1}, {10.0 / 3, 1}, {3.75, 1}}
	for name, files := range map[string]fs.FS{
		"no mask":     lookupFolder("int64[batch,n]", nil),
		"int32":       lookupFolder("int32[batch,n]", nil, ox.Input("attention_mask", "bool[batch,n]")),
		"one by one":  lookupFolder("int64[1,n]", nil, ox.Input("attention_mask", "int64[1,n]")),
		"fixed":       lookupFolder("int64[2,6]", nil, ox.Input("attention_mask", "float32[2,6]")),
		"any rank":    lookupFolder("int64", nil),
		"empty cache": lookupFolder("int64[batch,n]", nil, ox.Input("past_key_values.0.key", "float16[batch,2,past,4]")),
	} {
		t.Run(name, func(t *testing.T) { assertVectors(t, want, embedWith(t, files, texts)) })
	}
}

func TestBatchesHoldTextsOfAboutOneLength(t *testing.T) {
	masked := layout{masked: true}
	assert.Equal(t, 2, masked.nextBatch([]int{200, 180, 100}))
	assert.Equal(t, 4, masked.nextBatch(slices.Repeat([]int{512}, 9)))
	assert.Equal(t, 1, masked.nextBatch([]int{9000, 9000}))
	assert.Equal(t, 2, (&layout{}).nextBatch([]int{7, 7, 6}))
}

func TestBatchesShrinkToTheMemoryCap(t *testing.T) {
	r, files := recorded(t), recordedFiles(t, "embed", nil)
	longest := len(r.Texts) - 1
	texts := slices.Repeat(r.Texts[longest:], 30)
	arena := func(batch int) int64 {
		need, err := opened(t, OpenEmbedder, files).encoder.program.Memory(tenon.Dims{"batch": batch, "sequence": 48})
		require.NoError(t, err)
		return need.ArenaBytes
	}
	limit := arena(4)
	require.Greater(t, arena(len(texts)), 2*limit)
	e := opened(t, OpenEmbedder, files, WithRuntime(tenon.WithMemoryCap(limit)))
	vectors, err := e.Embed(t.Context(), texts...)
	require.NoError(t, err)
	assertVectors(t, slices.Repeat(r.Embeddings[Mean][longest:], len(texts)), vectors)
	assert.LessOrEqual(t, e.encoder.program.HeldBytes(), limit)

	_, err = opened(t, OpenEmbedder, files, WithRuntime(tenon.WithMemoryCap(64))).Embed(t.Context(), texts...)
	assert.ErrorIs(t, err, tenon.ErrOutOfMemory)
}

func safetensors(header string, elements ...float32) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + string(tensor.Vector(elements...).Bytes())
}

const (
	pooled     = `[{"path": "", "type": "sentence_transformers.models.Transformer"}, {"path": "p", "type": "sentence_transformers.models.Pooling"}`
	normalized = `, {"path": "n", "type": "sentence_transformers.models.Normalize"}]`
)

// The tokens of "b a c" are 2, 5, 4, 6 and 3.
func TestTheFolderSaysHowToEmbed(t *testing.T) {
	for name, c := range map[string]struct {
		files   map[string]string
		options []Option
		want    []float32
	}{
		"flags": {files: map[string]string{"1_Pooling/config.json": `{"pooling_mode_cls_token": true, "pooling_mode_max_tokens": true}`},
			want: []float32{2, 1, 6, 1}},
		"named": {files: map[string]string{"modules.json": pooled + normalized, "p/config.json": `{"pooling_mode": "lasttoken"}`},
			want: []float32{3 / float32(math.Sqrt(10)), 1 / float32(math.Sqrt(10))}},
		"options": {files: map[string]string{"modules.json": pooled + normalized, "p/config.json": `{"pooling_mode": ["max"]}`},
			options: []Option{WithPooling(FirstToken), WithNormalization(false)}, want: []float32{2, 1}},
		"length": {files: map[string]string{"sentence_bert_config.json": `{"max_seq_length": 4}`, "tokenizer_config.json": `{"model_max_length": 3}`},
			want: []float32{3.5, 1}},
		"positions": {files: map[string]string{"config.json": `{"NaN\"": [-Infinity, NaN], "max_position_embeddings": 3}`},
			options: []Option{WithMaxLength(99)}, want: []float32{10.0 / 3, 1}},
		"prompt": {files: map[string]string{"config_sentence_transformers.json": `{"prompts": {"q": "c c "}, "default_prompt_name": "q"}`,
			"1_Pooling/config.json": `{"pooling_mode_mean_tokens": true, "include_prompt": false}`}, want: []float32{4.5, 1}},
		"dense": {files: map[string]string{"modules.json": pooled + `, {"path": "d", "type": "sentence_transformers.models.Dense"}]`,
			"p/config.json": `{"pooling_mode": "mean"}`, "d/config.json": `{"activation_function": "torch.nn.modules.activation.Tanh"}`,
			"d/model.safetensors": safetensors(`{"linear.weight": {"dtype": "F32", "shape": [1, 2], "data_offsets": [0, 8]},
				"linear.bias": {"dtype": "F32", "shape": [1], "data_offsets": [8, 12]}}`, 0.5, -2, 1)},
			want: []float32{float32(math.Tanh(1))}},
	} {
		t.Run(name, func(t *testing.T) {
			assertVectors(t, [][]float32{c.want}, embedWith(t, lookupFolder("int64[batch,n]", c.files), []string{"b a c"}, c.options...))
		})
	}
}

func TestJSONAsWindowsSavesIt(t *testing.T) {
	r, files := recorded(t), recordedFiles(t, "embed", nil)
	for name, file := range files {
		if strings.HasSuffix(name, ".json") {
			files[name] = &fstest.MapFile{Data: []byte("\ufeff" + strings.ReplaceAll(string(file.Data), "\n", "\r\n"))}
		}
	}
	assertVectors(t, r.Embeddings[Mean], embedWith(t, files, r.Texts))
}

func TestBadFoldersAreNamed(t *testing.T) {
	for want, changes := range map[string]map[string]string{
		"tokenizer.json: file does not exist": {"tokenizer.json": ""},
		"tokenizer.json: line 2":              {"tokenizer.json": "{\n]"},
		"model.onnx: file does not exist":     {"model.onnx": ""},
		"config.json: line 1: unexpected end": {"config.json": "{"},
		"config.json: n_positions cannot be":  {"config.json": `{"n_positions": "7"}`},
		"p/config.json: file does not exist":  {"modules.json": pooled + "]"},
		`the pooling "median" is none of`:     {"1_Pooling/config.json": `{"pooling_mode": "median"}`},
		"the module x.LSTM is not supported":  {"modules.json": `[{"type": "x.LSTM"}]`},
		"d/model.safetensors: file does not":  {"modules.json": `[{"type": "x.Dense", "path": "d"}]`, "d/config.json": "{}"},
		`it has no input "input_ids"`:         {"model.onnx": string(ox.File(18, "y", ox.Input("x", "float32[n]"), ox.Op("y = Relu(x)")))},
		"tokenizer.json: file":                {"tokenizer.json": "", "tokenizer_config.json": `{"strip_accents": false}`, "vocab.txt": toyVocab},
		// RoBERTa's files have the names of GPT-2's, but its texts need special tokens.
		"tokenizer.json: file does": {"tokenizer.json": "", "tokenizer_config.json": `{"tokenizer_class": "RobertaTokenizer"}`,
			"vocab.json": `{"a": 0}`, "merges.txt": "\n"},
	} {
		_, err := OpenEmbedder(".", WithFS(recordedFiles(t, "embed", changes)))
		assert.ErrorContains(t, err, want)
	}
}

func TestAModelForAnotherTaskIsRefused(t *testing.T) {
	_, err := OpenClassifier(".", WithFS(recordedFiles(t, "embed", nil)))
	require.ErrorContains(t, err, "no logits")
	_, err = OpenTagger(".", WithFS(recordedFiles(t, "tag", map[string]string{"config.json": ""})))
	require.ErrorIs(t, err, fs.ErrNotExist)
	_, err = opened(t, OpenClassifier, recordedFiles(t, "tag", nil)).Classify(t.Context(), "a")
	require.ErrorContains(t, err, "OpenTagger")
	_, err = opened(t, OpenTagger, recordedFiles(t, "classify", nil)).Tag(t.Context(), "a")
	require.ErrorContains(t, err, "OpenClassifier")
	_, err = opened(t, OpenReranker, recordedFiles(t, "classify", nil)).Rank(t.Context(), "a", "b")
	require.ErrorContains(t, err, "has 3 labels")
	_, err = opened(t, OpenClassifier, recordedFiles(t, "classify", map[string]string{"config.json": `{"id2label": {"0": "x"}}`})).Classify(t.Context(), "a")
	assert.ErrorContains(t, err, "gives 3 scores, but its config.json names 1")
}

func TestBadCallsLeaveAnEmbedderUsable(t *testing.T) {
	e := opened(t, OpenEmbedder, recordedFiles(t, "embed", nil))
	_, err := e.Embed(t.Context(), "a", "caf\xe9")
	require.ErrorIs(t, err, tenon.ErrInput)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = e.Embed(ended, "a")
	require.ErrorIs(t, err, context.Canceled)
	vectors, err := e.Embed(t.Context())
	require.NoError(t, err)
	assert.Empty(t, vectors)
}

// The model labels "a" as B-X, "b" as I-X and "c" as O, wherever they are. So windows must change nothing.
func TestTagsALongTextInWindows(t *testing.T) {
	model := ox.File(18, "logits", ox.Input("input_ids", "int64[batch,n]"),
		ox.Weight("table", "float32[7,3] 9 0 0  9 0 0  9 0 0  9 0 0  0 9 0  0 0 9  9 0 0"), ox.Op("logits = Gather(table, input_ids)"))
	files := filesOf(map[string]string{"model.onnx": string(model), "vocab.txt": toyVocab, "config.json": `{"id2label": {"0": "O", "1": "B-X", "2": "I-X"}}`})
	const phrase = "a b b c b a é "
	for _, longest := range []int{3, 7, 12, 512} {
		spans, err := opened(t, OpenTagger, files, WithMaxLength(longest)).Tag(t.Context(), strings.Repeat(phrase, 20), "c")
		require.NoError(t, err)
		require.Len(t, spans[0], 60)
		assert.Empty(t, spans[1])
		for i, span := range spans[0] {
			assert.Equal(t, []string{"a b b", "b", "a"}[i%3], span.Text)
			assert.Equal(t, i/3*len(phrase)+[]int{0, 8, 10}[i%3], span.Start)
		}
	}
}

func TestLabelsThatEndASpan(t *testing.T) {
	var tokens []taggedToken
	for i, label := range []string{"B-X", "E-X", "I-X", "S-X", "S-X", "O", "PERSON-NAME", "PERSON-NAME"} {
		token := taggedToken{label: label}
		token.Start, token.End = 2*i, 2*i+2
		tokens = append(tokens, token)
	}
	var got []string
	for _, span := range groupSpans(" a b c d e f g h", tokens) {
		got = append(got, span.Label+":"+span.Text)
	}
	assert.Equal(t, []string{"X:a b", "X:c", "X:d", "X:e", "PERSON-NAME:g h"}, got)
}
