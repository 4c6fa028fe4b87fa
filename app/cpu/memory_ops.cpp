#include <algorithm>

#include "cpu/reals.hpp"
#include "cpu/state.hpp"
#include "ptx/accesses.hpp"

/// The second half of every access: move the data through the pointers of Context::request.
namespace warpscope::cpu {
namespace {

[[gnu::noinline]] void log_values(Request& request) {
  rules::AccessEvent& event = *std::exchange(request.logged, nullptr);
  for_each_lane(request.valid,
                [&](unsigned lane) { std::memcpy(event.values[lane], request.pointers[lane], request.logged_bytes); });
}

template <auto Move>
void logged(Context& context, const Op& op) {
  Move(context, op);
  if (context.request.logged != nullptr) log_values(context.request);
}

/// `value` is the number of registers.
template <typename T>
void load(Context& context, const Op& op) {
  const Request& request = context.request;
  for (unsigned i = 0; i < op.value; ++i) {
    Lanes<Stored<T>> values;
    for (unsigned lane = 0; lane < 32; ++lane)
      values[lane] = to_stored(read<T>(request.pointers[lane] + i * sizeof(T)));
    commit(context.at<Stored<T>>(op.refs[i]), values, context.mask);
  }
}

template <typename T>
void store(Context& context, const Op& op) {
  const Request& request = context.request;
  for (unsigned i = 0; i < op.value; ++i) {
    const Stored<T>* values = context.at<Stored<T>>(op.refs[i]);
    for_each_lane(request.valid, [&](unsigned lane) {
      std::memcpy(request.pointers[lane] + i * sizeof(T), &values[lane], sizeof(T));
    });
  }
}

/// `ldmatrix` and `stmatrix`. Lane 8 m + r names row r of matrix m, and lane l holds two neighbours of row l / 4.
template <bool loads, bool transposes>
void move_matrices(Context& context, const Op& op) {
  for (unsigned matrix = 0; matrix < op.value; ++matrix) {
    for_each_lane(context.mask, [&](unsigned lane) {
      for (unsigned which = 0; which < 2; ++which) {
        const unsigned minor = 2 * (lane % 4) + which;
        const unsigned owner = 8 * matrix + (transposes ? minor : lane / 4);
        std::byte* const cell = context.request.pointers[owner] + 2 * (transposes ? lane / 4 : minor);
        u16& held = context.at<u16>(op.refs[matrix])[2 * lane + which];
        const bool is_valid = rules::has_lane(context.request.valid, owner);
        if (loads) held = is_valid ? read<u16>(cell) : 0;
        if (!loads && is_valid) std::memcpy(cell, &held, sizeof held);
      }
    });
  }
}

// clang-format off
template <typename T> T atomic_add(T old, T b, T /*c*/) { return old + b; }
template <typename T> T atomic_min(T old, T b, T /*c*/) { return std::min(old, b); }
template <typename T> T atomic_max(T old, T b, T /*c*/) { return std::max(old, b); }
template <typename T> T atomic_and(T old, T b, T /*c*/) { return old & b; }
template <typename T> T atomic_or(T old, T b, T /*c*/) { return old | b; }
template <typename T> T atomic_xor(T old, T b, T /*c*/) { return old ^ b; }
template <typename T> T atomic_exchange(T /*old*/, T b, T /*c*/) { return b; }
template <typename T> T atomic_swap_if(T old, T b, T c) { return old == b ? c : old; }
u32 atomic_increment(u32 old, u32 b, u32 /*c*/) { return old >= b ? 0 : old + 1; }
u32 atomic_decrement(u32 old, u32 b, u32 /*c*/) { return old == 0 || old > b ? b : old - 1; }
// clang-format on

/// Single precision flushes denormals in global memory only.
template <typename T, bool flushes>
Stored<T> atomic_add_real(Stored<T> old, Stored<T> b, Stored<T> /*c*/) {
  if constexpr (flushes) return to_stored(flush(flush(from_stored<T>(old)) + flush(from_stored<T>(b))));
  return to_stored(from_stored<T>(old) + from_stored<T>(b));
}

template <typename Half, typename Word>
Word atomic_add_halves(Word old, Word b, Word /*c*/) {
  u32 sum = 0;
  for (unsigned which = 0; which < sizeof(Word) / 2; ++which)
    sum |= nearest_half<Half>(double{half_of<Half>(old, which)} + half_of<Half>(b, which)) << (16 * which);
  return static_cast<Word>(sum);
}

/// `value` is 1 in shared memory, which no other thread of the engine can reach.
template <auto Update>
void update(Context& context, const Op& op) {
  using T = decltype(Update(0, 0, 0));
  const Source<T> b(context, op.refs[1]);
  const Source<T> c(context, op.refs[2]);
  const Lanes<std::byte*>& pointers = context.request.pointers;
  Lanes<Stored<T>> olds{};
  for (u32 left = context.request.valid; left != 0;) {
    // Lanes in a row that have one address take their turns in one exchange.
    const u32 first = left;
    std::byte* const place = pointers[rules::first_lane(first)];
    const auto take_turns = [&](T value) {
      for (left = first; left != 0 && pointers[rules::first_lane(left)] == place; left &= left - 1) {
        const unsigned lane = rules::first_lane(left);
        olds[lane] = to_stored(value);
        value = Update(value, b[lane], c[lane]);
      }
      return value;
    };
    T& plain = *reinterpret_cast<T*>(place);
    if (op.value != 0) {
      plain = take_turns(plain);
      continue;
    }
    const std::atomic_ref cell(plain);
    T old = cell.load();
    for (T next; (next = take_turns(old)) != old && !cell.compare_exchange_weak(old, next);) continue;
  }
  commit(context.at<Stored<T>>(op.refs[0]), olds, context.mask);
}

Handler atomic_handler(const Decoder& d) {
  Handler handler = nullptr;
  const auto offer = [&]<auto Update>(std::string_view word) {
    if (d.has(word)) handler = logged<update<Update>>;
  };
  with_integer(d.type(), [&]<typename T>() {
    using Word = std::make_unsigned_t<T>;
    offer.template operator()<atomic_add<Word>>("add");
    offer.template operator()<atomic_min<T>>("min");
    offer.template operator()<atomic_max<T>>("max");
    offer.template operator()<atomic_and<Word>>("and");
    offer.template operator()<atomic_or<Word>>("or");
    offer.template operator()<atomic_xor<Word>>("xor");
    offer.template operator()<atomic_exchange<Word>>("exch");
    offer.template operator()<atomic_swap_if<Word>>("cas");
  });
  if (d.type() == Type::u32) {
    offer.operator()<atomic_increment>("inc");
    offer.operator()<atomic_decrement>("dec");
  }
  with_real(d.type(), [&]<typename T>() { offer.template operator()<atomic_add_real<T, false>>("add"); });
  if (d.type() == Type::f32 && !d.has("shared")) offer.operator()<atomic_add_real<float, true>>("add");
  with_half(d.type(), [&]<typename Half>() {
    is_pair(d.type()) ? offer.template operator()<atomic_add_halves<Half, u32>>("add")
                      : offer.template operator()<atomic_add_halves<Half, u16>>("add");
  });
  return handler;
}

bool decode_atomic(Decoder& d) {
  const Handler handler = atomic_handler(d);
  if (handler == nullptr || vector_length(d.instruction()) != 1) return false;
  d.prepend(address_op(d));
  const bool returns = d.instruction().opcode == Opcode::atom;
  const Ref b = d.source(d.operand(1 + returns), d.type());
  const Ref c = d.has("cas") ? d.source(d.operand(2 + returns), d.type()) : b;
  d.append({.run = handler,
            .refs = {d.destination(returns ? d.operand(0) : Operand{}, d.type()), b, c},
            .value = d.instruction().access->space == ptx::Space::shared});
  return true;
}

Handler transfer_handler(const Decoder& d, const ptx::Access& access) {
  const bool loads = access.kind == ptx::Access::Kind::load;
  if (access.matrix && d.has("trans"))
    return loads ? logged<move_matrices<true, true>> : logged<move_matrices<false, true>>;
  if (access.matrix) return loads ? logged<move_matrices<true, false>> : logged<move_matrices<false, false>>;
  Handler handler = nullptr;
  with_transferred(d.type(), [&]<typename T>() {
    handler = loads ? fastest<logged<load<T>>>() : fastest<logged<store<std::make_unsigned_t<T>>>>();
  });
  return handler;
}

bool decode_transfer(Decoder& d) {
  const ptx::Access& access = *d.instruction().access;
  const bool loads = access.kind == ptx::Access::Kind::load;
  const std::span registers = d.parts(loads ? 0 : 1);
  if (registers.size() != vector_length(d.instruction())) return false;
  Op address = address_op(d);
  Op op{.run = transfer_handler(d, access), .value = registers.size()};
  const Type type = access.matrix ? Type::b32 : d.type();
  for (std::size_t i = 0; i < registers.size(); ++i)
    op.refs[i] = loads ? d.destination(registers[i], type) : d.source(registers[i], type);
  if (access.matrix || access.space == ptx::Space::local || access.space == ptx::Space::stack) {
    d.prepend(std::move(address));
    d.append(std::move(op));
  } else {
    quicken(d, {std::move(address), std::move(op)});
  }
  return true;
}

bool decode_parameter_load(Decoder& d) {
  const std::span registers = d.parts(0);
  if (registers.size() != vector_length(d.instruction())) return false;
  const bool is_wide = size_of(d.type()) == 8;
  for (std::size_t i = 0; i < registers.size(); ++i) {
    const Ref parameter =
        d.constant({Constant::Kind::parameter, is_wide, d.type(), d.operand(1).value + i * size_of(d.type())});
    d.copy(registers[i], parameter, d.type());
  }
  return true;
}

void print(Context& context, const Op& op) {
  Run& run = context.worker->run;
  const u32 local_bytes = run.inputs.program.kernel.local_bytes;
  const std::scoped_lock lock(run.mutex);
  for_each_lane(context.mask, [&](unsigned lane) {
    run.recording.dropped_prints |= run.recording.prints.size() == rules::max_prints;
    if (run.recording.dropped_prints) return;
    const u32 thread = context.warp->thread(lane);
    rules::Print& call =
        run.recording.prints.emplace_back(rules::Print{context.block->number, context.at<u64>(op.refs[1])[lane], thread,
                                                       rules::Clock::epoch(context.warp->clocks[lane])});
    const u64 offset = context.at<u64>(op.refs[2])[lane] - ptx::window_of(ptx::local_region) - ptx::local_base;
    if (offset < local_bytes)
      std::memcpy(call.arguments, context.block->local.data() + u64{thread} * local_bytes + offset,
                  std::min(sizeof call.arguments, local_bytes - offset));
  });
}

}  // namespace

bool decode_memory(Decoder& d) {
  const ptx::Instruction& instruction = d.instruction();
  if (instruction.opcode == Opcode::print) {
    d.append({.run = print, .refs = {Ref{}, d.source(d.operand(0), Type::b64), d.source(d.operand(1), Type::b64)}});
    return true;
  }
  if (!instruction.access) return instruction.opcode == Opcode::ld && decode_parameter_load(d);
  return instruction.access->kind == ptx::Access::Kind::atomic ? decode_atomic(d) : decode_transfer(d);
}

}  // namespace warpscope::cpu
