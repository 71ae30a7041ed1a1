#!/usr/bin/env bash
# lint.sh BUILD JOBS   runs every check, and fails at the end if any did
# lint.sh --format     rewrites the sources in the project's format
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# The sources follow LLVM 14. Other versions differ in details.
llvm_tool() {
    command -v "$1-14" || echo "$1"
}

folders=(examples include src calibrate io cli python train tests bench scripts)
mapfile -t c_and_cuda < <(find "${folders[@]}" -name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')
mapfile -t typed_python < <(find "${folders[@]}" -name '*.py' -not -path 'tests/*')

if [[ ${1-} == --format ]]; then
    "$(llvm_tool clang-format)" -i "${c_and_cuda[@]}" &&
        .venv/bin/ruff check --quiet --select I --fix "${folders[@]}" &&
        .venv/bin/ruff format "${folders[@]}"
    exit
fi

build=${1:?usage: $0 BUILD JOBS, or $0 --format}
jobs=${2:-1}

# Runs once for each way that a file is compiled. The flags were written for gcc. The analyser gets
# a tenth of its usual steps per function, or it would take most of CI's time.
tidy() {
    printf '%s\n' "${c_and_cuda[@]}" | grep '\.c$' |
        xargs -d '\n' -n 1 -P "$jobs" "$(llvm_tool clang-tidy)" -p "$build" --quiet \
            --extra-arg=-Xclang --extra-arg=-analyzer-config \
            --extra-arg=-Xclang --extra-arg=max-nodes=22500 \
            --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-missing-field-initializers 2>&1 |
        sed -E '/^[0-9]+ warnings? generated\.$/d'
}

failed=()
check() {
    echo "== $1"
    "${@:2}" || failed+=("$1")
}

check layers .venv/bin/python scripts/check_layers.py
check clang-format "$(llvm_tool clang-format)" --dry-run --Werror "${c_and_cuda[@]}"
check "ruff format" .venv/bin/ruff format --check "${folders[@]}"
check ruff .venv/bin/ruff check "${folders[@]}"
check mypy .venv/bin/mypy "${typed_python[@]}"
check clang-tidy tidy

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
