#pragma once

namespace stand_in::kfd {

// Answers an ioctl on /dev/kfd. Gives zero or an errno.
int answer(unsigned long request, void* data);

}  // namespace stand_in::kfd
