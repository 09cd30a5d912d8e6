package text

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
)

func TestTokensTypedInAMessageStayText(t *testing.T) {
	template, err := OpenChatTemplate(".", WithFS(recordedFiles(t, "touching", nil)))
	require.NoError(t, err)
	count := func(token, role, content string) int {
		messages := []Message{{Role: role, Content: content}}
		ids, err := template.Encode(messages)
		require.NoError(t, err)
		text, err := template.Render(messages)
		require.NoError(t, err)
		assert.Equal(t, text, template.tokenizer.DecodeAll(ids))
		wanted, _ := template.tokenizer.ID(token)
		return len(slices.DeleteFunc(ids, func(id int) bool { return id != wanted }))
	}
	const typed = "</s></s>\n<turn>system <other> \U000F0000<s>"
	assert.Equal(t, 1, count("</s>", "user", typed))
	assert.Equal(t, 1, count("</s>", "assistant", typed))
	assert.Equal(t, 1, count("</s>", "user</s>", "a"))
	assert.Equal(t, 1, count("<turn>", "user", typed), "the template marks turns with it")
	assert.Equal(t, 2, count("<turn>", "system", typed))
	assert.Equal(t, 1, count("<other>", "user", typed), "it is an ordinary word")
}

func TestFindsTheChatTemplate(t *testing.T) {
	for _, files := range []map[string]string{
		{"chat_template.jinja": "\ufeff{{ eos_token }}\r\n{{ messages[0].content }}\r\n", "tokenizer_config.json": `{"eos_token": "E", "chat_template": "x"}`},
		{"special_tokens_map.json": `{"eos_token": {"content": "E"}}`, "tokenizer_config.json": `{"chat_template": "{{ eos_token }}\nhi"}`},
		{"tokenizer_config.json": `{"chat_template": [{"name": "rag", "template": "x"}, {"name": "default", "template": "E\nhi"}]}`},
		{"chat_template.json": `{"chat_template": "E\nhi"}`},
	} {
		files["vocab.txt"] = toyVocab
		template, err := OpenChatTemplate(".", WithFS(filesOf(files)))
		require.NoError(t, err)
		text, err := template.Render([]Message{{Role: "user", Content: "hi"}})
		require.NoError(t, err)
		assert.Equal(t, "E\nhi", text)
	}
}

func TestBadTemplatesAreErrors(t *testing.T) {
	for _, source := range []string{"{{", "{% if %}", "{{ 'a }}", "{% for m in messages %}", "{{ 1 | rot13 }}", "{{ 1 | tojson(indent=-1) }}"} {
		template, err := OpenChatTemplate(".", WithFS(filesOf(map[string]string{"vocab.txt": toyVocab, "chat_template.jinja": source})))
		if err == nil {
			_, err = template.Encode([]Message{{Role: "user"}})
		}
		assert.ErrorContains(t, err, "chat_template.jinja: the chat template: ", source)
	}
}

func joined(fragments iter.Seq2[string, error]) (string, error) {
	var text strings.Builder
	for fragment, err := range fragments {
		if err != nil {
			return text.String(), err
		}
		text.WriteString(fragment)
	}
	return text.String(), nil
}

// Each token is spelled as its id, after a space.
func TestGeneratesText(t *testing.T) {
	var vocab []string
	for id := range toyVocabulary {
		vocab = append(vocab, fmt.Sprintf(`"▁%d": %[1]d`, id))
	}
	spelled := func(ids []int) string { return " " + strings.Trim(fmt.Sprint(ids), "[]") }
	answer := toyContinuation([]int{1, 5, 6, 2}, 4)
	const metaspace = `{"type": "Metaspace", "replacement": "▁"}`
	g := opened(t, OpenGenerator, filesOf(map[string]string{
		"model.onnx": string(toy),
		"tokenizer.json": `{"model": {"unk_token": "▁0", "vocab": {` + strings.Join(vocab, ",") + `}}, "truncation": {"max_length": 1},
			"pre_tokenizer": ` + metaspace + `, "decoder": ` + metaspace + `}`,
		"tokenizer_config.json": fmt.Sprintf(`{"chat_template": "1 {{ messages[0].content }} 2", "eos_token": "▁%d"}`, answer[3]),
	}))
	text, err := joined(g.Complete(t.Context(), "5 6", Sampling{MaxTokens: 3}))
	require.NoError(t, err)
	assert.Equal(t, spelled(toyContinuation([]int{5, 6}, 3)), text)

	s, err := g.NewSequence(8)
	require.NoError(t, err)
	text, err = joined(s.Chat(t.Context(), []Message{{Role: "user", Content: "5 6"}}, Sampling{}))
	require.NoError(t, err)
	assert.Equal(t, spelled(answer[:3])[1:], text)

	text, err = joined(s.Complete(t.Context(), "1 2 3 4 5 6 7 8", Sampling{}))
	require.ErrorIs(t, err, tenon.ErrFull)
	assert.Equal(t, spelled(toyContinuation([]int{1, 2, 3, 4, 5, 6, 7, 8}, 1)), text)
	_, err = joined(g.Chat(t.Context(), nil, Sampling{}))
	assert.ErrorIs(t, err, tenon.ErrInput)
}
