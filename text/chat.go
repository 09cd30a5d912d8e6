package text

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/text/internal/jinja"
	"github.com/tenon/tenon/tokenizer"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"` // As a rule "system", "user", "assistant" or "tool".
	Content string `json:"content"`
}

// A ChatTemplate lays out a conversation as its model was trained to read one. It is safe for concurrent use.
type ChatTemplate struct {
	path      string // What errors call the template.
	source    string
	template  *jinja.Template
	variables map[string]any
	end       string // The token that ends a text.
	tokenizer *tokenizer.Tokenizer
}

// OpenChatTemplate reads the template in a folder, and its tokenizer. It does not load the model.
func OpenChatTemplate(folder string, options ...Option) (*ChatTemplate, error) {
	f, c, err := open(folder, options)
	if err != nil {
		return nil, err
	}
	tok, err := f.tokenizer(c)
	if err != nil {
		return nil, err
	}
	return readChatTemplate(f, c, tok)
}

func readChatTemplate(f *folder, c *config, tok *tokenizer.Tokenizer) (*ChatTemplate, error) {
	settings, err := readTokenizerSettings(f)
	if err != nil {
		return nil, err
	}
	file, source, err := findChatTemplate(f, settings)
	if err != nil {
		return nil, err
	}
	t := &ChatTemplate{path: f.pathOf(file), source: source, end: settings.named["eos_token"], tokenizer: tok}
	if t.template, err = jinja.Compile(source); err != nil {
		return nil, fmt.Errorf("%s: the chat template: %w", t.path, err)
	}
	t.variables = map[string]any{"add_generation_prompt": true, "tools": nil, "documents": nil}
	for name, token := range settings.named {
		t.variables[name] = token
	}
	maps.Copy(t.variables, c.chatVariables)
	return t, nil
}

// findChatTemplate looks in each place where some release of transformers has kept it, the newest first.
func findChatTemplate(f *folder, settings tokenizerSettings) (file, source string, err error) {
	file = "chat_template.jinja"
	if f.has(file) {
		data, err := f.read(file)
		return file, string(data), err
	}
	file = "tokenizer_config.json"
	if settings.Templates == nil || string(settings.Templates) == "null" {
		file = "chat_template.json"
		if err := readJSON(f, file, &settings); err != nil {
			return "", "", err
		}
	}
	var named []struct{ Name, Template string }
	if json.Unmarshal(settings.Templates, &named) == nil {
		for _, one := range named {
			if one.Name == "default" {
				return file, one.Template, nil
			}
		}
	}
	if json.Unmarshal(settings.Templates, &source) == nil && source != "" {
		return file, source, nil
	}
	return "", "", f.errorIn("chat_template.jinja", fmt.Errorf("%w, and tokenizer_config.json has no chat_template", fs.ErrNotExist))
}

// Stop returns the token that ends a turn, which is the tokenizer's eos_token, or nothing if no file names one.
func (t *ChatTemplate) Stop() []int {
	if id, ok := t.tokenizer.ID(t.end); ok && t.end != "" {
		return []int{id}
	}
	return nil
}

// Render returns the text of a conversation, up to where the assistant's next turn begins. It is for
// reading. [ChatTemplate.Encode] gives the tokens.
func (t *ChatTemplate) Render(messages []Message) (string, error) {
	if len(messages) == 0 {
		return "", asInputError(errors.New("the conversation has no messages"))
	}
	variables := maps.Clone(t.variables)
	variables["messages"] = messages
	text, err := t.template.Render(variables)
	if err != nil {
		return "", fmt.Errorf("%s: the chat template: %w", t.path, err)
	}
	return text, nil
}

// Encode returns the tokens of what Render does. A special token that is typed in a message stays plain text, so
// that nobody can end their own turn and write the next. Outside the system's and the assistant's messages, so
// does any other added token that the template itself writes, since some models mark their turns with those.
func (t *ChatTemplate) Encode(messages []Message) ([]int, error) {
	// A mark goes before each such token, through the template, and then shows which parts of the result to keep literal.
	mark, err := t.unusedCharacter(messages)
	if err != nil {
		return nil, err
	}
	marked := slices.Clone(messages)
	for i, m := range messages {
		trusted := m.Role == "system" || m.Role == "assistant"
		var roleErr, contentErr error
		marked[i].Role, roleErr = t.markTokens(m.Role, mark, false)
		marked[i].Content, contentErr = t.markTokens(m.Content, mark, trusted)
		if err := errors.Join(roleErr, contentErr); err != nil {
			return nil, asInputError(fmt.Errorf("message %d: %w", i, err))
		}
	}
	rendered, err := t.Render(marked)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	var literal []tokenizer.Range
	for i, part := range strings.Split(rendered, mark) {
		if i > 0 {
			literal = append(literal, tokenizer.Range{Start: text.Len(), End: text.Len() + 1})
		}
		text.WriteString(part)
	}
	encoding, err := t.tokenizer.Encode(text.String(), append(unchanged(), tokenizer.WithLiteral(literal...))...)
	return encoding.IDs(), asInputError(err)
}

// unchanged returns the options that neither add to a text's tokens nor take from them.
func unchanged() []tokenizer.Option {
	return []tokenizer.Option{tokenizer.WithoutTemplate(), tokenizer.WithMaxLength(0), tokenizer.WithoutPadding()}
}

// unusedCharacter returns a character for private use that is neither in the template nor in any message.
func (t *ChatTemplate) unusedCharacter(messages []Message) (string, error) {
	const first = 0xF0000
	used := map[rune]bool{}
	variables, _ := json.Marshal(t.variables) // Rendering reports an error.
	for _, m := range append(slices.Clip(messages), Message{t.source, string(variables)}) {
		for _, r := range m.Role + m.Content {
			if r >= first {
				used[r] = true
			}
		}
	}
	for r := rune(first); r <= unicode.MaxRune; r++ {
		if !used[r] {
			return string(r), nil
		}
	}
	return "", asInputError(errors.New("the conversation has every character for private use"))
}

// markTokens puts a mark before each token in a text that must stay literal. The tokenizer finds them, since
// it may see one where the text has other characters that normalise to it.
func (t *ChatTemplate) markTokens(text, mark string, trusted bool) (string, error) {
	encoding, err := t.tokenizer.Encode(text, unchanged()...)
	if err != nil {
		return "", err
	}
	var marked strings.Builder
	done := 0
	for _, token := range encoding {
		typed := strings.TrimLeftFunc(text[token.Start:token.End], unicode.IsSpace)
		start := token.End - len(typed)
		if start >= done && t.isStructural(token.ID, typed, trusted) {
			marked.WriteString(text[done:start] + mark)
			done = start
		}
	}
	return marked.String() + text[done:], nil
}

// isStructural reports whether a token, typed as some characters, could pass for part of the template.
func (t *ChatTemplate) isStructural(id int, typed string, trusted bool) bool {
	if !t.tokenizer.IsAdded(id) || utf8.RuneCountInString(typed) < 2 {
		return false // One character cannot be spelled any other way.
	}
	if t.tokenizer.IsSpecial(id) {
		return true
	}
	spelling, _ := t.tokenizer.Spelling(id)
	return !trusted && strings.Contains(t.source, spelling)
}
