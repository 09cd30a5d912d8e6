package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/tenon/tenon"
	"github.com/tenon/tenon/text"
)

// The limits of one request.
const (
	maxBytes = 1 << 20
	maxTexts = 64
)

type request struct {
	Input texts `json:"input"`
}

// texts are a string or a list of them.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*t = texts{""}
		return json.Unmarshal(data, &(*t)[0])
	}
	return json.Unmarshal(data, (*[]string)(t))
}

type response struct {
	Data []embedding `json:"data"`
}

type embedding struct {
	Index     int       `json:"index"`
	Embedding []float32 `json:"embedding"`
}

func newHandler(e *text.Embedder) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/embeddings", func(w http.ResponseWriter, r *http.Request) {
		var asked request
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			http.Error(w, err.Error(), status(err, http.StatusBadRequest))
			return
		}
		if n := len(asked.Input); n == 0 || n > maxTexts {
			http.Error(w, fmt.Sprintf(`"input" has %d texts, and must have from 1 to %d`, n, maxTexts), http.StatusBadRequest)
			return
		}
		// If the client leaves, its context ends, and so does the run.
		vectors, err := e.Embed(r.Context(), asked.Input...)
		if err != nil {
			http.Error(w, err.Error(), status(err, http.StatusInternalServerError))
			return
		}
		var answer response
		for i, vector := range vectors {
			answer.Data = append(answer.Data, embedding{i, vector})
		}
		w.Header().Set("Content-Type", "application/json")
		if err := json.NewEncoder(w).Encode(answer); err != nil {
			log.Print(err)
		}
	})
	return http.MaxBytesHandler(mux, maxBytes)
}

// status tells a client whose request was too large to send less.
func status(err error, otherwise int) int {
	if _, long := errors.AsType[*http.MaxBytesError](err); long || errors.Is(err, tenon.ErrOutOfMemory) {
		return http.StatusRequestEntityTooLarge
	}
	return otherwise
}
