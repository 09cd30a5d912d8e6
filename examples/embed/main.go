// Command embed serves sentence embeddings over HTTP, from a model of the BERT family that ignores
// case, such as all-MiniLM-L6-v2. It takes the model's ONNX file and its vocab.txt.
//
//	go run ./examples/embed -model model.onnx -vocab vocab.txt
//	curl localhost:8080/v1/embeddings -d '{"input": ["A cat sat.", "A dog lay down."]}'
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tenon/tenon"
)

func main() {
	log.SetFlags(0)
	model := flag.String("model", "model.onnx", "the ONNX `file`")
	vocabulary := flag.String("vocab", "vocab.txt", "the `file` with a token on each line")
	address := flag.String("listen", "localhost:8080", "the `address` to serve")
	memory := flag.Int64("memory", 512, "the `MiB` that all requests may compute in together")
	flag.Parse()
	if err := run(*model, *vocabulary, *address, *memory<<20); err != nil {
		log.Fatal(err)
	}
}

func run(model, vocabulary, address string, memory int64) error {
	words, err := readVocabulary(vocabulary)
	if err != nil {
		return err
	}
	// One program serves every request. With a cap, a burst waits instead of exhausting the machine.
	program, err := tenon.Load(model, tenon.WithMemoryCap(memory))
	if err != nil {
		return err
	}
	defer program.Close()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("serving http://%s/v1/embeddings", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return serve(ctx, listener, newHandler(&embedder{program, words}))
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
