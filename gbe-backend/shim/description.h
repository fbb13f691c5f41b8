// One kernel's tables of files, types, scopes and sites, as the JSON of gen-binary's `Description`.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/JSON.h"

namespace probes {

using namespace llvm;

inline json::Value text(StringRef name) {
  return json::isUTF8(name) ? name.str() : json::fixUTF8(name);
}

// Without its typedefs and qualifiers.
inline const DIType *bare(const DIType *type) {
  while (auto *derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (derived->getTag() == dwarf::DW_TAG_pointer_type)
      break;
    type = derived->getBaseType();
  }
  return type;
}

inline uint64_t bytesOf(const DIType *type) { return bare(type) ? bare(type)->getSizeInBits() / 8 : 0; }

// The lengths of an array's or a vector's dimensions, the outermost first.
inline SmallVector<uint64_t> lengthsOf(const DICompositeType &array) {
  SmallVector<uint64_t> lengths;
  for (DINode *node : array.getElements())
    if (auto *range = dyn_cast<DISubrange>(node)) {
      auto *count = dyn_cast_if_present<ConstantInt *>(range->getCount());
      lengths.push_back(count && !count->isNegative() ? count->getZExtValue() : 0);
    }
  return lengths;
}

inline json::Value tagged(StringRef tag, json::Value content) {
  return json::Object{{tag, std::move(content)}};
}

class Description {
public:
  json::Array objects;
  json::Array origins;

  // The kernel's own scope has the number 0.
  explicit Description(const Function &kernel) {
    scopes.push_back(json::Object{{"function", text(kernel.getName())}});
    scopeNumbers[{kernel.getSubprogram(), nullptr}] = 0;
  }

  json::Value location(StringRef file, unsigned line) {
    if (line == 0)
      return json::Object{{"file", 0}, {"line", 0}};
    auto [known, isNew] = fileNumbers.try_emplace(file, files.size());
    if (isNew)
      files.push_back(text(file));
    return json::Object{{"file", known->second}, {"line", line}};
  }

  json::Value location(const DILocation *place) {
    return place ? location(place->getFilename(), place->getLine()) : location("", 0);
  }

  unsigned addSite(json::Value action, const DILocation *place) {
    sites.push_back(json::Object{
        {"action", std::move(action)},
        {"location", location(place)},
        {"scope", place ? scope(place->getScope(), place->getInlinedAt()) : 0},
    });
    return sites.size() - 1;
  }

  // `place` is where it is declared, and null for one outside any function.
  unsigned addVariable(const DIVariable &variable, const DILocation *place) {
    auto *local = dyn_cast<DILocalVariable>(&variable);
    variables.push_back(json::Object{
        {"name", text(variable.getName())},
        {"ty", type(variable.getType())},
        {"scope", local && place ? scope(local->getScope(), place->getInlinedAt()) : 0},
        {"declared", location(variable.getFilename(), variable.getLine())},
        {"parameter", local ? local->getArg() : 0},
    });
    return variables.size() - 1;
  }

  std::string finish() && {
    std::string written;
    raw_string_ostream(written) << json::Value(json::Object{
        {"files", std::move(files)},
        {"types", std::move(types)},
        {"scopes", std::move(scopes)},
        {"variables", std::move(variables)},
        {"sites", std::move(sites)},
        {"objects", std::move(objects)},
        {"origins", std::move(origins)},
    });
    return written;
  }

private:
  json::Array files, types, scopes, variables, sites;
  StringMap<unsigned> fileNumbers;
  DenseMap<const DIType *, unsigned> typeNumbers;
  DenseMap<std::pair<const DIScope *, const DILocation *>, unsigned> scopeNumbers;

  unsigned scope(const DILocalScope *source, const DILocation *call) {
    source = source->getNonLexicalBlockFileScope();
    if (auto known = scopeNumbers.find({source, call}); known != scopeNumbers.end())
      return known->second;
    json::Object entry;
    if (auto *block = dyn_cast<DILexicalBlock>(source)) {
      entry["parent"] = scope(block->getScope(), call);
    } else if (call) {
      entry["parent"] = scope(call->getScope(), call->getInlinedAt());
      entry["function"] = text(source->getName());
      entry["call"] = location(call);
    } else {
      return 0;
    }
    scopes.push_back(std::move(entry));
    return scopeNumbers[{source, call}] = scopes.size() - 1;
  }

  unsigned addType(std::string name, uint64_t bytes, json::Value shape) {
    types.push_back(json::Object{{"name", text(name)}, {"bytes", bytes}, {"shape", shape}});
    return types.size() - 1;
  }

  static std::string nameOf(const DIType *type) {
    if (!type)
      return "void";
    if (!type->getName().empty())
      return type->getName().str();
    auto *derived = dyn_cast<DIDerivedType>(type);
    bool isPointer = type->getTag() == dwarf::DW_TAG_pointer_type;
    return derived ? nameOf(derived->getBaseType()) + (isPointer ? " *" : "") : "";
  }

  // The number is given out first, because a struct may point to itself.
  unsigned type(const DIType *source) {
    if (auto known = typeNumbers.find(source); known != typeNumbers.end())
      return known->second;
    unsigned number = typeNumbers[source] = addType(nameOf(source), bytesOf(source), "Opaque");
    json::Value found = shape(bare(source));
    (*types[number].getAsObject())["shape"] = std::move(found);
    return number;
  }

  json::Value shape(const DIType *source) {
    if (auto *basic = dyn_cast_or_null<DIBasicType>(source)) {
      if (basic->getEncoding() == dwarf::DW_ATE_float)
        return "Float";
      if (basic->getEncoding() == dwarf::DW_ATE_boolean)
        return "Boolean";
      return basic->getSignedness() == DIBasicType::Signedness::Signed ? "Signed" : "Unsigned";
    }
    if (auto *pointer = dyn_cast_or_null<DIDerivedType>(source))
      return tagged("Pointer", type(pointer->getBaseType()));
    auto *composite = dyn_cast_or_null<DICompositeType>(source);
    if (!composite)
      return "Opaque";
    if (composite->getTag() == dwarf::DW_TAG_enumeration_type)
      return "Signed";
    return composite->getTag() == dwarf::DW_TAG_array_type ? array(*composite) : members(*composite);
  }

  json::Value array(const DICompositeType &source) {
    SmallVector<uint64_t> lengths = lengthsOf(source);
    if (lengths.empty())
      return "Opaque";
    unsigned element = type(source.getBaseType());
    uint64_t bytes = bytesOf(source.getBaseType());
    auto row = [&](uint64_t length) { return json::Object{{"element", element}, {"length", length}}; };
    for (uint64_t length : reverse(drop_begin(lengths)))
      element = addType("", bytes *= length, tagged("Array", row(length)));
    return tagged(source.isVector() ? "Vector" : "Array", row(lengths[0]));
  }

  json::Value members(const DICompositeType &source) {
    json::Array list;
    for (DINode *node : source.getElements())
      if (auto *member = dyn_cast<DIDerivedType>(node))
        list.push_back(json::Object{
            {"name", text(member->getName())},
            {"ty", type(member->getBaseType())},
            {"offset", member->getOffsetInBits() / 8},
        });
    return tagged("Struct", std::move(list));
  }
};

} // namespace probes
