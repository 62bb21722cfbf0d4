// The index of the first stride that does not span the dimension before it, or -1.
ARCHGEN_HOST_DEVICE static constexpr int tma_first_short_stride(const TensorMapSpec& spec) {
  unsigned long long step_bits = tma_type(spec.data_type).bits;
  for (int i = 0; i < spec.rank - 1; ++i) {
    const unsigned long long stride_bits = spec.global_strides[i] * 8;
    // A division, since the product could overflow.
    if (stride_bits / spec.global_dim[i] < step_bits) return i;
    step_bits = stride_bits;
  }
  return -1;
}

// Whether it is what ragged_tensor_map makes, which overlaps on purpose.
ARCHGEN_HOST_DEVICE static constexpr bool tma_is_ragged(const TensorMapSpec& spec) {
  const unsigned long long bits = tma_type(spec.data_type).bits;
  const unsigned long long row_bytes = spec.global_dim[0] * bits / 8;
  return spec.rank == 4 && spec.global_strides[0] == row_bytes &&
         spec.global_strides[1] == XLargeN * bits / 8 - row_bytes &&
         spec.global_strides[2] == row_bytes;
}
