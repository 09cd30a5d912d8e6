package cuda

// Lend calls f with the driver's handle of the stream, and the context current, so that a library
// such as NCCL can queue work after all that the stream has been given. The caller keeps that work's
// buffers alive. Package collective/nccl finds the method by its name.
func (s *stream) Lend(f func(stream uintptr) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.capture != nil {
		return errNotCapturable
	}
	if s.draining || s.pipe.unchecked { // Some of the work has yet to reach the driver, or may have failed.
		s.wait()
	}
	if err := s.refusal(); err != nil {
		return err
	}
	return s.device.context.Do(func() error { return f(uintptr(s.pipe.forOtherWork())) })
}
