#include "engine/formats/rdf_statements.h"

#include <serd/serd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>
#include <memory>

#include "engine/error.h"
#include "engine/formats/folder.h"
#include "engine/io/file.h"
#include "engine/io/messages.h"

namespace metafuse {
namespace {

/// serd recurses into every [ and (, with no limit of its own. This much stack holds several hundred levels.
constexpr std::uintptr_t kSerdStackBytes = 256 << 10;

std::string_view text_of(const SerdNode& node) {
  return {reinterpret_cast<const char*>(node.buf), node.n_bytes};
}
const std::uint8_t* serd_string(const std::string& text) {
  return reinterpret_cast<const std::uint8_t*>(text.c_str());
}

/// Escapes all that a reader of lines may take for a break, so that an id is one line, and keeps ids
/// distinct.
void append_escaped(std::string& id, std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> kEscapes{
      {{"\\", "\\\\"},
       {"\"", "\\\""},
       {"\n", "\\n"},
       {"\r", "\\r"},
       {"\t", "\\t"},
       {"\xC2\x85", "\\u0085"},
       {"\xE2\x80\xA8", "\\u2028"},
       {"\xE2\x80\xA9", "\\u2029"}}};
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    std::size_t length = 1;
    if (byte > '"' && byte < 0x80 && byte != '\\') {
      id += text[0];
    } else if (const auto* escape = std::ranges::find_if(
                   kEscapes, [&](const auto& entry) { return text.starts_with(entry.first); });
               escape != kEscapes.end()) {
      id += escape->second;
      length = escape->first.size();
    } else if (byte == 0xED && text.size() >= 3 && static_cast<unsigned char>(text[1]) >= 0xA0) {
      // serd encodes an escaped surrogate as if it were a character, which is not UTF-8.
      id += fmt::format("\\u{:04X}", 0xD000 | (text[1] & 0x3F) << 6 | (text[2] & 0x3F));
      length = 3;
    } else {
      id += byte < ' ' ? fmt::format("\\u{:04X}", byte) : std::string(1, text[0]);
    }
    text.remove_prefix(length);
  }
}

bool starts_with_digit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

/// Whether `start`, such as _:b, stands before a digit anywhere in the text.
bool has_numbered_blank(std::string_view text, std::string_view start) {
  for (std::size_t at = text.find(start); at != std::string_view::npos; at = text.find(start, at + 1)) {
    if (starts_with_digit(text.substr(at + start.size()))) return true;
  }
  return false;
}

class StatementReader {
 public:
  StatementReader(const std::string& path, NamedFacts& facts) : path_(path), facts_(facts) {}

  void read(const std::string& blank_prefix) {
    const std::string text = read_text(path_);
    turtle_ = !plain_name(path_).ends_with(".nt");
    prefix_length_ = blank_prefix.size();
    capitals_are_serds_ = turtle_ && has_numbered_blank(text, "_:b");
    if (capitals_are_serds_ && has_numbered_blank(text, "_:B")) {
      throw InputError(
          "{}: there are blank nodes named like _:b1 and like _:B1, which the Turtle parser cannot tell "
          "apart; "
          "rename one kind, or save the graph as N-Triples",
          path_);
    }
    const std::unique_ptr<SerdReader, decltype(&serd_reader_free)> reader(
        serd_reader_new(turtle_ ? SERD_TURTLE : SERD_NTRIPLES, this, nullptr, on_base, on_prefix,
                        on_statement, nullptr),
        serd_reader_free);
    serd_reader_set_strict(reader.get(), true);
    serd_reader_set_error_sink(reader.get(), on_error, this);
    if (!blank_prefix.empty()) serd_reader_add_blank_prefix(reader.get(), serd_string(blank_prefix));
    stack_start_ = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
    const SerdStatus status =
        text.empty() ? SERD_SUCCESS : serd_reader_read_string(reader.get(), serd_string(text));
    if (failure_) std::rethrow_exception(failure_);
    if (status > SERD_FAILURE)
      throw InputError("{}: this is not valid RDF; save it as N-Triples or Turtle", path_);
  }

 private:
  /// An exception must not pass through serd, which is C.
  template <class Work>
  static SerdStatus guarded(void* handle, const Work& work) {
    auto& self = *static_cast<StatementReader*>(handle);
    try {
      if (!self.failure_) work(self);
    } catch (...) {
      self.failure_ = std::current_exception();
    }
    return self.failure_ ? SERD_ERR_BAD_SYNTAX : SERD_SUCCESS;
  }

  static SerdStatus on_base(void* handle, const SerdNode* uri) {
    return serd_env_set_base_uri(static_cast<StatementReader*>(handle)->names_.get(), uri);
  }

  static SerdStatus on_prefix(void* handle, const SerdNode* name, const SerdNode* uri) {
    return serd_env_set_prefix(static_cast<StatementReader*>(handle)->names_.get(), name, uri);
  }

  static SerdStatus on_error(void* handle, const SerdError* error) {
    return guarded(handle, [&](const StatementReader& self) {
      std::array<char, 200> reason{};
      std::vsnprintf(reason.data(), reason.size(), error->fmt, *error->args);
      std::string printable = reason.data();
      std::erase_if(printable, [](unsigned char c) { return c < ' ' || c > '~'; });
      throw InputError(
          "{}:{}: this is not valid RDF ({}); correct it, and end the file's name in .nt for N-Triples or "
          ".ttl for Turtle",
          self.path_, error->line, printable);
    });
  }

  static SerdStatus on_statement(void* handle, SerdStatementFlags /*flags*/, const SerdNode* /*graph*/,
                                 const SerdNode* subject, const SerdNode* predicate, const SerdNode* object,
                                 const SerdNode* datatype, const SerdNode* language) {
    return guarded(handle, [&](StatementReader& self) {
      if (self.stack_start_ - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) > kSerdStackBytes)
        throw InputError("{}: brackets are nested hundreds deep; save the graph as N-Triples", self.path_);
      std::string tail = self.id_of(*object);
      if (language != nullptr && language->buf != nullptr) tail += "@" + lower_case(text_of(*language));
      if (datatype != nullptr && datatype->buf != nullptr) tail += "^^<" + self.id_of(*datatype) + ">";
      self.facts_.train.push_back(self.facts_.fact(self.id_of(*subject), self.id_of(*predicate), tail));
    });
  }

  /// In Turtle serd calls the nodes that have no name b1, b2 and so on, and makes way by turning the file's
  /// own b1 into B1. Here those get their names back, and the others one that no file can write, such as [1].
  std::string blank_name(const SerdNode& term) const {
    std::string name(text_of(term));
    if (!turtle_ || !starts_with_digit(text_of(term).substr(std::min(prefix_length_ + 1, name.size()))))
      return name;
    if (name[prefix_length_] == 'b') return name.replace(prefix_length_, 1, "[") + "]";
    if (name[prefix_length_] == 'B' && capitals_are_serds_) name[prefix_length_] = 'b';
    return name;
  }

  std::string id_of(const SerdNode& term) const {
    std::string id = term.type == SERD_BLANK ? "_:" : term.type == SERD_LITERAL ? "\"" : "";
    if (term.type == SERD_BLANK) {
      append_escaped(id, blank_name(term));
      return id;
    }
    if (term.type == SERD_LITERAL) {
      append_escaped(id, text_of(term));
      return id + '"';
    }
    if (term.type == SERD_URI && serd_uri_string_has_scheme(term.buf)) {
      append_escaped(id, text_of(term));
      return id;
    }
    SerdNode expanded = serd_env_expand_node(names_.get(), &term);
    const std::unique_ptr<SerdNode, decltype(&serd_node_free)> owner(&expanded, serd_node_free);
    if (expanded.buf == nullptr && term.type == SERD_CURIE)
      throw InputError("{}: the prefix of {} is not declared; add an @prefix line before it", path_,
                       shown(text_of(term)));
    append_escaped(id, text_of(expanded.buf == nullptr ? term : expanded));
    // Where there is no base, a relative IRI could be empty or pass for a blank node.
    return id.empty() || id.starts_with("_:") ? "<" + id + ">" : id;
  }

  const std::string& path_;
  NamedFacts& facts_;
  std::unique_ptr<SerdEnv, decltype(&serd_env_free)> names_{serd_env_new(nullptr), serd_env_free};
  std::exception_ptr failure_;
  std::uintptr_t stack_start_ = 0;
  std::size_t prefix_length_ = 0;
  bool turtle_ = false, capitals_are_serds_ = false;
};

}  // namespace

void read_rdf_statements(const std::string& path, const std::string& blank_prefix, NamedFacts& facts) {
  StatementReader(path, facts).read(blank_prefix);
}

}  // namespace metafuse
