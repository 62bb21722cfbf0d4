// sm_100, sm_100f or sm_100a: code for later GPUs too, for one family, or for one chip.
enum class Variant { plain, f, a };

// What code was compiled for.
struct Target {
  int cc = 0;  // major * 10 + minor
  Variant variant = Variant::plain;
};

ARCHGEN_HOST_DEVICE constexpr bool operator==(Target a, Target b) {
  return a.cc == b.cc && a.variant == b.variant;
}

ARCHGEN_HOST_DEVICE constexpr bool operator!=(Target a, Target b) { return !(a == b); }

// The target of this compiler pass. Its `cc` is 0 in the host pass.
#define ARCHGEN_DETAIL_VARIANT \
  (ARCHGEN_DETAIL_A ? Variant::a : ARCHGEN_DETAIL_F ? Variant::f : Variant::plain)
#define ARCHGEN_DETAIL_TARGET Target{ARCHGEN_ARCH / 10, ARCHGEN_DETAIL_VARIANT}

namespace detail {

ARCHGEN_HOST_DEVICE static constexpr bool is_f_or_a(Target target, int cc) {
  return target.cc == cc && target.variant != Variant::plain;
}

}  // namespace detail
