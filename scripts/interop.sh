#!/usr/bin/env bash
# Installs the outside programs that the interop tests need, then runs those tests. Arguments go to vitest.
# Each test file starts its own servers, on loopback, and stops them.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/install-tools.sh
npx vitest run --project interop "$@"
