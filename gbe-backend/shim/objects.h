// A kernel's buffers, arrays and variables in memory, and which of them each pointer came from.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

#include "description.h"
#include "marks.h"

namespace probes {

using namespace llvm;

// As gen-binary's `probes` module has them.
constexpr unsigned SiteShift = 2;
constexpr unsigned ObjectShift = 22;
constexpr size_t MostObjects = (1 << (32 - ObjectShift)) - 1;

inline const DIVariable *variableOf(const Value *value) {
  if (auto *instruction = dyn_cast<Instruction>(value))
    return cast_or_null<DIVariable>(instruction->getMetadata(marks::VariableKind));
  SmallVector<DIGlobalVariableExpression *> found;
  if (auto *global = dyn_cast<GlobalVariable>(value))
    global->getDebugInfo(found);
  return found.empty() ? nullptr : found[0]->getVariable();
}

// The local and program-scope variables that a kernel names.
inline SetVector<GlobalVariable *> globalsOf(Function &kernel) {
  SetVector<GlobalVariable *> globals;
  SmallVector<User *> users(make_pointer_range(instructions(kernel)));
  while (!users.empty())
    for (Value *operand : users.pop_back_val()->operands()) {
      if (auto *global = dyn_cast<GlobalVariable>(operand))
        globals.insert(global);
      else if (auto *expression = dyn_cast<ConstantExpr>(operand))
        users.push_back(expression);
    }
  return globals;
}

// Adds the size of an element and the lengths of the inner dimensions, by which to name a byte.
inline json::Object withIndexing(json::Object entry, const DIType *type, bool isPointer) {
  SmallVector<uint64_t> lengths;
  if (isPointer) {
    auto *pointer = dyn_cast_or_null<DIDerivedType>(bare(type));
    type = pointer ? pointer->getBaseType() : nullptr;
    lengths.push_back(0);
  }
  while (auto *array = dyn_cast_or_null<DICompositeType>(bare(type))) {
    if (array->getTag() != dwarf::DW_TAG_array_type || array->isVector())
      break;
    lengths.append(lengthsOf(*array));
    type = array->getBaseType();
  }
  entry["element_bytes"] = lengths.empty() ? 0 : bytesOf(type);
  entry["rows"] = json::Array(ArrayRef(lengths).drop_front(!lengths.empty()));
  return entry;
}

class Objects {
public:
  explicit Objects(Function &kernel) : kernel(kernel) {
    for (Argument &parameter : kernel.args())
      if (holdsData(parameter))
        add(&parameter);
    for (GlobalVariable *global : globalsOf(kernel))
      add(global);
    for (Instruction &instruction : kernel.getEntryBlock())
      if (isa<AllocaInst>(instruction) && !isMirror(instruction))
        add(&instruction);
  }

  // Each with its number, which counts from 1.
  const MapVector<Value *, unsigned> &numbered() const { return numbers; }

  // The part of a probe's code that names the pointer's object, or 0 if that is not known.
  Value *codeOf(Value *pointer) {
    pointer = baseOf(pointer);
    if (Value *known = codes.lookup(pointer))
      return known;
    Type *code = Type::getInt32Ty(kernel.getContext());
    if (auto *phi = dyn_cast<PHINode>(pointer)) {
      phis.push_back(phi);
      return codes[phi] = IRBuilder<>(phi).CreatePHI(code, phi->getNumIncomingValues());
    }
    if (auto *select = dyn_cast<SelectInst>(pointer)) {
      Value *yes = codeOf(select->getTrueValue());
      Value *no = codeOf(select->getFalseValue());
      return codes[select] = IRBuilder<>(select).CreateSelect(select->getCondition(), yes, no);
    }
    return ConstantInt::get(code, numbers.lookup(pointer) << ObjectShift);
  }

  void noteWrite(Value *pointer) {
    SmallVector<Value *> pending{pointer};
    while (!pending.empty()) {
      Value *base = baseOf(pending.pop_back_val());
      if (!written.insert(base).second)
        continue;
      if (isa<PHINode, SelectInst>(base))
        append_range(pending, drop_begin(cast<User>(base)->operands(), isa<SelectInst>(base)));
      else
        writesAnywhere |= !numbers.count(base) && !marks::is(base, "gen.") && !isa<Constant>(base);
    }
  }

  void finish(Description &description) {
    while (!phis.empty()) {
      PHINode *phi = phis.pop_back_val();
      for (unsigned edge : seq(phi->getNumIncomingValues())) {
        Value *code = codeOf(phi->getIncomingValue(edge));
        cast<PHINode>(codes[phi])->addIncoming(code, phi->getIncomingBlock(edge));
      }
    }
    for (Value *object : make_first_range(numbers))
      description.objects.push_back(describe(object));
  }

  // Null for a pointer argument, whose extent only the launch tells.
  std::optional<uint64_t> bytesOf(const Value *object) const {
    const DataLayout &layout = kernel.getDataLayout();
    if (auto *variable = dyn_cast<AllocaInst>(object))
      return variable->getAllocationSize(layout).value_or(TypeSize::getFixed(0));
    auto *global = dyn_cast<GlobalVariable>(object);
    Type *type = global ? global->getValueType() : cast<Argument>(object)->getParamByValType();
    return type ? std::optional<uint64_t>(layout.getTypeAllocSize(type)) : std::nullopt;
  }

private:
  Function &kernel;
  MapVector<Value *, unsigned> numbers;
  DenseMap<Value *, Value *> codes;
  SmallVector<PHINode *> phis;
  DenseSet<Value *> written;
  bool writesAnywhere = false;

  void add(Value *object) {
    if (numbers.size() < MostObjects)
      numbers.insert({object, numbers.size() + 1});
  }

  static bool isMirror(Instruction &memory) {
    return any_of(memory.users(), [](User *user) {
      return cast<Instruction>(user)->getMetadata(marks::MirrorKind) != nullptr;
    });
  }

  static Value *baseOf(Value *pointer) {
    for (;;) {
      pointer = getUnderlyingObject(pointer, 0);
      if (!isa<FreezeInst>(pointer) && !marks::is(pointer, "gen.block_start"))
        return pointer;
      pointer = cast<User>(pointer)->getOperand(0);
    }
  }

  StringRef argumentText(const Argument &parameter, StringRef kind) const {
    MDNode *list = kernel.getMetadata(kind);
    if (!list || parameter.getArgNo() >= list->getNumOperands())
      return "";
    auto *item = dyn_cast_or_null<MDString>(list->getOperand(parameter.getArgNo()));
    return item ? item->getString() : "";
  }

  // A pipe's and a queue's memory is the library's business.
  bool holdsData(const Argument &parameter) const {
    StringRef type = argumentText(parameter, "kernel_arg_base_type");
    return parameter.getType()->isPointerTy() && type != "queue_t" &&
           !argumentText(parameter, "kernel_arg_type_qual").contains("pipe");
  }

  std::string nameOf(const Value *object) const {
    if (const DIVariable *variable = variableOf(object))
      return variable->getName().str();
    auto *parameter = dyn_cast<Argument>(object);
    if (!parameter)
      return isa<GlobalVariable>(object) ? object->getName().rsplit('.').second.str() : "";
    for (StringRef kind : {"kernel_arg_name", "cruller.hidden_argument_names"})
      if (StringRef name = argumentText(*parameter, kind); !name.empty())
        return name.str();
    return "argument " + std::to_string(parameter->getArgNo());
  }

  const DIType *typeOf(const Value *object) const {
    if (const DIVariable *variable = variableOf(object))
      return variable->getType();
    auto *parameter = dyn_cast<Argument>(object);
    DISubprogram *source = kernel.getSubprogram();
    if (!parameter || !source || !source->getType())
      return nullptr;
    // The result's type comes first.
    auto types = source->getType()->getTypeArray();
    return parameter->getArgNo() + 1 < types.size() ? types[parameter->getArgNo() + 1] : nullptr;
  }

  json::Object describe(Value *object) const {
    auto *global = dyn_cast<GlobalVariable>(object);
    json::Object entry{
        {"name", text(nameOf(object))},
        {"bytes", bytesOf(object)},
        {"is_constant", global && global->isConstant()},
        {"is_written", writesAnywhere || written.contains(object)},
    };
    return withIndexing(std::move(entry), typeOf(object), !bytesOf(object));
  }
};

} // namespace probes
