// The geometry of a sliding window. Data with fewer than three spatial axes lacks the first.

struct Cell { idx n, z, y, x; };

// The coordinates of a pixel of the result.
DEV Cell cell_of(const Params& p, idx pixel) {
  Cell c = {pixel / p.cells_x, 0, 0, pixel % p.cells_x};
  if (SPACE > 1) c = {c.n / p.cells_y, 0, c.n % p.cells_y, c.x};
  if (SPACE > 2) c = {c.n / p.cells_z, c.n % p.cells_z, c.y, c.x};
  return c;
}

// Where in the data one element of a cell's window lies.
DEV Cell tap_of(const Params& p, Cell c, uidx tap) {
  idx z = SPACE > 2 ? tap / SIZE_X / SIZE_Y : 0, y = SPACE > 1 ? tap / SIZE_X - z * SIZE_Y : 0, x = tap % SIZE_X;
  return {c.n, SPACE > 2 ? c.z * STRIDE_Z - p.pad_z + z * DILATION_Z : 0,
          SPACE > 1 ? c.y * STRIDE_Y - p.pad_y + y * DILATION_Y : 0, c.x * STRIDE_X - p.pad_x + x * DILATION_X};
}

DEV bool inside(const Params& p, Cell c) {
  return (uidx)c.x < (uidx)p.extent_x && (SPACE < 2 || (uidx)c.y < (uidx)p.extent_y) &&
         (SPACE < 3 || (uidx)c.z < (uidx)p.extent_z);
}

// Small windows are unrolled, so that all of their loads are in flight at once.
constexpr int TAPS_AT_ONCE = TAPS > 0 && TAPS <= 25 ? TAPS : 7;
