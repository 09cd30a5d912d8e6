// What kernels on tensor cores share. They need compute capability 8.0.
//
// The instruction mma multiplies 16 rows by 8 columns, over STEP terms, and adds the products to
// sums in float32. All 32 threads of a warp execute it together, and each holds a "fragment" of each
// matrix in its registers. In the terms of the PTX manual a thread has a group, which is its lane
// divided by 4, and a place in that group. Its four sums lie in the rows group and group + 8, and in
// the columns 2 * place and 2 * place + 1.
//
// The factors have the type factor_t: float16, bfloat16, or float32 that is rounded to TF32. They
// come from global memory by way of tiles in shared memory, in "chunks" of 16 bytes.

// Four registers of factors: the left fragment of one mma, or the right fragments of two.
struct Quad { uint32 word[4]; };

// The instructions. Any other compiler must supply them.
#ifdef __CUDACC__
DEV uint32 shared_address(const void* pointer) { return (uint32)__cvta_generic_to_shared(pointer); }

// Starts to copy a chunk into shared memory, or to write zeros there if the chunk is not present.
DEV void cp_async(void* to, const void* from, bool present) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(present ? 16 : 0) : "memory");
}

// Makes a batch of the copies that this thread has started since the last batch.
DEV void cp_async_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits until at most the latest PENDING of this thread's batches are unfinished.
template <int PENDING> DEV void cp_async_wait() { asm volatile("cp.async.wait_group %0;" ::"n"(PENDING) : "memory"); }

// Loads four matrices of 8 chunks each. Lanes 8 * i to 8 * i + 7 name the chunks of the i-th.
#define LDMATRIX(name, qualifier)                                                     \
  DEV void name(uint32 (&word)[4], const void* chunk) {                               \
    asm volatile("ldmatrix.sync.aligned.m8n8.x4" qualifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
                 : "=r"(word[0]), "=r"(word[1]), "=r"(word[2]), "=r"(word[3])         \
                 : "r"(shared_address(chunk)) : "memory");                            \
  }
LDMATRIX(ldmatrix, "")
LDMATRIX(ldmatrix_trans, ".trans")

#define MMA(name, shape, type)                                                        \
  DEV void name(float (&sums)[4], const uint32 (&a)[4], uint32 b0, uint32 b1) {       \
    asm volatile("mma.sync.aligned." shape ".row.col.f32." type "." type ".f32 "      \
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"    \
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])         \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));     \
  }
MMA(mma_f16, "m16n8k16", "f16")
MMA(mma_bf16, "m16n8k16", "bf16")
MMA(mma_tf32, "m16n8k8", "tf32")

// Rounds two numbers into one register. The instruction names the high half first.
#define CVT_PAIR(name, type)                                                          \
  DEV uint32 name(float low, float high) {                                            \
    uint32 word;                                                                      \
    asm("cvt.rn." type ".f32 %0, %1, %2;" : "=r"(word) : "f"(high), "f"(low));        \
    return word;                                                                      \
  }
CVT_PAIR(cvt_f16x2, "f16x2")
CVT_PAIR(cvt_bf16x2, "bf16x2")

DEV uint32 cvt_tf32(float x) {
  uint32 word;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(word) : "f"(x));
  return word;
}

// Returns 2 to the power x, within 2 units in the last place, or 0 if that would be denormal.
DEV float ex2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif

template <class T> constexpr bool is_bfloat16 = false;
template <> constexpr bool is_bfloat16<bfloat16> = true;

constexpr bool TF32 = sizeof(factor_t) == 4;
constexpr int PER_CHUNK = 16 / sizeof(factor_t), STEP = 2 * PER_CHUNK;
typedef Vec<factor_t, PER_CHUNK> Chunk;

DEV int lane() { return thread() % 32; }
DEV int group() { return lane() / 4; }
DEV int place() { return lane() % 4; }

DEV uint32 round_pair(float low, float high) { return is_bfloat16<factor_t> ? cvt_bf16x2(low, high) : cvt_f16x2(low, high); }

// Adds the products of 16 rows and 16 columns to two sets of sums, which lie side by side.
DEV void multiply(float (&first)[4], float (&second)[4], const Quad& left, const Quad& right) {
  constexpr auto mma = TF32 ? mma_tf32 : is_bfloat16<factor_t> ? mma_bf16 : mma_f16;
  mma(first, left.word, right.word[0], right.word[1]);
  mma(second, left.word, right.word[2], right.word[3]);
}

// A matrix in shared memory. Its rows are a multiple of 4 chunks long.
template <int ROWS, int COLUMNS>
struct Tile {
  static_assert(COLUMNS % (4 * PER_CHUNK) == 0, "a row must be a multiple of 64 bytes");
  Chunk chunks[ROWS * COLUMNS / PER_CHUNK];
};

// Returns the chunk that holds the element (top + row, left + column). The first of each pair is the
// same for a whole warp, and mostly a constant: top is a multiple of 8, and left is a multiple of a
// power of two that exceeds column.
//
// The chunks of each row are permuted ("swizzled") within spans of 8 or 4, so that what a warp reads at
// once lies in different banks: one chunk from each of 8 rows, or in TF32 two chunks from each of 4 rows
// that are neighbours or are two apart.
template <int ROWS, int COLUMNS>
DEV Chunk* chunk_at(Tile<ROWS, COLUMNS>& tile, unsigned top, unsigned left, unsigned row, unsigned column) {
  constexpr unsigned CHUNKS = COLUMNS / PER_CHUNK, SPAN = CHUNKS % 8 == 0 ? 8 : 4;
  unsigned r = row % 8, swizzle = SPAN == 8 ? (2 * r + r / 4 * 3) % 8 : r / 2;
  unsigned own = row * CHUNKS + (column / PER_CHUNK ^ swizzle), first = left / PER_CHUNK;
  return tile.chunks + (own ^ first % SPAN) + (top * CHUNKS + first / SPAN * SPAN);
}

// An element of a factor: whether it exists, and if so where it lies in global memory.
struct Element {
  bool present;
  idx offset;
};

// The threads of a block fill a tile together. The function find(row, column) returns the Element
// that belongs there, and zeros take the place of those that are not present. If WHOLE, each chunk is
// aligned and unbroken in global memory, and is copied asynchronously. Otherwise its elements are
// loaded one by one.
template <bool WHOLE, int ROWS, int COLUMNS, class Find>
DEV void fill(Tile<ROWS, COLUMNS>& tile, const factor_t* memory, Find find) {
  constexpr int CHUNKS = COLUMNS / PER_CHUNK, ACROSS = lesser(CHUNKS & -CHUNKS, 16), DOWN = THREADS / ACROSS;
  UNROLL for (int top = 0; top < ROWS; top += DOWN) {
    UNROLL for (int left = 0; left < CHUNKS; left += ACROSS) {
      int row = top + thread() / ACROSS, column = (left + thread() % ACROSS) * PER_CHUNK;
      if (ROWS % DOWN != 0 && row >= ROWS) continue;
      Chunk* to = chunk_at(tile, top, left * PER_CHUNK, row - top, column - left * PER_CHUNK);
      if constexpr (WHOLE) {
        Element e = find(row, column);
        cp_async(to, memory + (e.present ? e.offset : 0), e.present);
      } else {
        Chunk chunk;
        UNROLL for (int l = 0; l < PER_CHUNK; l++) {
          Element e = find(row, column + l);
          chunk.lane[l] = e.present ? memory[e.offset] : factor_t{};
        }
        *to = chunk;
      }
    }
  }
}

DEV Quad rounded(Quad q) {
  if (TF32) UNROLL for (int i = 0; i < 4; i++) q.word[i] = cvt_tf32(__uint_as_float(q.word[i]));
  return q;
}

// Loads the left factor for 16 rows from m, and STEP terms from k.
template <class T> DEV Quad load_left(T& tile, int m, int k) {
  Quad q;
  ldmatrix(q.word, chunk_at(tile, m, k, lane() % 16, lane() / 16 * PER_CHUNK));
  return rounded(q);
}

// Loads the right factor for 16 columns from n, and STEP terms from k, out of a tile that holds its transpose.
template <class T> DEV Quad load_right_transposed(T& tile, int k, int n) {
  Quad q;
  ldmatrix(q.word, chunk_at(tile, n, k, lane() % 8 + lane() / 16 * 8, lane() / 8 % 2 * PER_CHUNK));
  return rounded(q);
}

// Loads the same out of a tile that has a row for each term.
//
// In TF32 a thread takes the terms place and place + 4. If PAIRED, it takes 2 * place and
// 2 * place + 1, which suits a left factor that is made from the sums of another product.
template <bool PAIRED, class T> DEV Quad load_right(T& tile, int k, int n) {
  Quad q;
  if constexpr (TF32) { // The transposing load takes only elements of 16 bits.
    UNROLL for (int i = 0; i < 4; i++) {
      int term = PAIRED ? 2 * place() + i % 2 : place() + i % 2 * 4, column = i / 2 * 8 + group();
      q.word[i] = ((uint32*)chunk_at(tile, k, n, term, column))[group() % PER_CHUNK];
    }
  } else {
    ldmatrix_trans(q.word, chunk_at(tile, k, n, lane() % 16, lane() / 16 * 8));
  }
  return rounded(q);
}
