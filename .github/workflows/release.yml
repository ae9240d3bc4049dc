name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.runner }}
    # Where a project that `init` makes gets the runtime. The folder of this build will be gone.
    env:
      MCP_GIT_URL: ${{ github.server_url }}/${{ github.repository }}
      MCP_GIT_COMMIT: ${{ github.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --strip --out dist
          manylinux: "2_28"
          docker-options: -e MCP_GIT_URL -e MCP_GIT_COMMIT
      - name: Install the wheel, check this repository's specs with it, and make a project
        shell: bash
        run: |
          pip install --no-index --find-links dist mcp-codegen
          mcp-codegen lint
          cd "$RUNNER_TEMP"
          mcp-codegen init shop
          grep -F "$MCP_GIT_COMMIT" shop/Cargo.toml
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Import a server behind npx, serve it and call it
        shell: bash
        run: tests/platform/run
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  source:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build the command from the package alone
        run: |
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install dist/*.tar.gz
          "$RUNNER_TEMP/python/bin/mcp-codegen" lint
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: [wheel, source]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # trusted publishing needs no stored token
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
