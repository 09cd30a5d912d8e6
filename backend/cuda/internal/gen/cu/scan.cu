// LANES threads share each row. Each totals one piece of it, and then goes over that piece again,
// starting from the total of the pieces before.

KERNEL {
  __shared__ value_t totals[THREADS];
  await_turn();
  int t = thread(), lane = t % LANES;
  idx row = (idx)blockIdx.x * (THREADS / LANES) + t / LANES;
  idx first = lane * p.piece, end = row < p.rows ? lesser(first + p.piece, p.columns) : 0;

  value_t total = identity();
  if (LANES > 1) {
    for (idx col = first; col < end; col++) total = merge(total, x_load(p, row, col).lane[0]);
    totals[t] = total;
    __syncthreads();
    total = identity();
    for (int i = t - lane; i < t; i++) total = merge(total, totals[i]);
  }
  for (idx col = first; col < end; col++) {
    value_t next = merge(total, x_load(p, row, col).lane[0]);
    out_store(p, row, col, {EXCLUSIVE ? total : next});
    total = next;
  }
}
