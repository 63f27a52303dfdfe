#!/usr/bin/env bash
# Installs what the benchmarks need, or those named:
#   install.sh [nvrtc] [pocl] [libomptarget] [gpu.js] [webgpu]
# PoCL and libomptarget come from Debian's packages. The others go under build-dev.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder=$PWD/build-dev/peers
mkdir -p "$folder"

from_npm() {
  npm install --prefix "$folder" --omit=optional --ignore-scripts --no-audit --no-fund "$1"
}

from_debian() {
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq -y --no-install-recommends "$@"
}

(($# > 0)) || set -- nvrtc pocl libomptarget gpu.js webgpu
for peer in "$@"; do
  case $peer in
    nvrtc)
      # The one that test:vendor uses.
      node --input-type=module -e "
        import { install } from './scripts/conda.js';
        import { prefixes } from './test/cuda/vendor/prefixes.js';
        install(prefixes.toolkit);"
      ;;
    pocl) from_debian pocl-opencl-icd ocl-icd-opencl-dev ;;
    libomptarget)
      from_debian clang-22 clang-tools-22 liboffload-22-dev libomp-22-dev lld-22 llvm-22
      ;;
    gpu.js) from_npm gpu.js@2.24 ;;
    webgpu)
      from_npm webgpu@0.6
      # Its software device. Debian 12's Mesa is too old for it.
      micromamba create -q -y -p "$folder/lavapipe" -c conda-forge mesa-lavapipe libvulkan-loader
      ;;
    *)
      echo "No peer is called $peer. There are: nvrtc, pocl, libomptarget, gpu.js, webgpu." >&2
      exit 1
      ;;
  esac
done
