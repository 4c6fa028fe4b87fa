#include "timeline/event_splitter.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include <emmintrin.h>

#include "base/error.hpp"

namespace warpscope::timeline {
namespace {

constexpr unsigned block_bytes = 1 << 20;
constexpr std::string_view blanks = " \t\r\n";
/// Room for a parser that reads a little past the end.
constexpr std::size_t padding = 128;

class Source {
 public:
  explicit Source(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw InputError("{}", std::generic_category().message(errno));
    gzbuffer(file_.get(), block_bytes / 4);
    std::error_code unknown;
    if (const std::uint64_t bytes = file_size(path, unknown); !unknown) check_size(bytes);
  }

  /// False at the end.
  bool append_to(std::string& text) {
    const std::size_t old_size = text.size();
    text.reserve(old_size + block_bytes + padding);
    text.resize(old_size + block_bytes);
    const int count = gzread(file_.get(), text.data() + old_size, block_bytes);
    int code = Z_OK;
    gzerror(file_.get(), &code);
    if (code == Z_BUF_ERROR) throw InputError("it is truncated: its compressed data ends early");
    if (code == Z_ERRNO) throw InputError("{}", std::generic_category().message(errno));
    if (count < 0) throw InputError("its compressed data is damaged");
    text.resize(old_size + count);
    total_ += count;
    check_size(total_);
    if (total_ > max_event_bytes && total_ / max_expansion > static_cast<std::uint64_t>(gzoffset(file_.get())))
      throw InputError("it unpacks to over {} times its size, which is the limit", max_expansion);
    return count > 0;
  }

 private:
  static void check_size(std::uint64_t bytes) {
    if (bytes > max_trace_bytes) throw InputError("it passes the limit of {} GiB", max_trace_bytes >> 30);
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::uint64_t total_ = 0;
};

/// A bit for each quote, backslash and bracket among up to 64 bytes.
std::uint64_t find_marks(const char* bytes, std::size_t count) {
  std::array<char, 64> last_bytes;
  if (count < last_bytes.size()) {
    last_bytes.fill(' ');
    bytes = static_cast<const char*>(std::memcpy(last_bytes.data(), bytes, count));
  }
  std::uint64_t marks = 0;
  for (int offset = 0; offset < 64; offset += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + offset));
    const __m128i curly = part | _mm_set1_epi8(0x20);  // Turns [ and ] into { and }.
    const auto is = [](__m128i text, char wanted) { return _mm_cmpeq_epi8(text, _mm_set1_epi8(wanted)); };
    marks |= std::uint64_t{static_cast<std::uint16_t>(
                 _mm_movemask_epi8(is(part, '"') | is(part, '\\') | is(curly, '{') | is(curly, '}')))}
             << offset;
  }
  return marks;
}

class Splitter {
 public:
  explicit Splitter(const std::function<void(std::string)>& take) : take_(take) {}

  std::string split(Source source) && {
    source.append_to(text_);
    if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
    text_.erase(0, text_.find_first_not_of(blanks));
    if (!text_.starts_with('{') && !text_.starts_with('[')) throw InputError("it is neither JSON nor SQLite");
    do {
      while (scan()) continue;
      if (events_end_ > 0) hand_over(events_end_);
      if (text_.size() > max_event_bytes)
        throw InputError("an event, or what is not an event, passes the limit of {} MiB", max_event_bytes >> 20);
    } while (source.append_to(text_));
    if (depth_ > 0 || in_string_) throw InputError("it is truncated: its JSON ends early");
    if (phase_ == Phase::before) throw InputError("it is JSON, but has no \"traceEvents\" list");
    return header_ + text_;
  }

 private:
  enum class Phase : std::uint8_t { before, events, after };

  bool opens_events(std::size_t at) const {
    std::string_view before(text_.data(), at);
    before = before.substr(0, before.find_last_not_of(" \t\r\n:") + 1);
    return depth_ == 1 || (depth_ == 2 && before.ends_with("\"traceEvents\""));
  }

  void drop(std::size_t count) {
    text_.erase(0, count);
    scanned_ -= count;
    events_end_ = 0;
  }

  /// Gives away the events among the first `count` bytes.
  void hand_over(std::size_t count) {
    std::string_view events(text_.data(), count);
    events.remove_prefix(std::min(events.find_first_not_of(" \t\r\n,"), count));
    std::string batch;
    batch.reserve(events.size() + padding);
    batch.append("[").append(events).append("]");
    take_(std::move(batch));
    drop(count);
  }

  /// True where it stopped at the start or end of the events, with text still to scan.
  bool scan() {
    for (std::size_t base = scanned_; base < text_.size(); base += 64) {
      for (std::uint64_t marks = find_marks(&text_[base], text_.size() - base); marks != 0; marks &= marks - 1) {
        const std::size_t at = base + std::countr_zero(marks);
        const char mark = text_[at];
        if (at < scanned_) continue;
        in_string_ ^= mark == '"';
        if (mark == '"') continue;
        if (mark == '\\') {
          scanned_ = at + 2;
        } else if (!in_string_ && bracket(mark, at)) {
          return true;
        }
      }
    }
    scanned_ = std::max(scanned_, text_.size());
    return false;
  }

  bool bracket(char mark, std::size_t at) {
    depth_ += mark == '{' || mark == '[' ? 1 : -1;
    if (phase_ == Phase::before && mark == '[' && opens_events(at)) {
      phase_ = Phase::events;
      events_depth_ = depth_;
      header_ = text_.substr(0, scanned_ = at + 1);
      drop(at + 1);
      return true;
    }
    if (phase_ != Phase::events) return false;
    if (depth_ == events_depth_) events_end_ = at + 1;
    if (depth_ >= events_depth_) return false;
    phase_ = Phase::after;
    scanned_ = at + 1;
    hand_over(at == 0 ? 0 : text_.find_last_not_of(" \t\r\n,", at - 1) + 1);
    drop(scanned_ - 1);
    return true;
  }

  const std::function<void(std::string)>& take_;
  std::string header_;
  /// What has been read and not given away; the offsets below are into it.
  std::string text_;
  std::size_t scanned_ = 0;
  std::size_t events_end_ = 0;
  Phase phase_ = Phase::before;
  std::int64_t depth_ = 0;
  std::int64_t events_depth_ = 0;
  bool in_string_ = false;
};

}  // namespace

std::string split_events(const std::filesystem::path& path, const std::function<void(std::string)>& take) {
  return Splitter(take).split(Source(path));
}

}  // namespace warpscope::timeline
