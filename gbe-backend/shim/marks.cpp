// Marks what only the unoptimised program shows: its variables, statements and branches.
// passes.cpp offers these passes, and probes.cpp reads the marks.

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

#include "marks.h"

using namespace llvm;

namespace {

// With more scalars than this, a variable's padding counts as unset too.
constexpr uint64_t MostPaddedScalars = 64;

DbgVariableRecord *declarationOf(Value &memory) {
  auto declarations = findDVRDeclares(&memory);
  return declarations.empty() ? nullptr : declarations.front();
}

void moveTo(IRBuilder<> &builder, DbgVariableRecord &declaration) {
  builder.SetInsertPoint(declaration.getMarker()->MarkedInstr);
  builder.SetCurrentDebugLocation(declaration.getDebugLoc());
}

SmallVector<AllocaInst *> variablesOf(Function &function) {
  SmallVector<AllocaInst *> variables;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      if (variable->isStaticAlloca() && !variable->isArrayAllocation())
        variables.push_back(variable);
  return variables;
}

// Images, samplers, events and blocks must stay in registers.
bool isData(const DIType *type) {
  if (!type)
    return true;
  if (type->getName().starts_with("opencl_") || type->getName().starts_with("__opencl_") ||
      type->getName().starts_with("__block_") || isa<DISubroutineType>(type))
    return false;
  if (auto *derived = dyn_cast<DIDerivedType>(type))
    return isData(derived->getBaseType());
  auto *composite = dyn_cast<DICompositeType>(type);
  return !composite || isData(composite->getBaseType());
}

// The offset and size of each part that can hold a value. Fails if there are too many.
bool listFields(const DataLayout &layout, Type *type, uint64_t offset,
                SmallVectorImpl<std::pair<uint64_t, uint64_t>> &fields) {
  if (auto *structure = dyn_cast<StructType>(type)) {
    const StructLayout *places = layout.getStructLayout(structure);
    return all_of(enumerate(structure->elements()), [&](auto member) {
      uint64_t start = offset + places->getElementOffset(member.index());
      return listFields(layout, member.value(), start, fields);
    });
  }
  if (auto *array = dyn_cast<ArrayType>(type)) {
    uint64_t stride = layout.getTypeAllocSize(array->getElementType());
    return all_of(seq(array->getNumElements()), [&](uint64_t index) {
      return listFields(layout, array->getElementType(), offset + index * stride, fields);
    });
  }
  fields.push_back({offset, layout.getTypeStoreSize(type)});
  return fields.size() <= MostPaddedScalars;
}

// A copy of a struct moves its padding, which no program can set.
void setPadding(IRBuilder<> &builder, AllocaInst &variable, uint64_t bytes) {
  SmallVector<std::pair<uint64_t, uint64_t>> fields;
  if (!listFields(variable.getDataLayout(), variable.getAllocatedType(), 0, fields))
    return;
  fields.push_back({bytes, 0});
  uint64_t end = 0;
  for (auto [start, size] : fields) {
    if (start > end)
      builder.CreateMemSet(builder.CreateConstGEP1_64(builder.getInt8Ty(), &variable, end),
                           builder.getInt8(0), start - end, Align(1));
    end = start + size;
  }
}

void fillWithUnset(IRBuilder<> &builder, AllocaInst &variable, DILocalVariable *described) {
  Type *type = variable.getAllocatedType();
  CallInst *unset = marks::call(builder, marks::Unset, {}, variable.getType());
  unset->setMetadata(marks::VariableKind, described);
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(builder.CreateLoad(type, unset), &variable, variable.getAlign());
    return;
  }
  uint64_t bytes = variable.getDataLayout().getTypeAllocSize(type);
  builder.CreateMemCpy(&variable, variable.getAlign(), unset, variable.getAlign(), bytes);
  setPadding(builder, variable, bytes);
}

// A pointer that went through memory would lose its surface and its bounds, so a variable that
// can live in registers does, and each store goes to a copy too.
Value *homeOf(Value &memory) {
  auto *variable = dyn_cast<AllocaInst>(&memory);
  if (!variable || variable->getAllocatedType()->isAggregateType() || !isAllocaPromotable(variable))
    return &memory;
  AllocaInst *home = IRBuilder<>(variable).CreateAlloca(variable->getAllocatedType());
  home->setAlignment(variable->getAlign());
  for (User *user : to_vector(variable->users()))
    if (auto *store = dyn_cast<StoreInst>(user)) {
      StoreInst *mirror = IRBuilder<>(store).CreateStore(store->getValueOperand(), home, true);
      mirror->setMetadata(marks::MirrorKind, MDNode::get(store->getContext(), {}));
    }
  return home;
}

void pinIfOutside(Instruction &access, Value *pointer, uint64_t bytes) {
  const DataLayout &layout = access.getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(pointer->getType()), 0);
  auto *variable =
      dyn_cast<AllocaInst>(pointer->stripAndAccumulateConstantOffsets(layout, offset, true));
  auto size = variable ? variable->getAllocationSize(layout) : std::nullopt;
  if (size && (offset.isNegative() || offset.getZExtValue() + bytes > *size)) {
    IRBuilder<> builder(&access);
    marks::call(builder, marks::Pin, variable);
  }
}

} // namespace

// Where a variable starts unset, and what a checker must know of the program's own control flow.
bool markUses(Function &function) {
  DISubprogram *source = function.getSubprogram();
  bool namesVariables = source && source->getUnit()->getEmissionKind() == DICompileUnit::FullDebug;
  for (AllocaInst *variable : variablesOf(function)) {
    DbgVariableRecord *declaration = declarationOf(*variable);
    DILocalVariable *described = declaration ? declaration->getVariable() : nullptr;
    variable->setMetadata(marks::VariableKind, described);
    IRBuilder<> builder(variable->getNextNode());
    if (declaration)
      moveTo(builder, *declaration);
    if (described ? !described->isParameter() && isData(described->getType()) : !namesVariables)
      fillWithUnset(builder, *variable, described);
  }
  for (Instruction &instruction : instructions(function)) {
    IRBuilder<> builder(&instruction);
    auto *branch = dyn_cast<BranchInst>(&instruction);
    if (branch && branch->isConditional())
      marks::call(builder, marks::Branch, branch->getCondition());
    else if (auto *choice = dyn_cast<SwitchInst>(&instruction))
      marks::call(builder, marks::Branch, choice->getCondition());
    else if (marks::is(&instruction, "_Z17sub_group_barrier"))
      marks::call(builder, marks::SubGroupBarrier);
  }
  return true;
}

bool markHomes(Function &function) {
  auto memories = to_vector_of<Value *>(variablesOf(function));
  for (Argument &parameter : function.args())
    memories.push_back(&parameter);
  for (Value *memory : memories) {
    DbgVariableRecord *declaration = declarationOf(*memory);
    if (!declaration || !isData(declaration->getVariable()->getType()))
      continue;
    IRBuilder<> builder(function.getContext());
    Value *home = homeOf(*memory);
    moveTo(builder, *declaration);
    marks::call(builder, marks::Home, home)
        ->setMetadata(marks::VariableKind, declaration->getVariable());
  }
  return true;
}

bool markStatements(Function &function) {
  for (BasicBlock &block : function) {
    unsigned line = 0;
    for (Instruction &instruction : block) {
      const DebugLoc &location = instruction.getDebugLoc();
      bool onlyLeaves = line != 0 && isa<BranchInst>(instruction);
      if (!location || location.getLine() == 0 || location.getLine() == line || onlyLeaves ||
          isa<PHINode>(instruction))
        continue;
      line = location.getLine();
      IRBuilder<> builder(&instruction);
      marks::call(builder, marks::Statement);
    }
  }
  return true;
}

// SROA would delete an access that it sees to be outside its variable.
bool pinStrays(Function &function) {
  const DataLayout &layout = function.getDataLayout();
  for (Instruction &access : instructions(function)) {
    auto *block = dyn_cast<MemIntrinsic>(&access);
    auto *length = block ? dyn_cast<ConstantInt>(block->getLength()) : nullptr;
    if (Value *pointer = getLoadStorePointerOperand(&access))
      pinIfOutside(access, pointer, layout.getTypeStoreSize(getLoadStoreType(&access)));
    if (length)
      pinIfOutside(access, block->getRawDest(), length->getZExtValue());
    if (length && isa<MemTransferInst>(block))
      pinIfOutside(access, cast<MemTransferInst>(block)->getRawSource(), length->getZExtValue());
  }
  return true;
}
