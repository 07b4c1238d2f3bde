# shellcheck shell=bash
# Shared by the checks that use gpuprim from outside the checkout. Makes the folder $scratch, which goes at exit.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# usage: quietly COMMAND...     Shows the output only on failure, and then exits.
quietly() {
  "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log" && echo "Failed: $*" && exit 1; }
}

# usage: prints TEXT COMMAND...
prints() {
  quietly "${@:2}"
  grep -qF "$1" "$scratch/log" || { cat "$scratch/log" && echo "Did not print '$1': ${*:2}" && exit 1; }
}

# usage: unpack_release CMAKE BUILD     Packs the build's tarball, and unpacks it as $scratch/prefix.
unpack_release() {
  quietly tools/pack-release "$1" "$2"
  mkdir "$scratch/prefix"
  tar -xzf "$(cut -f 2 "$scratch/log")" --strip-components=1 -C "$scratch/prefix"
}
