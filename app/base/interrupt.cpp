#include "base/interrupt.hpp"

#include <semaphore.h>

#include <array>
#include <atomic>
#include <csignal>

namespace warpscope {
namespace {

constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

// Posting a semaphore is one of the few things that a signal handler may do.
sem_t woken;
std::atomic<int> caught;

void on_signal(int number) {
  caught = number;
  sem_post(&woken);
}

void replace_handlers(void (*from)(int), void (*to)(int)) {
  for (const int number : signals) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != from) continue;  // A signal that is ignored, as under nohup, stays so.
    action.sa_handler = to;
    action.sa_flags = SA_RESTART | SA_RESETHAND;  // A second one ends us at once.
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

Interrupt::Interrupt() {
  sem_init(&woken, 0, 0);
  replace_handlers(SIG_DFL, on_signal);
  waiter_ = std::thread([this] {
    while (sem_wait(&woken) != 0) continue;
    source_.request_stop();
  });
}

Interrupt::~Interrupt() {
  replace_handlers(on_signal, SIG_DFL);
  sem_post(&woken);
  waiter_.join();
  if (caught != 0) std::raise(caught);
}

}  // namespace warpscope
