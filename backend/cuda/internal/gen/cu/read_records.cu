// Joins four bytes, of which the first is the lowest.
template <class T> DEV uint32 word_of(Vec<T, 4> bytes) {
  uint32 word = 0;
  UNROLL for (int l = 0; l < 4; l++) word |= (uint32)bytes.lane[l] << 8 * l;
  return word;
}

// A word of one column's codes, with the scale and the zero point of their block.
struct Codes {
  uint32 word;
  float scale, zero;
};

DEV float centred(const Codes& c, int i) { return (float)(c.word >> code_shift(i) & CODE_MASK) - c.zero; }

// Reads the numbered word of a column, counting through all its blocks.
DEV Codes read_codes(const Params& p, idx expert, idx column, idx line) {
  idx panel = column / PANEL, block = line / p.lines;
  int lane = column % PANEL;
  auto bits_at = [&](idx offset) { return word_of(weights_load(p, expert, panel, block, offset & ~3)) >> 8 * (offset & 3); };
  Codes c = {bits_at(word_offset(line % p.lines, lane)), scale_from_bits(bits_at(scale_offset(lane))), MIDDLE};
  if (ZERO_BYTES == 1) c.zero = bits_at(zero_offset(lane)) & 0xff;
  if (ZERO_BYTES == 4) c.zero = __uint_as_float(bits_at(zero_offset(lane)));
  return c;
}
