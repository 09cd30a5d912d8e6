package text

import (
	"fmt"
	"io/fs"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tokenizer"
)

// An Option says how a model's folder is opened.
type Option func(*config)

type config struct {
	files   fs.FS
	model   string
	runtime []tenon.Option

	tokenizer     *tokenizer.Tokenizer
	maxLength     int
	pooling       Pooling
	normalizes    *bool
	wholeWords    bool
	chatVariables map[string]any
}

func newConfig(options []Option) (*config, error) {
	c := &config{}
	for i, option := range options {
		if option == nil {
			return nil, fmt.Errorf("option %d is nil", i)
		}
		option(c)
	}
	if c.maxLength < 0 {
		return nil, fmt.Errorf("the greatest length must not be negative, but is %d", c.maxLength)
	}
	return c, nil
}

// WithFS takes the folder's path to be within a file system, such as an [embed.FS], and not on disk.
func WithFS(files fs.FS) Option { return func(c *config) { c.files = files } }

// WithModel picks one of the folder's ONNX files, such as "model_q4.onnx", or a compiled .tenon file.
// The name is relative to the folder, or to its subfolder onnx.
func WithModel(file string) Option { return func(c *config) { c.model = file } }

// WithRuntime passes options to [tenon.Load], such as the device or the threads. Several add up.
func WithRuntime(options ...tenon.Option) Option {
	return func(c *config) { c.runtime = append(c.runtime, options...) }
}

// WithTokenizer uses a tokenizer in place of the folder's own, as when several models share one.
func WithTokenizer(t *tokenizer.Tokenizer) Option { return func(c *config) { c.tokenizer = t } }

// WithMaxLength has an encoder read at most n tokens at once, in place of the folder's limit. It cannot go past the
// positions that the model has. A [Generator] has a context instead.
func WithMaxLength(n int) Option { return func(c *config) { c.maxLength = n } }

// WithPooling has an [Embedder] pool in this way, whatever the folder says.
func WithPooling(p Pooling) Option { return func(c *config) { c.pooling = p } }

// WithNormalization says whether an [Embedder] scales its vectors to a length of 1, whatever the folder says.
func WithNormalization(on bool) Option { return func(c *config) { c.normalizes = &on } }

// WithWholeWords has a [Tagger] give each word the label of its first token, so that no span ends within
// a word. transformers calls this strategy "first". The tokenizer says what a word is.
func WithWholeWords() Option { return func(c *config) { c.wholeWords = true } }

// WithChatVariables gives a chat template variables of its own, such as "enable_thinking" or "tools". It sees
// each as [encoding/json.Marshal] writes it.
func WithChatVariables(variables map[string]any) Option {
	return func(c *config) { c.chatVariables = variables }
}
