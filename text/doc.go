// Package text goes from a language model's folder to an answer.
//
// A folder is laid out as Hugging Face does it: model.onnx or onnx/model.onnx, beside config.json and
// whichever other configuration files the model has. A repository in Hugging Face's cache will do, and
// so will an [io/fs.FS].
//
// An [Embedder], a [Classifier], a [Tagger] and a [Reranker] each read whole texts with an encoder. They
// tokenize, truncate, batch and pad as the folder's files say:
//
//	e, err := text.OpenEmbedder("all-MiniLM-L6-v2")
//	...
//	defer e.Close()
//	vectors, err := e.Embed(ctx, "A cat sat.", "A dog lay down.")
//
// A [Generator] continues a text with a decoder, a token at a time:
//
//	g, err := text.OpenGenerator("qwen2.5-0.5b")
//	...
//	defer g.Close()
//	for fragment, err := range g.Complete(ctx, "Once upon a time", g.Sampling()) {
//		...
//	}
//
// [Generator.Chat] answers a conversation, and [Generator.Generate] works on the ids of tokens.
package text
