#include "runtime/cancellation.h"

#include <utility>

namespace offload {

void Cancellation::reset() {
  isAborted_ = false;
  isDropping_ = false;
  unseen_.reset();
}

void Cancellation::abort() {
  failure_ = failures::add({Status::Aborted,
                            "This data was never finished: the queue that was to write it was "
                            "aborted. Upload or fill all of it before you use it again."});
  isAborted_ = true;
}

void Cancellation::drop(std::shared_ptr<const UnseenWork> work) {
  if (isAborted_) return;
  failure_ = failures::add({Status::Aborted, "The thread that was to write this data has ended."});
  unseen_ = std::move(work);
  isDropping_ = true;
}

bool Cancellation::isUnwanted(const Command& command) const {
  if (!isAborted_) return unseen_->includes(command);
  // The checker forgets a ticket only once its queue has claimed it.
  return !command.has(Flag::Prepares) && command.opcode() != Opcode::Ticket;
}

}  // namespace offload
