# A GitHub Actions workflow for the repository of a DWARF producer or an IA-64 unwinder.
# Copy it to .github/workflows/, and fill in the values under `env` and the step that builds.
name: lockstep

on: [push, pull_request]

permissions:
  contents: read

env:
  # Where lockstep's source is, and the commit to use. A new one may bring new scenarios.
  LOCKSTEP_REPOSITORY: OWNER/lockstep
  LOCKSTEP_COMMIT: FULL-HASH-OF-A-COMMIT
  # dwarf or uwx, and the shared library that the build leaves.
  API: dwarf
  LIBRARY: build/libdwarf.so
  # Made with `lockstep check --oracle LIBRARY --save-expect FILE`, and committed.
  EXPECT: test/lockstep.expect

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build the library
        run: make

      - name: Fetch lockstep
        uses: actions/checkout@v4
        with:
          repository: ${{ env.LOCKSTEP_REPOSITORY }}
          ref: ${{ env.LOCKSTEP_COMMIT }}
          path: .lockstep
          persist-credentials: false

      - name: Look for a build of lockstep
        id: cache
        uses: actions/cache@v4
        with:
          path: .lockstep/target/release/lockstep
          key: lockstep-ubuntu-24.04-${{ env.LOCKSTEP_COMMIT }}

      - name: Build lockstep
        if: steps.cache.outputs.cache-hit != 'true'
        working-directory: .lockstep
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --release --locked --package lockstep

      # Add `-c FOLDER` for scenarios and known divergences of your own.
      - name: Run the gate
        env:
          LOCKSTEP: .lockstep/target/release/lockstep
        run: .lockstep/ci/gate -e "$EXPECT" "$API" "$LIBRARY"

      - name: Keep the reports
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: lockstep-reports
          path: lockstep-reports
