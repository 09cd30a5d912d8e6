// The parts of a record of block-quantised weights, which is one block of a panel of 16 columns. It holds a
// scale for each column, any zero points, and then p.lines lines of codes, each with a word for each column.

constexpr int PANEL = 16, PER_WORD = 32 / BITS, MIDDLE = 1 << (BITS - 1);
constexpr uint32 CODE_MASK = (1 << BITS) - 1;

DEV int scale_offset(int lane) { return lane * SCALE_BYTES; }
DEV int zero_offset(int lane) { return PANEL * SCALE_BYTES + lane * ZERO_BYTES; }
DEV idx word_offset(idx line, int lane) { return PANEL * (SCALE_BYTES + ZERO_BYTES) + 4 * (line * PANEL + lane); }

// The number of bits below code i of a word.
DEV constexpr int code_shift(int i) { return 8 * (i % 4) + i / 4 * BITS; }

DEV float scale_from_bits(uint32 bits) {
  if (SCALE_BYTES == 4) return __uint_as_float(bits);
  return HALF_SCALES ? widen(float16{(uint16)bits}) : widen(bfloat16{(uint16)bits});
}

DEV uint32 scale_to_bits(float scale) {
  if (SCALE_BYTES == 4) return __float_as_uint(scale);
  return HALF_SCALES ? to_float16(scale).bits : to_bfloat16(scale).bits;
}
