#include "ui/model/failure.hpp"

namespace warpscope::ui {

std::optional<Failure> failure_of(const std::function<void()>& job) {
  try {
    job();
    return std::nullopt;
  } catch (const Cancelled&) {
    return std::nullopt;
  } catch (const CompileError& error) {
    return Failure{error.what(), error.diagnostics()};
  } catch (const std::bad_alloc&) {
    return Failure{"this machine does not have enough memory for that launch"};
  } catch (const std::exception& error) {
    return Failure{error.what()};
  }
}

}  // namespace warpscope::ui
