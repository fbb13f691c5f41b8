// Keeps small private arrays in registers, whatever their index. passes.cpp offers this pass.

#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

// Up to this many elements, a select for each costs less than a message.
constexpr uint64_t MostElements = 8;
// Each access becomes that many instructions.
constexpr size_t MostAccesses = 32;

bool isPlainAccess(const User *user, const Value *pointer) {
  if (auto *load = dyn_cast<LoadInst>(user))
    return load->isSimple();
  auto *store = dyn_cast<StoreInst>(user);
  return store && store->isSimple() && store->getValueOperand() != pointer;
}

// Whether SROA can do without the memory, for this use of it at a constant offset.
bool isSplittable(const User *user, const Value *pointer) {
  if (auto *block = dyn_cast<MemIntrinsic>(user))
    return !block->isVolatile() && isa<Constant>(block->getLength());
  return isPlainAccess(user, pointer) || cast<Instruction>(user)->isLifetimeStartOrEnd();
}

bool takesOneOfFewElements(Instruction &access, uint64_t arrayBytes) {
  Type *type = getLoadStoreType(&access);
  uint64_t bytes = type->getScalarSizeInBits() / 8;
  return (type->isIntegerTy() || type->isFloatingPointTy()) && isPowerOf2_64(bytes) && bytes <= 4 &&
         type->getScalarSizeInBits() % 8 == 0 && getLoadStoreAlignment(&access).value() >= bytes &&
         arrayBytes >= bytes && arrayBytes / bytes <= MostElements;
}

// The accesses with a variable index, if nothing else keeps the array in memory.
SmallVector<Instruction *> indexedAccesses(AllocaInst &array, uint64_t bytes) {
  SmallVector<Instruction *> indexed;
  for (User *user : array.users()) {
    auto *address = dyn_cast<GetElementPtrInst>(user);
    if (!address) {
      if (!isSplittable(user, &array))
        return {};
      continue;
    }
    for (User *access : address->users()) {
      if (address->hasAllConstantIndices() && isSplittable(access, address))
        continue;
      if (!isPlainAccess(access, address) ||
          !takesOneOfFewElements(*cast<Instruction>(access), bytes))
        return {};
      indexed.push_back(cast<Instruction>(access));
    }
  }
  return indexed.size() <= MostAccesses ? indexed : SmallVector<Instruction *>();
}

void selectElement(Instruction &access, AllocaInst &array, uint64_t arrayBytes) {
  IRBuilder<> builder(&access);
  auto *address = cast<GetElementPtrInst>(getLoadStorePointerOperand(&access));
  Value *offset = emitGEPOffset(&builder, access.getModule()->getDataLayout(), address, true);
  offset = builder.CreateZExtOrTrunc(offset, builder.getInt32Ty());
  Type *type = getLoadStoreType(&access);
  uint64_t bytes = type->getScalarSizeInBits() / 8;
  auto *store = dyn_cast<StoreInst>(&access);
  Value *loaded = nullptr;
  for (uint64_t start = 0; start + bytes <= arrayBytes; start += bytes) {
    Value *element = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), &array, start);
    Value *old = builder.CreateAlignedLoad(type, element, Align(1));
    Value *isChosen = builder.CreateICmpEQ(offset, builder.getInt32(start));
    if (store)
      builder.CreateAlignedStore(builder.CreateSelect(isChosen, store->getValueOperand(), old),
                                 element, Align(1));
    else
      loaded = loaded ? builder.CreateSelect(isChosen, old, loaded) : old;
  }
  if (loaded)
    access.replaceAllUsesWith(loaded);
  access.eraseFromParent();
  if (address->use_empty())
    address->eraseFromParent();
}

} // namespace

// Leaves only constant indices, for SROA to finish.
bool selectElements(Function &function) {
  SmallVector<AllocaInst *> arrays;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *array = dyn_cast<AllocaInst>(&instruction))
      arrays.push_back(array);
  bool changed = false;
  for (AllocaInst *array : arrays) {
    auto size = array->getAllocationSize(function.getParent()->getDataLayout());
    if (!size)
      continue;
    for (Instruction *access : indexedAccesses(*array, *size)) {
      selectElement(*access, *array, *size);
      changed = true;
    }
  }
  return changed;
}
