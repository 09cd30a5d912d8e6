// What the scheduler of threads (grid.cpp) and the matrix instructions (matrix.cpp) offer each other.
#pragma once

#include "standin.h"

constexpr int kWarp = 32, kMaxThreads = 1024;

const Kernel& running();
int running_thread();

// Makes the launch fail once its grid has ended.
void complain(const char* complaint);

// An instruction that a warp executes as one. It gets the operands of each lane, and returns a complaint or null.
using WarpInstruction = const char* (*)(void* const* operands);

// Waits until the whole warp has come to the instruction, and that has run.
void meet_warp(WarpInstruction instruction, void* operands);

void add_matrix_instructions(Runtime& runtime);

// Forgets the copies that a block has not waited for, and reports whether there were any.
bool drop_copies(int threads);

// For tests: the mma instructions that have run.
extern long matrix_products;
