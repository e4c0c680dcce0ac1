# A tag v<version> builds every platform, signs the checksums and publishes a release.
# Secrets: GPG_PRIVATE_KEY (armoured; RSA or DSA, as the Registry refuses ECC) and GPG_PASSPHRASE.
# The repository's variable MAAS_PROVIDER_ADDRESS, if set, gives the release another address.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the version
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Test, with tools installed by the runner's own conda
        run: make test test-long MICROMAMBA="$CONDA/bin/conda"

  build:
    strategy:
      matrix:
        include:
          - platform: linux_amd64
            target: x86_64-unknown-linux-musl
            runner: ubuntu-24.04
            packages: musl-tools
            native: true
          - platform: linux_arm64
            target: aarch64-unknown-linux-musl
            runner: ubuntu-24.04-arm
            packages: musl-tools
            native: true
          - platform: darwin_amd64
            target: x86_64-apple-darwin
            runner: macos-15
          - platform: darwin_arm64
            target: aarch64-apple-darwin
            runner: macos-15
            native: true
          # Unlike MSVC's build, MinGW's needs no runtime library that Windows lacks.
          - platform: windows_amd64
            target: x86_64-pc-windows-gnu
            runner: ubuntu-24.04
            packages: gcc-mingw-w64-x86-64 nasm
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      MAAS_PROVIDER_ADDRESS: ${{ vars.MAAS_PROVIDER_ADDRESS }}
    steps:
      - uses: actions/checkout@v4
      - name: Install the target's C compiler
        if: matrix.packages
        run: sudo apt-get update && sudo apt-get install -y ${{ matrix.packages }}
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo build --locked --release --target "$TARGET" -p terraform-provider-maas -p maas-sandbox
      # The macOS and Arm runners have no conda, and the lab's tests need only Terraform.
      - uses: hashicorp/setup-terraform@v3
        if: matrix.native
        with:
          terraform_wrapper: false
      - name: Run the lab's tests on what was built
        if: matrix.native
        run: MAAS_TEST_BIN_DIR="target/$TARGET/release" make test-lab MAAS_TEST_CLI=terraform
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          if-no-files-found: error
          path: |
            target/${{ matrix.target }}/release/terraform-provider-maas
            target/${{ matrix.target }}/release/terraform-provider-maas.exe
            target/${{ matrix.target }}/release/maas-sandbox
            target/${{ matrix.target }}/release/maas-sandbox.exe

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: builds
      - name: Package, with the mirror
        env:
          MAAS_PROVIDER_ADDRESS: ${{ vars.MAAS_PROVIDER_ADDRESS }}
        run: |
          builds=()
          for folder in builds/*; do builds+=("${folder#builds/}=$folder"); done
          scripts/dist "${builds[@]}"
      - name: Sign
        env:
          GPG_PRIVATE_KEY: ${{ secrets.GPG_PRIVATE_KEY }}
          GPG_PASSPHRASE: ${{ secrets.GPG_PASSPHRASE }}
        run: |
          gpg --batch --import <<<"$GPG_PRIVATE_KEY"
          for sums in dist/*_SHA256SUMS; do
            gpg --batch --pinentry-mode loopback --passphrase-fd 0 --detach-sign "$sums" <<<"$GPG_PASSPHRASE"
          done
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/terraform-provider-maas_* dist/maas-*
