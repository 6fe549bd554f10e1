#include "boundary.h"
#include "colonnade/base/parallel.h"

using namespace colonnade;
using namespace colonnade::c;

const char* colonnade_version() { return COLONNADE_VERSION; }

colonnade_error* colonnade_set_threads(size_t count) {
  return Guard([&] { SetThreads(count); });
}

colonnade_error* colonnade_get_threads(size_t* count) {
  return Guard([&] { *Required(count, "count") = Threads(); });
}
