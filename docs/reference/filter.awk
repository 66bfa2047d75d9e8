# Prepares a header for Doxygen, so that the headers need no markup. It relies on clang-format's layout, and
# keeps every line at its number.

function is_detail(name) { return name ~ /^(kiln::)?(detail|bases)/ }

# A copy, a move or a destructor that fits on one line.
function is_special_member(text) {
  return class != "" && text ~ /^  (  )?[^ ].*[;}]( *\/\/[^\/].*)?$/ &&
         text ~ "(~" class "\\(|(" class "|operator=)\\((const )?" class "&+( [a-z_]+)?\\))"
}

function function_name(text) {
  gsub(/decltype\(/, "", text)
  return match(text, /(operator(\(\)|[^(]*)|[A-Za-z_0-9]+)\(/) ? substr(text, RSTART, RLENGTH) : ""
}

# The folder names the topic in topics.dox, and the first line describes the file.
FNR == 1 {
  topic = FILENAME
  sub(/.*include\/kiln\//, "", topic)
  sub(/\/?[^\/]*$/, "", topic)
  topic = topic ~ /^lang\/builtins/ ? "builtins" : substr(topic, 1, index(topic "/", "/") - 1)
  gsub(/::/, "\\::")  # Outside the namespace, Doxygen would fail to link such a name.
  gsub(/`/, "")
  line[1] = sub(/^\/\/ /, "") ? "/** @file\\ilinebr " $0 " */" : "/** @file */ " $0
  next
}

{ line[FNR] = source[FNR] = $0 }

# A table that is included in namespace `kiln` takes the place of its `#include`, each row after its comment.
/^#include <.*\.def>/ && names[depth] == "kiln" {
  line[FNR] = ""
  while ((getline row < ("include/" substr($2, 2, length($2) - 2))) > 0)
    if (split(row, halves, "///<") == 2) line[FNR] = line[FNR] " /**" halves[2] " */ " halves[1]
  next
}

# Doxygen expands the macros itself, wherever they are defined.
/^#/ || continued {
  continued = /\\$/
  if (/^#define/) for (i = comment_line; i && i < FNR; ++i) line[i] = source[i]
  comment_line = 0
  next
}

/^namespace .*\{$/ {
  names[++depth] = $2
  opened = FNR
  comment_line = 0
  if ($2 == "kiln") line[FNR] = $0 " /** @addtogroup " topic " */ /** @{ */"
  else if (!is_detail($2)) line[FNR] = ""
  next
}

/^\}  \/\/ namespace/ || (/^\}$/ && FNR == opened + 2) {
  name = names[depth--]
  line[FNR] = name == "kiln" ? "/** @} */ }" : is_detail(name) ? "}" : ""
  next
}

# Only namespace `kiln` itself is shown. Of `detail`, a class whose comment starts with "The base of" is kept,
# for the members that it hands down.
/^\/\/\/ The base of / && is_detail(names[depth]) { in_base = 1 }
names[depth] != "kiln" && !in_base {
  line[FNR] = ""
  comment_line = !/^\/\/\// ? 0 : comment_line ? comment_line : FNR
  next
}
/^(class|struct) |^  (class|struct) .*\{$/ {
  class = $2 ~ /^\[\[/ ? $3 : $2
  sub(/[^A-Za-z0-9].*/, "", class)
  if (!/^ /) outer_class = class
}
/^  \};/ { class = outer_class }
/^ (public|protected|private):/ || /^(class|struct) .*\{$/ { is_private = /protected|private|^class/ }
/^\};/ { in_base = is_private = 0 }
/^ protected:/ { line[FNR] = " private:" }
/^inline constexpr [^=]* detail::[a-z_]+<.* = .*;$/ { line[FNR - 1] = line[FNR] = ""; next }

# Each declaration between `///@{` and `///@}` gets a copy of the group's comment, and so does an overload that
# follows a documented one with no blank line between.
/^ *\/\/\/ ?@[{}]/ {
  in_group = /\{/
  line[FNR] = ""
  next
}
/^ *\/\/\/( |$)/ {
  if (!comment_line) { comment_line = FNR; comment = "" }
  if (/\/\/\/ For Kiln's own layers/ || in_base && /^\/\/\/ The base of /) line[FNR] = "/// @private"
  comment = comment substr(line[FNR], index(line[FNR], "///") + 3) " \\ilinebr"
  indent = index($0, "/")
  next
}
/^ *\/\// { next }
/^$/ { last_function = "" }
(/^ *(template|requires)/ || template_line && match($0, /[^ ]/) > template_indent) && !/[;{}]$/ {
  if (!template_line) { template_line = FNR; template_indent = match($0, /[^ ]/) }
  next
}
!in_declaration && match($0, /[^ ]/) == indent && !/^ *(\}|public:|private:)/ {
  name = function_name($0)
  is_shared = !comment_line && !/\/\/\/</ && (in_group || name != "" && name == last_function)
  if (!in_group && is_special_member($0) && /= (default|delete);/) is_shared = 0
  first = template_line ? template_line : FNR
  if (is_shared) line[first] = "/**" comment " */ " line[first]
  last_function = comment_line || is_shared ? name : ""
  if (is_shared) comment_line = FNR
}

!comment_line && !/\/\/\/</ {
  # These need no comment.
  if (is_special_member($0) && !template_line || /^ *friend [^{=]*;/) line[FNR] = ""
  else if (/operator(==|<=>).* = default;$/) line[FNR] = $0 " ///< Compares the members."
  # Doxygen would pass these over in silence, so they get an unknown command, which it reports.
  else if (!is_private && (/^(concept |  friend .*\()/ || /^(  )?(class|struct) .*\{\};$/ || in_enum && /^ *[a-z]/))
    line[FNR] = "/** @UNDOCUMENTED */ " $0
}
/^ *enum .*\{.*\}/ && !is_private { sub(/\{/, "{ /** @UNDOCUMENTED */", line[FNR]) }

{
  comment_line = template_line = 0
  in_enum = /^ *enum .*\{$/ || in_enum && !/\};/
  in_declaration = /[^;{}:]$/ && !/\/\/|^ *KILN_.*\)$/ && !in_enum
}

# A last parameter that defaults to the caller's line is left out, since nobody passes it.
END {
  for (i = 1; i <= FNR; ++i) text = text line[i] "\n"
  while (match(text, /,?[ \n]*[A-Za-z:]+&* [a-z_]+ =[ \n]+(detail::)?Where::current\(\)\)/)) {
    newlines = substr(text, RSTART, RLENGTH)
    gsub(/[^\n]/, "", newlines)
    text = substr(text, 1, RSTART - 1) newlines ")" substr(text, RSTART + RLENGTH)
  }
  printf "%s", text
}
