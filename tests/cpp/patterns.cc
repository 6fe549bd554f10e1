#include <cmath>
#include <limits>

#include "colonnade/format/statistics.h"
#include "data.h"

namespace colonnade {
namespace {

// Each value is `next(previous value, random)`.
template <class T>
Pattern<T> Chain(const char* name, const std::function<T(const T&, Random&)>& next, const T& start = {}) {
  return {name, [=](size_t count, Random& random) {
            T value = start;
            return Generate<T>(count, [&](size_t) { return value = next(value, random); });
          }};
}

template <class T>
Pattern<T> Draws(const char* name, const std::function<T(Random&)>& draw) {
  return Chain<T>(name, [=](const T&, Random& random) { return draw(random); });
}

// Draws from a pool of `size` values, the earlier ones more often.
template <class T>
Pattern<T> Pool(const char* name, size_t size, const std::function<T(Random&)>& draw) {
  return {name, [=](size_t count, Random& random) {
            const auto pool = Generate<T>(size, [&](size_t) { return draw(random); });
            return Generate<T>(count, [&](size_t) { return pool[random.Below(1 + random.Below(size))]; });
          }};
}

double AwkwardFloat(Random& random) {
  using Limits = std::numeric_limits<double>;
  const double payload = std::bit_cast<double>(0x7FF0000000000001 | random.Bits());
  const double value = random.Pick(std::array{0.0, payload, Limits::quiet_NaN(), Limits::infinity(), Limits::max(),
                                              Limits::min(), Limits::denorm_min(), 1e-42, 0x1p51, 0x1p53, 1e22});
  return random.Chance(0.5) ? value : -value;
}

double Price(Random& random) { return (double(random.Below(50'000)) - 5'000) / 100; }

std::string Letters(size_t size, Random& random) {
  std::string text(size, ' ');
  for (char& letter : text) letter = "ab\0\xFF"[random.Below(4)];
  return text;
}

}  // namespace

std::vector<Pattern<uint64_t>> IntegerPatterns(size_t bits) {
  using T = uint64_t;
  const T top = T{1} << (bits - 1);
  return {
      Pool<T>("constant", 1, &Random::Bits),
      Draws<T>("noise", &Random::Bits),
      Draws<T>("around zero", [](Random& r) { return T(std::llround(30 * r.Normal())); }),
      Draws<T>("around the sign bit", [=](Random& r) { return top - 4 + r.Below(8); }),
      Draws<T>("extremes", [=](Random& r) { return r.Pick(std::array<T, 5>{0, 1, top - 1, top, ~T{0}}); }),
      Draws<T>("heavy tail", [=](Random& r) { return r.AnyWidth(bits); }),
      Draws<T>("two heavy tails", [=](Random& r) { return r.Chance(0.5) ? r.AnyWidth(bits) : ~r.AnyWidth(bits); }),
      Draws<T>("halving", [](Random& r) { return T(std::countr_zero(r.Bits())) * 1021; }),
      Draws<T>("rare spikes", [](Random& r) { return r.Chance(0.004) ? r.Bits() : 7; }),
      Draws<T>("far clusters", [=](Random& r) { return r.Chance(0.3) ? top / 3 * r.Below(6) : top + r.AnyWidth(12); }),
      Draws<T>("multiples", [=](Random& r) { return 5 + r.Below(top / 12) * 24; }),
      Draws<T>("nearly multiples", [](Random& r) { return r.Chance(0.02) ? r.Below(60'000) : r.Below(600) * 100; }),
      Pool<T>("few values", 9, &Random::Bits),
      Pool<T>("many values", 700, &Random::Bits),
      Chain<T>(
          "counter across the sign bit", [](T last, Random&) { return last + 1; }, top - 40),
      Chain<T>("wrapping deltas", [=](T last, Random& r) { return last + top / 3 * 2 + r.Below(3); }),
      Chain<T>("walk", [](T last, Random& r) { return last + r.Below(21) - 10; }),
      Chain<T>("walk with jumps", [](T last, Random& r) { return r.Chance(0.01) ? r.Bits() : last - r.Below(4); }),
      Chain<T>("short runs", [](T last, Random& r) { return r.Chance(0.2) ? r.Bits() : last; }),
      Chain<T>("long runs", [](T last, Random& r) { return last + r.Chance(0.01); }),
      {"parabola", [](size_t count, Random&) { return Generate<T>(count, [](T i) { return 3 * i * i + i; }); }},
      {"odd one last", [](size_t n, Random&) { return Generate<T>(n, [=](T i) { return i + 1 < n ? 10 * i : 3; }); }},
  };
}

std::vector<Pattern<double>> FloatPatterns() {
  using T = double;
  return {
      Draws<T>("prices", Price),
      Draws<T>("prices and awkward values", [](Random& r) { return r.Chance(0.05) ? AwkwardFloat(r) : Price(r); }),
      Draws<T>("prices and a few finer", [](Random& r) { return r.Chance(0.02) ? T(r.Below(1e6)) / 1e4 : Price(r); }),
      Draws<T>("prices and noise", [](Random& r) { return r.Chance(0.1) ? r.Normal() : Price(r); }),
      Draws<T>("products of prices", [](Random& r) { return Price(r) * 1.1; }),
      Draws<T>("tiny decimals", [](Random& r) { return T(r.Below(1000)) / 1e22; }),
      Draws<T>("integers of any size", [](Random& r) { return T(int64_t(r.AnyWidth(54)) - 9); }),
      Draws<T>("binary fractions", [](Random& r) { return std::ldexp(T(r.AnyWidth(24)) - 9, -30); }),
      Draws<T>("thirtieths", [](Random& r) { return T(r.Below(1 << 20)) / 30; }),
      Draws<T>("counts times a gain", [](Random& r) { return (T(r.Below(1 << 20)) - 5e5) * 1.5896325874e-9; }),
      Draws<T>("widened", [](Random& r) { return float(r.Normal()); }),
      Draws<T>("normal", &Random::Normal),
      Draws<T>("denormals", [](Random& r) { return std::bit_cast<T>(r.AnyWidth(52)); }),
      Draws<T>("zeros", [](Random& r) { return r.Chance(0.5) ? 0.0 : -0.0; }),
      Draws<T>("awkward values", AwkwardFloat),
      Pool<T>("few values", 20, &Random::Normal),
      Chain<T>("walk", [](T last, Random& r) { return std::round(last * 10 + 5 * r.Normal()) / 10; }),
  };
}

std::vector<Pattern<std::string>> TextPatterns() {
  using T = std::string;
  return {
      Draws<T>("empty", [](Random&) { return ""; }),
      Pool<T>("constant", 1, [](Random& r) { return Letters(11, r); }),
      Pool<T>("labels", 12, [](Random& r) { return Letters(r.Below(10), r); }),
      Pool<T>("phrases", 300, [](Random& r) { return "the same start " + Letters(r.Below(60), r); }),
      Pool<T>("long labels", 5, [](Random& r) { return T(kLongestBound - 2, 'x') + Letters(r.Below(6), r); }),
      Draws<T>("identifiers", [](Random& r) { return "id-" + std::to_string(r.Bits()); }),
      Draws<T>("a few long", [](Random& r) { return Letters(r.Chance(0.01) ? 700 : r.Below(20), r); }),
  };
}

std::vector<Pattern<uint8_t>> FlagPatterns() {
  using T = uint8_t;
  return {
      Draws<T>("none", [](Random&) { return false; }),
      Draws<T>("all", [](Random&) { return true; }),
      Draws<T>("few", [](Random& r) { return r.Chance(0.02); }),
      Draws<T>("half", [](Random& r) { return r.Chance(0.5); }),
      Draws<T>("most", [](Random& r) { return r.Chance(0.97); }),
      Chain<T>("streaks", [](T last, Random& r) { return last ^ T(r.Chance(0.01)); }),
      Chain<T>("alternate", [](T last, Random&) { return !last; }),
      {"first", [](size_t n, Random&) { return Generate<T>(n, [](size_t i) { return i == 0; }); }},
      {"last", [](size_t n, Random&) { return Generate<T>(n, [=](size_t i) { return i + 1 == n; }); }},
      {"first half", [](size_t n, Random&) { return Generate<T>(n, [=](size_t i) { return i <= n / 2; }); }},
  };
}

}  // namespace colonnade
