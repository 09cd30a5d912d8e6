// A thread writes one column's part of one record, from what scale_of, zero_of and code_of give.

KERNEL {
  idx i = (idx)blockIdx.x * THREADS + thread(), panel = i / PANEL / p.blocks, block = i / PANEL % p.blocks;
  int lane = i % PANEL;
  idx column = panel * PANEL + lane;
  await_turn();
  if (i >= p.count) return;
  auto store = [&](idx offset, int size, uint32 bits) {
    for (int b = 0; b < size; b++) out_store(p, panel, block, offset + b, {(uint8)(bits >> 8 * b)});
  };
  bool padding = column >= p.columns;
  uint32 scale = padding ? 0 : scale_to_bits(scale_of(p, column, block));
  store(scale_offset(lane), SCALE_BYTES, scale);
  store(zero_offset(lane), ZERO_BYTES, padding ? 0 : zero_of(p, column, block));
  for (idx line = 0; line < p.lines.n; line++) {
    uint32 word = 0;
    idx first = (block * p.lines.n + line) * PER_WORD;
    for (int j = 0; j < PER_WORD && !padding; j++) word |= code_of(p, column, first + j, scale_from_bits(scale)) << code_shift(j);
    store(word_offset(line, lane), 4, word);
  }
}
