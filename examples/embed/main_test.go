package main

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tenon/tenon"
	ox "github.com/tenon/tenon/internal/testing/onnxtest"
	"github.com/tenon/tenon/text"
)

// model gives each token a fixed state. That of the padding would show in any mean that took it in.
var model = ox.File(17, "last_hidden_state",
	ox.Input("input_ids", "int64[batch,seq]"), ox.Input("attention_mask", "int64[batch,seq]"), ox.Input("token_type_ids", "int64[batch,seq]"),
	ox.Weight("table", "float32[9,2] 99 99  0 -1  0 0  0 0  3 0  0 4  -3 0  0 0  0 0"),
	ox.Nodes(`typed = Add(input_ids, token_type_ids)
		kept = Mul(typed, attention_mask)
		states = Gather(table, kept)
		ranked = Softmax(states)
		nothing = Sub(ranked, ranked)
		last_hidden_state = Add(states, nothing)`))

// newFiles writes the model and its vocabulary into one folder.
func newFiles(t *testing.T) (modelPath, vocabulary string) {
	folder := t.TempDir()
	modelPath, vocabulary = filepath.Join(folder, "minilm.onnx"), filepath.Join(folder, "vocab.txt")
	require.NoError(t, os.WriteFile(modelPath, model, 0o600))
	require.NoError(t, os.WriteFile(vocabulary, []byte("\ufeff[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\ncat\r\n##s\r\ncafe\r\n!\r\n猫\r\n"), 0o600))
	return modelPath, vocabulary
}

func newEmbedder(t *testing.T, options ...tenon.Option) *text.Embedder {
	modelPath, vocabulary := newFiles(t)
	e, err := open(modelPath, vocabulary, options...)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return e
}

func newServer(t *testing.T, options ...tenon.Option) string {
	server := httptest.NewServer(newHandler(newEmbedder(t, options...)))
	t.Cleanup(server.Close)
	return server.URL
}

// post may be called from any goroutine.
func post(t *testing.T, server, body string) (status int, answer []byte) {
	r, err := http.Post(server+"/v1/embeddings", "application/json", strings.NewReader(body))
	if err != nil {
		t.Error(err)
		return 0, nil
	}
	defer r.Body.Close()
	if answer, err = io.ReadAll(r.Body); err != nil {
		t.Error(err)
	}
	return r.StatusCode, answer
}

func TestOpensAFolder(t *testing.T) {
	modelPath, _ := newFiles(t)
	e, err := open(filepath.Dir(modelPath), "")
	require.NoError(t, err)
	defer e.Close()
	vectors, err := e.Embed(t.Context(), "CATS")
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{0.6, 0.8}, vectors[0], 1e-5)
}

func TestServesManyClientsAtOnce(t *testing.T) {
	server := newServer(t)
	var clients sync.WaitGroup
	for range 8 {
		for body, want := range map[string][][]float32{
			`{"input": "cats"}`:                        {{0.6, 0.8}},
			`{"input": ["dog", "café! cafés", "cat"]}`: {{0, -1}, {-0.83205, 0.5547}, {1, 0}},
		} {
			clients.Go(func() {
				var got response
				_, answer := post(t, server, body)
				if assert.NoError(t, json.Unmarshal(answer, &got), string(answer)) && assert.Len(t, got.Data, len(want)) {
					for i, e := range got.Data {
						assert.Equal(t, i, e.Index)
						assert.InDeltaSlice(t, want[i], e.Embedding, 1e-5)
					}
				}
			})
		}
	}
	clients.Wait()
}

func TestRefusesBadRequests(t *testing.T) {
	server := newServer(t, tenon.WithMemoryCap(2<<10))
	list := func(n int, text string) string {
		return `{"input": [` + strings.Repeat(`"`+text+`",`, n-1) + `""]}`
	}
	for body, want := range map[string]int{
		list(2, "cat"):                               http.StatusOK,
		`{"input":`:                                  http.StatusBadRequest,
		`{"input": 1}`:                               http.StatusBadRequest,
		`{"input": null}`:                            http.StatusBadRequest,
		list(maxTexts+1, "cat"):                      http.StatusBadRequest,
		list(2, strings.Repeat("a", maxBytes)):       http.StatusRequestEntityTooLarge,
		list(maxTexts, strings.Repeat("cat ", 1000)): http.StatusRequestEntityTooLarge, // One text is too much for the memory cap.
	} {
		status, answer := post(t, server, body)
		assert.Equal(t, want, status, "%.40s: %.80s", body, answer)
	}
}

func TestStopsServingWhenAsked(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	handler, stopped := newHandler(newEmbedder(t)), make(chan error)
	go func() { stopped <- serve(ctx, listener, handler) }()
	status, _ := post(t, "http://"+listener.Addr().String(), `{"input": "cat"}`)
	assert.Equal(t, http.StatusOK, status)
	stop()
	assert.NoError(t, <-stopped)
}
