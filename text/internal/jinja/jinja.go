// Package jinja renders a chat template as transformers does. It is the library github.com/ardanlabs/jinja,
// with the little that has to be done around it.
package jinja

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	engine "github.com/ardanlabs/jinja"
)

// A Template is safe for concurrent use.
type Template struct{ compiled *engine.Template }

// Compile parses a template.
func Compile(source string) (t *Template, err error) {
	defer recoverInto(&err)
	// Jinja reads every line end as "\n", and drops one at the very end.
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	source = strings.TrimSuffix(source, "\n")
	compiled, err := engine.Compile(adapt(source))
	return &Template{compiled}, err
}

// recoverInto turns a panic of the library, which it has at some operands of the wrong type, into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

// adapt rewrites a template, so that the library gives what Jinja does in three cases where it would not.
//
//   - It trims the nearest text, even beyond other tags: in "a {{ b }}{%- endif %}", it would drop the space. So a
//     space is put between each two tags that touch, and the first of them trims that away.
//   - It takes the first text to begin a line. So a template that begins with a tag is given an earlier text.
//   - Its filter tojson sorts keys and escapes "<" if it is asked to indent. So [indentedJSON] takes its place there.
func adapt(source string) string {
	var out strings.Builder
	if tagLength(source) > 0 {
		out.WriteString("{#- -#} ")
	}
	for source != "" {
		length := tagLength(source)
		if length == 0 {
			out.WriteByte(source[0])
			source = source[1:]
			continue
		}
		tag := source[:length]
		source = source[length:]
		if strings.Contains(tag, "indent=") {
			tag = strings.ReplaceAll(tag, "tojson(", indentedJSONName+"(")
		}
		if opensTag(source) {
			inside, closer := tag[:len(tag)-2], tag[len(tag)-2:]
			tag = inside[:2] + strings.TrimSuffix(inside[2:], "-") + " -" + closer + " "
		}
		out.WriteString(tag)
	}
	return out.String()
}

func opensTag(source string) bool {
	return len(source) >= 2 && source[0] == '{' && strings.IndexByte("{%#", source[1]) >= 0
}

// tagLength returns the length of the tag that begins some source, or 0 if none does. One that is never closed
// runs to the end, for the library to report.
func tagLength(source string) int {
	if !opensTag(source) {
		return 0
	}
	closer := strings.Replace(source[1:2], "{", "}", 1) + "}"
	var quote byte // That of the string in hand, or 0.
	for i := 2; i < len(source); i++ {
		switch c := source[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && closer != "#}":
			quote = c
		case strings.HasPrefix(source[i:], closer):
			return i + len(closer)
		}
	}
	return len(source)
}

// Render fills the template in. It sees each variable as [json.Marshal] writes it, with fields in that order.
func (t *Template) Render(variables map[string]any) (text string, err error) {
	defer recoverInto(&err)
	values := map[string]engine.Value{indentedJSONName: engine.NewCallable(indentedJSONName, indentedJSON)}
	for name, variable := range variables {
		data, err := json.Marshal(variable)
		if err != nil {
			return "", fmt.Errorf("the variable %s: %w", name, err)
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		values[name] = readValue(decoder)
	}
	return t.compiled.RenderValues(values)
}

const indentedJSONName = "indented_json"

// indentedJSON is the filter tojson, with the argument indent.
func indentedJSON(args []engine.Value, keywords map[string]engine.Value) (engine.Value, error) {
	oneLine, err := engine.Compile("{{ value | tojson }}")
	if err != nil {
		return engine.Undefined(), err
	}
	text, err := oneLine.RenderValues(map[string]engine.Value{"value": args[0]})
	if err != nil || !keywords["indent"].IsInt() {
		return engine.NewString(text), err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, []byte(text), "", strings.Repeat(" ", int(keywords["indent"].AsInt())))
	return engine.NewString(indented.String()), err
}

// readValue reads JSON that is known to be valid.
func readValue(decoder *json.Decoder) engine.Value {
	token, _ := decoder.Token()
	var value engine.Value
	switch token {
	case json.Delim('['):
		value = engine.NewList(nil)
		for decoder.More() {
			value.AsList().Append(readValue(decoder))
		}
	case json.Delim('{'):
		value = engine.NewDict()
		for decoder.More() {
			key := readValue(decoder).AsString()
			value.AsDict().Set(key, readValue(decoder))
		}
	default:
		return engine.FromGoValue(token)
	}
	_, _ = decoder.Token() // The closing bracket.
	return value
}
