package variants

import (
	"github.com/tenon/tenon/internal/metadata"
	"github.com/tenon/tenon/ir"
)

// Metadata returns that of any variant or, if there is none yet, that of the model's file.
func (s *Set) Metadata() (metadata.Metadata, error) {
	if variants := s.current(); len(variants) > 0 {
		return metadata.Of(variants[0].module.Def(ir.Main).Fn.Attrs), nil
	}
	parsed, err := s.source.model.parsed() // Only a model can wait for its inputs.
	if err != nil {
		return metadata.Metadata{}, err
	}
	return metadata.Of(parsed.Attrs()), nil
}
