// Runs clang on sources held in memory. src/llvm/shim.rs declares this interface.

#include "clang/AST/Attr.h"
#include "clang/AST/DeclGroup.h"
#include "clang/Basic/DiagnosticOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/Preprocessor.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;

namespace {

using FileSystem = IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

// All that differs between clang's releases.
#if LLVM_VERSION_MAJOR >= 22
using KernelAttr = DeviceKernelAttr;

DiagnosticOptions &shared(DiagnosticOptions &options) { return options; }

void setUp(CompilerInstance &compiler, FileSystem files, DiagnosticConsumer *printer) {
  compiler.setVirtualFileSystem(files);
  compiler.createDiagnostics(printer);
  compiler.createFileManager();
  compiler.getLangOpts().PreserveVec3Type = true;
}
#else
using KernelAttr = OpenCLKernelAttr;

DiagnosticOptions *shared(DiagnosticOptions &options) { return &options; }

void setUp(CompilerInstance &compiler, FileSystem files, DiagnosticConsumer *printer) {
  compiler.createDiagnostics(printer);
  compiler.createFileManager(files);
  compiler.getCodeGenOpts().PreserveVec3Type = true;
}
#endif

struct File {
  const char *name;
  const char *text;
  size_t length;

  // The lexer needs the terminator that a copy gets.
  std::unique_ptr<llvm::MemoryBuffer> buffer() const {
    return llvm::MemoryBuffer::getMemBufferCopy(StringRef(text, length), name);
  }
};

struct Observer {
  void (*willLookAt)(const char *path);
  void (*readClock)();
};

// Reports each search too: a header that appears later may hide the one that was found.
struct ObservedFiles : llvm::vfs::ProxyFileSystem {
  const Observer &observer;

  explicit ObservedFiles(const Observer &observer)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), observer(observer) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine &path) override {
    observer.willLookAt(path.str().c_str());
    auto found = ProxyFileSystem::status(path);
    // Clang would end its search at a folder that it may not enter.
    if (found.getError() == std::errc::permission_denied)
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return found;
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(const Twine &path) override {
    observer.willLookAt(path.str().c_str());
    auto file = ProxyFileSystem::openFileForRead(path);
    if (file.getError() == std::errc::permission_denied)
      if (auto found = status(path); !found)
        return found.getError();
    return file;
  }

  // A folder that has been removed has no name, and the embedded headers need one.
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    auto folder = ProxyFileSystem::getCurrentWorkingDirectory();
    return folder ? *folder : std::string("/<working folder>");
  }
};

struct ObservedMacros : PPCallbacks {
  const Observer &observer;

  explicit ObservedMacros(const Observer &observer) : observer(observer) {}

  void MacroExpands(const Token &token, const MacroDefinition &, SourceRange,
                    const MacroArgs *) override {
    StringRef name = token.getIdentifierInfo()->getName();
    if (name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__")
      observer.readClock();
  }
};

// Decides which functions clang generates, whatever the source says of `inline`.
struct ChooseLinkage : ASTConsumer {
  bool wholeProgram;

  explicit ChooseLinkage(bool wholeProgram) : wholeProgram(wholeProgram) {}

  static void setInline(FunctionDecl &function, bool isInline) {
    for (FunctionDecl *each : function.redecls()) {
      each->setInlineSpecified(isInline);
      // Clang leaves out the body of an inline function that has this.
      if (isInline)
        each->dropAttr<NoInlineAttr>();
    }
  }

  void choose(FunctionDecl &function) {
    if (function.hasAttr<KernelAttr>()) {
      setInline(function, false);
    } else if (wholeProgram) {
      // Then only those that a kernel reaches are generated.
      if (function.isInlined() || !function.hasAttr<NoInlineAttr>())
        setInline(function, true);
    } else if (function.isInlined() && function.isExternallyVisible()) {
      // C99 lets many objects define an `inline` function. GNU C89, which Intel's driver follows,
      // lets other objects call it, and many define an `extern inline` one. A weak one suits both.
      setInline(function, false);
      function.addAttr(WeakAttr::CreateImplicit(function.getASTContext()));
    }
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      if (auto *function = dyn_cast<FunctionDecl>(declaration))
        if (function->doesThisDeclarationHaveABody())
          choose(*function);
    return true;
  }
};

// Unlike clang's own actions, this builds no pass pipeline.
struct GenerateModule : ASTFrontendAction {
  llvm::LLVMContext &context;
  bool wholeProgram;
  const Observer &observer;
  CodeGenerator *generator = nullptr;
  llvm::Module *module = nullptr;

  GenerateModule(llvm::LLVMContext &context, bool wholeProgram, const Observer &observer)
      : context(context), wholeProgram(wholeProgram), observer(observer) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef name) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ObservedMacros>(observer));
    std::unique_ptr<CodeGenerator> owned(
        CreateLLVMCodeGen(compiler.getDiagnostics(), name, &compiler.getVirtualFileSystem(),
                          compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                          compiler.getCodeGenOpts(), context));
    generator = owned.get();
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<ChooseLinkage>(wholeProgram));
    consumers.push_back(std::move(owned));
    return std::make_unique<MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override {
    module = std::unique_ptr<llvm::Module>(generator->ReleaseModule()).release();
    if (!module)
      return;
    // Nothing later knows of aliases.
    for (llvm::GlobalAlias &alias : module->aliases())
      alias.replaceAllUsesWith(alias.getAliasee());
  }
};

} // namespace

// Gives null after an error. Headers hide any files of the same names.
extern "C" LLVMModuleRef gbe_compile(LLVMContextRef context, const char *const *arguments,
                                     size_t argumentCount, const File *source, const File *headers,
                                     size_t headerCount, bool wholeProgram,
                                     const Observer *observer, char **messages) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(
      llvm::makeIntrusiveRefCnt<ObservedFiles>(*observer));
  auto embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->pushOverlay(embedded);
  for (const File &header : ArrayRef(headers, headerCount))
    embedded->addFile(header.name, 0, header.buffer());

  std::string log;
  llvm::raw_string_ostream stream(log);
  CompilerInstance compiler;
  auto &&defaults = shared(*new DiagnosticOptions);
  DiagnosticsEngine early(new DiagnosticIDs, defaults, new TextDiagnosticPrinter(stream, defaults));
  GenerateModule action(*llvm::unwrap(context), wholeProgram, *observer);
  bool succeeded = CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
                                                      {arguments, argumentCount}, early);
  if (succeeded) {
    setUp(compiler, files, new TextDiagnosticPrinter(stream, shared(compiler.getDiagnosticOpts())));
    compiler.setVerboseOutputStream(stream);
    compiler.getFrontendOpts().Inputs = {FrontendInputFile(source->name, Language::OpenCL)};
    compiler.getPreprocessorOpts().addRemappedFile(source->name, source->buffer().release());
    // Later errors name lines too.
    if (!compiler.getCodeGenOpts().hasReducedDebugInfo())
      compiler.getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    succeeded = compiler.ExecuteAction(action);
  }
  *messages = LLVMCreateMessage(log.c_str());
  return succeeded ? llvm::wrap(action.module) : nullptr;
}
