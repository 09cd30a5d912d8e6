// Updates collide only within a line along the axis. So a line's threads each read all of its
// indices in order, and merge the updates that land on their own share of the positions.

KERNEL {
  await_turn();
  idx i = (idx)blockIdx.x * THREADS + thread();
  idx line = i % p.lines, share = i / p.lines;
  if (share >= p.shares) return;
  for (idx j = 0; j < p.length; j++) {
    idx at = resolve(p, index_load(p, line, j).lane[0]);
    if (at < 0) return;
    if ((at & (p.shares - 1)) != share) continue;
    out_store(p, line, at, {merge(out_load(p, line, at).lane[0], x_load(p, line, j).lane[0])});
  }
}
