// Copies bytes between ranges that do not overlap or, if there is no source, repeats a word. A thread
// takes four bytes.

KERNEL {
  idx at = ((idx)blockIdx.x * THREADS + thread()) * 4;
  await_turn();
  if (at + 4 <= p.count && ((uint64)p.to | (uint64)p.from) % 4 == 0) {
    *(uint32*)(p.to + at) = p.from ? *(uint32*)(p.from + at) : (uint32)p.word;
    return;
  }
  for (int j = 0; j < 4 && at + j < p.count; j++) p.to[at + j] = p.from ? p.from[at + j] : (uint8)(p.word >> 8 * j);
}
