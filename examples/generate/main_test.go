package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/text"
)

// model caches each token plus its position, and predicts the sum of its cache and its mask,
// modulo 11. So a mistake in any input, at any step, changes the text.
var model = ox.File(18, "logits,present.0.key",
	ox.Input("input_ids", "int64[batch,seq]"), ox.Input("position_ids", "int64[batch,seq]"), ox.Input("attention_mask", "int64[batch,total]"),
	ox.Input("past_key_values.0.key", "int64[batch,1,past,1]"),
	ox.Weight("outer", "int64[2] 1 3"), ox.Weight("inner", "int64[2] 1 2"), ox.Weight("count", "int64[] 11"), ox.Weight("levels", "float32[2] 0 1"),
	ox.Nodes(`placed = Add(input_ids, position_ids)
		keys = Unsqueeze(placed, outer)
		present.0.key = Concat(past_key_values.0.key, keys) axis=2
		cached = ReduceSum(present.0.key, inner) keepdims=0
		seen = ReduceSum(attention_mask)
		sum = Add(cached, seen)
		next = Mod(sum, count)
		logits = OneHot(next, count, levels)`))

func newFolder(t *testing.T) string {
	folder := t.TempDir()
	for name, data := range map[string]string{
		"model.onnx": string(model),
		"vocab.json": "\ufeff" + `{"a": 0, "b": 1, "Ġ": 2, "ab": 3, "Ġab": 4, "Ċ": 5, "Ã": 6, "©": 7, "Ã©": 8, "ba": 9, "<|endoftext|>": 10}`,
		"merges.txt": "#version: 0.2\r\na b\r\nb a\r\nĠ ab\r\nÃ ©\r\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(data), 0o600))
	}
	return folder
}

func TestContinuesAsIfItReadTheWholeTextEachTime(t *testing.T) {
	folder := newFolder(t)
	tokens, err := text.OpenTokenizer(folder)
	require.NoError(t, err)
	const limit = 5
	endings := map[bool]bool{}
	for _, prompt := range []string{"a", "ba ab", "é\n\nab", "bab b", "b", "ab", "aa"} {
		encoding, err := tokens.Encode(prompt)
		require.NoError(t, err)
		ids, added := encoding.IDs(), 0
		for ; added < limit; added++ {
			sum := 0
			for position, id := range ids {
				sum += id + position + 1
			}
			if sum%11 == 10 {
				break
			}
			ids = append(ids, sum%11)
		}
		endings[added == limit] = true

		var got strings.Builder
		require.NoError(t, run(t.Context(), &got, filepath.Join(folder, "model.onnx"), prompt, limit, 0))
		assert.Equal(t, tokens.Decode(ids)+"\n", got.String())
	}
	assert.Len(t, endings, 2, "some texts should reach the limit, and some their end")
}
