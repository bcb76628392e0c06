# shellcheck shell=bash
# Finds out which system packages are missing, and installs them where apt can. To be sourced.
#
# A package is named as Debian names it. "first|second" means the first of them that apt offers.

missing_packages=()
conda_cache=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")/.cache/conda

has_program() { command -v "$1" >/dev/null; }

has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | "${CC:-c++}" -E -x c++ - >/dev/null 2>&1
}

# Usage: need PACKAGE TEST...   Notes PACKAGE as missing unless the command TEST succeeds.
need() { "${@:2}" || missing_packages+=("$1"); }

# Usage: need_library PACKAGE MODULE   The same, for a library that pkg-config knows as MODULE.
need_library() {
  need pkg-config has_program pkg-config
  need "$1" pkg-config --exists "$2" 2>/dev/null
}

# Usage: require NAME VERSION COMMAND...   For a tool that is newer than Debian's. Fails unless COMMAND prints
# that version or a later one.
require() {
  local found
  found=$("${@:3}" 2>/dev/null | grep -m1 -oE '[0-9]+(\.[0-9]+)+') || true
  [[ $found ]] && printf '%s\n' "$2" "$found" | sort --version-sort --check=quiet && return
  echo "Rondo needs $1 $2 or later on PATH, and found ${found:-none}. conda-forge has it." >&2
  return 1
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

first_offered() {
  local package
  for package in ${1//|/ }; do
    if [[ $(LC_ALL=C apt-cache policy "$package") == *Candidate:\ [0-9]* ]]; then
      echo "$package"
      return
    fi
  done
  echo "apt does not offer ${1//|/ or } here. Install it another way, then try again." >&2
  return 1
}

# Writes to stderr alone: stdout belongs to the command that the user asked for.
install_missing_packages() {
  ((${#missing_packages[@]} > 0)) || return 0
  echo "Rondo needs these packages (by their Debian names): ${missing_packages[*]//|/ or }"
  if ! has_program apt-get || { ((EUID != 0)) && ! has_program sudo; }; then
    echo "Please install them, then try again."
    return 1
  fi

  echo "Installing them with apt-get."
  # One broken source fails the whole update, though the others may have all that is needed.
  as_root apt-get update -qq || true
  local choices package offered=() status=0
  for choices in "${missing_packages[@]}"; do
    if package=$(first_offered "$choices"); then offered+=("$package"); else status=1; fi
  done
  missing_packages=()
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${offered[@]}" </dev/null || return
  return "$status"
} >&2

# Usage: conda_folder NAME PACKAGE...   Prints the folder that holds these packages from conda-forge, for what
# Debian lacks or has too old. They are installed under .cache the first time.
conda_folder() {
  local folder=$conda_cache/$1
  if [[ ! -d $folder/bin ]]; then
    has_program micromamba || { echo "Please install micromamba, to get ${*:2} from conda-forge." >&2 && return 1; }
    micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "${@:2}" >&2 ||
      { echo "micromamba could not install ${*:2}." >&2 && return 1; }
  fi
  echo "$folder"
}
