// How much to allocate for `bytes` of data under a map that overlaps, so that no GPU faults on it.
ARCHGEN_HOST_DEVICE static constexpr unsigned long long tensor_map_allocation_bytes(
    unsigned long long bytes) {
  return bytes < TmaMinMappedBytes ? TmaMinMappedBytes : bytes;
}

// One map over rows of `row_elements` elements that loads any run of up to `tile_rows` rows and
// fills the rest of the tile with zeros. `tile_columns` is the box's width; 0 is the whole row.
// It overlaps itself, so `address` must start tensor_map_allocation_bytes(size) bytes.
ARCHGEN_HOST_DEVICE static constexpr TensorMapSpec ragged_tensor_map(
    int data_type, unsigned long long address, unsigned row_elements, unsigned tile_rows,
    unsigned tile_columns = 0, int swizzle = 0) {
  const unsigned long long bits = detail::tma_type(data_type).bits;
  const unsigned long long row_bytes = row_elements * bits / 8;
  // The offset wraps to 0 only if the size is a power of two. Any other gets a stride that
  // tensor_map_error refuses.
  const unsigned long long wrapping =
      bits & (bits - 1) ? TmaStrideLimit : XLargeN * bits / 8 - row_bytes;
  return {data_type,
          4,
          address,
          {row_elements, tile_rows, TmaDimMax, TmaDimMax},
          {row_bytes, wrapping, row_bytes},
          {tile_columns ? tile_columns : row_elements, tile_rows, 1, 1},
          {1, 1, 1, 1},
          0,
          swizzle,
          0};
}

struct RaggedCoordinates {
  int x, y, z, w;
};

// Where to load `count` rows from row `first`. A count above `tile_rows` loads a full tile, and
// one below 1 loads zeros alone. `first` must be below TmaDimMax - LargeN.
ARCHGEN_HOST_DEVICE static constexpr RaggedCoordinates ragged_coordinates(
    int first, int count, int tile_rows, int column = 0) {
  const int skip = count >= tile_rows ? 0 : count > 0 ? tile_rows - count : tile_rows;
  return {column, skip, static_cast<int>(LargeN), static_cast<int>(LargeN) - skip + first};
}
