package backendtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/backend"
)

type remoteStream struct {
	remoteMover
	streamOnly
	buffers   []backend.Buffer
	downloads []download // Those past its length keep their memory for the next.
	capture   *graph
}

type download struct{ dst, arrived []byte }

func (s *remoteStream) Upload(dst backend.Buffer, src []byte) error {
	if s.capture != nil {
		return errNotCaptured
	}
	return s.remoteMover.Upload(dst, src)
}

func (s *remoteStream) Download(dst []byte, src backend.Buffer) error {
	if s.capture != nil {
		return errNotCaptured
	}
	n := len(s.downloads)
	s.downloads = slices.Grow(s.downloads, 1)
	d := &s.downloads[:n+1][n]
	d.dst, d.arrived = dst, slices.Grow(d.arrived[:0], len(dst))[:len(dst)]
	err := s.remoteMover.Download(d.arrived, src)
	if err == nil {
		s.downloads = s.downloads[:n+1]
	}
	return err
}

func (s *remoteStream) Wait() error {
	if s.capture != nil {
		return errNotCaptured
	}
	err := s.Stream.Wait()
	for i, d := range s.downloads {
		copy(d.dst, d.arrived)
		s.downloads[i].dst = nil
	}
	s.downloads = s.downloads[:0]
	return err
}

func (s *remoteStream) Copy(dst, src backend.Buffer) error {
	if s.capture != nil {
		return s.capture.add(func(s backend.Stream) error { return s.Copy(dst, src) })
	}
	return s.remoteMover.Copy(dst, src)
}

func (s *remoteStream) Fill(dst backend.Buffer, value byte) error {
	if s.capture != nil {
		return s.capture.add(func(s backend.Stream) error { return s.Fill(dst, value) })
	}
	return s.remoteMover.Fill(dst, value)
}

func (s *remoteStream) Fill32(dst backend.Buffer, value uint32) error {
	if s.capture != nil {
		return s.capture.add(func(s backend.Stream) error { return s.Fill32(dst, value) })
	}
	return s.remoteMover.Fill32(dst, value)
}

func (s *remoteStream) Launch(l backend.Launch, buffers []backend.Buffer) error {
	if s.capture != nil {
		kept := slices.Clone(buffers)
		return s.capture.add(func(s backend.Stream) error { return s.Launch(l, kept) })
	}
	s.buffers = s.buffers[:0]
	for _, b := range buffers {
		if err := s.device.ledger.Check(b); err != nil {
			return err
		}
		s.buffers = append(s.buffers, s.device.behind(b))
	}
	return s.Stream.Launch(l, s.buffers)
}

var errNotCaptured = errors.New("only launches, copies and fills can be captured")

type graph struct {
	steps  []func(backend.Stream) error
	closed bool
}

func (g *graph) add(step func(backend.Stream) error) error {
	g.steps = append(g.steps, step)
	return nil
}

func (g *graph) Close() error {
	g.steps, g.closed = nil, true
	return nil
}

func (s *remoteStream) Capture(queue func() error) (backend.Graph, error) {
	g := &graph{}
	s.capture = g
	defer func() { s.capture = nil }()
	if err := queue(); err != nil {
		return nil, err
	}
	return g, nil
}

func (s *remoteStream) Replay(saved backend.Graph) error {
	g, ok := saved.(*graph)
	switch {
	case !ok:
		return fmt.Errorf("the graph cannot be used here: %w", backend.ErrForeign)
	case g.closed:
		return fmt.Errorf("the graph is %w", backend.ErrClosed)
	}
	for _, step := range g.steps {
		if err := step(s); err != nil {
			return err
		}
	}
	return nil
}
