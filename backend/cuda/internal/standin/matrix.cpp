// The instructions of tensor cores, and the asynchronous copies that feed them. The layouts of the
// fragments are those of the PTX manual, in "Warp Level Matrix Multiply-Accumulate Instructions", whose
// groupID is a lane divided by 4 and whose threadID_in_group is the remainder.
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <vector>

#include "grid.h"

namespace {

constexpr int kChunk = 16, kBankBytes = 128;

// An element of a matrix.
struct Spot { int row, column; };

// Where the i-th element of a lane's fragment lies: in A, which has 16 rows; in B, which has a row for
// each term; and in the sums.
Spot spot_in_a(Factor factor, int lane, int i) {
  int group = lane / 4, place = lane % 4;
  if (factor == kTF32) return {i == 0 || i == 2 ? group : group + 8, i < 2 ? place : place + 4};
  return {i < 2 || (4 <= i && i < 6) ? group : group + 8, place * 2 + (i & 1) + (i < 4 ? 0 : 8)};
}

Spot spot_in_b(Factor factor, int lane, int i) {
  int group = lane / 4, place = lane % 4;
  if (factor == kTF32) return {i == 0 ? place : place + 4, group};
  return {place * 2 + (i & 1) + (i < 2 ? 0 : 8), group};
}

Spot spot_in_sums(int lane, int i) { return {i < 2 ? lane / 4 : lane / 4 + 8, lane % 4 * 2 + (i & 1)}; }

// Returns the i-th element of a fragment. Of two in one register, the first is in the low half.
float element(Factor factor, const unsigned* words, int i) {
  if (factor == kTF32) return std::bit_cast<float>(words[i] & 0xffffe000);  // The hardware ignores the rest.
  uint16_t bits = words[i / 2] >> (i % 2 * 16);
  return factor == kFloat16 ? float(std::bit_cast<_Float16>(bits)) : std::bit_cast<float>(uint32_t{bits} << 16);
}

struct Mma {
  Factor factor;
  float* sums;
  const unsigned *a, *b;
};

const char* run_mma(void* const* operands) {
  auto lanes = reinterpret_cast<Mma* const*>(operands);
  Factor factor = lanes[0]->factor;
  int terms = factor == kTF32 ? 8 : 16;
  float a[16][16], b[16][8];
  for (int lane = 0; lane < kWarp; lane++) {
    for (int i = 0; i < terms / 2; i++) {
      Spot s = spot_in_a(factor, lane, i);
      a[s.row][s.column] = element(factor, lanes[lane]->a, i);
    }
    for (int i = 0; i < terms / 4; i++) {
      Spot s = spot_in_b(factor, lane, i);
      b[s.row][s.column] = element(factor, lanes[lane]->b, i);
    }
  }
  for (int lane = 0; lane < kWarp; lane++)
    for (int i = 0; i < 4; i++) {
      Spot s = spot_in_sums(lane, i);
      for (int k = 0; k < terms; k++) lanes[lane]->sums[i] += a[s.row][k] * b[k][s.column];
    }
  matrix_products++;
  return nullptr;
}

bool is_shared_chunk(const void* address) {
  auto at = static_cast<const char*>(address);
  return running().shared_begin <= at && at + kChunk <= running().shared_end && reinterpret_cast<uintptr_t>(at) % kChunk == 0;
}

struct Ldmatrix {
  bool transposed;
  unsigned* words;
  const uint16_t* row;
};

// Lane 8 * i + r gives the address of row r of the i-th matrix. Each lane then gets two neighbouring
// elements of each matrix, or of its transpose: four lanes share a row.
const char* run_ldmatrix(void* const* operands) {
  auto lanes = reinterpret_cast<Ldmatrix* const*>(operands);
  for (int i = 0; i < 4; i++) {
    unsigned banks = 0;
    for (int r = 0; r < 8; r++) {
      if (!is_shared_chunk(lanes[8 * i + r]->row)) return "ldmatrix was not given an aligned row of shared memory";
      banks |= 1u << reinterpret_cast<uintptr_t>(lanes[8 * i + r]->row) % kBankBytes / kChunk;
    }
    if (banks != 0xff) return "the rows of an ldmatrix share a bank, which would make it slow";
    auto at = [&](int row, int column) -> unsigned {
      return lanes[0]->transposed ? lanes[8 * i + column]->row[row] : lanes[8 * i + row]->row[column];
    };
    for (int lane = 0; lane < kWarp; lane++) lanes[lane]->words[i] = at(lane / 4, lane % 4 * 2) | at(lane / 4, lane % 4 * 2 + 1) << 16;
  }
  return nullptr;
}

// A copy may happen at any time between its start and the wait for it. So its destination is spoilt
// as early as possible, and written as late as possible.
struct Copy {
  void* to;
  const void* from;  // Null for zeros.
};

struct Copies {
  std::vector<Copy> open;
  std::deque<std::vector<Copy>> batches;
};

Copies copies[kMaxThreads];

void start_copy(void* to, const void* from, bool present) {
  if (!is_shared_chunk(to) || reinterpret_cast<uintptr_t>(from) % kChunk != 0) return complain("cp.async was not given aligned chunks");
  (void)*static_cast<const volatile char*>(from);  // The address should be good even if nothing is read.
  memset(to, 0xff, kChunk);
  copies[running_thread()].open.push_back({to, present ? from : nullptr});
}

void commit_copies() {
  Copies& own = copies[running_thread()];
  own.batches.emplace_back().swap(own.open);
}

void wait_for_copies(int pending) {
  auto& batches = copies[running_thread()].batches;
  for (; batches.size() > size_t(pending); batches.pop_front())
    for (Copy c : batches.front()) c.from ? memcpy(c.to, c.from, kChunk) : memset(c.to, 0, kChunk);
}

}  // namespace

long matrix_products;

void add_matrix_instructions(Runtime& runtime) {
  runtime.mma = [](Factor factor, float* sums, const unsigned* a, const unsigned* b) {
    Mma operands = {factor, sums, a, b};
    meet_warp(run_mma, &operands);
  };
  runtime.ldmatrix = [](bool transposed, unsigned* words, const void* row) {
    Ldmatrix operands = {transposed, words, static_cast<const uint16_t*>(row)};
    meet_warp(run_ldmatrix, &operands);
  };
  runtime.start_copy = start_copy;
  runtime.commit_copies = commit_copies;
  runtime.wait_for_copies = wait_for_copies;
}

bool drop_copies(int threads) {
  bool any = false;
  for (int i = 0; i < threads; i++) {
    any |= !copies[i].open.empty();
    for (auto& batch : copies[i].batches) any |= !batch.empty();
    copies[i].open.clear();
    copies[i].batches.clear();
  }
  return any;
}
