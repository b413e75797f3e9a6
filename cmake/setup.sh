# Shared by the run scripts: finds or installs what is missing, and builds. Source it from bash.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
jobs=$(getconf _NPROCESSORS_ONLN)

# need PACKAGE...: installs the Debian packages that are missing.
need() {
  local package missing=() as_root=()
  if ! command -v apt-get > /dev/null; then
    echo "No apt-get here. Going on as if these, or their like, are installed: $*" >&2
    return
  fi
  for package; do
    dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" > /dev/null
}

need_compiler() { need g++ cmake ninja-build libeigen3-dev libcli11-dev nlohmann-json3-dev zlib1g-dev "$@"; }

# python_environment FOLDER REQUIREMENTS_FILE: makes a private one, or brings it up to date.
python_environment() {
  need python3-dev python3-venv
  [[ -d $1 ]] || python3 -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
}

# configure PRESET CMAKE_OPTION...: sets up $build from CMakePresets.json, keeping the generator of an earlier build.
configure() {
  local generator=()
  if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja > /dev/null; then generator=(-G Ninja); fi
  cmake -S "$root" -B "$build" --log-level=WARNING "${generator[@]}" --preset "$@" > /dev/null
}

# make_targets TARGET...
make_targets() { cmake --build "$build" --parallel "$jobs" --target "$@" >&2; }

# run_tests CTEST_OPTION...
run_tests() { ctest --test-dir "$build" --output-on-failure --no-tests=error --parallel "$jobs" "$@"; }
