// Gives each block that is enqueued a kernel and a number. passes.cpp offers this pass.

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {

constexpr unsigned GlobalSpace = 1;
constexpr unsigned LocalSpace = 3;

// `gen_binary::enqueue::BLOCK_PREFIX`.
constexpr char BlockPrefix[] = "block.";

bool takesBlock(const Function &function) {
  StringRef name = function.getName();
  return function.isDeclaration() &&
         (name.starts_with("__enqueue_kernel") || name.starts_with("__get_kernel_"));
}

// A block takes its captured variables, and then local memory.
bool isBlock(const Function &function) {
  auto isLocal = [](const Argument &argument) {
    return argument.getType()->isPointerTy() &&
           argument.getType()->getPointerAddressSpace() == LocalSpace;
  };
  return !function.isDeclaration() && !function.arg_empty() &&
         function.getArg(0)->getType()->isPointerTy() &&
         all_of(drop_begin(function.args()), isLocal);
}

// The driver keeps the captured variables in a buffer.
void addKernel(Function &block, unsigned number) {
  LLVMContext &context = block.getContext();
  SmallVector<Type *> types(block.getFunctionType()->params());
  types[0] = PointerType::get(context, GlobalSpace);
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                                      Function::ExternalLinkage, BlockPrefix + Twine(number),
                                      block.getParent());
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setConvergent();
  IRBuilder<> builder(BasicBlock::Create(context, "", kernel));
  SmallVector<Value *> arguments(make_pointer_range(kernel->args()));
  arguments[0] = builder.CreateAddrSpaceCast(arguments[0], block.getArg(0)->getType());
  builder.CreateCall(&block, arguments);
  builder.CreateRetVoid();

  block.setCallingConv(CallingConv::SPIR_FUNC);
  for (User *user : block.users())
    if (auto *call = dyn_cast<CallBase>(user))
      call->setCallingConv(CallingConv::SPIR_FUNC);
}

} // namespace

bool numberBlocks(Module &module) {
  MapVector<Function *, unsigned> numbers;
  for (Function &function : make_filter_range(module, takesBlock))
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallBase>(user))
        for (Use &argument : call->args()) {
          auto *block = dyn_cast<Function>(argument->stripPointerCasts());
          if (!block || !isBlock(*block))
            continue;
          unsigned number = numbers.insert({block, numbers.size()}).first->second;
          Constant *integer = ConstantInt::get(Type::getInt64Ty(module.getContext()), number);
          argument.set(ConstantExpr::getIntToPtr(integer, argument->getType()));
        }
  for (auto [block, number] : numbers)
    addKernel(*block, number);

  // A block holds the address of its code, but clang always calls that directly.
  for (Function &function : module)
    if (function.getName().contains("_block_invoke"))
      for (User *user : make_early_inc_range(function.users()))
        if (auto *cast = dyn_cast<ConstantExpr>(user))
          cast->replaceAllUsesWith(Constant::getNullValue(cast->getType()));
  return true;
}
