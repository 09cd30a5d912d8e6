package onnx

import (
	"github.com/tenon/tenon/internal/metadata"
	"github.com/tenon/tenon/ir"
)

// Attrs returns the attributes of @main that are known without an import: the names of the outputs,
// and the file's metadata.
func (m *Model) Attrs() ir.Attrs { return m.attrs(nil) }

// attrs returns the attributes of @main, given the labels of its outputs.
func (m *Model) attrs(labels map[string][]string) ir.Attrs {
	var names ir.Array
	for _, output := range m.graph.Outputs {
		names = append(names, ir.Text(output.Name))
	}
	about := metadata.Metadata{
		Producer: m.about.Producer, ProducerVersion: m.about.ProducerVersion, Version: m.about.Version,
		Description: m.about.Description, Properties: m.about.Properties, Labels: labels,
	}
	return about.AddTo(ir.Attrs{{Name: ir.AttrOutputs, Value: names}})
}
