package tenon

// Metadata is what a model says about itself. A compiled file keeps it, and so does printed text.
type Metadata struct {
	// Producer and ProducerVersion name the tool that wrote the model.
	Producer        string `json:"producer"`
	ProducerVersion string `json:"producer_version"`
	// Version and Description are the model's own.
	Version     int64  `json:"version"`
	Description string `json:"description"`
	// Properties are ONNX's metadata_props, where exporters put such things as a detector's class
	// names or a speech model's sample rate.
	Properties map[string]string `json:"properties"`
	// Labels gives, by the name of an output, the classes that a classifier's output speaks of. For a
	// matrix of scores, they name its columns. Where the model gives strings, the output holds int64
	// indices into them instead.
	Labels map[string][]string `json:"labels"`
}

// Metadata returns a copy of the model's metadata. It is empty once the program has been closed.
func (p *Program) Metadata() Metadata {
	if p.enter() != nil {
		return Metadata{}
	}
	defer p.leave()
	m, _ := p.variants.Metadata() // A run will give the error.
	return Metadata(m)
}
