package text

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tenon/tenon"
)

// A folder holds a model's files, laid out as Hugging Face does it.
type folder struct {
	files fs.FS
	// name is what errors call the folder. If onDisk is set, it is also its path.
	name   string
	onDisk bool
}

// open opens a folder as some options say.
func open(name string, options []Option) (*folder, *config, error) {
	c, err := newConfig(options)
	if err != nil {
		return nil, nil, err
	}
	f, err := openFolder(name, c)
	return f, c, err
}

// openFolder opens the folder at a path, which is within the config's file system if it has one. A
// repository in Hugging Face's cache stands for its snapshot of the branch main.
func openFolder(name string, c *config) (*folder, error) {
	f := &folder{files: os.DirFS(name), name: name, onDisk: true}
	if c.files != nil {
		files, err := fs.Sub(c.files, name)
		if err != nil {
			return nil, err
		}
		f = &folder{files: files, name: name}
	}
	if _, err := fs.ReadDir(f.files, "."); err != nil {
		return nil, fmt.Errorf("%s is not a model's folder: %w", name, causeOf(err))
	}
	if !f.has("refs/main") {
		return f, nil
	}
	revision, err := f.read("refs/main")
	if err != nil {
		return nil, err
	}
	return openFolder(f.pathOf("snapshots/"+strings.TrimSpace(string(revision))), c)
}

// causeOf strips the path from an error of a file system, since that is relative to the folder.
func causeOf(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

// pathOf returns what errors call a file in the folder.
func (f *folder) pathOf(file string) string {
	if f.onDisk {
		return filepath.Join(f.name, filepath.FromSlash(file))
	}
	return path.Join(f.name, file)
}

// errorIn puts a file's path before an error, unless that is nil.
func (f *folder) errorIn(file string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.pathOf(file), err)
}

func (f *folder) has(file string) bool {
	_, err := fs.Stat(f.files, file)
	return err == nil
}

// read returns a text file as UTF-8, without any byte order mark.
func (f *folder) read(file string) ([]byte, error) {
	data, err := fs.ReadFile(f.files, file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.pathOf(file), causeOf(err))
	}
	return data, nil
}

// readJSON decodes a file into settings. If there is no such file, it leaves them as they are.
func readJSON[T any](f *folder, file string, settings *T) error {
	data, err := f.read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	data = withoutInfinities(data)
	err = json.Unmarshal(data, settings)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		key := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		err = fmt.Errorf("%s cannot be a JSON %s", key, wrong.Value)
	}
	return f.errorIn(file, err)
}

// withoutInfinities puts null for Infinity, -Infinity and NaN, which Python writes although JSON has no such numbers.
func withoutInfinities(data []byte) []byte {
	clean := make([]byte, 0, len(data))
	inString := false
	for len(data) > 0 {
		length := 1
		if inString && data[0] == '\\' {
			length = min(2, len(data))
		} else if data[0] == '"' {
			inString = !inString
		}
		next := data[:length]
		for _, number := range [...]string{"Infinity", "-Infinity", "NaN"} {
			if !inString && bytes.HasPrefix(data, []byte(number)) {
				next, length = []byte("null"), len(number)
			}
		}
		clean = append(clean, next...)
		data = data[length:]
	}
	return clean
}

// findModel returns the model's file: the one that the config names, or else model.onnx, or else the
// only ONNX file. Each may be in the folder itself or in its subfolder onnx.
func (f *folder) findModel(c *config) (string, error) {
	wanted := "model.onnx"
	if c.model != "" {
		wanted = path.Clean(filepath.ToSlash(c.model))
	}
	var models []string
	for _, within := range []string{".", "onnx"} {
		if file := path.Join(within, wanted); f.has(file) {
			return file, nil
		}
		found, _ := fs.Glob(f.files, path.Join(within, "*.onnx")) // The pattern is well formed.
		models = append(models, found...)
	}
	switch {
	case len(models) == 0:
		return "", fmt.Errorf("%s: %w, and the folder has no other ONNX file", f.pathOf(wanted), fs.ErrNotExist)
	case len(models) == 1 && c.model == "":
		return models[0], nil
	}
	return "", fmt.Errorf("%s: %w\nchoose one of these with --model (in Go, WithModel): %s",
		f.pathOf(wanted), fs.ErrNotExist, strings.Join(models, ", "))
}

// load loads a model in the folder.
func (f *folder) load(file string, options ...tenon.Option) (*tenon.Program, error) {
	if f.onDisk {
		return tenon.Load(f.pathOf(file), options...)
	}
	return tenon.LoadFS(f.files, file, options...)
}

// ports returns the inputs and the outputs that an ONNX model in the folder declares.
func (f *folder) ports(file string) (inputs, outputs []tenon.Port, err error) {
	inputs, outputs, err = tenon.DeclaredPorts(f.files, file)
	if err != nil {
		return nil, nil, fmt.Errorf("in %s: %w", f.name, err)
	}
	return inputs, outputs, nil
}
