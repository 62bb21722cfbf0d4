// Both ends are included.
struct Range {
  long long least, most;
};
constexpr long long kAny = 0x7fffffffffffffff;

// What {queries, heads} becomes: the tuning's sizes, of any integer types.
template <int count>
struct Sizes {
  template <class... Numbers>
  ARCHGEN_HOST_DEVICE constexpr Sizes(Numbers... numbers)
      : values{static_cast<long long>(numbers)...} {
    static_assert(sizeof...(Numbers) == count, "give the tuning's sizes, in order and in braces");
  }
  long long values[count + 1];  // never empty
};

template <class Tuning>
using SizesOf = Sizes<Tuning::Table_::size_count_>;

// The rows that a tuning has for its keys.
struct Span {
  int first, count;
};

template <class Tuning>
ARCHGEN_HOST_DEVICE static constexpr Span find_span() {
  Span span = {0, 0};
  for (const auto& row : Tuning::Table_::rows_) {
    if (Tuning::Keys_::has_(row)) {
      ++span.count;
    } else if (span.count == 0) {
      ++span.first;
    } else {
      break;
    }
  }
  return span;
}

template <class Tuning>
static constexpr Span kSpan = find_span<Tuning>();

template <class Row, int count>
struct Rows {
  Row items[count + 1];  // never empty
};

template <class Tuning>
ARCHGEN_HOST_DEVICE static constexpr auto copy_rows() {
  constexpr Span span = kSpan<Tuning>;
  Rows<typename Tuning::Table_::Row_, span.count> rows{};
  for (int i = 0; i < span.count; ++i) rows.items[i] = Tuning::Table_::rows_[span.first + i];
  return rows;
}

// The first feature that the row needs and the image lacks, or Feature{}.
template <class Row>
ARCHGEN_HOST_DEVICE static constexpr Feature lacking(const Row& row, Target image) {
  for (Feature feature : row.needs) {
    if (feature != Feature{} && !has(image, feature)) return feature;
  }
  return Feature{};
}

template <class Row>
ARCHGEN_HOST_DEVICE static constexpr bool admits_gpu(const Row& row, int cc) {
  for (const Range& range : row.gpus) {
    if (range.least <= cc && cc <= range.most) return true;
  }
  return row.gpus[0].most == 0;  // it names none
}

template <class Row, int count>
ARCHGEN_HOST_DEVICE static constexpr bool admits_sizes(
    [[maybe_unused]] const Row& row, [[maybe_unused]] const Sizes<count>& sizes) {
  if constexpr (count > 0) {
    for (int i = 0; i < count; ++i) {
      const Range range = row.sizes_[i];
      if (sizes.values[i] < range.least || sizes.values[i] > range.most) return false;
    }
  }
  return true;
}

// Registers and static shared memory are not known here, and do not count.
template <class Row>
ARCHGEN_HOST_DEVICE static constexpr int resident_blocks(const Row& row, const Arch& gpu) {
  Kernel kernel{};
  kernel.max_dynamic_shared = kOptInShared;
  return active_blocks_per_sm(gpu, kernel, row.threads, row.shared_memory);
}

// Whether the row is for that GPU and image, given the right sizes.
template <class Row>
ARCHGEN_HOST_DEVICE static constexpr bool suits(const Row& row, const Arch& gpu, Target image) {
  return lacking(row, image) == Feature{} && admits_gpu(row, gpu.cc) &&
         resident_blocks(row, gpu) >= row.blocks;
}

// Whether `better` is taken on that GPU wherever `row` could be.
template <class Table, class Row>
ARCHGEN_HOST_DEVICE static constexpr bool hides(
    const Row& better, const Row& row, const Arch& gpu, Target image) {
  if constexpr (Table::size_count_ > 0) {
    for (int i = 0; i < Table::size_count_; ++i) {
      const Range outer = better.sizes_[i], inner = row.sizes_[i];
      if (outer.least > inner.least || outer.most < inner.most) return false;
    }
  }
  if (gpu.known) return suits(better, gpu, image);
  // Its limits could be any, so only a choice that asks for no more is sure to fit.
  return lacking(better, image) == Feature{} && admits_gpu(better, gpu.cc) &&
         better.threads <= row.threads && better.shared_memory <= row.shared_memory &&
         better.blocks <= row.blocks;
}

// Whether any GPU that may load the image, next year's included, can be given that row.
template <class Tuning>
ARCHGEN_HOST_DEVICE static constexpr bool can_be_chosen(int position, Target image) {
  using Table = typename Tuning::Table_;
  const auto& row = Table::rows_[position];
  if (lacking(row, image) != Feature{} || row.threads > kMaxThreadsPerBlock) return false;
  for (int cc = image.cc; cc == image.cc || cc <= kBeyondNewest; ++cc) {
    if (!admits_gpu(row, cc) || !may_load(image, cc)) continue;
    const Arch gpu = arch(cc);
    bool is_chosen = !gpu.known || suits(row, gpu, image);
    for (int better = kSpan<Tuning>.first; is_chosen && better < position; ++better) {
      is_chosen = !hides<Table>(Table::rows_[better], row, gpu, image);
    }
    if (is_chosen) return true;
  }
  return false;
}

namespace {

// A template that is given this address belongs to one translation unit. An unnamed namespace is
// not enough: nvcc names it after the source file, so two builds of that file would share it.
ARCHGEN_HOST_DEVICE static void this_unit() {}

// A kernel that has this as a template argument belongs to one translation unit, as its images do.
// Otherwise the linker could merge it with another unit's copy, in which it is empty.
template <class Tuning, int position_, void (*)() = this_unit>
struct Choice : Tuning::Table_::template Values_<position_> {
  static constexpr bool compiled_here =
      ARCHGEN_ARCH == 0 || can_be_chosen<Tuning>(position_, ARCHGEN_DETAIL_TARGET);
};

}  // namespace
}  // namespace detail

// The index of the choice that the GPU gets from code built for `image`; -1 if none suits, or if
// the GPU cannot load it. An Arch with no limits is given the smallest known ones.
template <class Tuning>
ARCHGEN_HOST_DEVICE static constexpr int choice_index(
    const Arch& gpu, Target image, const detail::SizesOf<Tuning>& sizes = {}) {
  if (!detail::may_load(image, gpu.cc)) return -1;
  const Arch limits = gpu.max_threads_per_sm > 0 ? gpu : detail::smallest_arch(gpu.cc);
  constexpr int count = detail::kSpan<Tuning>.count;
  // A copy, since nvcc lets code that a device may run read the table only at compile time.
  constexpr auto rows = detail::copy_rows<Tuning>();
  for (int i = 0; i < count; ++i) {
    const auto& row = rows.items[i];
    if (detail::admits_sizes(row, sizes) && detail::suits(row, limits, image)) return row.index;
  }
  return -1;
}
