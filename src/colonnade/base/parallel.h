#pragma once

#include <cstddef>
#include <functional>

namespace colonnade {

// Zero restores the default: COLONNADE_THREADS, or the cores that this process may use.
void SetThreads(size_t count);
size_t Threads();

// Long work calls `check` now and then, from any thread. It may throw to stop the work.
void SetInterruptCheck(void (*check)());
void CheckInterrupt();

void RunInPool(size_t count, const std::function<void(size_t)>& task);

// Calls task(0) ... task(count - 1), started in that order, on the caller's thread and the pool's. Calls may nest,
// and idle threads join the inner ones. After a task throws no more start, and the error of the lowest index is
// rethrown. `bytes` is roughly the data that all the tasks handle: too little is not worth waking a thread for.
template <class Task>
void ParallelFor(size_t count, size_t bytes, const Task& task) {
  constexpr size_t kWorthSharing = size_t{256} << 10;
  if (count > 1 && bytes >= kWorthSharing && Threads() > 1) return RunInPool(count, std::cref(task));
  for (size_t index = 0; index < count; ++index) {
    if (bytes >= kWorthSharing) CheckInterrupt();
    task(index);
  }
}

// The same for tasks that wait for a network rather than compute, on more threads than there are cores.
void WaitSideBySide(size_t count, const std::function<void(size_t)>& task);

}  // namespace colonnade
