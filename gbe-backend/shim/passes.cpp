// What LLVM's C API lacks: a description of the target for the optimiser, a pass runner that uses
// it, and linking on demand. src/llvm/shim.rs declares this interface.

#include "llvm-c/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/BasicAliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfoImpl.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Passes/PassBuilder.h"

using namespace llvm;

// The passes in this folder's other files. Each tells whether it changed anything.
bool lowerExtensions(Function &);
bool defineResults(Function &);
bool settleValues(Function &);
bool selectElements(Function &);
bool accessElements(Function &);
bool revealLongDivisions(Function &);
bool revealDivisions(Function &);
bool hideWaitingExits(Module &);
bool numberBlocks(Module &);
bool encloseReleases(Function &);
bool markUses(Function &);
bool markHomes(Function &);
bool markStatements(Function &);
bool pinStrays(Function &);
bool readMarks(Function &);
bool probeAccesses(Function &);

namespace {

constexpr unsigned ConstantSpace = 2;
constexpr unsigned GenericSpace = 4;

// The module flag that holds what a loop may grow to, in LLVM's instruction costs.
constexpr char UnrolledCostFlag[] = "cruller.unroll";
// How many times that it may grow if that frees an array.
constexpr unsigned PromotionFactor = 10;
// The same, if it makes constants of what the loop reads from a table.
constexpr unsigned TableFactor = 3;
// A short loop that loads is repeated, so that its loads overlap and neighbouring ones merge. One
// with a constant count needs no second loop for the rest, and so may grow longer.
constexpr unsigned ShortLoopInstructions = 32;
constexpr unsigned CountedLoopInstructions = 512;
constexpr unsigned ShortLoopCopies = 4;
constexpr unsigned CountedLoopCopies = 8;
// Twice a SIMD8 thread's registers. A larger array is better left in memory.
constexpr uint64_t PromotedArrayBytes = 1024;

// Whether it is one of OpenCL's functions whose names start with `stem`.
bool isBuiltin(const Function *function, StringRef stem) {
  StringRef name = function && function->isDeclaration() ? function->getName() : "";
  return name.consume_front("_Z") && name.drop_while(isDigit).starts_with(stem);
}

struct GenTarget : TargetTransformInfoImplCRTPBase<GenTarget> {
  explicit GenTarget(const DataLayout &layout) : TargetTransformInfoImplCRTPBase(layout) {}

  bool hasBranchDivergence(const Function * = nullptr) const { return true; }
  unsigned getFlatAddressSpace() const { return GenericSpace; }
  bool isNoopAddrSpaceCast(unsigned, unsigned) const { return true; }
  bool hasVolatileVariant(Instruction *, unsigned) const { return true; }
  bool shouldBuildLookupTables() const { return false; }

  bool indexesPrivateArray(const Loop &loop, const Instruction &instruction) const {
    auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address || loop.hasLoopInvariantOperands(address))
      return false;
    auto *array = dyn_cast<AllocaInst>(getUnderlyingObject(address));
    auto bytes = array ? array->getAllocationSize(DL) : std::nullopt;
    return bytes && *bytes <= PromotedArrayBytes;
  }

  bool walksTable(const Loop &loop, ScalarEvolution &evolution, Instruction &instruction) const {
    auto *load = dyn_cast<LoadInst>(&instruction);
    Value *address = load ? load->getPointerOperand() : nullptr;
    auto *table = address ? dyn_cast<GlobalVariable>(getUnderlyingObject(address)) : nullptr;
    if (!table || !table->isConstant())
      return false;
    auto *walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(address));
    return walk && walk->getLoop() == &loop;
  }

  // The most copies that leave no rounds over. `rounds` is 0 if it is not known.
  static unsigned dividingCopies(unsigned rounds, unsigned size) {
    unsigned copies = std::min(CountedLoopCopies, CountedLoopInstructions / size);
    while (copies > 1 && (rounds == 0 || rounds % copies != 0))
      copies--;
    return std::max(copies, 1u);
  }

  void getUnrollingPreferences(Loop *loop, ScalarEvolution &evolution,
                               TTI::UnrollingPreferences &unrolling,
                               OptimizationRemarkEmitter *) const {
    bool hasBarrier = false;
    bool freesArray = false;
    bool readsTable = false;
    bool readsImage = false;
    bool loads = false;
    bool stores = false;
    unsigned size = 0;
    for (BasicBlock *block : loop->blocks())
      for (Instruction &instruction : *block) {
        auto *call = dyn_cast<CallBase>(&instruction);
        Function *callee = call ? call->getCalledFunction() : nullptr;
        hasBarrier |= call && call->isConvergent();
        readsImage |= isBuiltin(callee, "read_image");
        freesArray |= indexesPrivateArray(*loop, instruction);
        readsTable |= walksTable(*loop, evolution, instruction);
        loads |= isa<LoadInst>(instruction);
        stores |= instruction.mayWriteToMemory() && !isBuiltin(callee, "write_image");
        auto *vector = dyn_cast<FixedVectorType>(instruction.getType());
        size += vector ? vector->getNumElements() : 1;
      }
    Metadata *cost = loop->getHeader()->getModule()->getModuleFlag(UnrolledCostFlag);
    unrolling.Threshold = mdconst::extract<ConstantInt>(cost)->getZExtValue();
    // At 0, LLVM would ignore pragmas too.
    unsigned factor = freesArray ? PromotionFactor : readsTable ? TableFactor : 1;
    unrolling.Threshold = std::max(1u, unrolling.Threshold * factor);
    unsigned rounds = evolution.getSmallConstantTripCount(loop);
    if (loop->getNumBlocks() == 1 && (loads || readsImage) && !stores) {
      unsigned copies = dividingCopies(rounds, size);
      if (copies < ShortLoopCopies && size <= ShortLoopInstructions && !hasBarrier)
        copies = ShortLoopCopies;
      unrolling.Partial = unrolling.Runtime = unrolling.AllowExpensiveTripCount = copies > 1;
      unrolling.PartialThreshold = 2 * unrolling.Threshold;
      unrolling.DefaultUnrollRuntimeCount = unrolling.MaxCount = copies;
    }
    unrolling.MaxPercentThresholdBoost = 100;
    unrolling.MaxIterationsCountToAnalyze = 0;
    // Copies of a barrier are safe only if every lane that enters the loop meets them all.
    if (hasBarrier && !(loop->getExitingBlock() && rounds))
      unrolling.Threshold = unrolling.PartialThreshold = unrolling.MaxUpperBound = 0;
  }

  void getPeelingPreferences(Loop *, ScalarEvolution &, TTI::PeelingPreferences &peeling) const {
    peeling.AllowPeeling = false;
  }
};

// Named address spaces are disjoint, and constant memory never changes.
struct SpaceAliasing : AnalysisInfoMixin<SpaceAliasing> {
  static inline AnalysisKey Key;

  struct Result : AAResultBase {
    static unsigned space(const MemoryLocation &location) {
      return location.Ptr->getType()->getPointerAddressSpace();
    }

    AliasResult alias(const MemoryLocation &a, const MemoryLocation &b, AAQueryInfo &,
                      const Instruction *) {
      bool disjoint = space(a) != space(b) && space(a) != GenericSpace && space(b) != GenericSpace;
      return disjoint ? AliasResult::NoAlias : AliasResult::MayAlias;
    }

    ModRefInfo getModRefInfoMask(const MemoryLocation &location, AAQueryInfo &, bool) {
      return space(location) == ConstantSpace ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
    }

    bool invalidate(Function &, const PreservedAnalyses &, FunctionAnalysisManager::Invalidator &) {
      return false;
    }
  };

  Result run(Function &, FunctionAnalysisManager &) { return Result(); }
};

enum class Branches { Kept, Changed };

template <typename Unit> struct OwnPass : PassInfoMixin<OwnPass<Unit>> {
  bool (*change)(Unit &);
  Branches branches;

  PreservedAnalyses run(Unit &unit, AnalysisManager<Unit> &) {
    if (!change(unit))
      return PreservedAnalyses::all();
    if (branches == Branches::Kept)
      return PreservedAnalyses::allInSet<CFGAnalyses>();
    return PreservedAnalyses::none();
  }
};

template <typename Unit>
void offerPass(PassBuilder &builder, StringRef name, bool (*change)(Unit &), Branches branches) {
  builder.registerPipelineParsingCallback(
      [=](StringRef wanted, PassManager<Unit> &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (wanted == name)
          passes.addPass(OwnPass<Unit>{{}, change, branches});
        return wanted == name;
      });
}

} // namespace

// The pipeline is in the syntax of `opt -passes`, and must be valid.
extern "C" void gbe_run_passes(LLVMModuleRef module, const char *pipeline) {
  // A kernel's own `sinf` or `memcpy` is not the C library's.
  TargetLibraryInfoImpl noLibrary{Triple()};
  noLibrary.disableAllFunctions();

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraph;
  ModuleAnalysisManager modules;
  functions.registerPass([&] { return TargetLibraryAnalysis(noLibrary); });
  functions.registerPass([] {
    return TargetIRAnalysis([](const Function &function) {
#if LLVM_VERSION_MAJOR >= 22
      return TargetTransformInfo(std::make_unique<GenTarget>(function.getDataLayout()));
#else
      return TargetTransformInfo(GenTarget(function.getDataLayout()));
#endif
    });
  });
  functions.registerPass([] { return SpaceAliasing(); });
  functions.registerPass([] {
    AAManager aliasing;
    aliasing.registerFunctionAnalysis<SpaceAliasing>();
    aliasing.registerFunctionAnalysis<BasicAA>();
    return aliasing;
  });

  PassBuilder builder;
  offerPass(builder, "lower-extensions", lowerExtensions, Branches::Kept);
  offerPass(builder, "define-results", defineResults, Branches::Kept);
  offerPass(builder, "settle", settleValues, Branches::Kept);
  offerPass(builder, "select-elements", selectElements, Branches::Kept);
  offerPass(builder, "access-elements", accessElements, Branches::Changed);
  offerPass(builder, "reveal-long-divisions", revealLongDivisions, Branches::Kept);
  offerPass(builder, "reveal-divisions", revealDivisions, Branches::Kept);
  offerPass(builder, "hide-waiting-exits", hideWaitingExits, Branches::Kept);
  offerPass(builder, "number-blocks", numberBlocks, Branches::Changed);
  offerPass(builder, "enclose-releases", encloseReleases, Branches::Changed);
  offerPass(builder, "mark-uses", markUses, Branches::Kept);
  offerPass(builder, "mark-homes", markHomes, Branches::Kept);
  offerPass(builder, "mark-statements", markStatements, Branches::Kept);
  offerPass(builder, "pin-strays", pinStrays, Branches::Kept);
  offerPass(builder, "read-marks", readMarks, Branches::Changed);
  offerPass(builder, "probe-accesses", probeAccesses, Branches::Changed);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraph, modules);
  ModulePassManager passes;
  if (Error error = builder.parsePassPipeline(passes, pipeline))
    report_fatal_error(std::move(error));
  passes.run(*unwrap(module), modules);
}

// Must precede any unrolling. A pragma that forbids it always holds.
extern "C" void gbe_limit_unrolling(LLVMModuleRef reference, unsigned threshold, bool obeyPragmas) {
  Module &module = *unwrap(reference);
  auto *cost = ConstantInt::get(Type::getInt32Ty(module.getContext()), threshold);
  module.setModuleFlag(Module::Max, UnrolledCostFlag, ConstantAsMetadata::get(cost));
  // Clang takes every call for a possible barrier, which no loop with a remainder may hold.
  for (Function &function : module)
    if (isBuiltin(&function, "read_image") || isBuiltin(&function, "write_image")) {
      function.setNotConvergent();
      for (User *user : function.users())
        if (auto *call = dyn_cast<CallBase>(user))
          call->setNotConvergent();
    }
  // Clang calls this wherever a constant sampler is named, as if it could write to memory.
  if (Function *sampler = module.getFunction("__translate_sampler_initializer")) {
    sampler->setDoesNotAccessMemory();
    sampler->setWillReturn();
  }
  if (obeyPragmas)
    return;
  for (Function &function : module)
    for (BasicBlock &block : function) {
      MDNode *hints = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
      if (hints && !findOptionMDForLoopID(hints, "llvm.loop.unroll.disable"))
        block.getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    }
}

// Consumes `library`. Gives true on failure, as LLVM does.
extern "C" bool gbe_link_needed(LLVMModuleRef module, LLVMModuleRef library) {
  return Linker::linkModules(*unwrap(module), std::unique_ptr<Module>(unwrap(library)),
                             Linker::LinkOnlyNeeded);
}

// The release of LLVM that wrote the bitcode, or 0 if it does not say.
extern "C" unsigned gbe_producer_release(const char *bitcode, size_t length) {
  auto producer = expectedToOptional(getBitcodeProducerString({StringRef(bitcode, length), ""}));
  StringRef text = producer ? StringRef(*producer) : "";
  unsigned release = 0;
  return text.consume_front("LLVM") && !text.consumeInteger(10, release) ? release : 0;
}

extern "C" LLVMValueRef gbe_function_metadata(LLVMValueRef function, const char *kind) {
  MDNode *node = unwrap<Function>(function)->getMetadata(kind);
  return node ? wrap(MetadataAsValue::get(node->getContext(), node)) : nullptr;
}

// Bits `start` to `start + count` of an integer or floating-point constant; at most 64.
extern "C" uint64_t gbe_constant_bits(LLVMValueRef constant, unsigned start, unsigned count) {
  auto *real = dyn_cast<ConstantFP>(unwrap(constant));
  APInt bits = real ? real->getValue().bitcastToAPInt() : unwrap<ConstantInt>(constant)->getValue();
  return bits.extractBitsAsZExtValue(count, start);
}
