// Package collective runs operations in which every rank of a group takes part:
// all-reduce, all-gather, reduce-scatter and broadcast. docs/collectives.md is
// its manual.
//
// # Terms
//
// A group is a set of workers, called ranks and numbered from 0, that run one
// program. Each rank has an [Executor]. [NewGroup] makes the executors of a
// group in one process, and [Join] makes that of a process which a launcher
// such as mpirun has started. A [Transport] carries bytes between ranks. A step
// is one run of the program.
//
// # Algorithm
//
// An executor first checks that all ranks ask for the same operation
// (agree.go). If their devices have a [Library], such as NCCL, it then hands
// the work to that. Otherwise it uses a ring (ring.go), in which each rank
// sends to one neighbour and receives from the other.
//
// The ring cuts a tensor into chunks. A hop moves a chunk to the next rank, and
// a lap is the hops that take it to every rank. An all-reduce has two laps. In
// the first, each rank merges its own data into the chunk that it receives,
// with its device's kernels. In the second, the finished chunks are passed on
// unchanged.
//
// The first failure on any rank ends the group for good, and every rank gets
// that cause.
package collective
