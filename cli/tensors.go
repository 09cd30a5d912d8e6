package cli

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

// A tensorSpec is the value of --input or --weights: FILE, or name=FILE for a file of one array.
type tensorSpec struct {
	path  string
	name  string
	named bool
}

// parseTensorSpec splits a spec. A file whose own name has "=" in it is just that file.
func parseTensorSpec(spec string) tensorSpec {
	name, path, named := strings.Cut(spec, "=")
	if _, err := os.Stat(spec); err == nil || !named {
		return tensorSpec{path: spec}
	}
	return tensorSpec{path: path, name: name, named: true}
}

// source returns what errors call the file.
func (spec tensorSpec) source() string {
	if spec.path == standardStream {
		return stdinName
	}
	return spec.path
}

// readAll returns the tensors of all the specs together, or nil if there is no spec. The role is what
// errors call one of the tensors.
func (f *programFlags) readAll(role string, specs []string) (tenon.Values, error) {
	if len(specs) == 0 {
		return nil, nil
	}
	all := tenon.Values{}
	sources := map[string]string{}
	for _, text := range specs {
		spec := parseTensorSpec(text)
		values, err := f.readValues(spec)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if all[name] != nil {
				return nil, fmt.Errorf("%s %q is given twice: in %s and in %s", role, name, sources[name], spec.source())
			}
			all[name] = values[name]
			sources[name] = spec.source()
		}
	}
	return all, nil
}

func (f *programFlags) readValues(spec tensorSpec) (tenon.Values, error) {
	values, err := f.readTensors(spec.path)
	switch {
	case err != nil:
		return nil, err
	case spec.named && len(values) != 1:
		return nil, fmt.Errorf("%s holds %d arrays, so it cannot be the one named %q", spec.source(), len(values), spec.name)
	case spec.named:
		return tenon.Values{spec.name: slices.Collect(maps.Values(values))[0]}, nil
	case values[""] != nil:
		return nil, usageError{fmt.Errorf("the array in %s has no name: write name=%s", spec.source(), spec.path)}
	}
	return values, nil
}

func (f *programFlags) readTensors(path string) (tenon.Values, error) {
	if path != standardStream {
		return tensor.ReadFile(path)
	}
	data, err := f.stdin()
	if err != nil {
		return nil, err
	}
	return tensor.Decode(stdinName, data)
}
