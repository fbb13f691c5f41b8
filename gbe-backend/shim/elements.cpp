// Accesses one element of a vector in memory, where clang reads or rewrites the whole vector.
// An index out of range acts as in unspecified.cpp. passes.cpp offers this pass.

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace {

// The vector that `user` alone reads, if no write comes between them. A private one is better
// left whole, for SROA.
LoadInst *loadedFor(Value *vector, Instruction &user) {
  auto *load = dyn_cast<LoadInst>(vector);
  if (!load || !load->isSimple() || !load->hasOneUse() || load->getPointerAddressSpace() == 0 ||
      load->getParent() != user.getParent())
    return nullptr;
  constexpr unsigned Reach = 16;
  Instruction *between = load->getNextNode();
  for (unsigned step = 0; step < Reach && !between->mayWriteToMemory() && between != &user; step++)
    between = between->getNextNode();
  return between == &user && load->getType()->getScalarSizeInBits() >= 8 ? load : nullptr;
}

struct Element {
  Type *type;
  Value *address;
  Align alignment;
};

Value *lastIndex(LoadInst &load, Value *index) {
  auto *vector = cast<FixedVectorType>(load.getType());
  return ConstantInt::get(index->getType(), vector->getNumElements() - 1);
}

Element elementOf(IRBuilder<> &builder, LoadInst &load, Value *index) {
  Type *type = load.getType()->getScalarType();
  index = builder.CreateZExt(index, builder.getInt64Ty());
  return {type, builder.CreateInBoundsGEP(type, load.getPointerOperand(), index),
          commonAlignment(load.getAlign(), type->getScalarSizeInBits() / 8)};
}

// Other work-items may be writing the vector's other elements.
bool narrow(StoreInst &store) {
  auto *insert = dyn_cast<InsertElementInst>(store.getValueOperand());
  bool isAlone = insert && insert->hasOneUse() && store.isSimple();
  LoadInst *load = isAlone ? loadedFor(insert->getOperand(0), store) : nullptr;
  if (!load || load->getPointerOperand() != store.getPointerOperand())
    return false;
  IRBuilder<> builder(&store);
  Value *index = insert->getOperand(2);
  Value *isInside = builder.CreateICmpULE(index, lastIndex(*load, index));
  if (isInside != builder.getTrue())
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(isInside, &store, false));
  builder.SetCurrentDebugLocation(store.getDebugLoc());
  Element element = elementOf(builder, *load, index);
  builder.CreateAlignedStore(insert->getOperand(1), element.address, element.alignment);
  store.eraseFromParent();
  insert->eraseFromParent();
  load->eraseFromParent();
  return true;
}

// With a constant index, the code generator drops the other elements.
bool narrow(ExtractElementInst &extract) {
  LoadInst *load = loadedFor(extract.getVectorOperand(), extract);
  if (!load || isa<Constant>(extract.getIndexOperand()))
    return false;
  IRBuilder<> builder(&extract);
  Value *index = extract.getIndexOperand();
  index = builder.CreateBinaryIntrinsic(Intrinsic::umin, index, lastIndex(*load, index));
  Element element = elementOf(builder, *load, index);
  extract.replaceAllUsesWith(
      builder.CreateAlignedLoad(element.type, element.address, element.alignment));
  extract.eraseFromParent();
  load->eraseFromParent();
  return true;
}

} // namespace

bool accessElements(Function &function) {
  bool changed = false;
  SmallVector<Instruction *> accesses;
  for (Instruction &instruction : instructions(function))
    if (isa<StoreInst, ExtractElementInst>(instruction))
      accesses.push_back(&instruction);
  // From the end, so that splitting a block moves each instruction once.
  for (Instruction *access : reverse(accesses)) {
    auto *store = dyn_cast<StoreInst>(access);
    changed |= store ? narrow(*store) : narrow(*cast<ExtractElementInst>(access));
  }
  return changed;
}
