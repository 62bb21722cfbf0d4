// No choice suits the current device. what() gives each one's reason.
struct NoChoice : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

// What dispatch "returns" for keys that have no choice, and so no callable to ask.
struct NeverReturned {
  template <class T>
  [[noreturn]] operator T() const {
    std::abort();
  }
};

// The rows that suit one device and this unit's image for it, best first.
template <class Tuning>
struct Suited {
  int count;
  int positions[kSpan<Tuning>.count + 1];  // never empty
};

// The probe's argument depends on the tuning, so that only a unit which dispatches has that kernel.
template <class Tuning>
constexpr int kProbe = 0;

template <class Tuning>
static Suited<Tuning> query_suited(int device) {
  Suited<Tuning> suited{};
  const Target image = query_image<kProbe<Tuning>>(device);
  const Arch gpu = current_arch();
  constexpr Span span = kSpan<Tuning>;
  for (int position = span.first; image.cc != 0 && position < span.first + span.count; ++position) {
    if (suits(Tuning::Table_::rows_[position], gpu, image)) {
      suited.positions[suited.count++] = position;
    }
  }
  return suited;
}

// The chosen row's position in the table, or -1.
template <class Tuning>
static inline int choose(const SizesOf<Tuning>& sizes) {
  const Suited<Tuning>& suited = PerDevice<Suited<Tuning>, query_suited<Tuning>>::current();
  for (int i = 0; i < suited.count; ++i) {
    if (admits_sizes(Tuning::Table_::rows_[suited.positions[i]], sizes)) return suited.positions[i];
  }
  return -1;
}

template <class Row>
static std::string objection(const Row& row, const Arch& gpu, Target image) {
  using std::to_string;
  if (const Feature feature = lacking(row, image); feature != Feature{}) {
    return std::string("the image lacks ") + name_of(feature);
  }
  if (!admits_gpu(row, gpu.cc)) return "it is for other GPUs";
  if (row.threads > kMaxThreadsPerBlock) return to_string(row.threads) + " threads are too many";
  if (row.shared_memory > gpu.max_shared_memory_per_block) {
    return to_string(row.shared_memory) + " bytes of shared memory exceed the limit of " +
           to_string(gpu.max_shared_memory_per_block);
  }
  if (const int resident = resident_blocks(row, gpu); resident < row.blocks) {
    return "an SM holds " + to_string(resident) + " of its blocks, not " + to_string(row.blocks);
  }
  return "it is for other sizes";
}

template <class Tuning>
[[noreturn]] static void raise_no_choice([[maybe_unused]] const SizesOf<Tuning>& sizes) {
  using Table = typename Tuning::Table_;
  std::string message = std::string("no choice of ") + Table::name_;
  for (const char* key : Tuning::Keys_::texts_) {
    if (key) message += std::string(", ") + key;
  }
  if constexpr (Table::size_count_ > 0) {
    for (int i = 0; i < Table::size_count_; ++i) {
      message += std::string(", ") + Table::size_names_[i] + " " + std::to_string(sizes.values[i]);
    }
  }
  constexpr Span span = kSpan<Tuning>;
  if constexpr (span.count == 0) {
    raise_gpu_error<NoChoice>(message + ": the tuning has none for these keys");
  } else {
    const Target image = query_image<kProbe<Tuning>>(0);
    if (image.cc == 0) {
      raise_gpu_error<NoChoice>(message + ": " + no_image_message<kProbe<Tuning>>());
    }
    message += " suits " + describe_current_device() + " with the image " + target_name(image);
    for (int position = span.first; position < span.first + span.count; ++position) {
      const auto& row = Table::rows_[position];
      message += "\n  choice " + std::to_string(row.index) + ": " +
                 objection(row, current_arch(), image);
    }
    raise_gpu_error<NoChoice>(message);
  }
}

// Calls the function with the choice at `position`, which is one of `count` from `first` on.
template <class Tuning, int first, int count, class Function>
static inline decltype(auto) call_with([[maybe_unused]] int position, Function& function) {
  if constexpr (count == 1) {
    return function(Choice<Tuning, first>{});
  } else {
    constexpr int half = count / 2;
    if (position < first + half) return call_with<Tuning, first, half>(position, function);
    return call_with<Tuning, first + half, count - half>(position, function);
  }
}

}  // namespace detail

// Calls function(choice) with the first choice that this unit's image has the features for, and
// that fits the current device. Returns what it returns, or throws NoChoice.
//
// Make a caller in a header static. The linker merges templates and inline functions across
// translation units, and one unit would then launch another's kernels.
template <class Tuning, class Function>
static inline decltype(auto) dispatch(
    const detail::SizesOf<Tuning>& sizes, [[maybe_unused]] Function&& function) {
  constexpr detail::Span span = detail::kSpan<Tuning>;
  if constexpr (span.count == 0) {
    detail::raise_no_choice<Tuning>(sizes);
    return detail::NeverReturned{};
  } else {
    const int position = detail::choose<Tuning>(sizes);
    if (position < 0) detail::raise_no_choice<Tuning>(sizes);
    return detail::call_with<Tuning, span.first, span.count>(position, function);
  }
}

template <class Tuning, class Function>
static inline decltype(auto) dispatch(Function&& function) {
  return dispatch<Tuning>(detail::SizesOf<Tuning>{}, function);
}

// As dispatch, but returns whether it called the function.
template <class Tuning, class Function>
static inline bool try_dispatch(
    [[maybe_unused]] const detail::SizesOf<Tuning>& sizes, [[maybe_unused]] Function&& function) {
  constexpr detail::Span span = detail::kSpan<Tuning>;
  if constexpr (span.count == 0) {
    return false;
  } else {
    const int position = detail::choose<Tuning>(sizes);
    if (position < 0) return false;
    const auto without_result = [&](auto choice) { static_cast<void>(function(choice)); };
    detail::call_with<Tuning, span.first, span.count>(position, without_result);
    return true;
  }
}

template <class Tuning, class Function>
static inline bool try_dispatch(Function&& function) {
  return try_dispatch<Tuning>(detail::SizesOf<Tuning>{}, function);
}
