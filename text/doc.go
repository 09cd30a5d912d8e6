// Package text goes from a language model's folder to an answer.
//
// A folder is laid out as Hugging Face does it: model.onnx or onnx/model.onnx, beside config.json and
// whichever other configuration files the model has. A repository in Hugging Face's cache will do, and
// so will an [io/fs.FS].
//
// A [Generator] continues a text with a decoder, a token at a time:
//
//	g, err := text.OpenGenerator("qwen2.5-0.5b")
//	...
//	defer g.Close()
//	for token, err := range g.Generate(ctx, prompt, g.Sampling()) {
//		...
//	}
package text
