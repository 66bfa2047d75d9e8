// Gives out the identifiers of one scope. Each is the name that was asked for, or the nearest that is free.
#pragma once

#include <kiln/emit/reserved.hpp>
#include <kiln/emit/text.hpp>

namespace kiln::detail {

class Names {
 public:
  /// Takes a name that Kiln chose, and returns its handle.
  constexpr Id add(const char* wanted) {
    const Id start = pool_.chars.size;
    pool_ << wanted;
    return add_last(start);
  }

  /// Takes a name that a user chose, and which OpenCL C may have a use for.
  constexpr Id add_given(const char* wanted) {
    const Id start = pool_.chars.size;
    if (*wanted == '_') pool_ << 'u';
    pool_ << wanted;
    if (is_reserved(pool_.view(start))) pool_ << '_';
    return add_last(start);
  }

  /// Takes a name that is defined elsewhere, and so may be taken twice.
  constexpr Id add_exactly(const char* name) {
    const Id start = pool_.chars.size;
    pool_ << name;
    const Id known = *find(start);
    return known != 0 ? known : add_last(start);
  }

  /// Puts this empty scope inside `outer`, whose names keep their handles. `outer` must not grow meanwhile.
  constexpr void inherit(const Names& outer) {
    outer_ = &outer;
    inherited_ = outer.entries_.size;
  }

  constexpr void write(Text& out, Id name) const {
    if (name <= inherited_) return outer_->write(out, name);
    const Entry& entry = entries_.data[name - inherited_ - 1];
    out.append(pool_.chars.data + entry.start, entry.size);
  }

 private:
  struct Entry {
    Id start = 0;
    Id size = 0;
    Id suffix = 0;  // The last number that was put behind this name.
  };

  [[nodiscard]] constexpr Id* probe(const char* name, Id size) const {
    const char* const text = pool_.chars.data;
    std::uint32_t hash = 2166136261U;
    for (Id i = 0; i < size; ++i) hash = (hash ^ static_cast<unsigned char>(name[i])) * 16777619U;
    for (;; ++hash) {
      Id* const slot = table_.data + (hash & (table_.size - 1));
      if (*slot == 0) return slot;
      const Entry& entry = entries_.data[*slot - 1];
      if (entry.size != size) continue;
      Id same = 0;
      while (same < size && text[entry.start + same] == name[same]) ++same;
      if (same == size) return slot;
    }
  }

  [[nodiscard]] constexpr Id* find(Id start) const {
    return probe(pool_.chars.data + start, pool_.chars.size - start);
  }

  [[nodiscard]] constexpr bool is_inherited(Id start) const {
    return inherited_ != 0 && *outer_->probe(pool_.chars.data + start, pool_.chars.size - start) != 0;
  }

  constexpr Id add_last(Id start) {
    if (2 * entries_.size + 2 >= table_.size) {
      table_ = List<Id>(8 * table_.size);
      for (Id i = 0; i < entries_.size; ++i)
        *probe(pool_.chars.data + entries_[i].start, entries_[i].size) = i + 1;
    }
    Id* slot = find(start);
    // The outer scope's name gets an entry here too, which counts its suffixes.
    if (*slot == 0 && is_inherited(start)) *slot = entries_.push({start, pool_.chars.size - start}) + 1;
    const Id base = *slot;
    const Id base_end = pool_.chars.size;
    // A bare number could spell something else: `x1` and 1, or `exp` and 2.
    const bool needs_gap = base_end - start > 1;
    while (*slot != 0 || is_inherited(start)) {
      pool_.chars.size = base_end;
      if (needs_gap && pool_.chars[base_end - 1] != '_') pool_ << '_';
      pool_.number(++entries_.data[base - 1].suffix);
      slot = find(start);
    }
    *slot = entries_.push({start, pool_.chars.size - start}) + 1;
    return inherited_ + *slot;
  }

  const Names* outer_ = nullptr;
  Id inherited_ = 0;
  Text pool_;
  List<Entry> entries_;
  List<Id> table_{64};  // Open addressing over `entries_`, counted from 1.
};

}  // namespace kiln::detail
