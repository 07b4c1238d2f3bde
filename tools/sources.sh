# shellcheck shell=bash
# Shared by format and lint, which run from the repository's root.

# usage: sources PATTERN [FILE_OR_FOLDER...]     Lists matching files that git does not ignore, committed or not.
sources() {
  git ls-files --cached --others --exclude-standard -- "${@:2}" | { grep -E "$1" || true; } | while read -r file; do
    if [[ -e $file ]]; then echo "$file"; fi
  done
}

# usage: shell_scripts [FILE_OR_FOLDER...]
shell_scripts() {
  sources '(^|/)[^./]+(\.sh)?$' "$@" | while read -r file; do
    if [[ $file == *.sh || $(head -n 1 "$file") == '#!'*sh ]]; then echo "$file"; fi
  done
}

# usage: pinned NAME=VERSION...     Prints the folder with those packages' programs. A verdict depends on the linter's
# version, so an installed one will not do.
pinned() {
  local prefix
  prefix=$(tools/conda-env "${GPUPRIM_TOOLS:-.tools}" "$@") && echo "$prefix/bin"
}
