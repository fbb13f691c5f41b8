// Rewrites what GNU C's extensions leave in a module, in terms that the rest of the compiler knows:
// the __sync and __atomic functions, empty assembly statements, and aliases. What has no such form
// stays, and is refused with its line if a kernel reaches it.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LowerAtomic.h"

using namespace llvm;

namespace {

constexpr unsigned PrivateSpace = 0, ConstantSpace = 2, LocalAndGlobalFence = 3;

// What follows `atomic_` in OpenCL C's name for the operation, or nothing.
StringRef operationName(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::Xchg: return "xchg";
  case AtomicRMWInst::Add: return "add";
  case AtomicRMWInst::Sub: return "sub";
  case AtomicRMWInst::And: return "and";
  case AtomicRMWInst::Or: return "or";
  case AtomicRMWInst::Xor: return "xor";
  case AtomicRMWInst::Min:
  case AtomicRMWInst::UMin: return "min";
  case AtomicRMWInst::Max:
  case AtomicRMWInst::UMax: return "max";
  default: return "";
  }
}

class Rewriter {
  Instruction &old;
  bool hasWideAtomics;
  IRBuilder<> builder;

  Value *callBuiltIn(const Twine &name, const Twine &mangledParameters, Type *result,
                     ArrayRef<Value *> arguments) {
    SmallVector<Type *, 3> types;
    for (Value *argument : arguments)
      types.push_back(argument->getType());
    std::string symbol = ("_Z" + Twine(name.str().size()) + name + mangledParameters).str();
    FunctionCallee callee =
        old.getModule()->getOrInsertFunction(symbol, FunctionType::get(result, types, false));
    cast<Function>(callee.getCallee())->setCallingConv(CallingConv::SPIR_FUNC);
    CallInst *call = builder.CreateCall(callee, arguments);
    call->setCallingConv(CallingConv::SPIR_FUNC);
    return call;
  }

  Value *fence() {
    return callBuiltIn("mem_fence", "j", builder.getVoidTy(), builder.getInt32(LocalAndGlobalFence));
  }

  // One of OpenCL C 1.1's atomics, which order nothing, between the fences that `order` asks for.
  // The first argument is the pointer.
  Value *atomic(StringRef operation, AtomicOrdering order, ArrayRef<Value *> arguments,
                bool isSigned = false) {
    Type *type = arguments[1]->getType();
    unsigned space = arguments[0]->getType()->getPointerAddressSpace();
    bool isWide = hasWideAtomics && type->isIntegerTy(64);
    if (operation.empty() || !(isWide || type->isIntegerTy(32)) || space == PrivateSpace ||
        space == ConstantSpace)
      return nullptr;
    std::string scalars(arguments.size(), isWide ? "ml"[isSigned] : "ji"[isSigned]);
    if (isReleaseOrStronger(order))
      fence();
    Value *found = callBuiltIn((isWide ? "atom_" : "atomic_") + operation,
                               "PU3AS" + Twine(space) + "V" + scalars, type, arguments);
    if (isAcquireOrStronger(order))
      fence();
    return found;
  }

  Value *compareExchange(AtomicCmpXchgInst &exchange) {
    Value *expected = exchange.getCompareOperand();
    Value *found = atomic("cmpxchg", exchange.getMergedOrdering(),
                          {exchange.getPointerOperand(), expected, exchange.getNewValOperand()});
    if (!found)
      return nullptr;
    Value *pair = builder.CreateInsertValue(PoisonValue::get(exchange.getType()), found, 0);
    return builder.CreateInsertValue(pair, builder.CreateICmpEQ(found, expected), 1);
  }

  // Programs write these to restrain the optimiser. Each output keeps the input that is tied to it.
  Value *emptyAssembly(CallInst &call, InlineAsm &assembly) {
    if (!StringRef(assembly.getAsmString()).trim().empty())
      return nullptr;
    Type *type = call.getType();
    Value *restraint =
        builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    if (type->isVoidTy())
      return restraint;
    Value *result = Constant::getNullValue(type);
    InlineAsm::ConstraintInfoVector constraints = assembly.ParseConstraints();
    unsigned output = 0;
    for (const InlineAsm::ConstraintInfo &constraint : constraints) {
      if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect)
        continue;
      if (constraint.hasMatchingInput()) {
        Value *input = call.getArgOperand(
            count_if(ArrayRef(constraints).take_front(constraint.MatchingInput),
                     [](const InlineAsm::ConstraintInfo &each) { return each.hasArg(); }));
        if (input->getType() != (type->isStructTy() ? type->getStructElementType(output) : type))
          return nullptr;
        result = type->isStructTy() ? builder.CreateInsertValue(result, input, output) : input;
      }
      output++;
    }
    return result;
  }

  // Null if the instruction is to stay.
  Value *replacement() {
    if (auto *call = dyn_cast<CallInst>(&old))
      return emptyAssembly(*call, *cast<InlineAsm>(call->getCalledOperand()));
    if (auto *update = dyn_cast<AtomicRMWInst>(&old)) {
      AtomicRMWInst::BinOp operation = update->getOperation();
      return atomic(operationName(operation), update->getOrdering(),
                    {update->getPointerOperand(), update->getValOperand()},
                    operation == AtomicRMWInst::Min || operation == AtomicRMWInst::Max);
    }
    if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&old))
      return compareExchange(*exchange);
    if (auto *load = dyn_cast<LoadInst>(&old))
      return atomic("or", load->getOrdering(),
                    {load->getPointerOperand(), Constant::getNullValue(load->getType())});
    if (auto *store = dyn_cast<StoreInst>(&old))
      return atomic("xchg", store->getOrdering(),
                    {store->getPointerOperand(), store->getValueOperand()});
    return cast<FenceInst>(old).getSyncScopeID() == SyncScope::SingleThread ? nullptr : fence();
  }

public:
  Rewriter(Instruction &old, bool hasWideAtomics)
      : old(old), hasWideAtomics(hasWideAtomics), builder(&old) {}

  void run() {
    // No other work-item sees private memory.
    auto *update = dyn_cast<AtomicRMWInst>(&old);
    auto *exchange = dyn_cast<AtomicCmpXchgInst>(&old);
    if (update && update->getPointerAddressSpace() == PrivateSpace) {
      lowerAtomicRMWInst(update);
    } else if (exchange && exchange->getPointerAddressSpace() == PrivateSpace) {
      lowerAtomicCmpXchgInst(exchange);
    } else if (Value *value = replacement()) {
      if (!old.getType()->isVoidTy())
        old.replaceAllUsesWith(value);
      old.eraseFromParent();
    }
  }
};

} // namespace

void rewriteGnuExtensions(Module &module, bool hasWideAtomics) {
  for (GlobalAlias &alias : module.aliases())
    alias.replaceAllUsesWith(alias.getAliasee());
  SmallVector<Instruction *> found;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function)) {
      auto *call = dyn_cast<CallInst>(&instruction);
      if (instruction.isAtomic() || (call && call->isInlineAsm()))
        found.push_back(&instruction);
    }
  for (Instruction *instruction : found)
    Rewriter(*instruction, hasWideAtomics).run();
}
