#include "instruction.h"

#if defined(__x86_64__)

#include <string.h>

#include <algorithm>
#include <initializer_list>

namespace streamsim {
namespace {

constexpr greg_t kTrapFlag = 0x100, kWriteFault = 2;

// The prefixes that choose among vector instructions, as VEX numbers them.
enum Variant { kPlain, kOperandSize, kScalarSingle, kScalarDouble };
enum Map { kOneByte, kTwoByte, kThreeByte, kOther };

// An Opcode is as much of an instruction as says how wide its operand in memory is.
struct Opcode {
  unsigned map = kOneByte, code = 0, variant = kPlain;
  bool wide = false;     // the W bit
  bool partial = false;  // a mask or a broadcast may leave bytes untouched
  size_t vector = 16;

  bool within(unsigned first, unsigned last) const { return first <= code && code <= last; }
  bool among(std::initializer_list<unsigned> codes) const { return std::count(codes.begin(), codes.end(), code) > 0; }
  size_t scalar() const { return wide ? 8 : 4; }
  size_t integer() const { return !wide && variant == kOperandSize ? 2 : scalar(); }
};

Opcode decodeLegacy(const uint8_t *at, Opcode op) {
  if ((*at & 0xf0) == 0x40) op.wide = (*at++ & 8) != 0;
  if (*at == 0x0f) {
    at++;
    op.map = kTwoByte;
    if (*at == 0x38 || *at == 0x3a) op.map = *at++ == 0x38 ? kThreeByte : kOther;
  }
  op.code = *at;
  return op;
}

Opcode decode(const uint8_t *at) {
  Opcode op;
  for (; *at != 0 && strchr("\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3", *at); at++) {
    if (*at == 0x66 && op.variant == kPlain) op.variant = kOperandSize;
    if (*at == 0xf3) op.variant = kScalarSingle;
    if (*at == 0xf2) op.variant = kScalarDouble;
  }
  switch (*at) {
    case 0xc5:  // VEX, in two bytes
      return {kTwoByte, at[2], at[1] & 3U, false, false, size_t{16} << (at[1] >> 2 & 1)};
    case 0xc4:  // VEX, in three
      return {at[1] & 31U, at[3], at[2] & 3U, at[2] >= 0x80, false, size_t{16} << (at[2] >> 2 & 1)};
    case 0x62:  // EVEX
      return {at[1] & 7U, at[4], at[2] & 3U, at[2] >= 0x80, (at[3] & 0x17) != 0, size_t{16} << (at[3] >> 5 & 3)};
    default:
      return decodeLegacy(at, op);
  }
}

size_t oneByteWidth(const Opcode &op) {
  if (op.code == 0x63 || op.within(0xd8, 0xdb)) return 4;  // movsxd, and x87's floats
  if (op.within(0xdc, 0xdf)) return op.code < 0xde ? 8 : 2;
  return op.code % 2 == 0 ? 1 : op.integer();
}

size_t twoByteWidth(const Opcode &op) {
  const bool isScalar = op.variant >= kScalarSingle;
  if (op.among({0xb7, 0xbf, 0xc4})) return 2;
  if (op.within(0x40, 0x4f) || op.among({0xaf, 0xb1, 0xb8, 0xbc, 0xbd, 0xc1, 0xc3})) return op.integer();
  if (op.among({0x12, 0x13, 0x16, 0x17, 0xd6}) || (op.code == 0x7e && isScalar)) return 8;
  if (op.among({0x2a, 0x6e, 0x7e})) return op.scalar();
  if (op.among({0x2e, 0x2f})) return op.variant == kOperandSize ? 8 : 4;
  if (op.among({0x5a, 0xe6}) && op.variant != kOperandSize) return op.variant == kScalarDouble ? 8 : 4;
  if (op.among({0x10, 0x11, 0x28, 0x29, 0x2b, 0x2c, 0x2d, 0xc2, 0xc6}) || op.within(0x51, 0x5f)) {
    if (!isScalar || op.code == 0x5b) return op.vector;
    return op.variant == kScalarDouble ? 8 : 4;
  }
  const bool onIntegers = op.within(0x60, 0x7f) || op.within(0xd4, 0xfe);
  return onIntegers && op.variant != kPlain ? op.vector : 1;
}

size_t threeByteWidth(const Opcode &op) {
  if (op.among({0x18, 0x58})) return 4;  // broadcasts
  if (op.among({0x19, 0x59})) return 8;
  if (op.among({0x20, 0x23, 0x25, 0x30, 0x33, 0x35})) return op.vector / 2;  // extensions to twice the size
  if (op.among({0x21, 0x24, 0x31, 0x34})) return op.vector / 4;
  const bool multipliesAndAdds = op.within(0x98, 0x9f) || op.within(0xa8, 0xaf) || op.within(0xb8, 0xbf);
  if (multipliesAndAdds) return op.code % 2 == 0 ? op.vector : op.scalar();
  return op.within(0x38, 0x40) ? op.vector : 1;
}

// An instruction that is not known here counts as its first byte, which raises no false alarm.
size_t widthAt(uintptr_t pc) {
  const Opcode op = decode(reinterpret_cast<const uint8_t *>(pc));
  if (op.partial || op.map >= kOther) return 1;
  if (op.map == kOneByte) return oneByteWidth(op);
  return op.map == kTwoByte ? twoByteWidth(op) : threeByteWidth(op);
}

}  // namespace

FaultingInstruction faultingInstruction(const ucontext_t &context) {
  const greg_t *registers = context.uc_mcontext.gregs;
  const uintptr_t pc = registers[REG_RIP];
  return {pc, widthAt(pc), (registers[REG_ERR] & kWriteFault) != 0};
}

bool setStepping(ucontext_t &context, bool on) {
  greg_t &flags = context.uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
  return true;
}

}  // namespace streamsim

#else

streamsim::FaultingInstruction streamsim::faultingInstruction([[maybe_unused]] const ucontext_t &context) {
#if defined(__aarch64__)
  return {context.uc_mcontext.pc, 1, false};
#else
  return {0, 1, false};
#endif
}

bool streamsim::setStepping(ucontext_t & /*context*/, bool /*on*/) { return false; }

#endif
