#!/usr/bin/env bash
# Installs the benchmarks' peers, or those named: install.sh [libomptarget] [gpu.js] [webgpu]
# libomptarget comes from Debian's packages. The others go under build-dev/peers.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/build-dev/peers
mkdir -p "$folder"

from_npm() {
  npm install --prefix "$folder" --omit=optional --ignore-scripts --no-audit --no-fund "$1"
}

(($# > 0)) || set -- libomptarget gpu.js webgpu
for peer in "$@"; do
  case $peer in
    libomptarget)
      as_root=()
      ((EUID == 0)) || as_root=(sudo)
      "${as_root[@]}" apt-get update -qq
      "${as_root[@]}" apt-get install -qq -y --no-install-recommends \
        clang-22 clang-tools-22 liboffload-22-dev libomp-22-dev lld-22 llvm-22
      ;;
    gpu.js) from_npm gpu.js@2.24 ;;
    webgpu)
      from_npm webgpu@0.6
      # Its software device. Debian 12's Mesa is too old for it.
      micromamba create -q -y -p "$folder/lavapipe" -c conda-forge mesa-lavapipe libvulkan-loader
      ;;
    *)
      echo "No peer is called $peer. There are: libomptarget, gpu.js, webgpu." >&2
      exit 1
      ;;
  esac
done
