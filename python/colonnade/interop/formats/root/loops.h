// The loops over rows for the PyROOT back end, compiled by ROOT's interpreter. Names only ever arrive as arguments.
#include <TLeaf.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <array>
#include <cstring>
#include <functional>
#include <stdexcept>

#pragma cling optimize(2)

namespace colonnade_root {

// A batch of one branch: the lengths at each depth of lists or strings, and the innermost values.
struct Flat {
  std::vector<std::vector<std::int64_t>> lengths;
  std::vector<unsigned char> bytes;
  std::vector<std::size_t> next_length;
  std::size_t next_byte = 0;

  explicit Flat(int depth) : lengths(depth), next_length(depth) {}
  void clear() {
    for (auto& level : lengths) level.clear();
    for (auto& next : next_length) next = 0;
    bytes.clear();
    next_byte = 0;
  }
  void set_lengths(int depth, std::uintptr_t from, std::size_t count) {
    lengths[depth].assign(reinterpret_cast<std::int64_t*>(from), reinterpret_cast<std::int64_t*>(from) + count);
  }
  void set_bytes(std::uintptr_t from, std::size_t size) { append(reinterpret_cast<void*>(from), size); }
  void copy_lengths(int depth, std::uintptr_t to) const {
    std::copy(lengths[depth].begin(), lengths[depth].end(), reinterpret_cast<std::int64_t*>(to));
  }
  void copy_bytes(std::uintptr_t to) const {
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<unsigned char*>(to));
  }
  std::size_t length_count(int depth) const { return lengths[depth].size(); }
  std::size_t byte_count() const { return bytes.size(); }

  void append(const void* from, std::size_t size) {
    auto* first = static_cast<const unsigned char*>(from);
    bytes.insert(bytes.end(), first, first + size);
  }
  std::int64_t take_length(int depth) { return lengths[depth][next_length[depth]++]; }
  const char* take(std::size_t size) {
    next_byte += size;
    return reinterpret_cast<const char*>(bytes.data()) + next_byte - size;
  }

  template <class T>
  void put(const T& value, int) {
    append(&value, sizeof value);
  }
  void put(const std::string& text, int depth) {
    lengths[depth].push_back(text.size());
    append(text.data(), text.size());
  }
  template <class T>
  void put(const std::vector<T>& items, int depth) {
    lengths[depth].push_back(items.size());
    for (const T& item : items) put(item, depth + 1);
  }
  template <class T, std::size_t N>
  void put(const std::array<T, N>& items, int depth) {
    for (const T& item : items) put(item, depth);
  }

  template <class T>
  void get(T& value, int) {
    std::memcpy(&value, take(sizeof value), sizeof value);
  }
  void get(std::string& text, int depth) {
    auto size = take_length(depth);
    text.assign(take(size), size);
  }
  template <class T>
  void get(std::vector<T>& items, int depth) {
    items.clear();
    for (auto left = take_length(depth); left; --left) {
      T item;
      get(item, depth + 1);
      items.push_back(std::move(item));
    }
  }
  template <class T, std::size_t N>
  void get(std::array<T, N>& items, int depth) {
    for (T& item : items) get(item, depth);
  }
};

inline void load(TBranch* branch, Long64_t row) {
  if (branch->GetEntry(row) < 0) throw std::runtime_error(std::string("cannot read branch ") + branch->GetName());
}

// `items` is how many values one element of a list has, or zero if the leaf is not a list.
inline void read_leaf(TLeaf* leaf, int items, bool text, Long64_t start, Long64_t stop, Flat& flat) {
  for (auto row = start; row < std::min(stop, leaf->GetBranch()->GetEntries()); ++row) {
    if (items) load(leaf->GetLeafCount()->GetBranch(), row);
    load(leaf->GetBranch(), row);
    const void* values = leaf->GetValuePointer();
    std::size_t count = text ? std::strlen(static_cast<const char*>(values)) : leaf->GetLen();
    if (text || items) flat.lengths[0].push_back(text ? count : count / items);
    flat.append(values, text ? count : count * leaf->GetLenType());
  }
}

template <class T>
void read_object(TBranch* branch, Long64_t start, Long64_t stop, Flat& flat) {
  T value, *address = &value;
  branch->SetAddress(&address);
  std::shared_ptr<void> detach(nullptr, [&](void*) { branch->ResetAddress(); });
  for (auto row = start; row < std::min(stop, branch->GetEntries()); ++row) {
    load(branch, row);
    flat.put(value, 0);
  }
}

template <class T>
void read_field(ROOT::RNTupleReader& reader, const std::string& name, Long64_t start, Long64_t stop, Flat& flat) {
  auto view = reader.GetView<T>(name);
  for (auto row = start; row < stop; ++row) flat.put(view(row), 0);
}

class TreeWriter {
 public:
  // The directory owns the tree.
  TreeWriter(TDirectory* directory, const char* name) : tree_(new TTree(name, "", 99, directory)) {
    tree_->SetAutoSave(0);
  }

  // `size` is the bytes of a row or, with a counter, of a list's element. It is zero for text.
  void add(const char* name, const char* leaves, const std::string& counter, std::size_t size, Flat& flat) {
    auto count = std::make_shared<std::int32_t>();
    auto row = std::make_shared<std::string>(std::max<std::size_t>(size, 32), '\0');
    if (!counter.empty()) tree_->Branch(counter.c_str(), count.get(), (counter + "/I").c_str());
    TBranch* branch = tree_->Branch(name, static_cast<void*>(row->data()), leaves);
    steps_.push_back([=, &flat] {
      *count = flat.lengths.empty() ? 1 : flat.take_length(0);
      const char* before = row->data();
      std::size_t bytes = *count * std::max<std::size_t>(size, 1);
      row->assign(flat.take(bytes), bytes);
      if (row->data() != before) branch->SetAddress(row->data());
    });
  }
  void fill(Long64_t rows) {
    for (; rows; --rows) {
      for (auto& step : steps_) step();
      if (tree_->Fill() < 0) throw std::runtime_error("cannot write the tree");
    }
  }
  void finish() {
    TDirectory::TContext context(tree_->GetDirectory());
    if (tree_->Write() <= 0) throw std::runtime_error("cannot write the tree");
  }

 private:
  TTree* tree_;
  std::vector<std::function<void()>> steps_;
};

class NTupleWriter {
 public:
  template <class T>
  void add(const std::string& name, Flat& flat) {
    steps_.push_back([value = model_->MakeField<T>(name), &flat] { flat.get(*value, 0); });
  }
  void start(TDirectory* directory, const std::string& name, int compression) {
    ROOT::RNTupleWriteOptions options;
    options.SetCompression(compression);
    writer_ = ROOT::RNTupleWriter::Append(std::move(model_), name, *directory, options);
  }
  void fill(Long64_t rows) {
    for (; rows; --rows) {
      for (auto& step : steps_) step();
      writer_->Fill();
    }
  }
  void finish() {
    auto writer = std::move(writer_);
    if (writer) writer->CommitDataset();  // the destructor would only log a failure
  }

 private:
  std::unique_ptr<ROOT::RNTupleModel> model_ = ROOT::RNTupleModel::Create();
  std::unique_ptr<ROOT::RNTupleWriter> writer_;
  std::vector<std::function<void()>> steps_;
};

}  // namespace colonnade_root
