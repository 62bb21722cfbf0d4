"""AMD: HIP's targets, and the clang that compiles for them."""
