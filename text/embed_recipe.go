package text

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/tensor"
)

// A recipe is what sentence-transformers does around a model. Its modules.json lists the modules that a text goes
// through: the model, a pooling, and then any dense layers and normalisations. Each has a folder for its settings.
type recipe struct {
	MaxLength     int               `json:"max_seq_length"`
	Lowercase     bool              `json:"do_lower_case"`
	Prompts       map[string]string `json:"prompts"`
	DefaultPrompt string            `json:"default_prompt_name"`

	modules     []module
	poolings    []Pooling
	skipsPrompt bool
	steps       []func(vector []float32) ([]float32, error) // What follows the pooling.
}

type module struct {
	Path string `json:"path"`
	Type string `json:"type"` // A Python class, such as sentence_transformers.models.Pooling.
}

// className returns the last part of a Python class's full name.
func className(qualified string) string {
	return qualified[strings.LastIndex(qualified, ".")+1:]
}

// readRecipe reads all but the steps.
func readRecipe(f *folder) (*recipe, error) {
	r := &recipe{poolings: []Pooling{Mean}}
	err := errors.Join(
		readJSON(f, "modules.json", &r.modules),
		readJSON(f, "sentence_bert_config.json", r),
		readJSON(f, "config_sentence_transformers.json", r))
	if err != nil {
		return nil, err
	}
	if r.modules == nil && f.has("1_Pooling/config.json") {
		r.modules = []module{{Path: "1_Pooling", Type: "Pooling"}}
	}
	for _, m := range r.modules {
		if className(m.Type) == "Pooling" {
			return r, r.readPooling(f, path.Join(m.Path, "config.json"))
		}
	}
	return r, nil
}

// readNeededJSON is like readJSON, for a file that must be there.
func readNeededJSON[T any](f *folder, file string, settings *T) error {
	if !f.has(file) {
		return f.errorIn(file, fs.ErrNotExist)
	}
	return readJSON(f, file, settings)
}

// poolingList is written in JSON as one name or as a list.
type poolingList []Pooling

func (l *poolingList) UnmarshalJSON(data []byte) error {
	var one Pooling
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]Pooling)(l))
	}
	if one != "" {
		*l = poolingList{one}
	}
	return nil
}

func (r *recipe) readPooling(f *folder, file string) error {
	// Newer files name their modes. Older ones have a flag for each.
	settings := struct {
		Modes          poolingList `json:"pooling_mode"`
		First          bool        `json:"pooling_mode_cls_token"`
		Max            bool        `json:"pooling_mode_max_tokens"`
		Mean           bool        `json:"pooling_mode_mean_tokens"`
		ScaledSum      bool        `json:"pooling_mode_mean_sqrt_len_tokens"`
		WeightedMean   bool        `json:"pooling_mode_weightedmean_tokens"`
		Last           bool        `json:"pooling_mode_lasttoken"`
		IncludesPrompt bool        `json:"include_prompt"`
	}{IncludesPrompt: true}
	if err := readNeededJSON(f, file, &settings); err != nil {
		return err
	}
	r.skipsPrompt = !settings.IncludesPrompt
	r.poolings = settings.Modes
	for i, chosen := range []bool{settings.First, settings.Max, settings.Mean, settings.ScaledSum, settings.WeightedMean, settings.Last} {
		if chosen && settings.Modes == nil {
			r.poolings = append(r.poolings, poolings[i])
		}
	}
	return f.errorIn(file, checkPoolings(r.poolings))
}

func checkPoolings(chosen []Pooling) error {
	if len(chosen) == 0 {
		return errors.New("it chooses no pooling")
	}
	for _, p := range chosen {
		if !slices.Contains(poolings, p) {
			return fmt.Errorf("the pooling %q is none of %q", p, poolings)
		}
	}
	return nil
}

// readSteps reads the modules after the pooling, and applies the caller's options. If the model's own output
// has been through all the modules, only normalising is repeated, which does no harm.
func (r *recipe) readSteps(f *folder, c *config, inModel bool) error {
	if c.pooling != "" {
		r.poolings = []Pooling{c.pooling}
	}
	for i, m := range r.modules {
		last := i == len(r.modules)-1
		switch name := className(m.Type); {
		case name == "Normalize" && last:
			if c.normalizes == nil {
				r.steps = append(r.steps, normalize)
			}
		case inModel || name == "Transformer" || name == "Pooling" || name == "Dropout":
		case name == "Normalize":
			r.steps = append(r.steps, normalize)
		case name == "Dense":
			layer, err := readDense(f, m.Path)
			if err != nil {
				return err
			}
			r.steps = append(r.steps, layer.apply)
		default:
			return f.errorIn("modules.json", fmt.Errorf("the module %s is not supported: %w", m.Type, errors.ErrUnsupported))
		}
	}
	if c.normalizes != nil && *c.normalizes {
		r.steps = append(r.steps, normalize)
	}
	return checkPoolings(r.poolings)
}

func (r *recipe) apply(a answer, skipped int) (vector []float32, err error) {
	if a.perToken {
		for _, p := range r.poolings {
			vector = append(vector, p.pool(a, skipped)...)
		}
	} else {
		vector = slices.Clone(a.values)
	}
	for _, step := range r.steps {
		if vector, err = step(vector); err != nil {
			return nil, err
		}
	}
	return vector, nil
}

// normalize scales a vector to a length of 1, in place. Zeros stay zeros.
func normalize(vector []float32) ([]float32, error) {
	length := max(math.Sqrt(dot(vector, vector)), 1e-12)
	for i, x := range vector {
		vector[i] = float32(float64(x) / length)
	}
	return vector, nil
}

func dot(a, b []float32) float64 {
	sum := 0.0
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// A dense layer gives weights × vector + bias, and then perhaps its hyperbolic tangent.
type dense struct {
	file          string
	weights, bias []float32 // There is a row of weights for each element of the bias.
	tanh          bool
}

func readDense(f *folder, within string) (*dense, error) {
	settings := struct {
		Activation string `json:"activation_function"`
	}{"Tanh"}
	settingsFile, file := path.Join(within, "config.json"), path.Join(within, "model.safetensors")
	if err := readNeededJSON(f, settingsFile, &settings); err != nil {
		return nil, err
	}
	activation := className(settings.Activation)
	if activation != "Tanh" && activation != "Identity" {
		return nil, f.errorIn(settingsFile, fmt.Errorf("the activation %s is not supported: %w", activation, errors.ErrUnsupported))
	}
	data, err := fs.ReadFile(f.files, file)
	if err != nil {
		return nil, f.errorIn(file, causeOf(err))
	}
	tensors, err := tensor.Decode(f.pathOf(file), data)
	if err != nil {
		return nil, err
	}
	weights, bias := tensors["linear.weight"], tensors["linear.bias"]
	if weights == nil || len(weights.Shape()) != 2 || bias != nil && bias.Len() != weights.Shape()[0] {
		return nil, f.errorIn(file, errors.New("it lacks a matrix linear.weight, or its linear.bias does not fit that"))
	}
	layer := &dense{file: f.pathOf(file), weights: floatsOf(weights), tanh: activation == "Tanh"}
	layer.bias = make([]float32, weights.Shape()[0])
	if bias != nil {
		layer.bias = floatsOf(bias)
	}
	return layer, nil
}

func (d *dense) apply(vector []float32) ([]float32, error) {
	if len(vector)*len(d.bias) != len(d.weights) {
		return nil, fmt.Errorf("%s: its weights do not fit a vector of %d elements", d.file, len(vector))
	}
	result := make([]float32, len(d.bias))
	for i, bias := range d.bias {
		sum := dot(vector, d.weights[i*len(vector):]) + float64(bias)
		if d.tanh {
			sum = math.Tanh(sum)
		}
		result[i] = float32(sum)
	}
	return result, nil
}
