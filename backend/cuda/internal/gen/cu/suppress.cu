// A block takes one class of one image, and its threads share out the boxes. In each round they find the
// best box that is still in the running, and then put out every one that it overlaps.

struct Box { float low[2], high[2]; };

DEV Box box(const Params& p, idx image, idx i) {
  Box b;
  UNROLL for (int axis = 0; axis < 2; axis++) {
    float u = boxes_load(p, image, i, axis).lane[0], v = boxes_load(p, image, i, 2 + axis).lane[0];
    b.low[axis] = CENTRED ? u - v / 2 : op_min(u, v);
    b.high[axis] = CENTRED ? u + v / 2 : op_max(u, v);
  }
  return b;
}

DEV float area(Box b) { return op_mul(b.high[0] - b.low[0], b.high[1] - b.low[1]); }

DEV bool overlaps(Box a, Box b, float most) {
  Box both;
  UNROLL for (int axis = 0; axis < 2; axis++) {
    both.low[axis] = op_max(a.low[axis], b.low[axis]);
    both.high[axis] = op_min(a.high[axis], b.high[axis]);
    if (!(both.low[axis] < both.high[axis])) return false;
  }
  return area(both) / (area(a) + area(b) - area(both)) > most;
}

// Returns whichever of two boxes is visited first. Either may be -1, for none.
DEV idx sooner(const Params& p, idx row, idx i, idx j) {
  if (i < 0 || j < 0) return greater(i, j);
  float a = scores_load(p, row, i).lane[0], b = scores_load(p, row, j).lane[0];
  return a > b || (a == b && i < j) ? i : j;
}

KERNEL {
  __shared__ idx bests[THREADS];
  await_turn();
  int t = thread();
  idx row = blockIdx.x, image = row / p.classes, kept = 0;
  bool* running = p.running + row * p.n;
  for (idx i = t; i < p.n; i += THREADS) {
    float score = scores_load(p, row, i).lane[0];
#ifdef THRESHOLDED
    running[i] = score > threshold_load(p, 0).lane[0];
#else
    running[i] = score == score;
#endif
  }
  for (; kept < p.room; kept++) {
    idx best = -1;
    for (idx i = t; i < p.n; i += THREADS)
      if (running[i]) best = sooner(p, row, best, i);
    bests[t] = best;
    __syncthreads();
    for (int half = THREADS / 2; half > 0; half /= 2) {
      if (t < half) bests[t] = sooner(p, row, bests[t], bests[t + half]);
      __syncthreads();
    }
    best = bests[0];
    __syncthreads();
    if (best < 0) break;
    if (t == 0) out_store(p, row, kept, {best});
    Box chosen = box(p, image, best);
    float most = overlap_load(p, 0).lane[0];
    for (idx i = t; i < p.n; i += THREADS)
      if (running[i] && (i == best || overlaps(box(p, image, i), chosen, most))) running[i] = false;
  }
  for (idx i = kept + t; i < p.room; i += THREADS) out_store(p, row, i, {-1});
}
