// Rewrites what clang's extensions of C leave, in terms that OpenCL C has. The rest is refused
// later, if a kernel reaches it. passes.cpp names the pass for pipelines.

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

constexpr unsigned GenericSpace = 4;
constexpr unsigned GlobalAndLocalFence = 3;

// `parameters` are mangled.
Value *callBuiltIn(IRBuilder<> &builder, StringRef name, const Twine &parameters, Type *result,
                   ArrayRef<Value *> arguments) {
  auto types = map_to_vector(arguments, [](Value *argument) { return argument->getType(); });
  std::string symbol = ("_Z" + Twine(name.size()) + name + parameters).str();
  Module *module = builder.GetInsertBlock()->getModule();
  FunctionCallee callee =
      module->getOrInsertFunction(symbol, FunctionType::get(result, types, false));
  CallInst *call = builder.CreateCall(callee, arguments);
  if (auto *function = dyn_cast<Function>(callee.getCallee()))
    call->setCallingConv(function->getCallingConv());
  return call;
}

Value *fence(IRBuilder<> &builder) {
  return callBuiltIn(builder, "mem_fence", "j", builder.getVoidTy(),
                     builder.getInt32(GlobalAndLocalFence));
}

enum class Sign { Unsigned, Signed };

// Gives the old value, or null if OpenCL C has no such function.
Value *atomic(IRBuilder<> &builder, StringRef name, Sign sign, AtomicOrdering ordering,
              Value *pointer, SmallVector<Value *> arguments) {
  Type *type = arguments[0]->getType();
  if (!type->isIntegerTy(32) && !type->isIntegerTy(64))
    return nullptr;
  char code = (sign == Sign::Signed ? "il" : "jm")[type->isIntegerTy(64)];
  Value *generic = builder.CreateAddrSpaceCast(pointer, builder.getPtrTy(GenericSpace));
  arguments.insert(arguments.begin(), generic);
  if (isReleaseOrStronger(ordering))
    fence(builder);
  std::string parameters = "PU3AS4" + std::string(arguments.size(), code);
  Value *old = callBuiltIn(builder, name, parameters, type, arguments);
  if (isAcquireOrStronger(ordering))
    fence(builder);
  return old;
}

Value *update(IRBuilder<> &builder, AtomicRMWInst &update) {
  static constexpr std::tuple<AtomicRMWInst::BinOp, const char *, Sign> Functions[] = {
      {AtomicRMWInst::Xchg, "atom_xchg", Sign::Unsigned},
      {AtomicRMWInst::Add, "atom_add", Sign::Unsigned},
      {AtomicRMWInst::Sub, "atom_sub", Sign::Unsigned},
      {AtomicRMWInst::And, "atom_and", Sign::Unsigned},
      {AtomicRMWInst::Or, "atom_or", Sign::Unsigned},
      {AtomicRMWInst::Xor, "atom_xor", Sign::Unsigned},
      {AtomicRMWInst::Min, "atom_min", Sign::Signed},
      {AtomicRMWInst::Max, "atom_max", Sign::Signed},
      {AtomicRMWInst::UMin, "atom_min", Sign::Unsigned},
      {AtomicRMWInst::UMax, "atom_max", Sign::Unsigned}};
  for (auto [operation, name, sign] : Functions)
    if (operation == update.getOperation())
      return atomic(builder, name, sign, update.getOrdering(), update.getPointerOperand(),
                    {update.getValOperand()});
  return nullptr;
}

Value *compareExchange(IRBuilder<> &builder, AtomicCmpXchgInst &exchange) {
  Value *expected = exchange.getCompareOperand();
  Value *old = atomic(builder, "atom_cmpxchg", Sign::Unsigned, exchange.getMergedOrdering(),
                      exchange.getPointerOperand(), {expected, exchange.getNewValOperand()});
  if (!old)
    return nullptr;
  Value *pair = builder.CreateInsertValue(Constant::getNullValue(exchange.getType()), old, 0);
  return builder.CreateInsertValue(pair, builder.CreateICmpEQ(old, expected), 1);
}

// Assembly with no text only restrains the optimiser. Each output is the input that is tied to it.
Value *emptyAssembly(IRBuilder<> &builder, CallInst &call, InlineAsm &assembly) {
  if (!StringRef(assembly.getAsmString()).trim().empty())
    return nullptr;
  Value *result =
      builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
  if (call.getType()->isVoidTy())
    return result;
  result = Constant::getNullValue(call.getType());
  auto constraints = assembly.ParseConstraints();
  auto argumentsBefore = [&](int index) {
    return count_if(ArrayRef(constraints).take_front(index), [](auto &it) { return it.hasArg(); });
  };
  unsigned output = 0;
  for (InlineAsm::ConstraintInfo &constraint : constraints) {
    if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect)
      continue;
    if (constraint.hasMatchingInput()) {
      Value *input = call.getArgOperand(argumentsBefore(constraint.MatchingInput));
      auto *several = dyn_cast<StructType>(call.getType());
      if (input->getType() != (several ? several->getElementType(output) : call.getType()))
        return nullptr;
      result = several ? builder.CreateInsertValue(result, input, output) : input;
    }
    output++;
  }
  return result;
}

Value *intrinsic(IRBuilder<> &builder, IntrinsicInst &call) {
  switch (call.getIntrinsicID()) {
  case Intrinsic::annotation:
  case Intrinsic::ptr_annotation:
  case Intrinsic::var_annotation:
    return call.getArgOperand(0);
  case Intrinsic::ptrmask: {
    Value *pointer = call.getArgOperand(0);
    Value *mask = call.getArgOperand(1);
    Value *excess = builder.CreateAnd(builder.CreatePtrToInt(pointer, mask->getType()),
                                      builder.CreateNot(mask));
    return builder.CreatePtrAdd(pointer, builder.CreateNeg(excess));
  }
  default:
    return nullptr;
  }
}

// What takes the instruction's place, or null if it stays. For one with no result, any value.
Value *replacement(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  if (auto *it = dyn_cast<AtomicRMWInst>(&instruction))
    return update(builder, *it);
  if (auto *it = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return compareExchange(builder, *it);
  if (auto *it = dyn_cast<LoadInst>(&instruction); it && it->isAtomic())
    return atomic(builder, "atom_or", Sign::Unsigned, it->getOrdering(), it->getPointerOperand(),
                  {Constant::getNullValue(it->getType())});
  if (auto *it = dyn_cast<StoreInst>(&instruction); it && it->isAtomic())
    return atomic(builder, "atom_xchg", Sign::Unsigned, it->getOrdering(), it->getPointerOperand(),
                  {it->getValueOperand()});
  if (auto *it = dyn_cast<FenceInst>(&instruction);
      it && it->getSyncScopeID() != SyncScope::SingleThread)
    return fence(builder);
  if (auto *it = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic(builder, *it);
  if (auto *it = dyn_cast<CallInst>(&instruction); it && it->isInlineAsm())
    return emptyAssembly(builder, *it, *cast<InlineAsm>(it->getCalledOperand()));
  return nullptr;
}

} // namespace

bool lowerExtensions(Function &function) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (Value *value = replacement(instruction)) {
      if (!instruction.getType()->isVoidTy())
        instruction.replaceAllUsesWith(value);
      instruction.eraseFromParent();
      changed = true;
    }
  return changed;
}
