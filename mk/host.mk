.PHONY: generate-asm bench-kernels

# Rewrites the host's assembly from its generator, which is a module of its own.
generate-asm:
	cd backend/host/internal/simd/gen && go run .

# Times the host's kernels, on one thread, at the shapes of common networks.
bench-kernels:
	go test ./backend/host/internal/cpu -run '^$$' -bench .
