// A thread pools one channel of one cell. A tap is a pixel along one axis, with its weight: see kernel.Regions.

struct Tap { idx pixel; float weight; };  // The pixel is -1 for a sample that is too far outside.

// The taps of a cell along one axis.
struct Side {
  float start, length;
  idx taps, extent;

  __device__ Side(const Params& p, float from, float to, idx cell, idx cells, idx pixels) : extent(pixels) {
    if (PIXELS) {
      from = round(from);
      length = op_max(round(to) - from + 1, 1.0f) / cells;
      start = op_max(from + floor(op_mul((float)cell, length)), 0.0f);
      float beyond = op_min(from + ceil(op_mul((float)(cell + 1), length)), (float)extent);
      taps = beyond > start ? (idx)(beyond - start) : 0;
      return;
    }
    length = (THIN ? to - from : op_max(to - from, 1.0f)) / cells;
    start = from + op_mul((float)cell, length);
    taps = 2 * (p.samples == 0 && length > 0 ? (idx)lesser(ceil(length), (float)MAX_SAMPLES) : p.samples);
  }

  __device__ Tap operator[](idx i) const {
    if (PIXELS) return {(idx)start + i, 1};
    float at = start + op_mul(i / 2 + 0.5f, length) / (taps / 2);
    if (!(-1 <= at && at <= extent) || extent == 0) return {-1, 0};
    at = greater(at, 0.0f);
    idx low = lesser((idx)at, extent - 1);
    float fraction = lesser(at, (float)(extent - 1)) - low;
    return i % 2 ? Tap{lesser(low + 1, extent - 1), fraction} : Tap{low, 1 - fraction};
  }
};

DEV Values value(const Params& p, idx cell, idx channel) {
  idx region = cell / p.across / p.down;
  auto corner = [&](idx i) { return corners_load(p, region, i).lane[0]; };
  Side rows(p, corner(1), corner(3), cell / p.across % p.down, p.down, p.height);
  Side columns(p, corner(0), corner(2), cell % p.across, p.across, p.width);
  if (rows.taps == 0 || columns.taps == 0 || p.batch == 0) return {};
  idx image = lesser(greater(images_load(p, region).lane[0], 0ll), p.batch - 1ll);
  float total = 0;
  for (idx i = 0; i < rows.taps; i++) {
    Tap row = rows[i];
    if (row.pixel < 0) {
      total = MEAN ? total : op_max(total, 0.0f);
      continue;
    }
    for (idx j = 0; j < columns.taps; j++) {
      Tap column = columns[j];
      float term = column.pixel < 0 ? 0 : row.weight * column.weight * x_load(p, image, row.pixel, column.pixel, channel).lane[0];
      total = MEAN ? total + term : i == 0 && j == 0 ? term : op_max(total, term);
    }
  }
  return {MEAN ? total / ((float)(rows.taps / 2) * (columns.taps / 2)) : total};
}
