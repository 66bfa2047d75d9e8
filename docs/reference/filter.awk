# Prepares a header for Doxygen, so that the headers need no markup. It relies on clang-format's layout, and
# keeps every line at its number.

function is_detail(name) { return name ~ /^(kiln::)?(detail|bases)/ }

# A copy, a move or a destructor that fits on one line.
function is_special_member(text) {
  return class != "" && text ~ /^  [^ ].*[;}]( *\/\/[^\/].*)?$/ &&
         text ~ "(~" class "\\(|(" class "|operator=)\\((const )?" class "&+( [a-z_]+)?\\))"
}

# The folder names the topic in topics.dox, and the first line describes the file.
FNR == 1 {
  topic = FILENAME
  sub(/.*include\/kiln\//, "", topic)
  sub(/\/?[^\/]*$/, "", topic)
  sub(/\/.*/, "", topic)
  if (FILENAME ~ /lang\/builtins\//) topic = "builtins"
  line[1] = sub(/^\/\/ /, "") ? "/** @file\\ilinebr " $0 " */" : "/** @file */ " $0
  next
}

{ line[FNR] = $0 }

# Doxygen expands the macros itself, wherever they are defined.
/^#/ || continued {
  continued = /\\$/
  if (/^#define/) for (i = comment; i && i < FNR; ++i) line[i] = text[i]
  comment = 0
  next
}

/^namespace .*\{$/ {
  names[++depth] = $2
  opened = FNR
  comment = 0
  if ($2 == "kiln") line[FNR] = $0 " /** @addtogroup " topic " */ /** @{ */"
  else if (!is_detail($2)) line[FNR] = ""
  next
}

/^\}  \/\/ namespace/ || (/^\}$/ && FNR == opened + 2) {
  name = names[depth--]
  line[FNR] = name == "kiln" ? "/** @} */ }" : is_detail(name) ? "}" : ""
  next
}

# Of `detail`, only a class whose comment starts with "The base of" is kept, for the members that it hands down.
/^\/\/\/ The base of / && is_detail(names[depth]) {
  base = 1
  line[FNR] = "/// @private"
}

{
  text[FNR] = $0
  if (names[depth] != "kiln" && !base) line[FNR] = ""
  if (/^\};/) base = 0
  if (/^(class|struct) /) { class = $2; sub(/[^A-Za-z0-9].*/, "", class) }
  if (/^ *(public|protected|private):/ || /^(class|struct) .*\{$/) hidden = /protected|private|^class/
  if (/^\};/) hidden = 0
}

/^ *\/\/\/ For Kiln's own layers/ && line[FNR] != "" { line[FNR] = "/// @private" }

/^ protected:/ && line[FNR] != "" { line[FNR] = " private:" }
/^inline constexpr [^=]* detail::[a-z_]+<.* = .*;$/ { line[FNR - 1] = line[FNR] = "" }

# A group's comment may stand above its opening, but Doxygen wants it below.
/^ *\/\/\/ ?@\{/ {
  grouped = 1
  if (comment) {
    opening = line[FNR]
    for (i = FNR; i > comment; --i) line[i] = line[i - 1]
    line[comment] = opening
  }
  for (i = comment ? comment : FNR; i <= FNR; ++i) sub(/\/\/\/ ?@\{/, "/** @{ */", line[i])
}
/^ *\/\/\/ ?@\}/ { grouped = comment = 0; next }
/^ *\/\/\// { if (!comment) comment = FNR; next }
/^ *\/\// { next }

/^ *(template|requires)/ && !/[;{}]$/ { next }

!comment && !grouped && !/\/\/\/</ && line[FNR] != "" {
  # What needs no comment.
  if (is_special_member($0) && text[FNR - 1] !~ /^ *(template|requires)/ || /^ *friend [^{=]*;/) line[FNR] = ""
  else if (/operator(==|<=>).* = default;$/) line[FNR] = $0 " ///< Compares the members."
  # What Doxygen would pass over in silence gets an unknown command, which it reports.
  else if (!hidden && (/^(concept|(class|struct) .*\{\};$)/ || /^  (struct .*\{\};$|friend .*\()/ || listing && /^ *[a-z]/))
    line[FNR] = "/** @UNDOCUMENTED */ " $0
}
/^ *enum .*\{.*\}/ && !hidden && line[FNR] != "" { sub(/\{/, "{ /** @UNDOCUMENTED */", line[FNR]) }
{ comment = 0; listing = /^ *enum .*\{$/ || listing && !/\};/ }

END { for (i = 1; i <= FNR; ++i) print line[i] }
