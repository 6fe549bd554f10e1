// Chooses the cascade for a run of integers. A transform must save a little more than it costs to undo.
#include <optional>

#include "colonnade/encodings/integers/delta.h"
#include "colonnade/encodings/integers/integers.h"
#include "colonnade/encodings/integers/runs.h"
#include "colonnade/encodings/integers/stride.h"
#include "colonnade/encodings/integers/tree.h"

namespace colonnade {
namespace {

struct Choice {
  float bits;  // per value
  int deltas = 0;
  uint64_t stride = 1;
  bool runs = false;
};

template <class T>
Choice ChooseDeltas(Sample<T> sample, int most) {
  Choice best = {EstimateTree<T>(sample.values())};
  while (best.deltas < most && best.bits > 0) {
    TakeDifferences(sample);
    const float bits = EstimateTree<T>(sample.values());
    if (bits > best.bits * 0.99F - (best.deltas > 0 ? 0.1F : 0)) break;
    const bool is_smooth = bits < best.bits - 2;
    best = {bits, best.deltas + 1};
    if (!is_smooth) break;
  }
  return best;
}

template <class T>
Choice ChooseOnSample(std::span<const T> values, Cascade cascade) {
  Sample<T> sample(values);
  const Choice plain = ChooseDeltas(sample, cascade.deltas);
  const T stride = cascade.stride && plain.bits > 0.5F && values.size() >= 64 ? GuessStride(sample) : 1;
  if (stride == 1) return plain;
  const Sample<T> remainders = TakeRemainders(sample, stride);
  const float bits = ChooseDeltas(sample, cascade.deltas).bits + EstimateTree<T>(remainders.values());
  return bits < plain.bits * 0.96F ? Choice{.bits = bits, .stride = stride} : plain;
}

// A sample says little about rare changes, so runs are counted in full.
template <class T>
Choice Choose(std::span<const T> values, Cascade cascade, std::optional<Runs<T>>& runs) {
  if (values.size() < Sample<T>::kLength) return {EstimateTree(values)};
  if (!cascade.runs) return ChooseOnSample(values, cascade);
  Runs<T>& found = runs.emplace(values);
  const float changes = float(found.count()) / float(values.size());
  if (found.count() == 1) return {0};
  if (changes < 1.0F / 32) return {.bits = found.Estimate(cascade.AfterRuns()), .runs = true};

  const Choice other = ChooseOnSample(values, cascade);
  if (changes > (other.deltas > 0 ? 0.6F : 0.75F)) return other;
  const float bits = found.Estimate(cascade.AfterRuns());
  // Runs are another way to write the zeros among differences, and a faster one once they are long.
  const bool wins = other.deltas == 1 ? changes < 0.25F || bits < other.bits * 0.85F
                                      : bits < other.bits * (1 - 0.12F * cascade.haste);
  return wins ? Choice{.bits = bits, .runs = true} : other;
}

template <class T>
void EncodeDeltas(std::span<const T> values, int deltas, Cascade cascade, PageWriter& out) {
  if (deltas == 0) return EncodeTree(values, cascade, out);
  EncodeDelta(values, out, [&](std::span<const T> rest) { EncodeDeltas(rest, deltas - 1, cascade, out); });
}

}  // namespace

template <class T>
void EncodeIntegers(std::span<const T> values, Cascade cascade, PageWriter& out) {
  if (!cascade.runs && !cascade.stride && cascade.deltas == 0) return EncodeTree(values, cascade, out);
  std::optional<Runs<T>> runs;
  const Choice choice = Choose(values, cascade, runs);
  if (runs && choice.runs) return runs->Encode(cascade.AfterRuns(), out);
  runs.reset();
  if (choice.stride == 1) return EncodeDeltas(values, choice.deltas, cascade, out);
  EncodeStride(
      values, T(choice.stride), out,
      [&](std::span<const T> quotients) { EncodeIntegers(quotients, cascade.AfterStride(), out); },
      [&](std::span<const T> remainders) { EncodeIntegers(remainders, cascade.Side(), out); });
}

template <class T>
float EstimateIntegers(std::span<const T> values, Cascade cascade) {
  std::optional<Runs<T>> runs;
  return Choose(values, cascade, runs).bits;
}

template void EncodeIntegers(std::span<const uint16_t>, Cascade, PageWriter&);
template void EncodeIntegers(std::span<const uint32_t>, Cascade, PageWriter&);
template void EncodeIntegers(std::span<const uint64_t>, Cascade, PageWriter&);
template float EstimateIntegers(std::span<const uint16_t>, Cascade);
template float EstimateIntegers(std::span<const uint32_t>, Cascade);
template float EstimateIntegers(std::span<const uint64_t>, Cascade);

}  // namespace colonnade
