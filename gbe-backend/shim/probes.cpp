// Makes a kernel tell a simulator what its source does. docs/probes.md describes the messages.
// passes.cpp offers these passes, which need every call that has marks to be inlined.

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Local.h"

#include "description.h"
#include "marks.h"
#include "objects.h"
#include "shadows.h"

using namespace llvm;
using namespace probes;

namespace {

constexpr unsigned PrivateSpace = 0;
// A shadow holds its origin's number from this bit on. Higher numbers are the simulator's.
constexpr unsigned OriginShift = 16;
constexpr size_t MostOrigins = (1 << 15) - 1;
constexpr unsigned DigestRotation = 5;

enum class Accesses { Ignored, Probed };

// The fields of gen-binary's `Access`.
struct Access {
  StringRef kind;
  // Null where a `Length` probe gives the size.
  Type *type;
  Align alignment;
  StringRef order = "Plain";
  StringRef data = "Other";
};

class Prober {
public:
  Prober(Function &kernel, Accesses accesses)
      : kernel(kernel), layout(kernel.getDataLayout()), builder(kernel.getContext()),
        description(kernel), objects(kernel), accesses(accesses) {}

  void run() {
    SmallVector<Instruction *> original;
    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&kernel))
      append_range(original, make_pointer_range(*block));
    auto isStatement = [](Instruction *mark) { return marks::is(mark, marks::Statement); };
    auto isHome = [](Instruction *mark) { return marks::is(mark, marks::Home); };

    builder.SetInsertPoint(&kernel.getEntryBlock(), gatherVariables());
    builder.SetCurrentDebugLocation({});
    if (accesses == Accesses::Probed || any_of(original, isStatement))
      introduceWorkItem();
    if (accesses == Accesses::Probed)
      declareObjects();
    if (any_of(original, isHome))
      describeGlobals();
    for (Instruction *instruction : original) {
      builder.SetInsertPoint(instruction);
      if (!readMark(*instruction) && accesses == Accesses::Probed)
        check(*instruction);
    }
    if (accesses == Accesses::Probed) {
      shadows.finish();
      objects.finish(description);
    }
    for (Instruction *instruction : spent) {
      if (Type *type = instruction->getType(); !type->isVoidTy())
        instruction->replaceAllUsesWith(type->isTargetExtTy() ? UndefValue::get(type)
                                                              : Constant::getNullValue(type));
      instruction->eraseFromParent();
    }
    auto *json = MDString::get(kernel.getContext(), std::move(description).finish());
    kernel.setMetadata("cruller.description", MDNode::get(kernel.getContext(), json));
  }

private:
  Function &kernel;
  const DataLayout &layout;
  IRBuilder<> builder;
  Description description;
  Objects objects;
  Shadows shadows;
  Accesses accesses;
  SmallVector<Instruction *> spent;
  DenseMap<std::pair<const DIVariable *, uint64_t>, unsigned> origins;

  // Gives the place after them.
  BasicBlock::iterator gatherVariables() {
    BasicBlock &entry = kernel.getEntryBlock();
    BasicBlock::iterator rest = entry.getFirstNonPHIOrDbgOrAlloca();
    for (Instruction &instruction : make_early_inc_range(make_range(rest, entry.end())))
      if (auto *variable = dyn_cast<AllocaInst>(&instruction); variable && variable->isStaticAlloca())
        variable->moveBefore(entry, rest);
    return rest;
  }

  // An operation of the library, which may have declared it already.
  Value *operation(const Twine &name, Type *result, ArrayRef<Value *> arguments = {}) {
    auto types = map_to_vector(arguments, [](Value *argument) { return argument->getType(); });
    auto *type = FunctionType::get(result, types, false);
    return builder.CreateCall(kernel.getParent()->getOrInsertFunction(("gen." + name).str(), type),
                              arguments);
  }

  Value *word(const Twine &name, ArrayRef<Value *> arguments = {}) {
    return operation(name, builder.getInt32Ty(), arguments);
  }

  struct Operands {
    Value *first = nullptr;
    Value *second = nullptr;
    Value *object = nullptr;
    Value *condition = nullptr;
  };

  Value *probe(json::Value action, Operands given) {
    unsigned site = description.addSite(std::move(action), builder.getCurrentDebugLocation());
    auto orZero = [&](Value *value) { return value ? value : builder.getInt32(0); };
    Value *code = builder.CreateOr(orZero(given.object), builder.getInt32(site << SiteShift));
    Value *condition = given.condition ? given.condition : builder.getTrue();
    return word("probe", {code, orZero(given.first), orZero(given.second), condition});
  }

  Value *probeAddress(json::Value action, Value *pointer) {
    Value *address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
    Value *low = builder.CreateTrunc(address, builder.getInt32Ty());
    Value *high = builder.CreateTrunc(builder.CreateLShr(address, 32), builder.getInt32Ty());
    return probe(std::move(action), {low, high, objects.codeOf(pointer)});
  }

  // The code generator keeps a probe in order only with accesses to global memory.
  void keepOrder() { operation("fence", builder.getVoidTy(), builder.getInt32(0)); }

  void introduceWorkItem() {
    for (unsigned axis : seq(3u)) {
      auto input = [&](StringRef name) { return word(name + "." + Twine(axis)); };
      Value *id = operation("local_id." + Twine(axis), builder.getInt16Ty());
      probe(tagged("LocalId", axis), {builder.CreateZExt(id, builder.getInt32Ty())});
      probe(tagged("Range", axis), {input("global_offset"), input("enqueued_local_size")});
    }
  }

  void declareObjects() {
    for (Value *object : make_first_range(objects.numbered())) {
      probeAddress("Address", object);
      if (objects.bytesOf(object))
        continue;
      auto input = [&](StringRef name) {
        return word("extent." + name, builder.getInt32(cast<Argument>(object)->getArgNo()));
      };
      probe("Extent", {input("before"), input("after"), objects.codeOf(object)});
      probe("Rights", {input("read_only"), nullptr, objects.codeOf(object)});
    }
  }

  // The importer finds where the memory is.
  void placeVariable(Value *home, const DIVariable &variable, const DILocation *declaration) {
    Value *number = builder.getInt32(description.addVariable(variable, declaration));
    marks::call(builder, "gen.place.", {home, number});
  }

  void describeGlobals() {
    for (GlobalVariable *global : globalsOf(kernel))
      if (const DIVariable *variable = variableOf(global); variable && !variable->getName().empty())
        placeVariable(global, *variable, nullptr);
  }

  // Tells whether the instruction was a mark.
  bool readMark(Instruction &mark) {
    if (marks::is(&mark, marks::Home)) {
      placeVariable(mark.getOperand(0), *variableOf(&mark), mark.getDebugLoc());
    } else if (marks::is(&mark, marks::Statement)) {
      keepOrder();
      probe("Statement", {});
      keepOrder();
    } else if (marks::is(&mark, marks::Branch)) {
      use("Branch", shadows.whole(builder, mark.getOperand(0)));
    } else if (marks::is(&mark, marks::SubGroupBarrier)) {
      probe("SubGroupBarrier", {});
    } else if (!marks::is(&mark, marks::Unset) && !marks::is(&mark, marks::Pin)) {
      return false;
    }
    spent.push_back(&mark);
    return true;
  }

  void probeIfUnset(json::Value action, Value *shadow, Value *lanes = nullptr) {
    if (!Shadows::isSet(shadow))
      probe(std::move(action), {shadow, lanes, nullptr, builder.CreateIsNotNull(shadow)});
  }

  void use(StringRef purpose, Value *shadow) { probeIfUnset(tagged("Use", purpose), shadow); }

  Value *probeAccess(Value *pointer, const Access &access) {
    use("Address", shadows.whole(builder, pointer));
    if (access.kind != "Read")
      objects.noteWrite(pointer);
    json::Object fields{
        {"kind", access.kind},
        {"bytes", access.type ? json::Value(uint64_t(layout.getTypeStoreSize(access.type))) : nullptr},
        {"lanes", access.type ? Shadows::lanesOf(access.type) : 1},
        {"alignment", access.alignment.value()},
        {"order", access.order},
        {"data", access.data},
    };
    Value *reply = probeAddress(tagged("Access", std::move(fields)), pointer);
    if (access.data == "Digest")
      keepOrder();
    return reply;
  }

  // The shadow of what `pointer` points to, if that is in a variable that was just declared.
  Value *unsetAt(Value *pointer) {
    APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
    Value *base = pointer->stripAndAccumulateConstantOffsets(layout, offset, true);
    if (!marks::is(base, marks::Unset))
      return nullptr;
    const DIVariable *variable = variableOf(base);
    unsigned &origin = origins[{variable, offset.getZExtValue()}];
    if (origin == 0 && description.origins.size() < MostOrigins) {
      json::Object object{{"name", text(variable ? variable->getName() : "")}};
      description.origins.push_back(json::Object{
          {"object", withIndexing(object, variable ? variable->getType() : nullptr, false)},
          {"offset", offset.getZExtValue()},
          {"declared", variable ? description.location(variable->getFilename(), variable->getLine())
                                : description.location(nullptr)},
      });
      origin = description.origins.size();
    }
    return builder.getInt32(origin << OriginShift);
  }

  static StringRef orderOf(const Instruction &access) {
    return access.isVolatile() ? "Volatile" : "Plain";
  }

  void checkLoad(LoadInst &load) {
    Value *pointer = load.getPointerOperand();
    if (Value *shadow = unsetAt(pointer)) {
      shadows.setAll(builder, &load, shadow);
      spent.push_back(&load);
      return;
    }
    Value *reply = probeAccess(pointer, {"Read", load.getType(), load.getAlign(), orderOf(load)});
    shadows.setFromReply(builder, &load, reply);
  }

  // As gen-binary's `digest_of_store` makes it of the same bytes.
  Value *digest(Value *value) {
    if (value->getType()->isPointerTy())
      value = builder.CreatePtrToInt(value, builder.getInt64Ty());
    unsigned bits = value->getType()->getPrimitiveSizeInBits();
    unsigned words = divideCeil(bits, 32);
    if (bits % 32 != 0)
      value = builder.CreateZExt(builder.CreateBitCast(value, builder.getIntNTy(bits)),
                                 builder.getIntNTy(32 * words));
    if (words == 1)
      return builder.CreateBitCast(value, builder.getInt32Ty());
    value = builder.CreateBitCast(value, FixedVectorType::get(builder.getInt32Ty(), words));
    Value *sum = builder.CreateExtractElement(value, uint64_t(0));
    for (unsigned index : seq(1u, words)) {
      Value *turned = builder.CreateIntrinsic(Intrinsic::fshl, sum->getType(),
                                              {sum, sum, builder.getInt32(DigestRotation)});
      sum = builder.CreateXor(turned, builder.CreateExtractElement(value, index));
    }
    return sum;
  }

  void checkStore(StoreInst &store) {
    if (store.getMetadata(marks::MirrorKind))
      return;
    Value *value = store.getValueOperand();
    Type *type = value->getType();
    bool hasDigest = store.getPointerAddressSpace() != PrivateSpace &&
                     (type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() || type->isPointerTy());
    if (hasDigest)
      probe("Digest", {digest(value)});
    probeAccess(store.getPointerOperand(),
                {"Write", type, store.getAlign(), orderOf(store), hasDigest ? "Digest" : "Other"});
    builder.SetInsertPoint(store.getNextNode());
    builder.SetCurrentDebugLocation(store.getDebugLoc());
    if (!Shadows::isSet(shadows.of(value)))
      probeIfUnset("StoredUnset", shadows.whole(builder, value), shadows.mask(builder, value));
  }

  void checkBlock(MemIntrinsic &block) {
    auto *copy = dyn_cast<MemTransferInst>(&block);
    probe("Length", {builder.CreateZExtOrTrunc(block.getLength(), builder.getInt32Ty())});
    if (copy && marks::is(getUnderlyingObject(copy->getRawSource()), marks::Unset)) {
      probeAddress("Forget", block.getRawDest());
      spent.push_back(copy);
      return;
    }
    if (copy)
      probeAccess(copy->getRawSource(),
                  {"Read", nullptr, copy->getSourceAlign().valueOrOne(), orderOf(block), "Copy"});
    probeAccess(block.getRawDest(), {"Write", nullptr, block.getDestAlign().valueOrOne(),
                                     orderOf(block), copy ? "Copy" : "Other"});
  }

  // The library loads by an `or` of nothing, and stores by an exchange.
  void checkAtomic(CallInst &call, StringRef operation) {
    Value *operand = call.getArgOperand(call.arg_size() - 1);
    bool loads = operation.starts_with("or") && Shadows::isSet(operand);
    bool stores = operation.starts_with("xchg") && call.use_empty();
    for (Value *argument : drop_begin(call.args()))
      use("Atomic", shadows.whole(builder, argument));
    StringRef kind = loads ? "Read" : stores ? "Write" : "Update";
    Align alignment(layout.getTypeStoreSize(call.getType()));
    Value *reply = probeAccess(call.getArgOperand(0), {kind, call.getType(), alignment,
                                                       call.use_empty() ? "Atomic" : "Acquiring"});
    shadows.setFromReply(builder, &call, reply);
  }

  // The long maths functions are inlined later. They write one number, which ends their name.
  void checkLibraryCall(CallInst &call, StringRef name) {
    Type *type = builder.getIntNTy(name.ends_with("d") ? 64 : 32);
    for (Value *argument : call.args())
      if (argument->getType()->isPointerTy())
        probeAccess(argument, {"Write", type, Align(1)});
    shadows.follow(call);
  }

  void check(Instruction &instruction) {
    StringRef callee = marks::calleeName(&instruction);
    // A stray pointer must stay what the source made it.
    if (isa<GetElementPtrInst>(instruction))
      instruction.dropPoisonGeneratingFlags();
    if (auto *load = dyn_cast<LoadInst>(&instruction)) {
      checkLoad(*load);
    } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
      checkStore(*store);
    } else if (auto *block = dyn_cast<MemIntrinsic>(&instruction)) {
      checkBlock(*block);
    } else if (callee.consume_front("gen.atomic.")) {
      checkAtomic(cast<CallInst>(instruction), callee);
    } else if (callee.starts_with("gbe.")) {
      checkLibraryCall(cast<CallInst>(instruction), callee);
    } else if (callee == "gen.barrier") {
      probe("Barrier", {instruction.getOperand(0)});
    } else if (callee.starts_with("_Z") && callee.contains("write_image")) {
      // The image may have no other channel.
      auto &call = cast<CallInst>(instruction);
      Value *texel = shadows.of(call.getArgOperand(call.arg_size() - 1));
      bool isVector = texel->getType()->isVectorTy();
      use("Texel", isVector ? builder.CreateExtractElement(texel, uint64_t(0)) : texel);
    } else {
      shadows.follow(instruction);
    }
  }
};

bool insertProbes(Function &function, Accesses accesses) {
  removeUnreachableBlocks(function);
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    instruction.dropDbgRecords();
    // A subroutine's variables are not described.
    if (function.getCallingConv() != CallingConv::SPIR_KERNEL && marks::is(&instruction, marks::Home))
      instruction.eraseFromParent();
  }
  if (function.getCallingConv() == CallingConv::SPIR_KERNEL)
    Prober(function, accesses).run();
  return true;
}

} // namespace

bool readMarks(Function &function) { return insertProbes(function, Accesses::Ignored); }

bool probeAccesses(Function &function) { return insertProbes(function, Accesses::Probed); }
