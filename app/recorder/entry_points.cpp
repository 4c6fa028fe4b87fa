#include <cupti.h>
#include <fcntl.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <thread>

#include "recorder/activity.hpp"
#include "recorder/calls.hpp"
#include "recorder/subscription.hpp"

#define WARPSCOPE_EXPORT extern "C" __attribute__((visibility("default")))

// CUPTI's half of NVTX. No header declares it.
extern "C" CUptiResult CUPTIAPI cuptiNvtxInitialize2(void* get_export_table);

namespace warpscope::recorder {
namespace {

constexpr long flush_period_ms = 200;
constexpr long last_flush_limit_ms = 2000;
constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

/// A child made by fork has these too, but neither our thread nor a usable CUDA.
pid_t recorded_process = 0;
sem_t finish_wanted;
std::atomic<bool> finished;

void sleep_ms(long ms) {
  const timespec length{0, ms * 1'000'000};
  nanosleep(&length, nullptr);
}

/// Keeps the file current, so that even SIGKILL loses little, and makes the last flush.
void keep_flushing() {
  for (;;) {
    timespec deadline{};
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += flush_period_ms * 1'000'000;
    deadline.tv_sec += deadline.tv_nsec / 1'000'000'000;
    deadline.tv_nsec %= 1'000'000'000;
    if (sem_timedwait(&finish_wanted, &deadline) == 0) break;
    flush(false);
  }
  flush(true);
  write_entry(Type::end, {});
  finished = true;
}

/// Safe in a signal handler. It gives up in the end, since a crashed thread may hold a lock that flushing needs.
void finish(long limit_ms) {
  if (getpid() != recorded_process) return;
  sem_post(&finish_wanted);
  for (long waited_ms = 0; !finished && waited_ms < limit_ms; ++waited_ms) sleep_ms(1);
}

void on_fatal_signal(int number) {
  struct sigaction current{};
  sigaction(number, nullptr, &current);
  // A handler that the program installed later may pass its signals on to us, and mean to carry on.
  const bool is_fault = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
  if (current.sa_handler != on_fatal_signal && !is_fault) return;
  finish(last_flush_limit_ms);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

void start_flushing_thread() {
  sigset_t all, before;  // The program's signals must go to the program's threads.
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(keep_flushing).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void start_recording_program() {
  const char* folder = std::getenv(folder_variable);
  if (folder == nullptr) return;
  std::string path = std::string(folder) + "/" + std::to_string(getpid()) + "-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return;
  if (const char* refusal = start(file)) {
    write_entry(Type::failure, refusal);
    return;
  }
  recorded_process = getpid();
  sem_init(&finish_wanted, 0, 0);
  start_flushing_thread();
  std::atexit([] { finish(30 * last_flush_limit_ms); });
  for (const int number : fatal_signals) {
    struct sigaction current{};
    if (sigaction(number, nullptr, &current) == 0 && current.sa_handler == SIG_DFL)
      std::signal(number, on_fatal_signal);
  }
}

const char* end_recording(std::uint64_t* bytes) {
  static std::string log;
  log = stop();
  *bytes = log.size();
  return log.data();
}

}  // namespace

/// The driver calls this as CUDA starts, where CUDA_INJECTION64_PATH names this library.
WARPSCOPE_EXPORT int InitializeInjection() {
  static std::once_flag once;
  std::call_once(once, start_recording_program);
  return 1;
}

/// NVTX calls this on its first use, where NVTX_INJECTION64_PATH names this library. That may be before CUDA starts.
WARPSCOPE_EXPORT int InitializeInjectionNvtx2(void* get_export_table) {
  InitializeInjection();
  return cuptiNvtxInitialize2(get_export_table) == CUPTI_SUCCESS ? 1 : 0;
}

WARPSCOPE_EXPORT const Interface warpscope_recorder_interface{[] { return start(); }, end_recording, stream_id, now_ns};
WARPSCOPE_EXPORT const HostTimer warpscope_recorder_host_timer{expect_host_function, now_ns, log_host_function};

}  // namespace warpscope::recorder
