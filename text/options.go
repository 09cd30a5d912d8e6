package text

import (
	"fmt"
	"io/fs"

	"github.com/tenon/tenon"
)

// An Option says how a model's folder is opened.
type Option func(*config)

type config struct {
	files   fs.FS
	model   string
	runtime []tenon.Option
}

func newConfig(options []Option) (*config, error) {
	c := &config{}
	for i, option := range options {
		if option == nil {
			return nil, fmt.Errorf("option %d is nil", i)
		}
		option(c)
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
