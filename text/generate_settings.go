package text

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
)

// generationSettings are what a folder's configuration files say about generating.
type generationSettings struct {
	sampling  Sampling
	positions int // The longest text that the model takes, or 0 if no file says.
}

// tokenIDs are written in JSON as one number, as a list, or as null.
type tokenIDs []int

func (ids *tokenIDs) UnmarshalJSON(data []byte) error {
	var one *int
	if json.Unmarshal(data, &one) != nil {
		return json.Unmarshal(data, (*[]int)(ids))
	}
	if one != nil {
		*ids = tokenIDs{*one}
	}
	return nil
}

// architecture is the part of config.json that matters here.
type architecture struct {
	Stop         tokenIDs `json:"eos_token_id"`
	Positions    int      `json:"max_position_embeddings"`
	GPTPositions int      `json:"n_positions"`
}

// search has the keys for sampling, which transformers and ONNX Runtime's model builder share.
type search struct {
	Samples     bool    `json:"do_sample"`
	Temperature float64 `json:"temperature"`
	TopK        int     `json:"top_k"`
	TopP        float64 `json:"top_p"`
}

// readGenerationSettings reads transformers' config.json and generation_config.json, and the
// genai_config.json of ONNX Runtime's model builder. Any of them may be missing.
func readGenerationSettings(f *folder) (generationSettings, error) {
	advised := search{Temperature: 1, TopK: 50, TopP: 1} // The defaults of transformers.
	var model struct {
		architecture
		Text architecture `json:"text_config"` // That of a model which also takes images or sound.
	}
	var builder struct {
		Model struct {
			Stop      tokenIDs `json:"eos_token_id"`
			Positions int      `json:"context_length"`
		} `json:"model"`
		Search search `json:"search"`
	}
	var generation struct {
		search
		Stop tokenIDs `json:"eos_token_id"`
	}
	builder.Search = advised
	err := errors.Join(readJSON(f, "config.json", &model), readJSON(f, "genai_config.json", &builder))
	generation.search = builder.Search
	err = errors.Join(err, readJSON(f, "generation_config.json", &generation))

	s := generationSettings{positions: cmp.Or(model.Positions, model.GPTPositions, model.Text.Positions, builder.Model.Positions)}
	s.sampling.Stop = firstNonEmpty(generation.Stop, builder.Model.Stop, model.Stop, model.Text.Stop)
	if generation.Samples {
		s.sampling.Temperature = generation.Temperature
		s.sampling.TopK = generation.TopK
		s.sampling.TopP = generation.TopP
	}
	return s, err
}

func firstNonEmpty(lists ...tokenIDs) []int {
	if i := slices.IndexFunc(lists, func(ids tokenIDs) bool { return len(ids) > 0 }); i >= 0 {
		return lists[i]
	}
	return nil
}
