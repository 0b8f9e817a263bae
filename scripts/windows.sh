# shellcheck shell=bash
# Where the tools for Windows are, and how Cargo uses them. `scripts/setup-windows` installs them.
windows=x86_64-pc-windows-gnu
windows_tools=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/windows-tools")
windows_std=$windows_tools/std-$(rustc --version | cut -d' ' -f2)
if [[ ! -d $(rustc --print target-libdir --target $windows) ]]; then
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot $windows_std"
fi
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$windows_tools/wine
windows_ffmpeg=$windows_tools/ffmpeg
export SETEBOS_WINE_PREFIX=$windows_tools/wine-10/prefix SETEBOS_WINE_SERVER=$windows_tools/wine-10/usr/lib/wine/wineserver64

# Starts Wine's server for as long as the script runs, and has tests and benchmarks run the given build of Setebos.
# A server that a test started would hold the test's pipes open.
start_wine() {
  export SETEBOS_WINE=$windows_tools/wine SETEBOS_PROGRAM=$windows_tools/setebos SETEBOS_FFMPEG=$windows_ffmpeg
  # Wine has no Vulkan layers.
  printf '#!/bin/bash\nunset SETEBOS_VULKAN_VALIDATE\nexec %q %q "$@"\n' "$SETEBOS_WINE" "$(realpath "$1")" >"$SETEBOS_PROGRAM"
  chmod +x "$SETEBOS_PROGRAM"
  wine_server --kill || true
  wine_server --wait
  trap 'wine_server --kill' EXIT
  wine_server --persistent </dev/null &>/dev/null
  "$SETEBOS_WINE" wineboot </dev/null &>/dev/null
}

wine_server() {
  WINEPREFIX=$SETEBOS_WINE_PREFIX "$SETEBOS_WINE_SERVER" "$@"
}
