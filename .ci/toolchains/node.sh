#!/usr/bin/env bash
# npm packages for the JavaScript stacks, and the MCP Inspector. Node.js 20.19 or newer must be on PATH.
set -euo pipefail

toolchains=${HEXACORE_TEST_TOOLCHAINS:-$(cd "$(dirname "$0")/../.." && pwd)/.toolchains}
export DO_NOT_TRACK=1 SCARF_ANALYTICS=false

# Tests link a folder's node_modules into their hosts.
install() {
  local prefix=$toolchains/$1
  shift
  if [ -d "$prefix/node_modules" ] && [ "$(cat "$prefix/installed" 2>/dev/null)" = "$*" ]; then
    return
  fi
  mkdir -p "$prefix"
  echo '{"private": true}' >"$prefix/package.json"
  npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --no-update-notifier --no-package-lock "$@"
  echo "$*" >"$prefix/installed"
}

install node \
  @modelcontextprotocol/inspector@2.12.0 \
  typescript@~5.9.3 @types/node@^20.19 prettier@~3.10.3 \
  eslint@~10.17.0 @eslint/js@~10.0.1 typescript-eslint@~8.77.0 \
  vitest@~4.1.12 jest@~30.5.2 ts-jest@~29.4.15 @types/jest@^30 mocha@^11 \
  express@~5.3.0 @types/express@^5 \
  react@^19.2 react-dom@^19.2 @types/react@^19.2 @types/react-dom@^19.2 jsdom@^29 \
  @testing-library/react@^16.3 @testing-library/dom@^10.4 eslint-plugin-react-hooks@^7

install pnpm pnpm@~10.34.0

# Apart, since React Native needs Jest 29 and one exact React.
install reactnative \
  react-native@0.86.3 @react-native/jest-preset@0.86.3 @react-native/babel-preset@0.86.3 \
  react@19.2.3 react-test-renderer@19.2.3 @types/react@~19.2 \
  jest@~29.7.0 @types/jest@^29.5 @testing-library/react-native@~13.3 \
  @babel/core@^7.25 @babel/runtime@^7.25 typescript@~5.9.3 \
  eslint@~10.17.0 @eslint/js@~10.0.1 typescript-eslint@~8.77.0
