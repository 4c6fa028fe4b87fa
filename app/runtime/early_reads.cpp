#include "runtime/early_reads.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cstdio>

#include <set>

#include "base/symbols.hpp"
#include "channel/journal.hpp"

namespace warpscope::runtime {
namespace {

constexpr std::uint64_t page_bytes = 4096;
constexpr std::size_t max_guarded_bytes = 1 << 20;
constexpr unsigned max_launches_of_a_kernel = 8;
constexpr unsigned max_copies = 256;

/// What the signal handler knows of a guard. Its pages stay after the guard, for a fault that was already under way.
struct Slot {
  std::atomic<std::uint64_t> begin, end;
  std::atomic<bool> is_taken;
  std::atomic<unsigned> read_count;
  std::array<channel::MemoryFault, 8> reads;
};
constinit std::array<Slot, 64> slots{};

bool protect(std::uint64_t begin, std::uint64_t end, int access) {
  return mprotect(pointer_to(begin), end - begin, access) == 0;
}

bool note_access(const channel::MemoryFault& fault) {
  bool is_ours = false;
  for (Slot& slot : slots) {
    if (fault.address < slot.begin || fault.address >= slot.end) continue;
    is_ours = true;
    if (!fault.is_write && slot.read_count < slot.reads.size())
      slot.reads[slot.read_count++ % slot.reads.size()] = fault;
  }
  const std::uint64_t page = fault.address / page_bytes * page_bytes;
  return is_ours && protect(page, page + page_bytes, PROT_READ | PROT_WRITE);
}

/// A system call fails on a protected page rather than fault, so the pages that one is given are opened first.
void open_pages(const void* first, std::size_t bytes) {
  for (const Slot& slot : slots)
    if (slot.is_taken && address_of(first) < slot.end && address_of(first) + bytes > slot.begin)
      protect(slot.begin, slot.end, PROT_READ | PROT_WRITE);
}

/// A kernel that fences for the whole system means the host to read while it runs.
bool talks_to_host(const ptx::Kernel& kernel) {
  return std::ranges::any_of(kernel.code, [](const ptx::Instruction& instruction) {
    return instruction.has("sys") || (instruction.opcode == ptx::Opcode::st && instruction.has("volatile") &&
                                      instruction.space() != ptx::Space::shared);
  });
}

template <typename Function>
Function* from_libc(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

std::vector<std::shared_ptr<Guard>> Guard::for_work(const Work& work, const Memory& memory, int device) {
  static auto& launches = *new std::map<const Program*, unsigned>;
  static unsigned copies = 0;
  std::vector<std::shared_ptr<Guard>> guards;
  const auto add = [&](const AllocationPtr& allocation, std::uint64_t offset, std::uint64_t bytes,
                       const std::string& writer) {
    const auto* slot = std::ranges::find_if(slots, [](const Slot& other) { return !other.is_taken; });
    if (!allocation || !allocation->host_view || slot == slots.end()) return;
    bytes = std::min({bytes, allocation->bytes.size() - offset, max_guarded_bytes});
    guards.push_back(std::make_shared<Guard>(allocation, allocation->bytes.subspan(offset, bytes), writer,
                                             std::holds_alternative<Copy>(work), slot - slots.begin()));
  };

  if (const auto* copy = std::get_if<Copy>(&work);
      copy != nullptr && copy->to.allocation && copy->to.allocation->host_view && copies++ < max_copies)
    add(copy->to.allocation, copy->to.first - copy->to.allocation->bytes.data(), copy->extent.width,
        "an asynchronous copy");
  const auto* kernel = std::get_if<KernelLaunch>(&work);
  if (kernel == nullptr || launches[kernel->program.get()]++ >= max_launches_of_a_kernel ||
      talks_to_host(kernel->program->kernel))
    return guards;
  const std::string name = demangled(kernel->program->kernel.symbol);
  for (const std::uint64_t address : kernel->words()) {
    if (const AllocationPtr allocation = memory.find(pointer_to(address), device))
      add(allocation, address - allocation->address, max_guarded_bytes, name);
  }
  for (const AllocationPtr& variable : memory.managed_variables()) add(variable, 0, max_guarded_bytes, name);
  return guards;
}

Guard::Guard(AllocationPtr allocation, std::span<std::byte> bytes, std::string writer, bool writes_all,
             std::size_t slot)
    : allocation_(std::move(allocation)),
      bytes_(bytes),
      writer_(std::move(writer)),
      writes_all_(writes_all),
      slot_(slot) {
  channel::on_memory_fault(note_access);
  const std::uint64_t first = allocation_->address + (bytes.data() - allocation_->bytes.data());
  Slot& own = slots[slot];
  own.read_count = 0;
  own.end = 0;
  own.begin = first / page_bytes * page_bytes;
  own.end = (first + bytes.size() + page_bytes - 1) / page_bytes * page_bytes;
  own.is_taken = true;
  protect(own.begin, own.end, PROT_NONE);
}

Guard::~Guard() { settle(); }

void Guard::before_work() {
  if (!is_settled() && !writes_all_) changes_.assign(bytes_.begin(), bytes_.end());
}

void Guard::after_work() {
  for (std::size_t i = 0; i < changes_.size(); ++i) changes_[i] ^= bytes_[i];
  has_run_ = true;
}

void Guard::settle() {
  static auto& reported = *new std::set<channel::Stack>;
  if (is_settled()) return;
  Slot& own = slots[slot_];
  if (allocation_->host_view) protect(own.begin, own.end, PROT_READ | PROT_WRITE);
  for (const channel::MemoryFault& read :
       std::span(own.reads).first(std::min<std::size_t>(own.read_count, own.reads.size()))) {
    const std::uint64_t in_allocation = read.address - allocation_->address;
    const std::uint64_t offset = in_allocation - (bytes_.data() - allocation_->bytes.data());
    const auto is_changed = [&] {
      const auto word = std::span(changes_).subspan(offset, std::min<std::size_t>(4, changes_.size() - offset));
      return std::ranges::any_of(word, [](std::byte change) { return change != std::byte{}; });
    };
    if (offset < bytes_.size() && (writes_all_ || (has_run_ && is_changed())) && reported.insert(read.stack).second)
      channel::append(channel::HostFinding{
          channel::HostMistake::early_read, read.stack,
          fmt::format("Host code reads byte {} of {} memory, which {} writes, without having waited for it. The value "
                      "may be the old one: synchronize first.",
                      in_allocation, allocation_->kind == MemoryKind::managed ? "managed" : "pinned", writer_)});
  }
  own.is_taken = false;
  allocation_.reset();
  changes_ = {};
}

extern "C" {

ssize_t read(int file, void* bytes, size_t count) {
  static auto* const next = from_libc<ssize_t(int, void*, size_t)>("read");
  return open_pages(bytes, count), next(file, bytes, count);
}

ssize_t write(int file, const void* bytes, size_t count) {
  static auto* const next = from_libc<ssize_t(int, const void*, size_t)>("write");
  return open_pages(bytes, count), next(file, bytes, count);
}

ssize_t writev(int file, const iovec* parts, int count) {
  static auto* const next = from_libc<ssize_t(int, const iovec*, int)>("writev");
  for (const iovec& part : std::span(parts, std::max(count, 0))) open_pages(part.iov_base, part.iov_len);
  return next(file, parts, count);
}

size_t fread(void* items, size_t size, size_t count, FILE* file) {
  static auto* const next = from_libc<size_t(void*, size_t, size_t, FILE*)>("fread");
  return open_pages(items, size * count), next(items, size, count, file);
}

size_t fwrite(const void* items, size_t size, size_t count, FILE* file) {
  static auto* const next = from_libc<size_t(const void*, size_t, size_t, FILE*)>("fwrite");
  return open_pages(items, size * count), next(items, size, count, file);
}
}

}  // namespace warpscope::runtime
