#!/usr/bin/env bash
# Builds the JPEG addon for this machine, with micromamba and packages from conda-forge.
#   native/build.sh          writes it to native/prebuilt
#   native/build.sh --check  fails unless the one there is the same, byte for byte
set -euo pipefail
export LC_ALL=C
cd "$(dirname "$0")"

platform=$(node -p 'process.platform + "-" + process.arch')
headers=$(node -p 'path.resolve(process.execPath, "../../include/node")')
digest=$(cat build.sh *.c *.h |
  node -p 'require("crypto").createHash("sha256").update(fs.readFileSync(0)).digest("hex")')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Later packages of libjpeg-turbo have no static library.
fetch() {
  micromamba create -qy -p "$work/env" --override-channels -c conda-forge libjpeg-turbo=3.1.4.1 "$@"
}
case $platform in
  linux-x64) fetch gcc=14.4.0 binutils_impl_linux-64=2.46.1 sysroot_linux-64=2.12 ;;
  linux-*) fetch gcc=14 ;;
  darwin-*) fetch ;;
  *) echo "There is no recipe for $platform." >&2 && exit 1 ;;
esac
if [[ $platform == linux-* ]]; then
  # conda's own specs would make the binary look for libraries in this temporary folder.
  "$work/env/bin/gcc" -dumpspecs > "$work/specs"
  compiler=("$work/env/bin/gcc" -specs="$work/specs" -s -static-libgcc
    -Wl,--exclude-libs,ALL,--gc-sections,-z,noexecstack,-z,relro,-z,now)
else
  compiler=(cc -undefined dynamic_lookup -Wl,-dead_strip,-x)
fi

# Fused multiplication would round differently from one processor to the next.
"${compiler[@]}" -std=gnu11 -O3 -ffp-contract=off -Wall -Wextra -Werror \
  -shared -fPIC -fvisibility=hidden -fstack-protector-strong -DSOURCE_DIGEST="\"$digest\"" \
  -isystem "$headers" -isystem "$work/env/include" \
  *.c "$work/env/lib/libjpeg.a" -lm -o "$work/jpeg.node"

if [[ ${1:-} == --check ]]; then
  cmp "$work/jpeg.node" "prebuilt/jpeg-$platform.node"
else
  install -m 644 "$work/jpeg.node" "prebuilt/jpeg-$platform.node"
fi
