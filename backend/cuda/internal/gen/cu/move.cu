// Copies between ranges that overlap. The one block reads a whole piece before it writes any of
// it, and takes the pieces in the order that overwrites only what it has read.

KERNEL {
  constexpr int EACH = 16;
  await_turn();
  for (idx first = 0; first < p.count; first += THREADS * EACH) {
    uint8 bytes[EACH];
    UNROLL for (int j = 0; j < EACH; j++) {
      idx i = first + j * THREADS + thread();
      if (i < p.count) bytes[j] = p.from[p.to < p.from ? i : p.count - 1 - i];
    }
    __syncthreads();
    UNROLL for (int j = 0; j < EACH; j++) {
      idx i = first + j * THREADS + thread();
      if (i < p.count) p.to[p.to < p.from ? i : p.count - 1 - i] = bytes[j];
    }
  }
}
