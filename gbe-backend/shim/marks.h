// Calls that marks.cpp leaves in a program while it is still as clang wrote it. They survive
// inlining, and probes.cpp turns them into probes.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace marks {

using namespace llvm;

// Points to bytes that were never set. A variable is filled from there where it is declared.
constexpr StringLiteral Unset = "gen.unset.";
// A branch is about to depend on its argument.
constexpr StringLiteral Branch = "gen.branch.";
// Its argument is where a variable's value can always be read.
constexpr StringLiteral Home = "gen.home.";
// Only keeps its argument in memory.
constexpr StringLiteral Pin = "gen.pin.";
constexpr StringLiteral Statement = "gen.statement.";
constexpr StringLiteral SubGroupBarrier = "gen.sub_group_barrier.";

// Metadata on a mark or an alloca: the variable of the source that it stands for.
constexpr StringLiteral VariableKind = "gen.variable";
// Metadata on a store to a home that the program itself never reads.
constexpr StringLiteral MirrorKind = "gen.mirror";

// Calls an operation, declared for the type of its first argument.
inline CallInst *call(IRBuilder<> &builder, StringRef stem, ArrayRef<Value *> arguments = {},
                      Type *result = nullptr) {
  std::string name = stem.str();
  if (!arguments.empty())
    raw_string_ostream(name) << *arguments[0]->getType();
  auto types = map_to_vector(arguments, [](Value *argument) { return argument->getType(); });
  auto *type = FunctionType::get(result ? result : builder.getVoidTy(), types, false);
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type);
  cast<Function>(callee.getCallee())->setDoesNotThrow();
  return builder.CreateCall(callee, arguments);
}

// Empty for anything but a direct call.
inline StringRef calleeName(const Value *value) {
  auto *call = dyn_cast<CallInst>(value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

inline bool is(const Value *value, StringRef stem) { return calleeName(value).starts_with(stem); }

} // namespace marks
