#pragma once

#include <memory>

#include "backend.h"
#include "hsa/site.h"
#include "staging/buffer-pool.h"

namespace offload::hsa {

std::unique_ptr<Stream> createStream(const Site& site, std::shared_ptr<staging::BufferPool> pool);

}  // namespace offload::hsa
