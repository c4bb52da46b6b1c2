#pragma once

namespace flashgat {

/// The threads that one call may use. By default that is OpenMP's count (which follows the
/// affinity mask and OMP_NUM_THREADS) capped by the cgroup's CPU quota. It is one after
/// fork() and inside a parallel region.
int threads();

/// Sets the count for the whole process; 0 restores the default.
void set_threads(int count);

}  // namespace flashgat
