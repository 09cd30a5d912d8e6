package text

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"path"
	"slices"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/tensor"
)

const (
	// defaultContext is the most tokens in a sequence, unless the caller or the model says otherwise.
	defaultContext = 4096
	// promptChunk is the most tokens of a prompt that one step reads. The arena grows with it. Far fewer
	// would not repay the reading of every weight.
	promptChunk = 256
)

// A Generator continues texts with a decoder. It is safe for concurrent use.
type Generator struct {
	program  *tenon.Program
	settings generationSettings
	language *language
	chunk    int  // The most tokens in a step.
	merged   bool // Whether the model had a [branchInput].
}

// OpenGenerator loads the decoder in a folder. The model must have a key/value cache, whose inputs and outputs are
// named as Optimum or ONNX Runtime's model builder names them.
func OpenGenerator(folder string, options ...Option) (*Generator, error) {
	f, c, err := open(folder, options)
	if err != nil {
		return nil, err
	}
	file, err := f.findModel(c)
	if err != nil {
		return nil, err
	}
	g := &Generator{chunk: promptChunk}
	g.settings, err = readGenerationSettings(f)
	if err != nil {
		return nil, err
	}
	g.language = newLanguage(f, c)
	own, err := g.loadingOptions(f, file)
	if err != nil {
		return nil, err
	}
	g.program, err = f.load(file, slices.Concat(own, c.runtime)...)
	if err != nil {
		return nil, err
	}
	if err := g.checkPorts(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.pathOf(file), err), g.Close())
	}
	return g, nil
}

// loadingOptions returns those that make a model's cache its state, and leave only the last logits as its output.
func (g *Generator) loadingOptions(f *folder, file string) ([]tenon.Option, error) {
	if path.Ext(file) == ".tenon" { // All that was settled when it was compiled.
		return nil, nil
	}
	inputs, outputs, err := f.ports(file)
	if err != nil {
		return nil, err
	}
	caches := pairCaches(inputs, outputs)
	if len(caches) == 0 || indexOf(outputs, logitsOutput) < 0 {
		return nil, fmt.Errorf("%s: %w", f.pathOf(file), errNoCache)
	}
	wanted := []string{logitsOutput}
	for _, port := range outputs {
		if caches[port.Name] != "" {
			wanted = append(wanted, port.Name)
		}
	}
	options := []tenon.Option{tenon.WithState(caches), tenon.WithOutputs(wanted...), tenon.WithPasses(withLastRowOnly())}
	g.merged = indexOf(inputs, branchInput) >= 0
	if g.merged {
		// Only the graph that follows a cache is kept, so that the cache can grow in place.
		options = append(options, tenon.WithWeights(tenon.Values{branchInput: tensor.Vector(true)}))
		g.chunk = 1 // That graph was traced on one token, and may have no causal mask.
	}
	return options, nil
}

var errNoCache = errors.New(`a decoder must give "logits", and a cache such as "present.0.key" that it takes back as ` +
	`"past_key_values.0.key": export it with the task text-generation-with-past`)

// checkPorts returns an error unless the loaded program is a decoder.
func (g *Generator) checkPorts() error {
	if len(g.program.States()) == 0 || indexOf(g.program.Outputs(), logitsOutput) < 0 {
		return errNoCache
	}
	inputs := g.program.Inputs()
	if err := checkFeeds(inputs); err != nil {
		return err
	}
	if shape := inputs[indexOf(inputs, tokensInput)].Type.Shape; len(shape) > 0 && shape[len(shape)-1].Is(1) {
		g.chunk = 1
	}
	return nil
}

// Sampling returns what the folder's files advise, with their stop tokens and a random seed. Where they
// advise nothing, that is the likeliest token.
func (g *Generator) Sampling() Sampling {
	s := g.settings.sampling
	s.Stop = slices.Clone(s.Stop)
	s.Seed = rand.Uint64()
	return s
}

// Generate is [Sequence.Generate] on a sequence of its own, which lasts as long as the iteration. Its context has
// just the room for the prompt and for MaxTokens, or is the default if there is no such limit.
func (g *Generator) Generate(ctx context.Context, prompt []int, how Sampling) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		s, err := g.NewSequence(g.contextFor(len(prompt), how.MaxTokens))
		if err != nil {
			yield(0, err)
			return
		}
		defer s.Close()
		s.Generate(ctx, prompt, how)(yield)
	}
}

// contextFor returns a context for a prompt and some more tokens, as far as the model allows. If it is not known how
// many more, or if they are very many, they get the default context.
func (g *Generator) contextFor(prompt, more int) int {
	const most = 1 << 15
	if more <= 0 {
		more = defaultContext
	}
	length := prompt + min(more, most)
	if g.settings.positions > 0 {
		return min(length, g.settings.positions)
	}
	return length
}

// resolve checks a context that the caller has given, and replaces 0 by the default.
func (g *Generator) resolve(context int) (int, error) {
	switch longest := g.settings.positions; {
	case context < 0:
		return 0, fmt.Errorf("the context must not be negative, but is %d", context)
	case context == 0:
		return g.contextFor(0, defaultContext), nil
	case longest > 0 && context > longest:
		return 0, fmt.Errorf("the context is %d tokens, but the model takes at most %d", context, longest)
	}
	return context, nil
}

// capacities returns the dimensions of a session that holds so many tokens.
func (g *Generator) capacities(context int) tenon.Dims {
	dims := tenon.Dims{}
	for _, state := range g.program.States() {
		if state.Axis >= 0 {
			name, _ := state.Type.Shape[state.Axis].Symbol() // A growing axis always is one.
			dims[name] = context
		}
	}
	return dims
}

// Memory returns what the model and one sequence need at a context, however long the prompt is. Each further
// sequence adds the same state and arena.
func (g *Generator) Memory(context int) (*tenon.Memory, error) {
	context, err := g.resolve(context)
	if err != nil {
		return nil, err
	}
	fresh := min(g.chunk, context)
	largest := step{past: context - fresh, tokens: make([]int, fresh)}
	dims := g.capacities(context)
	for _, port := range g.program.Inputs() {
		shape := largest.shapeFor(port)
		for axis, dim := range port.Type.Shape {
			if name, ok := dim.Symbol(); ok {
				dims[name] = shape[axis]
			}
		}
	}
	return g.program.Memory(dims)
}

// Save writes the decoder as a compiled file, with its cache as its state: see [tenon.Program.Save]. Put it in the
// model's folder with the extension .tenon, and name it to [WithModel].
func (g *Generator) Save(ctx context.Context, path string) error {
	if g.merged {
		return fmt.Errorf("a decoder with the input %s cannot be compiled, since the file would not say that it reads one token at a time", branchInput)
	}
	return g.program.Save(ctx, path)
}

// Close frees the model and all its sequences.
func (g *Generator) Close() error { return g.program.Close() }
