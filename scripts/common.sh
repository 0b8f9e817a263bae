# shellcheck shell=bash
# The start of every script: stop at an error, work from the checkout's root, and prefer rustup's Rust.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
