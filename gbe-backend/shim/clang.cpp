// Runs clang on sources held in memory. src/llvm/shim.rs declares this interface.

#include "clang/Basic/DiagnosticOptions.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "llvm-c/Core.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;

namespace {

struct File {
  const char *name;
  const char *text;
  size_t length;

  // The lexer needs the terminator that a copy gets.
  std::unique_ptr<llvm::MemoryBuffer> buffer() const {
    return llvm::MemoryBuffer::getMemBufferCopy(StringRef(text, length), name);
  }
};

// Unlike clang's own actions, this builds no pass pipeline.
struct GenerateModule : ASTFrontendAction {
  llvm::LLVMContext &context;
  CodeGenerator *generator = nullptr;
  llvm::Module *module = nullptr;

  explicit GenerateModule(llvm::LLVMContext &context) : context(context) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef name) override {
    generator = CreateLLVMCodeGen(compiler.getDiagnostics(), name, &compiler.getVirtualFileSystem(),
                                  compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
                                  compiler.getCodeGenOpts(), context);
    return std::unique_ptr<ASTConsumer>(generator);
  }

  void EndSourceFileAction() override { module = generator->ReleaseModule(); }
};

} // namespace

// Gives null after an error. Headers hide any files of the same names.
extern "C" LLVMModuleRef gbe_compile(LLVMContextRef context, const char *const *arguments,
                                     size_t argumentCount, const File *source, const File *headers,
                                     size_t headerCount, char **messages) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
  auto embedded = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->pushOverlay(embedded);
  for (const File &header : ArrayRef(headers, headerCount))
    embedded->addFile(header.name, 0, header.buffer());

  std::string log;
  llvm::raw_string_ostream stream(log);
  CompilerInstance compiler;
  auto *defaults = new DiagnosticOptions;
  DiagnosticsEngine early(new DiagnosticIDs, defaults, new TextDiagnosticPrinter(stream, defaults));
  GenerateModule action(*llvm::unwrap(context));
  bool succeeded = CompilerInvocation::CreateFromArgs(compiler.getInvocation(),
                                                      {arguments, argumentCount}, early);
  if (succeeded) {
    compiler.createDiagnostics(new TextDiagnosticPrinter(stream, &compiler.getDiagnosticOpts()));
    compiler.setVerboseOutputStream(stream);
    compiler.createFileManager(files);
    compiler.getFrontendOpts().Inputs = {FrontendInputFile(source->name, Language::OpenCL)};
    compiler.getPreprocessorOpts().addRemappedFile(source->name, source->buffer().release());
    // Later errors name lines too.
    compiler.getCodeGenOpts().setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    succeeded = compiler.ExecuteAction(action);
  }
  *messages = LLVMCreateMessage(log.c_str());
  return succeeded ? llvm::wrap(action.module) : nullptr;
}
