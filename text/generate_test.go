package text

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
)

const toyVocabulary = 97

// toyDecoder returns a model that caches each token plus its position. After a token, it predicts the sum of its
// cache so far and of its mask so far, modulo the vocabulary. So a mistake in any input, at any step, changes the text.
// The extra nodes turn "placed" into "keys".
func toyDecoder(past, present, outputs, extra string, more ...[]byte) []byte {
	return ox.File(18, "logits,"+present+outputs, append(more,
		ox.Input("input_ids", "int64[batch,seq]"), ox.Input("position_ids", "int32[batch,seq]"),
		ox.Input("attention_mask", "int64[batch,total]"), ox.Input(past, "int64[batch,1,past,1]"),
		ox.Weight("outer", "int64[2] 1 3"), ox.Weight("inner", "int64[2] 1 3"), ox.Weight("along", "int64[] 1"),
		ox.Weight("count", "int64[] 97"), ox.Weight("levels", "float32[2] 0 1"),
		ox.Nodes(`wide = Cast(position_ids) to=7
			placed = Add(input_ids, wide)
			`+extra+`
			`+present+` = Concat(`+past+`, keys) axis=2
			cached = ReduceSum(`+present+`, inner) keepdims=0
			terms = Add(cached, attention_mask)
			sums = CumSum(terms, along)
			fresh = GatherElements(sums, position_ids) axis=1
			next = Mod(fresh, count)
			logits = OneHot(next, count, levels)`))...)
}

const plainKeys = "keys = Unsqueeze(placed, outer)"

var toy = toyDecoder("past_key_values.0.key", "present.0.key", "", plainKeys)

// toyContinuation returns what the toy adds to a text.
func toyContinuation(text []int, n int) []int {
	text = slices.Clone(text)
	for range n {
		sum := 0
		for position, token := range text {
			sum += token + position + 1
		}
		text = append(text, sum%toyVocabulary)
	}
	return text[len(text)-n:]
}

func toyPrompt(n int) []int { return toyContinuation([]int{n % toyVocabulary}, n) }

func filesOf(contents map[string]string) fs.FS {
	files := fstest.MapFS{}
	for name, data := range contents {
		files[name] = &fstest.MapFile{Data: []byte(data)}
	}
	return files
}

func openGenerator(t *testing.T, contents map[string]string, options ...Option) *Generator {
	t.Helper()
	g, err := OpenGenerator(".", append(options, WithFS(filesOf(contents)), WithRuntime(tenon.WithPoison()))...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, g.Close()) })
	return g
}

func openToy(t *testing.T) *Generator {
	t.Helper()
	return openGenerator(t, map[string]string{"model.onnx": string(toy)})
}

func collectTokens(tokens iter.Seq2[int, error]) (ids []int, err error) {
	for token, err := range tokens {
		if err != nil {
			return ids, err
		}
		ids = append(ids, token)
	}
	return ids, nil
}

func requireContinues(t *testing.T, generate func(context.Context, []int, Sampling) iter.Seq2[int, error], prompt []int) []int {
	t.Helper()
	got, err := collectTokens(generate(t.Context(), prompt, Sampling{MaxTokens: 5}))
	require.NoError(t, err)
	require.Equal(t, toyContinuation(prompt, 5), got)
	return got
}

func TestGeneratesAsIfItReadTheWholeTextEachTime(t *testing.T) {
	g := openToy(t)
	for _, n := range []int{1, 2, promptChunk, promptChunk + 1, 2*promptChunk + 7} {
		requireContinues(t, g.Generate, toyPrompt(n))
	}
}

func TestFindsTheCacheByEachConvention(t *testing.T) {
	for past, present := range map[string]string{
		"past_key_values.3.value": "present_key_values.3.value", "past.0.key": "present.0.key", "past_0": "present_0", "past_key_1": "present_key_1",
	} {
		g := openGenerator(t, map[string]string{"onnx/model.onnx": string(toyDecoder(past, present, ",placed", plainKeys))})
		requireContinues(t, g.Generate, toyPrompt(4))
		assert.Len(t, g.program.Outputs(), 1, "only the logits are computed")
	}
}

func TestAMergedExportReadsOneTokenAtATime(t *testing.T) {
	// The graph that follows a cache is right only for one token, as an old trace is.
	model := toyDecoder("past_0", "present_0", "", `greatest = ReduceMax(placed)
		chosen = Where(use_cache_branch, greatest, placed)
		keys = Unsqueeze(chosen, outer)`, ox.Input("use_cache_branch", "bool[1]"))
	g := openGenerator(t, map[string]string{"decoder_model_merged.onnx": string(model)})
	requireContinues(t, g.Generate, toyPrompt(9))
	require.ErrorContains(t, g.Save(t.Context(), filepath.Join(t.TempDir(), "model.tenon")), "use_cache_branch")
}

func TestASecondTurnReadsOnlyWhatIsNew(t *testing.T) {
	s, err := openToy(t).NewSequence(100)
	require.NoError(t, err)
	first := toyPrompt(20)
	second := slices.Concat(first, requireContinues(t, s.Generate, first), []int{3, 1, 4})

	// If the first turn is not read again, a change to its cache shows in the answer.
	state, err := s.session.State()
	require.NoError(t, err)
	cache := state["past_key_values.0.key"]
	cache.Bytes()[0]++
	require.NoError(t, s.session.SetState(state))
	changed := slices.Clone(second)
	changed[0]++
	got, err := collectTokens(s.Generate(t.Context(), second, Sampling{MaxTokens: 5}))
	require.NoError(t, err)
	assert.Equal(t, toyContinuation(changed, 5), got)
}

func TestASequenceGoesBackToWhereThePromptDeparts(t *testing.T) {
	recurrent := toyDecoder("past_0", "present_0", ",present_total", plainKeys+`
		added = ReduceSum(placed)
		present_total = Add(past_total, added)`, ox.Input("past_total", "int64[1,1]"))
	for _, model := range [][]byte{toy, recurrent} {
		s, err := openGenerator(t, map[string]string{"model.onnx": string(model)}).NewSequence(30)
		require.NoError(t, err)
		long := toyPrompt(20)
		for _, prompt := range [][]int{long, long, long[:7], append(long[:5:5], 1, 2), {9}, long} {
			requireContinues(t, s.Generate, prompt)
		}
	}
}

func TestStopsAndStaysUsable(t *testing.T) {
	s, err := openToy(t).NewSequence(12)
	require.NoError(t, err)
	prompt := toyPrompt(6)
	want := toyContinuation(prompt, 7)

	got, err := collectTokens(s.Generate(t.Context(), prompt, Sampling{Stop: []int{want[2]}}))
	require.NoError(t, err)
	assert.Equal(t, want[:2], got)

	got, err = collectTokens(s.Generate(t.Context(), prompt, Sampling{}))
	require.ErrorIs(t, err, tenon.ErrFull)
	assert.Equal(t, want, got, "the last token needs no room")

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var errs []error
	for _, err := range s.Generate(ctx, prompt, Sampling{}) {
		errs = append(errs, err)
		cancel()
	}
	require.Len(t, errs, 2)
	require.ErrorIs(t, errs[1], context.Canceled)

	for range s.Generate(t.Context(), prompt, Sampling{}) {
		_, err := collectTokens(s.Generate(t.Context(), prompt, Sampling{}))
		require.ErrorContains(t, err, "already generating")
		break
	}
	requireContinues(t, s.Generate, prompt)

	require.NoError(t, s.Close())
	_, err = collectTokens(s.Generate(t.Context(), prompt, Sampling{}))
	require.ErrorIs(t, err, tenon.ErrClosed)
}

func TestTheSeedDeterminesTheText(t *testing.T) {
	g := openToy(t)
	texts := make([][]int, 3)
	var all sync.WaitGroup
	for i, seed := range []uint64{1, 1, 2} {
		all.Go(func() {
			var err error
			texts[i], err = collectTokens(g.Generate(t.Context(), []int{1}, Sampling{Temperature: 1, Seed: seed, MaxTokens: 20}))
			assert.NoError(t, err)
		})
	}
	all.Wait()
	assert.Equal(t, texts[0], texts[1])
	assert.NotEqual(t, texts[0], texts[2])
}

func TestBadRequestsAreRefused(t *testing.T) {
	g := openGenerator(t, map[string]string{"model.onnx": string(toy), "config.json": `{"n_positions": 8}`})
	for want, request := range map[string]struct {
		prompt []int
		how    Sampling
	}{
		"the prompt has no tokens":                      {},
		"token 1 of the prompt is -1":                   {prompt: []int{0, -1}},
		"the prompt has 9 tokens, and the context is 8": {prompt: make([]int, 9)},
		"the temperature must be":                       {[]int{1}, Sampling{Temperature: -1}},
		"top-k must not":                                {[]int{1}, Sampling{TopK: -1}},
		"top-p must be from 0 to 1, but is 2":           {[]int{1}, Sampling{TopP: 2}},
	} {
		_, err := collectTokens(g.Generate(t.Context(), request.prompt, request.how))
		require.ErrorContains(t, err, want)
	}
	_, err := g.NewSequence(9)
	require.ErrorContains(t, err, "the model takes at most 8")
}

func TestMemoryGrowsOnlyWithTheCache(t *testing.T) {
	m, err := openToy(t).Memory(8192)
	require.NoError(t, err)
	assert.Equal(t, int64(8192*8), m.StateBytes)
	assert.Equal(t, int64(toyVocabulary*4), m.OutputBytes, "only the last row of the logits is computed")
}

func TestSettingsComeFromTheFolder(t *testing.T) {
	for name, c := range map[string]struct {
		files     map[string]string
		want      Sampling
		positions int
	}{
		"none":     {files: map[string]string{}},
		"config":   {map[string]string{"config.json": `{"eos_token_id": 0, "max_position_embeddings": 9}`}, Sampling{Stop: []int{0}}, 9},
		"nested":   {map[string]string{"config.json": `{"eos_token_id": null, "text_config": {"eos_token_id": [1, 2], "max_position_embeddings": 7}}`}, Sampling{Stop: []int{1, 2}}, 7},
		"no draws": {map[string]string{"generation_config.json": `{"temperature": 0.6}`}, Sampling{}, 0},
		"as saved on Windows": {
			map[string]string{"config.json": `{"eos_token_id": 3}`, "generation_config.json": "\ufeff{\"do_sample\": true,\r\n\"top_p\": 0.8, \"eos_token_id\": [4, 5]}\r\n"},
			Sampling{Temperature: 1, TopK: 50, TopP: 0.8, Stop: []int{4, 5}}, 0,
		},
		"model builder": {
			map[string]string{"genai_config.json": `{"model": {"eos_token_id": 6, "context_length": 64}, "search": {"do_sample": true, "top_k": 5}}`},
			Sampling{Temperature: 1, TopK: 5, TopP: 1, Stop: []int{6}}, 64,
		},
	} {
		got, err := readGenerationSettings(&folder{files: filesOf(c.files)})
		require.NoError(t, err, name)
		assert.Equal(t, generationSettings{c.want, c.positions}, got, name)
	}
}

func TestBadFoldersAreRefused(t *testing.T) {
	encoder := ox.File(18, "logits", ox.Input("input_ids", "float32[n]"), ox.Op("logits = Relu(input_ids)"))
	translator := toyDecoder("past_0", "present_0", "", plainKeys, ox.Input("encoder_hidden_states", "float32[1]"))
	for want, files := range map[string]map[string]string{
		"m/model.onnx: file does not exist, and the folder has no other ONNX file": {"m/config.json": "{}"},
		"(in Go, WithModel): a.onnx, onnx/b.onnx":                                  {"m/a.onnx": "", "m/onnx/b.onnx": ""},
		"m is not a model's folder":                                                {"m": "a file"},
		"m/config.json: ":                                                          {"m/model.onnx": string(toy), "m/config.json": `{"eos_token_id": "x"}`},
		"text-generation-with-past":                                                {"m/model.onnx": string(encoder)},
		"nothing to give it as encoder_hidden_states":                              {"m/model.onnx": string(translator)},
		"Git LFS pointer":                                                          {"m/model.onnx": "version https://git-lfs.github.com/spec/v1\n"},
	} {
		_, err := OpenGenerator("m", WithFS(filesOf(files)))
		require.ErrorContains(t, err, want)
	}
}

func TestACompiledDecoderInHuggingFacesCache(t *testing.T) {
	repository := t.TempDir()
	snapshot := "snapshots/" + strings.Repeat("5a", 20)
	require.NoError(t, os.CopyFS(repository, filesOf(map[string]string{
		"refs/main": filepath.Base(snapshot) + "\n", snapshot + "/onnx/model_q4.onnx": string(toy), snapshot + "/onnx/model.onnx": "another",
	})))
	g, err := OpenGenerator(repository, WithModel("model_q4.onnx"))
	require.NoError(t, err)
	require.NoError(t, g.Save(t.Context(), filepath.Join(repository, snapshot, "model.tenon")))
	require.NoError(t, g.Close())

	g, err = OpenGenerator(repository, WithModel("model.tenon"))
	require.NoError(t, err)
	defer g.Close()
	requireContinues(t, g.Generate, toyPrompt(promptChunk+3))
	assert.Zero(t, g.program.Compilations())
}
