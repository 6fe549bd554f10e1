#include "colonnade/encodings/values/quantum.h"

#include <algorithm>
#include <cmath>

namespace colonnade {
namespace {

constexpr double kTolerance = 0x1p-50;  // relative: a few roundings
constexpr double kMostSteps = 0x1p36;

// The least whole number that makes `ratio` whole, by its continued fraction, or zero if it is so large that chance
// would explain it.
double DenominatorOf(double ratio) {
  double denominator = 1;
  for (double before = 0, rest = ratio;
       ratio * denominator < kMostSteps && ratio * denominator * denominator < 0x1p47;) {
    const double product = ratio * denominator;
    if (std::abs(product - std::rint(product)) <= kTolerance * product) return denominator;
    if (rest == std::floor(rest)) break;
    rest = 1 / (rest - std::floor(rest));
    before = std::exchange(denominator, std::floor(rest) * denominator + before);
  }
  return 0;
}

size_t ExactUnder(Quantum quantum, std::span<const double> sample) {
  return std::ranges::count_if(sample, [&](double value) {
    return std::rint(value * quantum.per_unit()) * quantum.factor / quantum.divisor == value;
  });
}

}  // namespace

std::optional<Quantum> FindQuantum(std::span<double> sample) {
  std::ranges::sort(sample);
  sample = sample.first(std::ranges::unique(sample).begin() - sample.begin());
  if (sample.size() < 8) return std::nullopt;
  double steps = 1;  // in the least value
  size_t confirmed = 0;
  size_t missed = 0;
  for (const double value : sample) {
    const double finer = DenominatorOf(value / sample[0] * steps);
    if (finer == 0 && ++missed > sample.size() / 8) return std::nullopt;
    confirmed = finer == 1 ? confirmed + 1 : finer == 0 ? confirmed : 0;
    steps *= std::max(finer, 1.0);
  }
  const double step = sample[0] / steps;
  if (confirmed < 3 || step < 2 / kMostQuanta || step > kMostQuanta / 2) return std::nullopt;

  // The very factor or divisor that made the values leaves none to correct. It is within a few places of this one.
  Quantum best = {.factor = step};
  size_t most = 0;
  for (const int64_t nudge : {0, 1, -1, 2, -2}) {
    const auto nudged = [&](double x) { return std::bit_cast<double>(std::bit_cast<int64_t>(x) + nudge); };
    for (const Quantum quantum : {Quantum{.divisor = nudged(steps / sample[0])}, Quantum{.factor = nudged(step)}}) {
      if (const size_t exact = ExactUnder(quantum, sample); exact > most)
        std::tie(best, most) = std::pair(quantum, exact);
    }
  }
  return best;
}

}  // namespace colonnade
