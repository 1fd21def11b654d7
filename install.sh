#!/bin/sh
# Installs diff-review, from a release if there is one, and puts its hook into a repository. Safe to run twice.
set -eu

usage() {
  cat <<'TEXT'
usage: install.sh [OPTION...] [REPOSITORY]

  REPOSITORY      gets the pre-push hook (default: the one that you are in)
  --review        then review its branch, with the best model that you have
  --local         also install llama.cpp, for reviews with no key and no account
  --ahead         also review each commit in the background (spends money)
  --no-hook       install only the program
  --prefix DIR    the program goes to DIR/bin (default: ~/.cargo)
  --from-source   build this folder, even if there is a release
  --no-build      exit with 3 where it would have to build
  --releases URL  where the releases are (default: $DIFF_REVIEW_RELEASES, or
                  this clone's origin with /releases added)
  --ref REF       the tag, branch or commit that this folder is a copy of
                  (default: what git says)
TEXT
}

say() { printf 'install.sh: %s\n' "$*" >&2; }
fail() { say "$@"; exit 2; }
have() { command -v "$1" >/dev/null 2>&1; }
on_terminal() { [ -t 0 ] && [ -t 2 ]; }

agrees() {
  printf '%s [y/N] ' "$1" >&2
  read -r answer || return 1
  case $answer in [Yy] | [Yy][Ee][Ss]) return 0 ;; *) return 1 ;; esac
}

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
cargo_home=${CARGO_HOME:-$HOME/.cargo}
prefix=${CARGO_INSTALL_ROOT:-$cargo_home}
llama_dir=${XDG_DATA_HOME:-$HOME/.local/share}/diff-review/llama.cpp
repository='' wants_local='' wants_ahead='' wants_review='' wants_hook=yes
releases=${DIFF_REVIEW_RELEASES:-} ref='' may_download=yes may_build=yes
while [ $# -gt 0 ]; do
  case $1 in
    --local) wants_local=yes ;;
    --ahead) wants_ahead=yes ;;
    --review) wants_review=yes ;;
    --no-hook) wants_hook='' ;;
    --prefix) [ $# -ge 2 ] || fail "--prefix needs a folder"; prefix=$2; shift ;;
    --from-source) may_download='' ;;
    --no-build) may_build='' ;;
    --releases) [ $# -ge 2 ] || fail "--releases needs an address"; releases=$2; shift ;;
    --ref) [ $# -ge 2 ] || fail "--ref needs a tag, a branch or a commit"; ref=$2; shift ;;
    -h | --help) usage; exit 0 ;;
    -*) usage >&2; fail "unknown option $1" ;;
    *) repository=$1 ;;
  esac
  shift
done

# Checked first, because a build takes minutes.
have git || fail "git is missing; install it and run this again"
if [ -n "$repository" ]; then
  git -C "$repository" rev-parse --git-dir >/dev/null 2>&1 || fail "$repository is not a git repository"
elif git rev-parse --git-dir >/dev/null 2>&1; then
  repository=.
fi

if [ -z "$repository" ] || [ -z "$wants_hook" ]; then
  [ -z "$wants_ahead" ] || fail "--ahead adds hooks, so it needs a repository and cannot go with --no-hook"
elif [ -z "$wants_ahead" ] && on_terminal; then
  if agrees 'Review each commit in the background, so that a push does not wait? That spends up to 5 dollars a day, or 50 reviews where the price is unknown.'; then
    wants_ahead=yes
  fi
fi

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

get_compilers() {
  # On Windows cargo finds Visual Studio's compiler by itself.
  if ! have cc && [ "${OS:-}" != Windows_NT ]; then
    have apt-get || fail "a C compiler is missing; install one (macOS: xcode-select --install) and run this again"
    say "installing a C compiler"
    as_root apt-get update -qq
    as_root apt-get install -y -qq build-essential curl ca-certificates
  fi
  have cargo || PATH=$cargo_home/bin:$PATH
  if ! have cargo; then
    have curl || fail "Rust is missing; install it from https://rustup.rs and run this again"
    say "installing Rust with rustup"
    installer=$(curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs) || fail "cannot download rustup; install Rust 1.95 or later"
    sh -c "$installer" rustup -y --profile minimal
  fi
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$source_dir/Cargo.toml")
  found=$(cd "$source_dir" && cargo --version | sed -n 's/^cargo 1\.\([0-9]*\).*/\1/p')
  if [ -n "$found" ] && [ "$found" -lt "${needed#1.}" ]; then
    have rustup || fail "building needs Rust $needed or later, and this is 1.$found; get it from https://rustup.rs"
    say "installing Rust $needed with rustup"
    rustup toolchain install --profile minimal "$needed"
    export RUSTUP_TOOLCHAIN="$needed"
  fi
}

get_llama_cpp() {
  if have llama-server || [ -x "$llama_dir/bin/llama-server" ]; then return; fi
  say "installing llama.cpp"
  if have brew; then brew install llama.cpp; return; fi
  for conda in micromamba mamba conda; do
    if have $conda; then
      $conda create --yes --quiet --prefix "$llama_dir" --override-channels --channel conda-forge llama.cpp
      return
    fi
  done
  if have nix; then nix profile install nixpkgs#llama-cpp
  elif have winget; then winget install llama.cpp
  elif have dnf; then as_root dnf install -y llama-cpp
  elif have apt-cache && apt-cache show llama.cpp >/dev/null 2>&1; then as_root apt-get install -y llama.cpp
  else fail "no package manager here has llama.cpp; install Homebrew or micromamba, or put llama-server on the PATH"
  fi
}

build() {
  [ -n "$may_build" ] || exit 3
  get_compilers
  say "building; the first time takes a few minutes"
  # From our own folder, so that the toolchain and cargo settings of the user's repository play no part.
  (cd "$source_dir" && cargo install --quiet --locked --force --path . --root "$prefix")
}

# A dry run sends nothing, but it does choose a model. It gets a change of its own, since the branch may have none.
can_plan_review() (
  scratch=$(mktemp -d) || exit
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" && git init && echo 'x = 1' >a.py && git add --force a.py &&
    commit=$(git -c user.name=none -c user.email=none commit-tree -m none "$(git write-tree)") &&
    "$program" --dry-run "$@" "$commit"
) >/dev/null 2>&1 </dev/null

offer_local_model() {
  if can_plan_review; then return; fi
  # If naming the local model does not help, something else is wrong, and the review will say what.
  can_plan_review --model local || return 0
  say "found no model to review with; an API key, a Claude Code login or Ollama gives the best reviews"
  if on_terminal && agrees 'Install llama.cpp, to review with a weaker model on this machine?'; then
    get_llama_cpp
  else
    say "for a model on this machine, with no key and no account, run this again with --local"
  fi
}

# shellcheck source=scripts/release.sh
. "$source_dir/scripts/release.sh"

mkdir -p "$prefix/bin"
prefix=$(CDPATH='' cd -- "$prefix" && pwd)
program=$prefix/bin/diff-review
has_release=''
[ -z "$may_download" ] || install_release
[ -n "$has_release" ] || build
say "installed $program"
have diff-review || say "add $prefix/bin to your PATH to run it by name"

if [ -n "$wants_local" ]; then
  get_llama_cpp
elif [ -n "$wants_review" ] && [ -n "$repository" ]; then
  offer_local_model
fi

if [ -z "$repository" ]; then
  say "this is no git repository; run 'diff-review install' in one to add the hook"
  exit 0
fi
if [ -n "$wants_ahead" ]; then
  "$program" -C "$repository" install --ahead
elif [ -n "$wants_hook" ]; then
  "$program" -C "$repository" install
  say "'diff-review install --ahead' reviews each commit in the background, so that a push does not wait"
fi
[ -z "$wants_review" ] || exec "$program" -C "$repository"
