// Follows unset values through a kernel's arithmetic. Each lane of each value has a 32-bit shadow:
// 0 if it is set, and else a number that tells where it came from. In doubt a value counts as set.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

#include "marks.h"

namespace probes {

using namespace llvm;

class Shadows {
public:
  // A probe's reply has a bit for each of this many lanes.
  static constexpr unsigned MostLanes = 16;

  static bool isSet(Value *shadow) { return PatternMatch::match(shadow, PatternMatch::m_Zero()); }

  // How many lanes a probe tells apart in a value of this type.
  static unsigned lanesOf(Type *type) {
    auto *vector = dyn_cast<FixedVectorType>(type);
    return vector && vector->getNumElements() <= MostLanes ? vector->getNumElements() : 1;
  }

  Value *of(Value *value) const {
    Value *known = shadows.lookup(value);
    return known ? known : Constant::getNullValue(typeFor(value->getType()));
  }

  // One shadow for all lanes.
  Value *whole(IRBuilder<> &builder, Value *value) const {
    Value *shadow = of(value);
    auto *vector = dyn_cast<FixedVectorType>(shadow->getType());
    if (!vector)
      return shadow;
    Value *found = builder.getInt32(0);
    for (unsigned lane : seq(vector->getNumElements()))
      found = either(builder, found, builder.CreateExtractElement(shadow, lane));
    return found;
  }

  // A bit for each unset lane, given that some lane is.
  Value *mask(IRBuilder<> &builder, Value *value) const {
    unsigned lanes = lanesOf(value->getType());
    Value *bits = builder.getInt32(lanes == 1);
    for (unsigned lane : seq(lanes == 1 ? 0 : lanes)) {
      Value *isUnset = builder.CreateIsNotNull(builder.CreateExtractElement(of(value), lane));
      Value *bit = builder.CreateSelect(isUnset, builder.getInt32(1 << lane), builder.getInt32(0));
      bits = builder.CreateOr(bit, bits);
    }
    return bits;
  }

  void setAll(IRBuilder<> &builder, Value *value, Value *shadow) {
    if (!value->getType()->isAggregateType())
      shadows[value] = spread(builder, shadow, value->getType());
  }

  void setFromReply(IRBuilder<> &builder, Value *value, Value *reply) {
    setAll(builder, value, reply);
    unsigned lanes = lanesOf(value->getType());
    if (lanes == 1)
      return;
    auto bit = [&](unsigned lane) -> Constant * { return builder.getInt32(1 << lane); };
    Value *all = of(value);
    Value *own = builder.CreateAnd(all, ConstantVector::get(map_to_vector(seq(lanes), bit)));
    Value *none = Constant::getNullValue(all->getType());
    shadows[value] = builder.CreateSelect(builder.CreateIsNotNull(own), all, none);
  }

  // Definitions must come before their uses, but for those of phis.
  void follow(Instruction &instruction) {
    if (instruction.getType()->isVoidTy())
      return;
    IRBuilder<> builder(&instruction);
    if (auto *phi = dyn_cast<PHINode>(&instruction)) {
      phis.push_back(phi);
      shadows[phi] = builder.CreatePHI(typeFor(phi->getType()), phi->getNumIncomingValues());
    } else if (any_of(instruction.operands(), [&](Value *operand) { return !isSet(of(operand)); })) {
      shadows[&instruction] = derive(builder, instruction);
    }
  }

  void finish() {
    for (PHINode *phi : phis)
      for (unsigned edge : seq(phi->getNumIncomingValues()))
        cast<PHINode>(shadows[phi])
            ->addIncoming(of(phi->getIncomingValue(edge)), phi->getIncomingBlock(edge));
  }

private:
  DenseMap<Value *, Value *> shadows;
  SmallVector<PHINode *> phis;

  static Type *typeFor(Type *type) {
    return type->getWithNewType(Type::getInt32Ty(type->getContext()));
  }

  static Value *spread(IRBuilder<> &builder, Value *shadow, Type *type) {
    auto *vector = dyn_cast<FixedVectorType>(type);
    return vector ? builder.CreateVectorSplat(vector->getNumElements(), shadow) : shadow;
  }

  static Value *either(IRBuilder<> &builder, Value *a, Value *b) {
    if (isSet(a) || isSet(b))
      return isSet(a) ? b : a;
    return builder.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
  }

  Value *ofOperands(IRBuilder<> &builder, Instruction &instruction) const {
    Type *type = typeFor(instruction.getType());
    Value *found = Constant::getNullValue(type);
    for (Value *operand : instruction.operands()) {
      Value *shadow = of(operand);
      if (shadow->getType() != type)
        shadow = spread(builder, whole(builder, operand), type);
      found = either(builder, found, shadow);
    }
    return found;
  }

  // An operand that is set, and equals `settling`, decides the result alone.
  Value *unlessSettled(IRBuilder<> &builder, Instruction &instruction, Constant *settling) const {
    Value *shadow = ofOperands(builder, instruction);
    for (unsigned side : {0, 1}) {
      Value *operand = instruction.getOperand(side);
      if (isSet(of(instruction.getOperand(1 - side))))
        continue;
      Value *settles = builder.CreateICmpEQ(operand, settling);
      if (!isSet(settles))
        shadow = builder.CreateSelect(settles, of(operand), shadow);
    }
    return shadow;
  }

  // As a store to one member of a union does.
  static bool makesRoom(Instruction &mask) {
    auto *user = mask.hasOneUse() ? dyn_cast<Instruction>(mask.user_back()) : nullptr;
    return isa<Constant>(mask.getOperand(1)) && user && user->getOpcode() == Instruction::Or;
  }

  // Other calls take values from other lanes or from memory.
  static bool isArithmetic(CallInst &call) {
    StringRef name = marks::calleeName(&call);
    return name.starts_with("gbe.") || (!call.isConvergent() && call.doesNotAccessMemory());
  }

  // Gives null for a value that is set.
  Value *derive(IRBuilder<> &builder, Instruction &instruction) const {
    Type *type = instruction.getType();
    auto operand = [&](unsigned index) { return instruction.getOperand(index); };
    auto shadow = [&](unsigned index) { return of(operand(index)); };
    switch (instruction.getOpcode()) {
    case Instruction::And:
      if (makesRoom(instruction))
        return nullptr;
      [[fallthrough]];
    case Instruction::Mul:
      return unlessSettled(builder, instruction, Constant::getNullValue(type));
    case Instruction::Or:
      return type->isIntOrIntVectorTy(1)
                 ? unlessSettled(builder, instruction, Constant::getAllOnesValue(type))
                 : ofOperands(builder, instruction);
    case Instruction::Select: {
      Value *choice = shadow(0);
      if (!choice->getType()->isVectorTy())
        choice = spread(builder, choice, type);
      return either(builder, choice, builder.CreateSelect(operand(0), shadow(1), shadow(2)));
    }
    case Instruction::ExtractElement:
      return either(builder, shadow(1), builder.CreateExtractElement(shadow(0), operand(1)));
    case Instruction::InsertElement:
      return builder.CreateInsertElement(shadow(0), shadow(1), operand(2));
    case Instruction::ShuffleVector:
      return builder.CreateShuffleVector(shadow(0), shadow(1),
                                         cast<ShuffleVectorInst>(instruction).getShuffleMask());
    case Instruction::InsertValue:
      return nullptr;
    case Instruction::Call:
      return isArithmetic(cast<CallInst>(instruction)) ? ofOperands(builder, instruction) : nullptr;
    default:
      return ofOperands(builder, instruction);
    }
  }
};

} // namespace probes
