namespace {

// query(device), remembered for each device. No thread waits for another, a failure is not
// remembered, and the answers are about hardware, so they outlive cudaDeviceReset. `query` must be
// static, so that no other library shares the cache.
template <class T, T (*query)(int)>
class PerDevice {
 public:
  static const T& current() {
    const int device = current_device();
    Slot* slot = slot_of(device);
    const bool is_ready = slot && slot->state.load(std::memory_order_acquire) == kReady;
    return is_ready ? slot->value : ask(device);
  }

 private:
  enum : int { kEmpty, kFilling, kReady };
  struct Slot {
    std::atomic<int> state;
    T value;
  };

  static Slot* slot_of(int device) {
    constexpr unsigned kSlots = 64;
    static Slot slots[kSlots] = {};
    return static_cast<unsigned>(device) < kSlots ? &slots[device] : nullptr;
  }

#ifdef __GNUC__
  [[gnu::cold]]  // keeps it out of current(), which is then small enough to inline
#endif
  static const T& ask(int device) {
    static thread_local T answer{};
    answer = query(device);
    Slot* slot = slot_of(device);
    int expected = kEmpty;
    if (slot && slot->state.compare_exchange_strong(expected, kFilling)) {
      slot->value = answer;
      slot->state.store(kReady, std::memory_order_release);
    }
    return answer;
  }
};

}  // namespace
