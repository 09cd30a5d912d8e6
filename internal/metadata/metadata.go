// Package metadata keeps what a model says about itself in an attribute of its @main, so that it
// survives lowering, printing and compiled files:
//
//	def @main(..., metadata={producer="pytorch", properties={stride="32"}, labels={label=["no", "yes"]}})
package metadata

import (
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/ir"
)

// attribute is the name of the attribute of @main.
const attribute = "metadata"

// Metadata has the fields of the type of that name in package tenon, which documents them.
type Metadata struct {
	Producer        string
	ProducerVersion string
	Version         int64
	Description     string
	Properties      map[string]string
	Labels          map[string][]string
}

// AddTo returns the attributes of a function with m among them, unless m is empty.
func (m Metadata) AddTo(attrs ir.Attrs) ir.Attrs {
	var fields ir.Attrs
	addText := func(name, text string) {
		if text != "" {
			fields = append(fields, ir.Attr{Name: name, Value: ir.Text(text)})
		}
	}
	addText("producer", m.Producer)
	addText("producer_version", m.ProducerVersion)
	if m.Version != 0 {
		addText("version", strconv.FormatInt(m.Version, 10))
	}
	addText("description", m.Description)
	if len(m.Properties) > 0 {
		fields = fields.With("properties", record(m.Properties, func(text string) ir.Literal { return ir.Text(text) }))
	}
	if len(m.Labels) > 0 {
		fields = fields.With("labels", record(m.Labels, array))
	}
	if len(fields) == 0 {
		return attrs
	}
	return attrs.With(attribute, ir.Record{Fields: fields})
}

func record[V any](entries map[string]V, literal func(V) ir.Literal) ir.Record {
	var r ir.Record
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		r.Fields = append(r.Fields, ir.Attr{Name: key, Value: literal(entries[key])})
	}
	return r
}

func array(texts []string) ir.Literal {
	literals := make(ir.Array, len(texts))
	for i, text := range texts {
		literals[i] = ir.Text(text)
	}
	return literals
}

// Of returns what the attributes of a function record. It takes a field of the wrong kind for an empty one.
func Of(attrs ir.Attrs) Metadata {
	fields := fieldsOf(attrs.Get(attribute))
	m := Metadata{
		Producer:        textOf(fields.Get("producer")),
		ProducerVersion: textOf(fields.Get("producer_version")),
		Description:     textOf(fields.Get("description")),
		Properties:      map[string]string{},
		Labels:          map[string][]string{},
	}
	m.Version, _ = strconv.ParseInt(textOf(fields.Get("version")), 10, 64)
	for _, property := range fieldsOf(fields.Get("properties")) {
		m.Properties[property.Name] = textOf(property.Value)
	}
	for _, output := range fieldsOf(fields.Get("labels")) {
		labels, _ := output.Value.(ir.Array)
		for _, label := range labels {
			m.Labels[output.Name] = append(m.Labels[output.Name], textOf(label))
		}
	}
	return m
}

func fieldsOf(l ir.Literal) ir.Attrs {
	r, _ := l.(ir.Record)
	return r.Fields
}

func textOf(l ir.Literal) string {
	text, _ := l.(ir.Text)
	return string(text)
}
