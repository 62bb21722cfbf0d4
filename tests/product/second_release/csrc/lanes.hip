#include "gpu/launch_bounds.h"
#include "gpu/macros.h"

__attribute__((device, used)) int facts[] = {
    ACME_WARP_SIZE, ACME_MAX_WARP_SIZE, ACME_AMD, ACME_HAS_MFMA, ACME_HAS_WMMA, ACME_TILE};

ACME_GLOBAL void ACME_LAUNCH_BOUNDS(256, 2) two() {}
ACME_GLOBAL void ACME_LAUNCH_BOUNDS(128) one() {}
