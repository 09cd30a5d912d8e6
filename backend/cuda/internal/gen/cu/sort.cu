// One pass of a merge sort of positions, with a thread for each element. The first pass orders
// runs of p.run elements by counting. Each later one merges pairs of runs: an element's place is
// that in its own run, plus the number in the other that come before it.

template <class T> DEV bool before(T a, idx i, T b, idx j) {
  if (a == b || (a != a && b != b)) return i < j;
  return (a < b || b != b) != DESCENDING;
}

KERNEL {
  await_turn();
  idx i = (idx)blockIdx.x * THREADS + thread();
  if (i >= p.count) return;
  idx row = i / p.columns, col = i % p.columns, n = p.columns.n;
  idx start = col / p.run * p.run, place = start;
  idx own = MERGE ? (idx)order_load(p, row, col).lane[0] : col;
  auto x = x_load(p, row, own).lane[0];

  if (MERGE) {
    idx other = (col / p.run ^ 1) * p.run;
    idx low = other, high = lesser(other + p.run, n);
    while (low < high) {
      idx middle = low + (high - low) / 2, j = (idx)order_load(p, row, middle).lane[0];
      if (before(x_load(p, row, j).lane[0], j, x, own)) low = middle + 1;
      else high = middle;
    }
    place = lesser(start, other) + (col - start) + (low - other);
  } else {
    for (idx j = start; j < lesser(start + p.run, n); j++) place += before(x_load(p, row, j).lane[0], j, x, own);
  }
  if (place < p.room) out_store(p, row, place, {own});
}
