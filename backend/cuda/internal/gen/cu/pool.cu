// The elements from first up to last, which cell i of an adaptive pool covers.
struct Range { idx first, last; };

DEV Range cover(int64 i, int64 cells, int64 extent) {
  return {(idx)(i * extent / cells), (idx)(((i + 1) * extent + cells - 1) / cells)};
}

DEV void visit(const Params& p, Cell c, idx channel, bool present, Partial (&total)[W]) {
  decltype(a_load(p, 0, 0, 0, 0, 0)) a = {};
  if (present) a = a_load(p, c.n, c.z, c.y, c.x, channel);
  idx at = (c.z * p.extent_y + c.y) * p.extent_x + c.x;
  UNROLL for (int l = 0; l < W; l++)
    total[l] = combine(total[l], present ? Partial{(acc_t)a.lane[l], at} : nothing());
}

DEV Values value(const Params& p, idx pixel, idx channel) {
  Cell cell = cell_of(p, pixel);
  Partial total[W];
  UNROLL for (int l = 0; l < W; l++) total[l] = nothing();
  idx count = 0;
  if (ADAPTIVE) {
    Range zs = cover(cell.z, p.cells_z.n, p.extent_z), ys = cover(cell.y, p.cells_y.n, p.extent_y),
          xs = cover(cell.x, p.cells_x.n, p.extent_x);
    for (idx z = zs.first; z < zs.last; z++)
      for (idx y = ys.first; y < ys.last; y++)
        for (idx x = xs.first; x < xs.last; x++, count++) visit(p, {cell.n, z, y, x}, channel, true, total);
  } else {
#pragma unroll TAPS_AT_ONCE
    for (idx tap = 0; tap < TAPS; tap++) {
      Cell c = tap_of(p, cell, tap);
      visit(p, c, channel, inside(p, c), total);
      count += COUNT_PADS ? c.z < p.padded_z && c.y < p.padded_y && c.x < p.padded_x : inside(p, c);
    }
  }
  Values v;
  UNROLL for (int l = 0; l < W; l++) v.lane[l] = conclude(total[l], count);
  return v;
}
