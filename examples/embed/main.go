// Command embed serves sentence embeddings over HTTP, from a model such as all-MiniLM-L6-v2. It takes
// the model's folder or, for a BERT that ignores case, just its ONNX file and its vocab.txt.
//
//	go run ./examples/embed -model all-MiniLM-L6-v2
//	go run ./examples/embed -model model.onnx -vocab vocab.txt
//	curl localhost:8080/v1/embeddings -d '{"input": ["A cat sat.", "A dog lay down."]}'
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/text"
	"github.com/tenon/tenon/tokenizer"
)

func main() {
	log.SetFlags(0)
	model := flag.String("model", "model.onnx", "the model's folder, or its ONNX `file`")
	vocabulary := flag.String("vocab", "vocab.txt", "with an ONNX file, the `file` with a token on each line")
	address := flag.String("listen", "localhost:8080", "the `address` to serve")
	memory := flag.Int64("memory", 512, "the `MiB` that all requests may compute in together")
	flag.Parse()
	if err := run(*model, *vocabulary, *address, *memory<<20); err != nil {
		log.Fatal(err)
	}
}

func run(model, vocabulary, address string, memory int64) error {
	// One embedder serves every request. With a cap, a burst waits instead of exhausting the machine.
	embedder, err := open(model, vocabulary, tenon.WithMemoryCap(memory))
	if err != nil {
		return err
	}
	defer embedder.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("serving http://%s/v1/embeddings", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return serve(ctx, listener, newHandler(embedder))
}

// open returns an embedder whose vectors have a length of 1.
func open(model, vocabulary string, runtime ...tenon.Option) (*text.Embedder, error) {
	options := []text.Option{text.WithRuntime(runtime...), text.WithNormalization(true)}
	if info, err := os.Stat(model); err == nil && info.IsDir() {
		return text.OpenEmbedder(model, options...)
	}
	data, err := os.ReadFile(vocabulary)
	if err != nil {
		return nil, err
	}
	tok, err := tokenizer.ParseBERT(data, true)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", vocabulary, err)
	}
	options = append(options, text.WithModel(filepath.Base(model)), text.WithTokenizer(tok), text.WithMaxLength(256))
	return text.OpenEmbedder(filepath.Dir(model), options...)
}

// serve returns once ctx has ended and the requests in progress have had time to finish.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const patience = 10 * time.Second
	server := &http.Server{Handler: handler, ReadTimeout: patience}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return errors.Join(server.Shutdown(grace), server.Close())
	}
}
