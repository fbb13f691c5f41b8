// Where OpenCL C and SPIR-V leave only a value open, LLVM may assume that the case never arises.
// These passes make each such result one ordinary value. passes.cpp names them for pipelines.

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/KnownBits.h"
#include <numeric>

using namespace llvm;

namespace {

using Operator = Instruction::BinaryOps;

// A hidden division is a call of this, then its operator and its type. It costs no instruction,
// as a guard on the divisor would.
constexpr StringLiteral DivisionPrefix = "gbe.division.";
constexpr unsigned NativeDivisionBits = 32;

KnownBits knownBits(IRBuilder<> &builder, Value *value) {
  return computeKnownBits(value, builder.GetInsertBlock()->getDataLayout());
}

void replace(Instruction &old, Value *replacement) {
  old.replaceAllUsesWith(replacement);
  old.eraseFromParent();
}

Value *hiddenDivision(IRBuilder<> &builder, Operator operation, Value *a, Value *b) {
  Type *type = a->getType();
  std::string name;
  raw_string_ostream(name) << DivisionPrefix << Instruction::getOpcodeName(operation) << '.'
                           << *type;
  FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, type, type, type);
  auto *function = cast<Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  return builder.CreateCall(callee, {a, b});
}

std::optional<Operator> hiddenOperator(Instruction &instruction) {
  auto *call = dyn_cast<CallInst>(&instruction);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  if (name.consume_front(DivisionPrefix))
    for (Operator operation : {Operator::UDiv, Operator::SDiv, Operator::URem, Operator::SRem})
      if (name.starts_with(Instruction::getOpcodeName(operation)))
        return operation;
  return std::nullopt;
}

// A better form of a division of unknown safety, if what is known of its operands gives one.
Value *knownDivision(IRBuilder<> &builder, Operator operation, Value *a, Value *b) {
  Type *type = a->getType();
  bool isSigned = operation == Operator::SDiv || operation == Operator::SRem;
  bool isQuotient = operation == Operator::SDiv || operation == Operator::UDiv;
  KnownBits divisor = knownBits(builder, b);
  if (isSigned && divisor.isAllOnes())
    return isQuotient ? builder.CreateNeg(a) : Constant::getNullValue(type);
  bool mayOverflow = isSigned && divisor.Zero.isZero();
  if (!mayOverflow && isKnownNonZero(b, builder.GetInsertBlock()->getDataLayout()))
    return builder.CreateBinOp(operation, a, b);

  // LLVM would narrow it too. This is the usual division of one `size_t` by another.
  if (divisor.getBitWidth() <= NativeDivisionBits ||
      divisor.countMaxActiveBits() > NativeDivisionBits ||
      knownBits(builder, a).countMaxActiveBits() > NativeDivisionBits)
    return nullptr;
  Type *narrow = type->getWithNewBitWidth(NativeDivisionBits);
  Value *dividend = builder.CreateTrunc(a, narrow);
  Value *narrowDivisor = builder.CreateTrunc(b, narrow);
  Operator narrowed = isQuotient ? Operator::UDiv : Operator::URem;
  return builder.CreateZExt(hiddenDivision(builder, narrowed, dividend, narrowDivisor), type);
}

bool isBelow(IRBuilder<> &builder, Value *value, unsigned limit) {
  return knownBits(builder, value).getMaxValue().ult(limit);
}

Value *atMost(IRBuilder<> &builder, Value *index, unsigned most) {
  return builder.CreateBinaryIntrinsic(Intrinsic::umin, index,
                                       ConstantInt::get(index->getType(), most));
}

unsigned laneCount(Value *vector) {
  return cast<FixedVectorType>(vector->getType())->getNumElements();
}

// An index out of range writes to a spare lane, which is then dropped.
Value *boundedInsertion(IRBuilder<> &builder, Value *vector, Value *lane, Value *index) {
  unsigned lanes = laneCount(vector);
  SmallVector<int> order(lanes + 1);
  std::iota(order.begin(), order.end(), 0);
  Value *longer =
      builder.CreateShuffleVector(vector, Constant::getNullValue(vector->getType()), order);
  longer = builder.CreateInsertElement(longer, lane, atMost(builder, index, lanes));
  return builder.CreateShuffleVector(longer, ArrayRef(order).drop_back());
}

// Clang leaves the fourth lane of a widened 3-vector open, which would spoil any wider lane that
// a cast joins it to.
void chooseEveryLane(ShuffleVectorInst &shuffle) {
  SmallVector<int> order(shuffle.getShuffleMask());
  int spare = isa<UndefValue>(shuffle.getOperand(1)) ? laneCount(shuffle.getOperand(0)) : 0;
  std::replace(order.begin(), order.end(), PoisonMaskElem, spare);
  shuffle.setShuffleMask(order);
}

bool holdsOnlyNumbers(Type *type) {
  return type->isIntegerTy() || type->isFloatingPointTy() ||
         ((type->isVectorTy() || type->isAggregateType()) &&
          all_of(type->subtypes(), holdsOnlyNumbers));
}

// After the first pass, poison is only LLVM's own mark for what nothing reads.
enum class Unset { Undef, UndefAndPoison };

bool zeroOperands(Instruction &instruction, Unset unset) {
  bool changed = false;
  for (Use &operand : instruction.operands()) {
    auto *constant = dyn_cast<Constant>(operand);
    if (!constant || !isa<UndefValue, ConstantVector>(constant) ||
        !holdsOnlyNumbers(constant->getType()))
      continue;
    bool isPoison =
        isa<UndefValue>(constant) ? isa<PoisonValue>(constant) : !constant->containsUndefElement();
    if (isPoison && unset == Unset::Undef)
      continue;
    Type *type = constant->getType();
    Constant *zeroLane = Constant::getNullValue(type->getScalarType());
    operand.set(isa<UndefValue>(constant) ? Constant::getNullValue(type)
                                          : Constant::replaceUndefsWith(constant, zeroLane));
    changed = true;
  }
  return changed;
}

AttributeList withoutNoUndef(LLVMContext &context, AttributeList attributes) {
  for (unsigned index : attributes.indexes())
    attributes = attributes.removeAttributeAtIndex(context, index, Attribute::NoUndef);
  return attributes;
}

void dropPromises(Instruction &instruction) {
  // Clang promises these of every bool, set or not.
  instruction.setMetadata(LLVMContext::MD_noundef, nullptr);
  instruction.setMetadata(LLVMContext::MD_range, nullptr);
  if (isa<FPMathOperator>(instruction)) {
    instruction.setHasNoNaNs(false);
    instruction.setHasNoInfs(false);
  }
  auto *call = dyn_cast<CallInst>(&instruction);
  if (!call)
    return;
  LLVMContext &context = call->getContext();
  if (call->getAttributes().hasAttrSomewhere(Attribute::NoUndef))
    call->setAttributes(withoutNoUndef(context, call->getAttributes()));
  Function *callee = call->getCalledFunction();
  if (callee && callee->getAttributes().hasAttrSomewhere(Attribute::NoUndef))
    callee->setAttributes(withoutNoUndef(context, callee->getAttributes()));
  if (is_contained({Intrinsic::ctlz, Intrinsic::cttz, Intrinsic::abs}, call->getIntrinsicID()))
    call->setArgOperand(1, ConstantInt::getFalse(context));
}

void define(Instruction &instruction) {
  if (auto *shuffle = dyn_cast<ShuffleVectorInst>(&instruction))
    chooseEveryLane(*shuffle);
  zeroOperands(instruction, Unset::UndefAndPoison);
  dropPromises(instruction);
  IRBuilder<> builder(&instruction);
  Type *type = instruction.getType();
  auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  if (instruction.isIntDivRem() && isa<ConstantInt>(operand(1)) &&
      cast<ConstantInt>(operand(1))->isZero()) {
    // As from Intel's compiler. OpenVINO's convolution of small groups needs that of `x % 0`.
    replace(instruction, operand(1));
  } else if (instruction.isIntDivRem()) {
    auto operation = cast<BinaryOperator>(instruction).getOpcode();
    Value *known = knownDivision(builder, operation, operand(0), operand(1));
    replace(instruction,
            known ? known : hiddenDivision(builder, operation, operand(0), operand(1)));
  } else if (instruction.isShift() && !isBelow(builder, operand(1), type->getScalarSizeInBits())) {
    Value *width = ConstantInt::get(type, type->getScalarSizeInBits());
    instruction.setOperand(1, builder.CreateURem(operand(1), width));
  } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
    auto saturating = isa<FPToSIInst>(instruction) ? Intrinsic::fptosi_sat : Intrinsic::fptoui_sat;
    replace(instruction,
            builder.CreateIntrinsic(saturating, {type, operand(0)->getType()}, {operand(0)}));
  } else if (isa<ExtractElementInst>(instruction) &&
             !isBelow(builder, operand(1), laneCount(operand(0)))) {
    instruction.setOperand(1, atMost(builder, operand(1), laneCount(operand(0)) - 1));
  } else if (isa<InsertElementInst>(instruction) &&
             !isBelow(builder, operand(2), laneCount(operand(0)))) {
    replace(instruction, boundedInsertion(builder, operand(0), operand(1), operand(2)));
  }
}

bool revealDivisionsOver(Function &function, unsigned bits) {
  bool changed = false;
  for (Instruction &call : make_early_inc_range(instructions(function))) {
    auto operation = hiddenOperator(call);
    if (operation && call.getType()->getScalarSizeInBits() > bits) {
      auto *division = BinaryOperator::Create(*operation, call.getOperand(0), call.getOperand(1));
      replace(call, IRBuilder<>(&call).Insert(division));
      changed = true;
    }
  }
  return changed;
}

} // namespace

// Must precede every other pass.
bool defineResults(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    define(instruction);
  return true;
}

// Follows each pass that finds values: variables that were never set become zeros, and LLVM gets
// back the divisions that have turned out to be safe.
bool settleValues(Function &function) {
  bool changed = false;
  SmallVector<WeakVH> divisions;
  for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function))
    for (Instruction &instruction : *block) {
      changed |= zeroOperands(instruction, Unset::Undef);
      if (hiddenOperator(instruction))
        divisions.push_back(&instruction);
    }
  for (Value *division : divisions) {
    auto *call = cast_or_null<Instruction>(division);
    if (!call)
      continue;
    IRBuilder<> builder(call);
    Value *known =
        knownDivision(builder, *hiddenOperator(*call), call->getOperand(0), call->getOperand(1));
    if (!known)
      continue;
    changed = true;
    // A constant may settle a later divisor.
    if (isa<Constant>(known)) {
      WeakVH unused(call);
      replaceAndRecursivelySimplify(call, known);
      if (unused)
        call->eraseFromParent();
    } else {
      replace(*call, known);
    }
  }
  return changed;
}

// Those that become calls of the library, which must happen before any other pass.
bool revealLongDivisions(Function &function) {
  return revealDivisionsOver(function, NativeDivisionBits);
}

// Must follow every other pass.
bool revealDivisions(Function &function) { return revealDivisionsOver(function, 0); }
