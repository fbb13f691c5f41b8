// A lane that leaves a loop waits for the rest of its thread. If it holds a lock for which they
// spin, the thread hangs. These passes keep the release of a lock inside the loop that takes it.
// passes.cpp names them for pipelines.

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

// A call of this, then a type, gives its argument.
constexpr StringLiteral ExitPrefix = "gbe.exit.";

StringRef calleeName(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  return call ? call->getCalledOperand()->getName() : "";
}

bool isVolatileLoad(Instruction &instruction) {
  return isa<LoadInst>(instruction) && instruction.isVolatile();
}

// Whether `test` holds for any instruction of the loop that `value` is computed from.
bool comesFrom(const Loop &loop, Value *value, function_ref<bool(Instruction &)> test) {
  SetVector<Value *> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); next++) {
    auto *instruction = dyn_cast<Instruction>(sources[next]);
    if (!instruction || !loop.contains(instruction))
      continue;
    if (test(*instruction))
      return true;
    sources.insert(instruction->value_op_begin(), instruction->value_op_end());
  }
  return false;
}

// Whether the way through the loop decides the value.
bool isChoice(const Loop &loop, Instruction &instruction) {
  auto *phi = dyn_cast<PHINode>(&instruction);
  SmallPtrSet<Value *, 2> choices;
  if (phi)
    for (Use &choice : phi->incoming_values())
      if (loop.contains(phi->getIncomingBlock(choice)))
        choices.insert(choice);
  return choices.size() > 1;
}

// The branches and switches that may leave the loop. Operand 0 is the condition of either.
SmallVector<Instruction *> exitsOf(const Loop &loop) {
  SmallVector<BasicBlock *> blocks;
  loop.getExitingBlocks(blocks);
  SmallVector<Instruction *> exits;
  for (BasicBlock *block : blocks)
    if (isa<BranchInst, SwitchInst>(block->getTerminator()))
      exits.push_back(block->getTerminator());
  return exits;
}

bool anyInstruction(const Loop &loop, function_ref<bool(Instruction &)> test) {
  return any_of(loop.blocks(), [&](BasicBlock *block) { return any_of(*block, test); });
}

// What may see the writes of other work-items, while built-ins still have their OpenCL C names.
struct Observers {
  SetVector<Function *> functions;

  explicit Observers(Module &module) {
    auto observes = [](Instruction &it) { return isVolatileLoad(it) || isBuiltIn(it); };
    for (Function &function : module)
      if (any_of(instructions(function), observes))
        functions.insert(&function);
    for (size_t next = 0; next < functions.size(); next++)
      for (User *user : functions[next]->users())
        if (auto *call = dyn_cast<CallInst>(user))
          functions.insert(call->getFunction());
  }

  static bool isBuiltIn(Instruction &call) {
    StringRef name = calleeName(call);
    bool readsAtomically = name.contains("atom") && !call.use_empty();
    return name.starts_with("_Z") && (name.contains("mem_fence") || readsAtomically);
  }

  bool isCall(Instruction &instruction) const {
    auto *call = dyn_cast<CallInst>(&instruction);
    return call && (isBuiltIn(*call) || functions.contains(call->getCalledFunction()));
  }
};

// LLVM cannot tell which way through the loop leads to this exit, so it cannot move that way's
// blocks out. As the call is convergent, neither does it make an inner loop of the other ways.
void hideCondition(Instruction &exit) {
  Value *condition = exit.getOperand(0);
  Type *type = condition->getType();
  FunctionCallee callee = exit.getModule()->getOrInsertFunction(
      (ExitPrefix + Twine(type->getIntegerBitWidth())).str(), type, type);
  auto *function = cast<Function>(callee.getCallee());
  function->setConvergent();
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  exit.setOperand(0, IRBuilder<>(&exit).CreateCall(callee, {condition}));
}

bool isAtomic(Instruction &instruction) {
  return calleeName(instruction).starts_with("gen.atomic.");
}

// Operand 0 is its address.
bool isPoll(Instruction &instruction) {
  return !instruction.use_empty() && (isAtomic(instruction) || isVolatileLoad(instruction)) &&
         instruction.getOperand(0)->getType()->getPointerAddressSpace() != 0;
}

// The reads of a loop that only waits for memory to change. One that retries with new values, as
// an update by compare-and-swap does, needs nothing of other lanes.
SmallVector<Instruction *> waitingPolls(const Loop &loop) {
  auto isPhi = [](Instruction &it) { return isa<PHINode>(it); };
  auto isNew = [&](Instruction &it) { return isPhi(it) || it.mayReadFromMemory(); };
  SmallVector<Instruction *> polls;
  bool retries = anyInstruction(loop, [&](Instruction &poll) {
    if (!isPoll(poll))
      return false;
    if (!comesFrom(loop, poll.getOperand(0), isPhi))
      polls.push_back(&poll);
    auto isNewData = [&](Value *data) { return comesFrom(loop, data, isNew); };
    return any_of(drop_begin(poll.operands()), isNewData);
  });
  auto tells = [&](Instruction &it) { return isPoll(it) || isChoice(loop, it); };
  auto waits = [&](Instruction *exit) { return comesFrom(loop, exit->getOperand(0), tells); };
  if (retries || polls.empty() || none_of(exitsOf(loop), waits))
    polls.clear();
  return polls;
}

enum class Overlap { None, SameObject, SameAddress };

Overlap overlap(Value *a, Value *b, const DataLayout &layout) {
  int64_t first = 0;
  int64_t second = 0;
  Value *baseOfA = GetPointerBaseWithConstantOffset(a, first, layout);
  Value *baseOfB = GetPointerBaseWithConstantOffset(b, second, layout);
  if (baseOfA == baseOfB)
    return first == second ? Overlap::SameAddress : Overlap::None;
  return getUnderlyingObject(a) == getUnderlyingObject(b) ? Overlap::SameObject : Overlap::None;
}

// How surely the instruction writes the lock.
Overlap writes(Instruction &instruction, Value *lock) {
  const DataLayout &layout = instruction.getDataLayout();
  if (auto *store = dyn_cast<StoreInst>(&instruction)) {
    Overlap found = overlap(store->getPointerOperand(), lock, layout);
    return found == Overlap::SameAddress || store->isVolatile() ? found : Overlap::None;
  }
  Overlap most = Overlap::None;
  auto *call = dyn_cast<CallInst>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  if (callee && (isAtomic(*call) || !callee->isDeclaration()))
    for (Value *argument : call->args())
      if (argument->getType()->isPointerTy())
        most = std::max(most, overlap(argument, lock, layout));
  return most;
}

struct Releases {
  const DominatorTree &dominators;
  // Those of all the function's waiting loops.
  SmallPtrSet<Instruction *, 8> polls;

  // The first write of the lock on each way from the loop. A barrier or another wait for the lock
  // ends a way, and unless the address is sure, so does any other wait.
  SmallVector<Instruction *> after(const Loop &loop, Value *lock, Overlap least) const {
    SmallVector<BasicBlock *> exits;
    loop.getExitBlocks(exits);
    SetVector<BasicBlock *> blocks(exits.begin(), exits.end());
    SmallVector<Instruction *> found;
    auto endsWay = [&](Instruction &instruction) {
      if (polls.contains(&instruction))
        return least != Overlap::SameAddress || writes(instruction, lock) == least;
      if (writes(instruction, lock) < least)
        return calleeName(instruction) == "gen.barrier";
      found.push_back(&instruction);
      return true;
    };
    for (size_t next = 0; next < blocks.size(); next++) {
      BasicBlock *block = blocks[next];
      if (!loop.contains(block) && dominators.dominates(loop.getHeader(), block) &&
          none_of(*block, endsWay))
        blocks.insert(succ_begin(block), succ_end(block));
    }
    return found;
  }

  SmallVector<Instruction *> outside(const Loop &loop, Value *lock) const {
    auto found = after(loop, lock, Overlap::SameAddress);
    auto releases = [&](Instruction &it) {
      return !isPoll(it) && writes(it, lock) == Overlap::SameAddress;
    };
    if (found.empty() && !anyInstruction(loop, releases))
      return after(loop, lock, Overlap::SameObject);
    return found;
  }
};

// A way back that is never taken makes all before it part of the loop.
void extendLoop(BasicBlock &header, Instruction &release) {
  BasicBlock *block = release.getParent();
  BasicBlock *rest = block->splitBasicBlock(release.getNextNode());
  block->getTerminator()->eraseFromParent();
  IRBuilder<> builder(block);
  FunctionCallee dimensions =
      header.getModule()->getOrInsertFunction("gen.work_dimensions", builder.getInt32Ty());
  builder.CreateCondBr(builder.CreateIsNull(builder.CreateCall(dimensions)), &header, rest);
  for (PHINode &phi : header.phis())
    phi.addIncoming(&phi, block);
}

} // namespace

// Keeps the shape of each loop whose end depends on other work-items. Must precede any pass that
// changes branches, but follow the first that finds variables' values.
bool hideWaitingExits(Module &module) {
  Observers observers(module);
  for (Function *function : observers.functions) {
    DominatorTree dominators(*function);
    LoopInfo nest(dominators);
    SetVector<Instruction *> exits;
    for (Loop *loop : nest.getLoopsInPreorder()) {
      bool calls = anyInstruction(*loop, [&](Instruction &it) { return observers.isCall(it); });
      // A call may leave its answer in memory.
      auto tells = [&](Instruction &it) {
        return observers.isCall(it) || isVolatileLoad(it) || isChoice(*loop, it) ||
               (calls && isa<LoadInst>(it));
      };
      if (calls || anyInstruction(*loop, isVolatileLoad))
        for (Instruction *exit : exitsOf(*loop))
          if (comesFrom(*loop, exit->getOperand(0), tells))
            exits.insert(exit);
    }
    for (Instruction *exit : exits)
      hideCondition(*exit);
    // The release may be in a caller. Unoptimised SPIR-V has this attribute on every function.
    if (!exits.empty())
      function->removeFnAttr(Attribute::NoInline);
  }
  return !observers.functions.empty();
}

// Undoes that, and takes into each waiting loop the releases that the source has after it, or
// before a `break`. Must follow every pass that changes branches.
bool encloseReleases(Function &function) {
  bool changed = false;
  bool polls = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    polls |= isPoll(instruction);
    if (calleeName(instruction).starts_with(ExitPrefix)) {
      instruction.replaceAllUsesWith(instruction.getOperand(0));
      instruction.eraseFromParent();
      changed = true;
    }
  }
  if (!polls)
    return changed;
  DominatorTree dominators(function);
  LoopInfo nest(dominators);
  Releases releases{dominators, {}};
  SmallVector<std::pair<Loop *, Value *>> locks;
  for (Loop *loop : nest.getLoopsInPreorder())
    for (Instruction *poll : waitingPolls(*loop)) {
      releases.polls.insert(poll);
      locks.emplace_back(loop, poll->getOperand(0));
    }
  SetVector<std::pair<BasicBlock *, Instruction *>> extensions;
  for (auto [loop, lock] : locks)
    for (Instruction *release : releases.outside(*loop, lock))
      extensions.insert({loop->getHeader(), release});
  for (auto [header, release] : extensions)
    extendLoop(*header, *release);
  return changed || !extensions.empty();
}
