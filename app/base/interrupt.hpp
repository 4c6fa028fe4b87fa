#pragma once

#include <stop_token>
#include <thread>

namespace warpscope {

/// While one exists, Ctrl-C, SIGTERM and SIGHUP trigger its token instead of ending the process, so that compilers are
/// stopped and temporary files removed. Its destructor then ends the process by that signal. There is one at a time.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  std::stop_token token() const { return source_.get_token(); }

 private:
  std::stop_source source_;
  std::thread waiter_;
};

}  // namespace warpscope
