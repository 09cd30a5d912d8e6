// Turns an index from the data into a position along an axis of p.extent elements. For a bad
// one it gives -1, and leaves the index where the host looks after waiting.
DEV idx resolve(const Params& p, int64 index) {
  int64 n = p.extent;
  if (CLAMP && n > 0) return lesser(greater(index, 0ll), n - 1);
  if (WRAP && n > 0) return op_floor_mod(index, n);
  if (-n <= index && index < n) return index < 0 ? index + n : index;
  p.fault[1] = index;
  p.fault[0] = 1;
  return -1;
}

DEV idx resolve(const Params& p, uint64 index) {
  return resolve(p, (int64)(WRAP && p.extent > 0 ? index % p.extent : lesser(index, ~0ull >> 1)));
}

template <class T> DEV idx resolve(const Params& p, T index) { return resolve(p, (int64)index); }
